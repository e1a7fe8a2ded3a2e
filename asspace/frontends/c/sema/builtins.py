"""The built-in functions of OpenCL C, as far as address spaces and conversions need them.

A row gives a pattern of names, the first version that has them, the result, and for each overload the spaces
of its pointer arguments by position. A row is matched against a name when that name is first called.
"""

import re
from functools import cache
from typing import Final, NamedTuple

from asspace.model.dialects import DEVICE_ENQUEUE, GENERIC_SPACE, PIPES, Dialect
from asspace.model.spaces import CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE, Space

# Results that are not the name of a type.
LIKE_FIRST: Final = "like first"
"""The type of the first argument."""
ELEMENT: Final = "element"
"""The first argument's type, or that of its components."""
POINTEE: Final = "pointee"
"""What the pointer argument points to, as wide as the name says."""
NAMED: Final = "named"
"""The type in the function's own name."""
OTHER: Final = "other"

_WIDTH = "(?:2|3|4|8|16)"
_ROUND = "(?:_rt[ezpn])?"
_TYPE = f"(?P<type>(?:u?(?:char|short|int|long)|half|float|double){_WIDTH}?)"
_FETCH = "add|sub|or|xor|and|min|max"
_GROUP = "(?:work_group_|sub_group_)?"
_COLLECTIVE = "(?:broadcast|(?:reduce|scan_(?:in|ex)clusive)_(?:add|min|max))"
_GENTYPE = """
    a?(?:cos|sin|tan)(?:h|pi)? atan2(?:pi)? cbrt ceil copysign erfc? exp(?:2|10|m1)? fabs fdim floor fma fmax fmin fmod
    hypot ldexp [lt]gamma log(?:2|10|1p|b)? mad m(?:ax|in)(?:mag)? nextafter pow[nr]? remainder rint rootn round r?sqrt
    trunc (?:half|native)_(?:cos|divide|exp|exp2|exp10|log|log2|log10|powr|recip|rsqrt|sin|sqrt|tan) (?:add|sub|mad)_sat
    r?hadd clamp clz m(?:ad|ul)(?:_hi|24) rotate popcount degrees radians mix sign cross (?:fast_)?normalize
    (?:bit)?select
"""

# Stand-ins for the sets of spaces that depend on whether the dialect has the generic space.
_WRITABLE, _READABLE, _SHARED, _DEDUCED = "writable", "readable", "shared", "deduced"


class Builtin(NamedTuple):
    since: int
    result: str
    overloads: tuple[dict[int, tuple[Space, ...]], ...] = ()
    """For each overload, the spaces that each pointer argument is declared with."""
    only: tuple[str, ...] = ()
    """For a function with a single prototype, the types that its pointers point to."""
    special: bool = False
    """No prototype can describe it, so it has checks of its own."""
    feature: str = ""


