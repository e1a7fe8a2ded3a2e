"""OpenCL C and C++ for OpenCL. Their tables are imported on first use, so a cached run never loads them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Final

from asspace.dialects.c import C
from asspace.model.dialects import Dialect, Language
from asspace.model.spaces import CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE

if TYPE_CHECKING:
    from asspace.model.builtins import Builtin
    from asspace.model.types import Type


@cache
def _types(dialect: Dialect) -> Mapping[str, Type]:
    from asspace.dialects.opencl_types import builtin_types

    return builtin_types(dialect)


@cache
def _builtin(name: str, dialect: Dialect) -> Builtin | None:
    from asspace.dialects.opencl_builtins import builtin

    return builtin(name, dialect)


def _spellings(*keywords: str) -> dict[str, str]:
    return {prefix + keyword: keyword for keyword in keywords for prefix in ("", "__")}


OPENCL_C: Final = Language(
    "opencl",
    is_cxx=False,
    subspaces=C.subspaces,
    attribute_spaces=C.attribute_spaces,
    keyword_spaces=_spellings(GLOBAL, LOCAL, CONSTANT, PRIVATE, GENERIC),
    kernel_keywords=frozenset(_spellings("kernel")),
    access_keywords=frozenset(_spellings("read_only", "write_only", "read_write")) | {"pipe"},
    automatic_space=PRIVATE,
    static_space=GLOBAL,
    literal_space=CONSTANT,
    joins_strings=True,
    joins_files=True,
    kernels_provide_names=True,
    types=_types,
    builtin=_builtin,
)
CXX_FOR_OPENCL: Final = OPENCL_C._replace(
    name="clc++", is_cxx=True, has_member_spaces=True, joins_strings=False, joins_files=False, library="opencl"
)
