"""Choosing, verifying and saving the edits of `--fix`."""
