"""The names of the address spaces. `model/dialects.py` says how they relate.

A space is a string, so that types stay plain data. `address_space(N)` is the digits of N.
"""

from typing import Final, TypeAlias

Space: TypeAlias = str

DEFAULT: Final = ""
"""The space of an unqualified type: ordinary memory in C, the enclosing space in SYCL, an rvalue's in OpenCL."""
GLOBAL: Final = "global"
LOCAL: Final = "local"
CONSTANT: Final = "constant"
PRIVATE: Final = "private"
GENERIC: Final = "generic"
GLOBAL_DEVICE: Final = "global_device"
GLOBAL_HOST: Final = "global_host"
HOST: Final = "host"
"""Ordinary memory of the host, in a language where host and device share a source. No type can name it."""
UNKNOWN: Final = "?"
"""A space that is hidden behind a name that the source does not define. It is compatible with every space."""

NAMED: Final = (PRIVATE, GLOBAL, CONSTANT, LOCAL, GENERIC, GLOBAL_DEVICE, GLOBAL_HOST)
SHARED: Final = frozenset({GLOBAL, LOCAL, GENERIC, GLOBAL_DEVICE, GLOBAL_HOST})
"""The spaces in which an object may be seen by other work-items."""


def numbered(number: int) -> Space:
    return str(number)


def is_numbered(space: Space) -> bool:
    return space.isdigit()
