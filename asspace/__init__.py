"""A linter for address spaces in GPU kernels."""

__version__ = "0.1.0"
