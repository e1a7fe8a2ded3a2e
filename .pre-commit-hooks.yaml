# One process gets all the files, so that they share their headers. It starts workers itself where they pay.
- id: asspace
  name: asspace
  description: Check address spaces in OpenCL kernel files, and in the kernels that include a changed header
  entry: asspace check
  language: python
  files: (?i)\.(cl|ocl|opencl|clcpp|clh|clhpp|h|inc)$
  require_serial: true

- id: asspace-host
  name: asspace (host code)
  description: Check address spaces in SYCL, and in OpenCL kernels that are strings of C, C++ or Python
  entry: asspace check
  language: python
  files: (?i)\.(py|pyx|c|cc|cpp|cxx|c\+\+|cppm|ccm|cxxm|ixx|tcc|txx|sycl|hh|hpp|hxx|h\+\+|inl|ipp|tpp)$
  require_serial: true
