"""The vector environment, and the rules on batches of observations."""
