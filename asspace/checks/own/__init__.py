"""The checks for what compilers accept."""

from asspace.checks.own import fences, portability, provenance, races, restrictions

__all__ = ["fences", "portability", "provenance", "races", "restrictions"]
