"""Long runs: their parts, who plays them, their checkpoints and their files."""
