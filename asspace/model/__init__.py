"""Spaces, dialects, types, sites and diagnostics: the data that all later stages share. Nothing here does I/O."""
