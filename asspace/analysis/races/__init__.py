"""Races on local memory and divergent barriers, found by running a kernel for one work-group."""