_ROWS: tuple[tuple[str, Builtin], ...] = (
    ("get_(?:(?:global|local)_(?:size|id)|num_groups|group_id|global_offset)", Builtin(100, "size_t")),
    ("get_(?:enqueued_local_size|(?:global|local)_linear_id)", Builtin(200, "size_t")),
    ("get_(?:work_dim|(?:max_)?sub_group_size|num_sub_groups|sub_group_(?:local_)?id)", Builtin(100, "uint")),
    ("get_image_(?:width|height|depth|channel_(?:data_type|order))|any|all", Builtin(100, "int")),
    ("barrier|(?:read_|write_)?mem_fence|sub_group_barrier", Builtin(100, "void")),
    ("work_group_barrier|atomic_work_item_fence", Builtin(200, "void")),
    (f"convert_{_TYPE}(?:_sat)?{_ROUND}|as_(?P<other>\\w+)", Builtin(100, NAMED)),
    ("|".join(_GENTYPE.split()), Builtin(100, LIKE_FIRST)),
    (f"sub_group_{_COLLECTIVE}", Builtin(100, LIKE_FIRST)),
    (f"work_group_{_COLLECTIVE}|ctz", Builtin(200, LIKE_FIRST)),
    ("work_group_(?:all|any)", Builtin(200, "int")),
    ("dot|(?:fast_)?(?:length|distance)", Builtin(100, ELEMENT)),
    ("fract|modf|sincos|frexp|lgamma_r", Builtin(100, LIKE_FIRST, ({1: (_WRITABLE,)},))),
    ("remquo", Builtin(100, LIKE_FIRST, ({2: (_WRITABLE,)},))),
    (f"vload{_WIDTH}", Builtin(100, POINTEE, ({1: (_READABLE,)},))),
    (f"vloada?_half{_WIDTH}|vload_half", Builtin(100, OTHER, ({1: (_READABLE,)},))),
    (f"vstore{_WIDTH}|(?:vstorea?_half{_WIDTH}|vstore_half){_ROUND}", Builtin(100, "void", ({2: (_WRITABLE,)},))),
    (
        "async_work_group_(?:strided_)?copy",
        Builtin(100, "event_t", ({0: (LOCAL,), 1: (GLOBAL,)}, {0: (GLOBAL,), 1: (LOCAL,)})),
    ),
    ("wait_group_events", Builtin(100, "void", ({1: (_DEDUCED,)},), only=("event_t",))),
    ("prefetch", Builtin(100, "void", ({0: (GLOBAL,)},))),
    ("printf", Builtin(120, "int", ({0: (CONSTANT,)},), only=("const char",))),
    (f"atom(?:ic)?_(?:{_FETCH}|xchg|cmpxchg|inc|dec)", Builtin(100, POINTEE, ({0: (GLOBAL, LOCAL)},))),
    ("atomic_flag_clear", Builtin(200, "void", ({0: (_SHARED,)},), only=("volatile atomic_flag",))),
    ("atomic_flag_test_and_set", Builtin(200, "bool", ({0: (_SHARED,)},), only=("volatile atomic_flag",))),
    # Clang's overloads for floating-point atomics take a generic pointer, even where the language has none.
    ("atomic_store(?:_explicit)?", Builtin(200, "void", ({0: (_WRITABLE,)},))),
    ("atomic_(?:load|exchange|fetch_(?:add|sub|min|max))(?:_explicit)?", Builtin(200, POINTEE, ({0: (_WRITABLE,)},))),
    ("atomic_init|atomic_flag_clear_explicit", Builtin(200, "void", ({0: (_SHARED,)},))),
    ("atomic_fetch_(?:or|xor|and)(?:_explicit)?", Builtin(200, POINTEE, ({0: (_SHARED,)},))),
    ("atomic_flag_test_and_set_explicit", Builtin(200, "bool", ({0: (_SHARED,)},))),
    (
        "atomic_compare_exchange_(?:strong|weak)(?:_explicit)?",
        Builtin(200, "bool", ({0: (_SHARED,), 1: (_WRITABLE,)},)),
    ),
    (r"__opencl_atomic_\w+", Builtin(200, OTHER, special=True)),
    ("get_fence", Builtin(200, "cl_mem_fence_flags", ({0: (GENERIC,)},), feature=GENERIC_SPACE)),
    ("to_(?:global|local|private)", Builtin(200, POINTEE, special=True, feature=GENERIC_SPACE)),
    ("(?:read|write)_pipe", Builtin(200, "int", special=True, feature=PIPES)),
    (f"{_GROUP}reserve_(?:read|write)_pipe", Builtin(200, "reserve_id_t", special=True, feature=PIPES)),
    (f"{_GROUP}commit_(?:read|write)_pipe", Builtin(200, "void", special=True, feature=PIPES)),
    ("get_pipe_(?:num|max)_packets", Builtin(200, "uint", special=True, feature=PIPES)),
    ("enqueue_kernel", Builtin(200, "int", special=True, feature=DEVICE_ENQUEUE)),
    (
        "get_kernel_(?:work_group_size|preferred_work_group_size_multiple"
        "|(?:sub_group_count|max_sub_group_size)_for_ndrange)",
        Builtin(200, "uint", special=True, feature=DEVICE_ENQUEUE),
    ),
    ("get_default_queue", Builtin(200, "queue_t", feature=DEVICE_ENQUEUE)),
    ("create_user_event", Builtin(200, "clk_event_t", feature=DEVICE_ENQUEUE)),
    ("ndrange_1D", Builtin(200, "ndrange_t", feature=DEVICE_ENQUEUE)),
    (
        "ndrange_[23]D",
        Builtin(200, "ndrange_t", ({0: (PRIVATE,), 1: (PRIVATE,), 2: (PRIVATE,)},), feature=DEVICE_ENQUEUE),
    ),
    (
        "enqueue_marker",
        Builtin(200, "int", ({2: (GENERIC,), 3: (GENERIC,)},), only=("const clk_event_t", "clk_event_t")),
    ),
    ("capture_event_profiling_info", Builtin(200, "void", ({2: (GLOBAL,)},), only=("void",))),
)


@cache
def builtin(name: str, dialect: Dialect) -> Builtin | None:
    """The row of a name, with the dialect's own spaces. Whether the dialect has it is `is_available`."""
    for pattern, row in _ROWS if dialect.is_opencl else ():
        if match := re.fullmatch(pattern, name):
            result = match["type"] or match["other"] if row.result == NAMED else row.result
            overloads = tuple(
                {position: _expand(spaces, dialect) for position, spaces in overload.items()}
                for overload in row.overloads
            )
            is_single = all(len(spaces) == 1 for overload in overloads for spaces in overload.values())
            return row._replace(result=result, overloads=overloads, only=row.only if is_single else ())
    return None


def is_available(row: Builtin, dialect: Dialect) -> bool:
    return row.since <= dialect.version and (not row.feature or dialect.has(row.feature))


def _expand(spaces: tuple[Space, ...], dialect: Dialect) -> tuple[Space, ...]:
    generic = dialect.has(GENERIC_SPACE)
    writable = (GENERIC,) if generic else (GLOBAL, LOCAL, PRIVATE)
    sets = {
        _WRITABLE: writable,
        _READABLE: (*writable, CONSTANT),
        _SHARED: (GENERIC,) if generic else (GLOBAL, LOCAL),
        _DEDUCED: (dialect.pointee_space,),
    }
    return sets.get(spaces[0], spaces)
