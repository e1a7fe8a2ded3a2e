"""The memory behind the local accessors that a kernel lambda captures.

Each accessor's memory becomes a local array of the kernel, as in OpenCL. Its length then limits the size of the group,
and what is stored in it is not taken for data from the host.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import constant_in
from asspace.frontends.cxx.context.scopes import Closure, LocalVariable
from asspace.frontends.cxx.libraries.sycl import groups, tables
from asspace.ir import tree
from asspace.model.spaces import LOCAL
from asspace.model.types import array_of


class LocalArrays:
    def __init__(self) -> None:
        self._lengths: dict[LocalVariable, int | None] = {}

    def declare(self, variable: LocalVariable, given: Sequence[Operand]) -> None:
        """Notes an accessor that allocates its memory, and does not copy another."""
        type_ = variable.type
        if tables.is_local_accessor(type_) and any(each.type.role == "handler" for each in given):
            length = given[0].constant if given[0].is_lvalue else given[0].term
            is_row = not tables.is_single_object(type_) and constant_in(type_.params[2]) == 1
            self._lengths[variable] = length if is_row and type(length) is int and length > 0 else None

    def enter(self, frame: Frame, kernel: Closure) -> None:
        for capture in kernel.captures.values():
            original = capture
            while original.captured:
                original = original.captured
            if original in self._lengths and tables.is_local_accessor(capture.type):
                name, span = capture.name, capture.span
                type_ = array_of(capture.type.params[0].in_space(LOCAL), self._lengths[original])
                member = frame.member(frame.closure_address, kernel.type, name, capture.type, span)
                frame.store(member, capture.type, frame.load(tree.Local(name, type_, span, LOCAL), type_, span), span)


def note_extents(frame: Frame, variable: LocalVariable, given: Sequence[Operand]) -> None:
    """Notes the constant extents of a local accessor, unless it is copied, since a copy would not know them."""
    if not (frame.instance and len(given) > 1 and tables.is_local_accessor(variable.type)):
        return
    whole = groups.whole_of(frame, given[0])
    lengths = whole.operands if type(whole) is tree.OperatorExpr and not whole.name else ()
    known = tuple(each for each in lengths if isinstance(each, int) and each > 0)
    after = [second for first, second in pairwise(frame.instance.declared.node.words) if first == variable.name]
    if len(known) == len(lengths) and {"[", "."}.issuperset(after[1:]):
        variable.extents = known
