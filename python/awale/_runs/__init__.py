"""Long runs of many cells: their parts, their checkpoints and their files."""
