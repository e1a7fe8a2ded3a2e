"""The built-in functions of OpenCL C, as far as address spaces and conversions need them.

A row gives a pattern of names, the first version that has them, the result, for each overload the spaces of its
pointer arguments by position, and the effect on memory. A row is matched against a name when that name is first called.
"""

import re

from asspace.model.builtins import ELEMENT, LIKE_FIRST, OTHER, POINTEE, Builtin
from asspace.model.dialects import DEVICE_ENQUEUE, GENERIC_SPACE, PIPES, Dialect
from asspace.model.spaces import CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE, Space

NAMED = "named"
"""Marks a function whose result type is part of its name, as in `convert_int4`."""

_WIDTH = "(?:2|3|4|8|16)"
_ROUND = "(?:_rt[ezpn])?"
_TYPE = f"(?P<type>(?:u?(?:char|short|int|long)|half|float|double){_WIDTH}?)"
_FETCH = "add|sub|or|xor|and|min|max"
_BLOCK = "(?:_u[csil])?(?:2|4|8|16)?"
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
_ON_SHARED = ({0: (_SHARED,)},)
_ON_WRITABLE = ({0: (_WRITABLE,)},)

_ROWS: tuple[tuple[str, Builtin], ...] = (
    ("get_(?:(?:global|local)_(?:size|id)|num_groups|group_id|global_offset)", Builtin(100, "size_t")),
    ("get_(?:enqueued_local_size|(?:global|local)_linear_id)", Builtin(200, "size_t")),
    ("get_(?:work_dim|(?:max_)?sub_group_size|num_sub_groups|sub_group_(?:local_)?id)", Builtin(100, "uint")),
    ("get_image_(?:width|height|depth|channel_(?:data_type|order))|any|all", Builtin(100, "int")),
    ("(?:read|write)_image(?:f|i|ui|h)", Builtin(100, OTHER)),
    ("barrier", Builtin(100, "void", effect="barrier")),
    ("work_group_barrier", Builtin(200, "void", effect="barrier")),
    ("(?:write_)?mem_fence", Builtin(100, "void", effect="fence")),
    ("atomic_work_item_fence", Builtin(200, "void", effect="fence")),
    ("sub_group_barrier", Builtin(100, "void", effect="sub-group barrier")),
    ("read_mem_fence", Builtin(100, "void", effect="synchronize")),
    (f"convert_{_TYPE}(?:_sat)?{_ROUND}|as_(?P<other>\\w+)", Builtin(100, NAMED, effect="convert")),
    ("|".join(_GENTYPE.split()), Builtin(100, LIKE_FIRST)),
    (f"sub_group_{_COLLECTIVE}", Builtin(100, LIKE_FIRST, effect="sub-group")),
    (f"work_group_{_COLLECTIVE}", Builtin(200, LIKE_FIRST, effect="synchronize")),
    ("ctz", Builtin(200, LIKE_FIRST)),
    ("work_group_(?:all|any)", Builtin(200, "int", effect="synchronize")),
    (f"intel_sub_group_block_read{_BLOCK}", Builtin(100, OTHER, ({0: (GLOBAL, LOCAL)},), "synchronize")),
    (f"intel_sub_group_block_write{_BLOCK}", Builtin(100, "void", ({0: (GLOBAL, LOCAL)},), "synchronize")),
    (f"intel_sub_group_block_prefetch{_BLOCK}", Builtin(100, "void", ({0: (GLOBAL,)},))),
    ("dot|(?:fast_)?(?:length|distance)", Builtin(100, ELEMENT)),
    ("fract|modf|sincos|frexp|lgamma_r", Builtin(100, LIKE_FIRST, ({1: (_WRITABLE,)},), "second result")),
    ("remquo", Builtin(100, LIKE_FIRST, ({2: (_WRITABLE,)},), "second result")),
    (f"vload{_WIDTH}", Builtin(100, POINTEE, ({1: (_READABLE,)},), "vector load")),
    (f"vloada?_half{_WIDTH}|vload_half", Builtin(100, OTHER, ({1: (_READABLE,)},), "vector load")),
    (
        f"vstore{_WIDTH}|(?:vstorea?_half{_WIDTH}|vstore_half){_ROUND}",
        Builtin(100, "void", ({2: (_WRITABLE,)},), "vector store"),
    ),
    (
        "async_work_group_(?:strided_)?copy",
        Builtin(100, "event_t", ({0: (LOCAL,), 1: (GLOBAL,)}, {0: (GLOBAL,), 1: (LOCAL,)}), "async copy"),
    ),
    ("wait_group_events", Builtin(100, "void", ({1: (_DEDUCED,)},), "synchronize", only=("event_t",))),
    ("prefetch", Builtin(100, "void", ({0: (GLOBAL,)},))),
    ("printf", Builtin(120, "int", ({0: (CONSTANT,)},), only=("const char",))),
    (f"atom(?:ic)?_(?:{_FETCH})", Builtin(100, POINTEE, ({0: (GLOBAL, LOCAL)},), "atomic")),
    ("atom(?:ic)?_(?:xchg|cmpxchg|inc|dec)", Builtin(100, POINTEE, ({0: (GLOBAL, LOCAL)},), "atomic signal")),
    ("atomic_flag_clear", Builtin(200, "void", _ON_SHARED, "atomic signal", only=("volatile atomic_flag",))),
    ("atomic_flag_test_and_set", Builtin(200, "bool", _ON_SHARED, "atomic signal", only=("volatile atomic_flag",))),
    ("atomic_flag_clear_explicit", Builtin(200, "void", _ON_SHARED, "atomic signal")),
    ("atomic_flag_test_and_set_explicit", Builtin(200, "bool", _ON_SHARED, "atomic signal")),
    ("atomic_init", Builtin(200, "void", _ON_SHARED, "initialize")),
    ("atomic_fetch_(?:or|xor|and)(?:_explicit)?", Builtin(200, POINTEE, _ON_SHARED, "atomic")),
    # Clang's overloads for floating-point atomics take a generic pointer, even where the language has none.
    ("atomic_store(?:_explicit)?", Builtin(200, "void", _ON_WRITABLE, "atomic signal")),
    ("atomic_load(?:_explicit)?", Builtin(200, POINTEE, _ON_WRITABLE, "atomic load")),
    ("atomic_exchange(?:_explicit)?", Builtin(200, POINTEE, _ON_WRITABLE, "atomic signal")),
    ("atomic_fetch_(?:add|sub|min|max)(?:_explicit)?", Builtin(200, POINTEE, _ON_WRITABLE, "atomic")),
    (
        "atomic_compare_exchange_(?:strong|weak)(?:_explicit)?",
        Builtin(200, "bool", ({0: (_SHARED,), 1: (_WRITABLE,)},), "atomic signal"),
    ),
    ("__opencl_atomic_init", Builtin(200, OTHER, effect="initialize", special=True)),
    ("__opencl_atomic_load", Builtin(200, OTHER, effect="atomic load", special=True)),
    (r"__opencl_atomic_\w+", Builtin(200, OTHER, effect="atomic", special=True)),
    ("get_fence", Builtin(200, "cl_mem_fence_flags", ({0: (GENERIC,)},), feature=GENERIC_SPACE)),
    ("to_(?:global|local|private)", Builtin(200, OTHER, effect="checked cast", special=True, feature=GENERIC_SPACE)),
    ("read_pipe", Builtin(200, "int", effect="second result", special=True, feature=PIPES)),
    ("write_pipe", Builtin(200, "int", special=True, feature=PIPES)),
    (f"{_GROUP}reserve_(?:read|write)_pipe", Builtin(200, "reserve_id_t", special=True, feature=PIPES)),
    (f"{_GROUP}commit_(?:read|write)_pipe", Builtin(200, "void", special=True, feature=PIPES)),
    ("get_pipe_(?:num|max)_packets", Builtin(200, "uint", special=True, feature=PIPES)),
    ("enqueue_kernel", Builtin(200, "int", effect="enqueue", special=True, feature=DEVICE_ENQUEUE)),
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


def builtin(name: str, dialect: Dialect) -> Builtin | None:
    """Looks a name up in the table, and resolves its stand-in spaces for the dialect."""
    for pattern, row in _ROWS:
        if match := re.fullmatch(pattern, name):
            result = match["type"] or match["other"] if row.result == NAMED else row.result
            overloads = tuple(
                {position: _expand(spaces, dialect) for position, spaces in overload.items()}
                for overload in row.overloads
            )
            if dialect.is_cxx and row.since < 200 and name.startswith("atomic_"):
                # C++ for OpenCL also has the atomic functions of 1.x for generic pointers.
                overloads = ({0: (GENERIC,)},)
            is_single = all(len(spaces) == 1 for overload in overloads for spaces in overload.values())
            return row._replace(result=result, overloads=overloads, only=row.only if is_single else (), name=name)
    return None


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
