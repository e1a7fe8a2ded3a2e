"""The checks that only SYCL and C++ for OpenCL have."""
