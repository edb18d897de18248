"""A study as a short paper."""
