"""The checks for what compilers accept."""

from asspace.checks.own import fences, portability, provenance, restrictions

__all__ = ["fences", "portability", "provenance", "restrictions"]
