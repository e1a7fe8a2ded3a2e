"""The checks that only SYCL and C++ for OpenCL have."""

from asspace.checks.cxx import casts, conversions, library, shared

__all__ = ["casts", "conversions", "library", "shared"]
