# One process gets all the files, so that they share their headers. It starts workers itself where they pay.
# pre-commit hides the output of a hook that passes, warnings included, unless the hook is verbose.
# The flag is part of `entry`, since a user's `args` replace those that are given here.
- id: asspace
  name: asspace
  description: Check address spaces in OpenCL and Metal kernel files, and in the kernels that include a changed header
  entry: asspace check --quiet-if-clean
  language: python
  files: (?i)\.(cl|ocl|opencl|clcpp|clh|clhpp|h|inc|metal|(cl|ocl|opencl|clcpp)\.(in|j2|jinja2?|mako|template|tmpl|tpl))$
  require_serial: true
  verbose: true

- id: asspace-host
  name: asspace (host code)
  description: Check address spaces in SYCL, CUDA and HIP, and in kernels that are strings of host code
  entry: asspace check --quiet-if-clean
  language: python
  files: (?i)\.(py|pyx|c|cc|cpp|cxx|c\+\+|cppm|ccm|cxxm|ixx|tcc|txx|sycl|hh|hpp|hxx|h\+\+|inl|ipp|tpp|cu|cuh|hip|m|mm|cs|go|java|js|mjs|cjs|ts|jl|kt|rs|swift)$
  require_serial: true
  verbose: true
