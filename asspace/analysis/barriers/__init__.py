"""Which memory is touched around each barrier."""
