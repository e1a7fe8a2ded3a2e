"""The class templates of Metal's standard library, and the vectors that its constructors make."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from asspace.dialects.metal import atomic_of, matrix_of, packed_vector_of
from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import (
    NUMBERS,
    PLACEHOLDER,
    UNKNOWN_TYPE,
    constant_in,
    constant_type,
    is_dependent,
)
from asspace.frontends.cxx.context.scopes import LibraryClass, Meaning, Trait
from asspace.frontends.cxx.libraries.metal import tables
from asspace.frontends.cxx.sema import names, postfix
from asspace.frontends.cxx.syntax.parser import Node
from asspace.ir import tree
from asspace.ir.tree import Expr
from asspace.model.arithmetic import SCALARS, vector_of
from asspace.model.record_layout import RecordShape
from asspace.model.spaces import DEFAULT, PRIVATE
from asspace.model.types import ANYTHING, INTEGER, RECORD, UNKNOWN, VECTOR, Type, array_of

ARRAY: Final = "array"
HANDLE: Final = "handle"
SIMD_MATRIX: Final = "simdgroup_matrix"
FLAGS: Final = Type(INTEGER, "mem_flags", tag="enum", role="mem_flags")

_TEMPLATES: Final = frozenset({"vec", "packed_vec", "matrix", "atomic", "uniform", ARRAY, SIMD_MATRIX})
_SIMD_MATRIX_NAME: Final = re.compile(r"simdgroup_(half|float|bfloat)8x8")
_ELEMENTS: Final = "elements"
_TILE: Final = constant_type(8)


def find(name: str) -> Meaning:
    """Looks up a type in the namespace `metal`."""
    if name in _TEMPLATES or tables.HANDLES.fullmatch(name):
        return LibraryClass(name, is_template=name not in ("sampler", "os_log"))
    if name in tables.NARROW_SCOPES:
        return LibraryClass(name, is_template=False)
    if match := _SIMD_MATRIX_NAME.fullmatch(name):
        return class_type(SIMD_MATRIX, [SCALARS[match[1].replace("bfloat", "__bf16")]]).named(name)
    if name == "remove_addrspace_t":
        return Trait(lambda given, _: given[0].in_space(DEFAULT) if given else UNKNOWN_TYPE, gives_value=False)
    return FLAGS if name == FLAGS.name else None


def class_type(name: str, arguments: Sequence[Type] | None) -> Type:
    if name in tables.TENSOR_OPERATIONS and not any(each.name in tables.NARROW_SCOPES for each in arguments or ()):
        return ANYTHING
    if name not in _TEMPLATES:
        return Type(RECORD, name, key=name, role=HANDLE)
    element, *sizes = arguments or [UNKNOWN_TYPE]
    if name == "uniform":
        return element
    if name == SIMD_MATRIX:
        return Type(RECORD, name, params=(element, *(sizes or (_TILE, _TILE))), role=name)
    if name == ARRAY:
        return Type(RECORD, name, params=(element, *sizes[:1]), role=name) if sizes else UNKNOWN_TYPE
    lengths = [length for length in map(constant_in, sizes) if isinstance(length, int)]
    is_deduced = element.unknown_kind == PLACEHOLDER and name in ("vec", "packed_vec")
    if not (element.kind in NUMBERS or is_deduced) or len(lengths) != len(sizes):
        return ANYTHING if element.kind == UNKNOWN and not is_dependent(element) else UNKNOWN_TYPE
    if name == "atomic":
        return atomic_of(element)
    if name == "matrix":
        return matrix_of(element, lengths[0], lengths[-1]) if lengths else UNKNOWN_TYPE
    return (vector_of if name == "vec" else packed_vector_of)(element, lengths[0]) if lengths else UNKNOWN_TYPE


def shape(type_: Type) -> RecordShape | None:
    return RecordShape([(_ELEMENTS, _elements_of(type_))]) if type_.role == ARRAY else None


def _elements_of(array: Type) -> Type:
    length = constant_in(array.params[1])
    return array_of(array.params[0], length if isinstance(length, int) else None)


def element(frame: Frame, node: Node, array: Operand, index: Operand) -> Operand:
    elements = _elements_of(array.type)
    elements = elements.qualified(array.type.space, elements.quals | array.type.quals)
    return postfix.dereferenced(frame, node, names.part_of(frame, node, array, _ELEMENTS, elements), index)


def own_elements(frame: Frame, node: Node, matrix: Operand) -> Operand:
    """The elements of a SIMD-group's matrix that the calling thread holds."""
    element = matrix.type.params[0] if matrix.type.role == SIMD_MATRIX else ANYTHING
    return names.part_of(frame, node, matrix, _ELEMENTS, vector_of(element, None).in_space(PRIVATE))


def vector(frame: Frame, node: Node, target: Type, arguments: Sequence[Operand]) -> Expr:
    """The value of a vector constructor. Only an integer vector keeps its components, since they may be indexes."""
    if target.pointee.kind == INTEGER and all(each.type.kind in (INTEGER, VECTOR) for each in arguments):
        parts = [part for each in arguments for part in _components(frame, each)]
        parts *= (target.length or 1) if len(parts) == 1 else 1
        if len(parts) == target.length:
            listed = [tree.ListElement((at,), part, node.span) for at, part in enumerate(parts)]
            return tree.InitListExpr(listed, None, node.span)
    return tree.OperatorExpr("", tuple(map(frame.read, arguments)))


def _components(frame: Frame, whole: Operand) -> list[Expr]:
    type_, node = whole.type, whole.node
    if type_.kind != VECTOR:
        return [frame.read(whole)]
    if type_.pointee.kind != INTEGER:
        return [frame.save(tree.OperatorExpr("", (frame.read(whole),)))] * (type_.length or 1)
    address, component = frame.address(whole), type_.pointee.in_space(type_.space)
    places = (frame.member(address, type_, name, component, node.span) for name in "xyzw"[: type_.length])
    return [frame.load(place, component, node.span) for place in places]
