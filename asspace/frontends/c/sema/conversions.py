"""Implicit conversions, of single values and of the elements of initialiser lists."""

from pycparser import c_ast

from asspace.frontends.c.sema.constants import fold, is_null
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.generic import suspect_conversion
from asspace.frontends.c.sema.source_text import first_token
from asspace.frontends.c.sema.symbols import INVALID
from asspace.frontends.c.sema.unjudged import note_meeting, note_unjudged
from asspace.frontends.c.syntax.nodes import Node
from asspace.model import sites
from asspace.model.arithmetic import NUMBERS
from asspace.model.compatibility import compatible
from asspace.model.sites import Conversion, OmittedSpace
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, ARRAY, INTEGER, POINTER, RECORD, UNKNOWN, VECTOR, Type


def convert(
    cx: Context,
    context: sites.Context,
    node: Node,
    source: Type,
    target: Type,
    at: Token | None = None,
    omitted: OmittedSpace | None = None,
) -> bool:
    """Checks the conversion of an expression of type `source`. Findings are at `at`, or else at its first token."""
    if source.kind not in NUMBERS:
        note_meeting(cx, node, source, target)
    if source.kind == UNKNOWN or target.kind == UNKNOWN or (source.kind in NUMBERS and target.kind in NUMBERS):
        fix_with_cast(cx, node, omitted)
        return True
    if omitted and source.kind in (POINTER, ARRAY):
        omitted.given.add(source.pointee.space)
    null = (source.kind == INTEGER or type(node) is c_ast.Cast) and is_null(cx, node)
    if target.kind == POINTER and not null:
        suspect_conversion(cx, node, source, target)
    return cx.judge(Conversion(at or first_token(cx, node), context, source, target, null, False, omitted))


def fix_with_cast(cx: Context, value: Node, omitted: OmittedSpace | None) -> None:
    """If the value is a cast that omits its space, extends its fix to the pointer that receives the value."""
    if omitted and value in cx.omitted_in_casts:
        cx.omitted_in_casts[value].spans += omitted.spans


def initialize_from_list(cx: Context, initializer: c_ast.InitList, target: Type) -> tuple[bool | None, int | None]:
    """Types a braced list, and converts each element to the part of `target` that it initialises.

    Returns whether the list is valid (None if an element was `INVALID` already), and the length that it gives to
    an array without one.
    """
    if target.kind == ARRAY and target.pointee.kind in NUMBERS and _only_numbers(initializer):
        return True, len(initializer.exprs)
    types: dict[Node, Type] = {}
    _type_elements(cx, initializer, types)
    if any(type_ is INVALID for type_ in types.values()):
        return None, None
    walk = _ListInitializer(cx, types)
    length = walk.fill(initializer, target, ())
    cx.elements[initializer] = walk.elements
    for skipped in types.keys() - {value for _, value in walk.elements}:
        note_unjudged(cx, skipped, [types[skipped]])
    return not walk.errors, length


def _only_numbers(initializer: c_ast.InitList) -> bool:
    return all(type(element) is c_ast.Constant and element.type == "number" for element in initializer.exprs)


def _type_elements(cx: Context, node: Node, types: dict[Node, Type]) -> None:
    if isinstance(node, c_ast.NamedInitializer):
        for designator in node.name:
            if isinstance(designator, c_ast.ArrayDesignator):
                cx.visit(designator.expr)
        _type_elements(cx, node.expr, types)
    elif isinstance(node, c_ast.InitList):
        for element in node.exprs:
            _type_elements(cx, element, types)
    else:
        types[node] = cx.visit(node)


_Path = tuple[str | int, ...]


class _Subobject:
    """An aggregate that is being initialised, and the index of its next element or member."""

    def __init__(self, type_: Type, path: _Path) -> None:
        self.type, self.path, self.index = type_, path, 0


