"""Benchmarks. `make bench` runs them; each module's `run` fills one table."""
