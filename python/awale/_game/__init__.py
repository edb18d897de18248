"""Single games, beyond the classes of the core: endings, perft and records."""
