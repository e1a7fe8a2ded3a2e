"""The headers that a C++ implementation provides. They are modelled or irrelevant, so never reported as missing."""

from __future__ import annotations

import re

_PROVIDED = re.compile(
    r"""\w+
      | (?:sys|bits|ext|experimental)/.*
      | (?:assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|malloc|math|memory|setjmp|signal
          |stdalign|stdarg|stdatomic|stdbool|stddef|stdint|stdio|stdlib|string|time|uchar|unistd|wchar|wctype)\.h
      # SYCL and OpenCL
      | (?:sycl|CL|hipSYCL|AdaptiveCpp|SYCL|dpct|syclcompat)/.*
      | sycl(?:compat)?\.hpp | opencl-c(?:-base)?\.h
      # Metal
      | (?:simd|MetalPerformancePrimitives)/.*
      # CUDA and HIP
      | (?:cuda|nv|crt|cooperative_groups|hip)/.*
      | cuda(?:_(?:(?:device_)?runtime(?:_api)?|profiler_api|fp\d+|bf16|gl_interop|awbarrier\w*|pipeline\w*))?\.h
      | (?:(?:builtin|driver|vector)_types|cooperative_groups|cuComplex|device_launch_parameters|host_defines|mma|nvrtc
          |math_constants|(?:device|device_atomic|driver|math|vector|surface|texture_fetch|sm_\d+_atomic)_functions)\.h""",
    re.VERBOSE,
)


def is_provided(name: str) -> bool:
    """Whether an include names a header of a GPU language or the standard library. Any without a suffix counts."""
    return _PROVIDED.fullmatch(name) is not None
