"""The players, and both ends of UCI."""
