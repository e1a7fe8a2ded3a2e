"""The checks that only SYCL and C++ for OpenCL have."""

from asspace.checks.cxx import casts, conversions, library

__all__ = ["casts", "conversions", "library"]
