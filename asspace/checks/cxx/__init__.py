"""The checks that only the dialects of C++ have."""

from asspace.checks.cxx import casts, conversions, cuda, declarations, library

__all__ = ["casts", "conversions", "cuda", "declarations", "library"]
