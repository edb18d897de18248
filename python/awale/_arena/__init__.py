"""Agents against each other: duels, tournaments and Ivorian matches."""
