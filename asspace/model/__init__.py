"""Spaces, dialects, types, sites, bodies and diagnostics: the vocabulary of every later stage. No I/O."""
