"""The front end for OpenCL C and plain C."""
