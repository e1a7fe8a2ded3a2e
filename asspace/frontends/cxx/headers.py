"""The headers that a C++ implementation provides. They are modelled or irrelevant, so never reported as missing."""

from __future__ import annotations

import re

_PROVIDED = re.compile(
    r"""\w+
      | (?:sycl|CL|hipSYCL|AdaptiveCpp|SYCL|sys|bits|ext|experimental)/.*
      | (?:sycl\.hpp|opencl-c(?:-base)?\.h)
      | (?:assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|malloc|math|memory|setjmp|signal
          |stdalign|stdarg|stdatomic|stdbool|stddef|stdint|stdio|stdlib|string|time|uchar|unistd|wchar|wctype)\.h""",
    re.VERBOSE,
)


def is_provided(name: str) -> bool:
    """Whether an include names a header of SYCL or of the standard library. Any name without a suffix counts."""
    return _PROVIDED.fullmatch(name) is not None
