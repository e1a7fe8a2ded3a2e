"""The types that OpenCL C has without any declaration."""

from typing import Final

from asspace.model.arithmetic import INT, SCALARS, size_type, vector_of
from asspace.model.dialects import DEVICE_ENQUEUE, PIPES, Dialect
from asspace.model.types import ATOMIC, IMAGE, INTEGER, OPAQUE, RECORD, SAMPLER, Type

WIDTHS: Final = (2, 3, 4, 8, 16)
ELEMENTS: Final = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double")

_IMAGES = "1d 1d_array 1d_buffer 2d 2d_array 2d_depth 2d_array_depth 2d_msaa 2d_array_msaa 2d_msaa_depth 3d"
_ATOMICS = ("int", "uint", "long", "ulong", "half", "float", "double", "size_t", "ptrdiff_t", "intptr_t", "uintptr_t")
ENUMS = {
    "memory_order": "relaxed acquire release acq_rel seq_cst",
    "memory_scope": "work_item work_group device all_svm_devices all_devices sub_group",
}
CL2_TYPES: Final = frozenset(
    {"pipe", "queue_t", "clk_event_t", "ndrange_t", "reserve_id_t", "atomic_flag"}
    | {f"atomic_{name}" for name in _ATOMICS}
)
"""Words whose use as a type shows that code is written for 2.0 or later."""


def builtin_types(dialect: Dialect) -> dict[str, Type]:
    found = {name: SCALARS[name] for name in ("bool", "half")}
    for name in ELEMENTS:
        element = SCALARS.get(name) or found.setdefault(name, SCALARS[f"unsigned {name[1:]}"].named(name))
        found |= {f"{name}{width}": vector_of(element, width).named(f"{name}{width}") for width in WIDTHS}
    for name in ("size_t", "uintptr_t", "ptrdiff_t", "intptr_t"):
        found[name] = size_type(dialect, signed=name[0] in "pi").named(name)
    found["cl_mem_fence_flags"] = found["uint"].named("cl_mem_fence_flags")
    found |= {f"image{shape}_t": Type(IMAGE, f"image{shape}_t", access="read_only") for shape in _IMAGES.split()}
    found |= {"sampler_t": Type(SAMPLER, "sampler_t"), "event_t": Type(OPAQUE, "event_t")}
    found |= {name: Type(INTEGER, name, tag="enum").named(name) for name in ENUMS}
    if dialect.version < 200:
        return found
    for name in _ATOMICS:
        value = SCALARS.get(name) or found[name]._replace(alias=None)
        found[f"atomic_{name}"] = Type(ATOMIC, "", value).named(f"atomic_{name}")
    found["atomic_flag"] = Type(ATOMIC, "", INT).named("atomic_flag")
    if dialect.has(PIPES):
        found["reserve_id_t"] = Type(OPAQUE, "reserve_id_t")
    if dialect.has(DEVICE_ENQUEUE):
        found |= {name: Type(OPAQUE, name) for name in ("queue_t", "clk_event_t")}
        found["ndrange_t"] = Type(RECORD, "ndrange_t").named("ndrange_t")
        found |= {name: INT.named(name) for name in ("kernel_enqueue_flags_t", "clk_profiling_info")}
    return found
