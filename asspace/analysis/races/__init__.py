"""Races, divergent barriers and missing fence flags, found by running a kernel for one work-group."""
