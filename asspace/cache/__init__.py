"""Caches the results of headers within a run, and those of headers and whole units across runs."""
