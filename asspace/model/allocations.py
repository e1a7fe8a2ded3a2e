"""The kinds of memory that a host hands out, and what code may do with a pointer to each.

They apply where host and device share a source: in CUDA, HIP and SYCL.
"""

from typing import Final

from asspace.model.types import INTEGER, Type

# The `kind` of a `Static`.
PAGEABLE: Final = "pageable"
"""The host's ordinary memory: its variables, and what `malloc` and `new` give."""
DEVICE: Final = "device"
PINNED: Final = "pinned"
MANAGED: Final = "managed"
RUNTIME: Final = "runtime"
"""Device, pinned or managed memory, such as that of a pool whose location is not known."""
SYMBOL: Final = "symbol"
"""What a `__device__` or `__constant__` variable's name means on the host, which is a placeholder in its memory."""
READ_ONLY: Final = "constant"
"""A `__constant__` variable on the device."""

# The `kind` of a `Claim`.
READ: Final = "read"
WRITE: Final = "write"
KERNEL_ACCESS: Final = "kernel access"
"""A read or write that is known to be made by a kernel."""
COPY_AS_HOST: Final = "copy as host"
COPY_AS_DEVICE: Final = "copy as device"
FILL: Final = "fill"
"""The device sets the memory for the host, as in `cudaMemset`."""
FREE_PAGEABLE: Final = "free pageable"
FREE_DEVICE: Final = "free device"
FREE_PINNED: Final = "free pinned"
FREE_USM: Final = "free usm"
REGISTER: Final = "register"
"""The host pins memory that was allocated earlier, as in `cudaHostRegister`."""

RULED_OUT: Final = {
    READ: {DEVICE},
    WRITE: {DEVICE, READ_ONLY},
    KERNEL_ACCESS: {PAGEABLE, SYMBOL},
    COPY_AS_HOST: {DEVICE},
    COPY_AS_DEVICE: {PAGEABLE, SYMBOL},
    FILL: {PAGEABLE, SYMBOL},
    FREE_PAGEABLE: {DEVICE, PINNED, MANAGED, RUNTIME},
    FREE_DEVICE: {PAGEABLE, SYMBOL, PINNED},
    FREE_PINNED: {PAGEABLE, SYMBOL, DEVICE, MANAGED},
    FREE_USM: {PAGEABLE},
    REGISTER: set(),
}
"""For each use of a pointer, the kinds of memory for which it is wrong."""
NEEDS_MAPPING: Final = {PAGEABLE: (KERNEL_ACCESS, COPY_AS_DEVICE, FILL), DEVICE: (READ, WRITE)}
"""For each kind of memory, the uses that become valid once it is mapped for the other side."""
PURPOSES: Final = {
    **dict.fromkeys((COPY_AS_HOST, COPY_AS_DEVICE, FILL), "copy"),
    **dict.fromkeys((FREE_PAGEABLE, FREE_DEVICE, FREE_PINNED, FREE_USM), "free"),
}
"""Groups uses by purpose. Code that copies or frees one pointer in several ways chooses by the kind of memory."""

DEVICE_ADDRESS: Final = "CUdeviceptr"
"""The integer type in which CUDA's driver API passes addresses. It is followed as a pointer is."""


def is_device_address(type_: Type) -> bool:
    return type_.kind == INTEGER and any(alias.name == DEVICE_ADDRESS for alias in type_.aliases)
