"""pycparser, extended for OpenCL C and GNU C. All use of its private methods is in this package."""
