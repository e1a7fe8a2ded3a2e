"""The typed tree that the front ends emit, its lowering, and the control-flow graph that the analyses read."""

from typing import Final

from asspace.model.file_scope import Table

SELF_CONTAINED: Final = Table[bool]("settled")
"""Marks, by key, the functions that leave their callers nothing to check."""