class _ListInitializer:
    """Tracks C's "current object" as a stack of aggregates, which grows at omitted braces and nested designators.

    The position is lost at a member or value of unknown type and, as in Clang, at an error after a nested
    designator. Elements are then skipped up to the next designator.
    """

    def __init__(self, cx: Context, types: dict[Node, Type]) -> None:
        self._cx, self._types = cx, types
        self.elements: list[tuple[_Path, Node]] = []
        self.errors = 0

    def fill(self, initializer: c_ast.InitList, target: Type, path: _Path) -> int | None:
        if target.kind not in (ARRAY, RECORD):
            if target.kind == POINTER and initializer.exprs:
                self._store(initializer.exprs[0], target, path)
            return None
        stack, length, lost, designated = [_Subobject(target, path)], 0, False, False
        for element in initializer.exprs:
            if isinstance(element, c_ast.NamedInitializer):
                del stack[1:]
                lost = not self._designate(stack, element.name)
                designated, element = len(stack) > 1, element.expr
            errors = self.errors
            lost = lost or not self._place(stack, element) or (designated and self.errors > errors)
            length = max(length, stack[0].index + (len(stack) > 1))
        return None if lost else length

    def _part(self, level: _Subobject) -> _Subobject | None:
        """Returns an aggregate's next element or member.

        Clang prints a field's type without the aggregate's qualifiers.
        """
        type_, index = level.type, level.index
        if type_.kind == ARRAY:
            within = type_.length is None or index < type_.length
            return _Subobject(type_.pointee, (*level.path, index)) if within else None
        members = self._cx.records.members(type_)
        is_invalid = any(member.type is INVALID for member in members)
        self.errors += is_invalid
        if is_invalid or not members:
            return _Subobject(ANYTHING, level.path)
        return _Subobject(members[index].type, (*level.path, members[index].name)) if index < len(members) else None

    def _place(self, stack: list[_Subobject], value: Node) -> bool:
        while True:
            part = self._part(stack[-1])
            if part is None:
                if len(stack) == 1:
                    return False
                stack.pop()
                self._step(stack[-1])
            elif isinstance(value, c_ast.InitList) or self._takes_whole(part.type, self._types[value]):
                self._store(value, part.type, part.path)
                self._step(stack[-1])
                return not self._may_be_several(value)
            elif UNKNOWN in (part.type.kind, self._types[value].kind) or (
                part.type.kind == ARRAY and not part.type.length
            ):
                return False
            else:
                stack.append(part)

    def _may_be_several(self, value: Node) -> bool:
        """Whether a value uses an undeclared name, which may be a macro for a list of values."""
        name = value.name if isinstance(value, c_ast.FuncCall) else value
        return isinstance(name, c_ast.ID) and name not in self._cx.symbols and self._types[value].kind == UNKNOWN

    def _takes_whole(self, part: Type, value: Type) -> bool:
        """Whether a value initialises a whole subobject and not its first element. An OpenCL scalar fills a vector."""
        if part.kind == RECORD:
            return value.kind == RECORD and compatible(part, value)
        if part.kind == ARRAY:
            return value.kind == ARRAY and part.pointee.name.endswith("char")
        return part.kind != UNKNOWN and (part.kind != VECTOR or value.kind == VECTOR or self._cx.dialect.is_opencl)

    def _step(self, level: _Subobject) -> None:
        level.index = len(self._cx.records.members(level.type)) if level.type.tag == "union" else level.index + 1

    def _store(self, value: Node, part: Type, path: _Path) -> None:
        if isinstance(value, c_ast.InitList):
            self.fill(value, part, path)
        elif value in self._types and part.kind != ARRAY:
            self.elements.append((path, value))
            self.errors += not convert(self._cx, "initialize", value, self._types[value], part)

    def _designate(self, stack: list[_Subobject], designators: list[c_ast.ID | c_ast.ArrayDesignator]) -> bool:
        for position, designator in enumerate(designators):
            if position and not self._descend(stack):
                return False
            if isinstance(designator, c_ast.ArrayDesignator):
                index = fold(self._cx, designator.expr)
                if index is None or stack[-1].type.kind != ARRAY:
                    return False
                stack[-1].index = index
            elif not self._find_member(stack, designator.name):
                return False
        return True

    def _descend(self, stack: list[_Subobject]) -> bool:
        part = self._part(stack[-1])
        if part is None or part.type.kind not in (ARRAY, RECORD):
            return False
        stack.append(part)
        return True

    def _find_member(self, stack: list[_Subobject], name: str) -> bool:
        records, level = self._cx.records, stack[-1]
        for index, member in enumerate(records.members(level.type) if level.type.kind == RECORD else ()):
            if member.name == name or (not member.name and name in records.by_name(member.type)):
                level.index = index
                return bool(member.name) or (self._descend(stack) and self._find_member(stack, name))
        return False
