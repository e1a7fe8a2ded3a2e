"""The checks that only the dialects of C++ have."""

from asspace.checks.cxx import boundary, casts, conversions, cuda, declarations, library, metal

__all__ = ["boundary", "casts", "conversions", "cuda", "declarations", "library", "metal"]
