"""Long runs: their units of work, their folders, and where the work is done."""
