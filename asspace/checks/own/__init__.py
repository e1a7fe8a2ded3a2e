"""The checks for what compilers accept."""

from asspace.checks.own import fences, memory, portability, provenance, races, restrictions

__all__ = ["fences", "memory", "portability", "provenance", "races", "restrictions"]
