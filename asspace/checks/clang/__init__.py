"""The checks whose diagnostics are Clang's, for the C languages and where C++ agrees."""

from asspace.checks.clang import blocks, builtin_calls, conversions, declarations, kernels, opaque, operators

__all__ = ["blocks", "builtin_calls", "conversions", "declarations", "kernels", "opaque", "operators"]
