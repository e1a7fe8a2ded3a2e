"""The checks for what compilers accept."""
