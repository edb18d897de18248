"""Many games as arrays: playing them, their columns, their rows and their file."""
