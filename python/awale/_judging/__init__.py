"""Scoring a model: puzzles, and a ladder of opponents."""
