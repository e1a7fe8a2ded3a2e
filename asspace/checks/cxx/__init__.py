"""The checks that only the dialects of C++ have."""

from asspace.checks.cxx import casts, conversions, cuda, library

__all__ = ["casts", "conversions", "cuda", "library"]
