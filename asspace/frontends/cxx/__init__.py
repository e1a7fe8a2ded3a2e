"""The front end for SYCL and C++ for OpenCL."""
