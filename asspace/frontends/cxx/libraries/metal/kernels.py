"""The parameters of a Metal kernel: ids and sizes by their attributes, and the values that the host passes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.kinds import NUMBERS
from asspace.frontends.cxx.context.scopes import Instance, LocalVariable
from asspace.frontends.cxx.libraries import terms
from asspace.frontends.cxx.libraries.metal import tables
from asspace.frontends.cxx.syntax.declared import name_in
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.metal_sites import GridInput, Positions
from asspace.model.spaces import CONSTANT
from asspace.model.types import INTEGER, RECORD, REFERENCE, VECTOR, Type

QUAD: Final = 4
_QUAD_COUNT: Final = terms.apply("/", terms.apply("+", tree.OperatorExpr("get_local_linear_size"), QUAD - 1), QUAD)
_AXES: Final = "xyz"


def attributes_of(declaration: Node) -> list[str]:
    """The names of the attributes in, before and after a declaration. They are hidden from the parser."""
    tokens, rows = declaration.text.tokens, declaration.text.rows
    first, end = declaration.row, declaration.last_row + 1
    while first and not rows[first - 1]:
        first -= 1
    while end < len(tokens) and not rows[end]:
        end += 1
    hidden = (row for row in range(first + 1, end) if not rows[row] and tokens[row].value.isidentifier())
    return [tokens[row].value for row in hidden if tokens[row - 1].value in ("[", ",")]


def enter(frame: Frame, kernel: Instance) -> None:
    positions = []
    for node, variable in _parameters(frame, kernel):
        type_, attributes = variable.type, attributes_of(node)
        if type_.kind == REFERENCE and type_.pointee.space == CONSTANT:
            _pass_by_value(frame, variable)
        elif (type_.kind in (*NUMBERS, VECTOR, RECORD) and not type_.role) or _is_id(attributes):
            frame.store(variable.slot, type_, _value_of(variable, attributes, kernel), variable.span)
        named = (each for each in attributes if each in tables.POSITIONS)
        positions += [GridInput(variable.span, each, type_.unqualified()) for each in named]
    frame.judge(Positions(kernel.declared.at.token, tuple(positions)))


def _is_id(attributes: list[str]) -> bool:
    return any(each in table for each in attributes for table in (tables.POSITIONS, tables.INDEXES, tables.QUADS))


def _parameters(frame: Frame, kernel: Instance) -> Iterator[tuple[Node, LocalVariable]]:
    for node in kernel.declared.parameters:
        name = name_in(node.get("declarator"))
        variable = frame.scope.names.get(name.word) if name else None
        if isinstance(variable, LocalVariable):
            yield node, variable


def _pass_by_value(frame: Frame, variable: LocalVariable) -> None:
    """Turns a parameter that is a reference to `constant` into a parameter by value.

    Such a reference is how Metal passes what other languages pass by value, and this lets the analyses treat it as a
    value that the host chooses.
    """
    value, referent = variable.slot, variable.type.pointee
    if value and referent.kind in (*NUMBERS, VECTOR, RECORD):
        variable.slot = tree.Local(value.name, value.type, value.span)
        value.type, value.space = frame.tree_type(referent), CONSTANT
        frame.store(variable.slot, variable.type, value, variable.span)


def _value_of(variable: LocalVariable, attributes: list[str], kernel: Instance) -> Expr:
    """The value that a parameter's attributes give it.

    Each thread has its own value of any parameter that is not a buffer, so one that is not understood is unknown.
    """
    for attribute in attributes:
        if attribute in tables.POSITIONS:
            return _position(variable, tables.POSITIONS[attribute], kernel)
        if attribute in tables.INDEXES:
            return tree.OperatorExpr(tables.INDEXES[attribute])
        if sign := tables.QUADS.get(attribute):
            return _QUAD_COUNT if sign == "count" else terms.apply(sign, terms.RANK, QUAD)
    return None


def _position(variable: LocalVariable, query: str, kernel: Instance) -> Expr:
    type_: Type = variable.type
    if type_.kind != VECTOR:
        return tree.OperatorExpr(query, (0,)) if type_.kind == INTEGER else None
    axes = [axis for axis in _axes_in_use(variable.name, kernel) if axis < (type_.length or 0)]
    components = [tree.ListElement((axis,), tree.OperatorExpr(query, (axis,)), variable.span) for axis in axes]
    return tree.InitListExpr(components, None, variable.span)


def _axes_in_use(name: str, kernel: Instance) -> list[int]:
    """The dimensions in which a kernel reads a vector of ids. It is not taken to be launched in any other."""
    assert kernel.declared.body is not None
    words = kernel.declared.body.words
    selected = "".join(_selected(words[at + 1 : at + 4]) for at, word in enumerate(words) if word == name)
    return [axis for axis, letter in enumerate(_AXES) if letter in selected]


def _selected(after: Sequence[str]) -> str:
    """The components that the words after a vector's name may read."""
    match after:
        case [".", letters, *_] if set(letters) <= set(_AXES):
            return letters
        case ["[", "0" | "1" | "2" as axis, "]"]:
            return _AXES[int(axis)]
    return _AXES
