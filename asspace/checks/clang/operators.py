"""Operators on two pointers, and writes to constant memory."""

from collections.abc import Iterator

from asspace.checks.engine import Finding, check
from asspace.dialects import C_LANGUAGES
from asspace.model.compatibility import compatible, differ_by_spaces_alone, nested_spaces_differ, rows_differ
from asspace.model.dialects import Dialect
from asspace.model.sites import PointerOperation, Write
from asspace.model.spaces import CONSTANT
from asspace.model.types import UNKNOWN, VOID


@check(PointerOperation, C_LANGUAGES)
def operands_in_disjoint_spaces(site: PointerOperation, dialect: Dialect) -> Iterator[Finding]:
    """Clang looks at the pointees' types before their spaces in a subtraction, and after them in `?:`."""
    at, left, right = site.at, site.left, site.right
    disjoint = not dialect.overlap(left.pointee.space, right.pointee.space)
    nested = nested_spaces_differ(left, right) or differ_by_spaces_alone(left.pointee, right.pointee)
    if site.operator == "-":
        if nested:
            yield Finding("nested-pointer-operands", "subtract", at, voids=True, left=left, right=right)
        elif disjoint and compatible(left.pointee, right.pointee):
            yield Finding("pointer-operands", "subtract", at, voids=True, left=left, right=right)
        elif disjoint:
            yield Finding("pointer-operands", "subtract-incompatible", at, voids=True, left=left, right=right)
    elif site.operator == "?":
        if disjoint and VOID not in (left.pointee.kind, right.pointee.kind):
            yield Finding("pointer-operands", "choose", at, voids=True, left=left, right=right)
        elif nested or (left.pointee.space != right.pointee.space and rows_differ(left.pointee, right.pointee)):
            yield Finding("nested-pointer-operands", "choose", at, left=left, right=right)
    else:
        if nested:
            yield Finding("nested-pointer-operands", "compare", at, left=left, right=right)
        if disjoint and dialect.is_opencl:
            yield Finding("pointer-operands", "compare", at, left=left, right=right)


@check(Write)
def write_to_read_only_memory(write: Write, dialect: Dialect) -> Iterator[Finding]:
    """Clang reports a write to constant memory like a write to anything const, and names a const declaration if there
    is one. A write to something that is only const has nothing to do with spaces, and is not reported."""
    if write.vector_arrow or not dialect.language.keyword_spaces:
        return
    if not write.const_kind:
        if write.type.kind != UNKNOWN or write.type.space == CONSTANT:
            yield Finding("constant-write", "read-only", write.at, voids=True)
    elif write.type.space == CONSTANT and write.const_kind != "function":
        yield Finding(
            "constant-write", write.const_kind, write.at, voids=True, name=write.const_name, type=write.const_type
        )
