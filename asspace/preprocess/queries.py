"""`__has_attribute` and similar operators. Answering 0 is always safe, as it selects the code's portable branch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final

from asspace.model.tokens import Token

_ATTRIBUTES = """
    address_space aligned always_inline annotate cold const convergent deprecated ext_vector_type fallthrough flatten
    format hot intel_reqd_sub_group_size may_alias mode noduplicate noinline nonnull noreturn nosvm nothrow
    opencl_constant opencl_generic opencl_global opencl_global_device opencl_global_host opencl_local opencl_private
    opencl_unroll_hint optnone overloadable packed pure reqd_work_group_size section unused used vec_type_hint
    vector_size visibility warn_unused_result weak work_group_size_hint
"""
_STANDARD_ATTRIBUTES = {
    "deprecated": 201309,
    "fallthrough": 201603,
    "likely": 201803,
    "maybe_unused": 201603,
    "no_unique_address": 201803,
    "nodiscard": 201907,
    "noreturn": 200809,
    "unlikely": 201803,
}
_C_FEATURES = frozenset({"c_alignas", "c_alignof", "c_atomic", "c_generic_selections", "c_static_assert"})
_VENDOR_BUILTINS = tuple(f"__builtin_{vendor}_" for vendor in ("amdgcn", "arm", "ia32", "intel", "nvvm", "IB", "sycl"))


def _has_attribute(name: str) -> int:
    return name.strip("_") in _ATTRIBUTES.split()


def _has_bracketed_attribute(name: str) -> int:
    vendor, _, attribute = name.rpartition("::")
    if vendor:
        return vendor in ("clang", "gnu") and _has_attribute(attribute)
    return _STANDARD_ATTRIBUTES.get(attribute.strip("_"), 0)


_QUERIES: Final[Mapping[str, Callable[[str], int]]] = {
    "__has_attribute": _has_attribute,
    "__has_builtin": lambda name: name.startswith("__builtin_") and not name.startswith(_VENDOR_BUILTINS),
    "__has_c_attribute": _has_bracketed_attribute,
    "__has_cpp_attribute": _has_bracketed_attribute,
    "__has_declspec_attribute": lambda _: 0,
    "__has_extension": lambda name: name in _C_FEATURES or name == "attribute_overloadable",
    "__has_feature": lambda name: name == "attribute_overloadable",
    "__has_warning": lambda _: 0,
    "__is_identifier": lambda name: not name.startswith("_"),
}


def _answer(invocation: Sequence[Token]) -> str:
    return str(int(_QUERIES[invocation[0].value]("".join(token.value for token in invocation[2:-1]))))


QUERY_MACROS: Final = dict.fromkeys(_QUERIES, _answer)
