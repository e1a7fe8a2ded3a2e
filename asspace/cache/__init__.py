"""Work that is done once: a header's within a run, and a header's or a whole unit's across runs."""
