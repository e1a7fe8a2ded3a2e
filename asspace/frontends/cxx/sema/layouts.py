"""What the objects of C++ classes hold, from which `Layouts` computes their sizes and the offsets of their members."""

from __future__ import annotations

import re
from functools import partial
from typing import Final

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.kinds import INT, constant_in, is_standard_array
from asspace.frontends.cxx.context.scopes import Bound, Class, Closure, Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.sema import fragments, members, typenames
from asspace.frontends.cxx.syntax.declared import CLASS_SPECIFIERS
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.syntax.words import MARGIN, RESTRICT_WORDS, closing
from asspace.frontends.cxx.templates import classes
from asspace.model.diagnostics import Span
from asspace.model.record_layout import Layouts, RecordShape
from asspace.model.targets import TARGETS
from asspace.model.tokens import NO_FILE, looks_like_macro
from asspace.model.types import RECORD, Type, array_of, pointer_to

_ALIGNING: Final = ("alignas", "aligned", "align")
_UNUSUAL: Final = ("packed", "no_unique_address", "vector_size", "ext_vector_type")
_PACKING: Final = re.compile(r"[pP]ragma\W+pack\b")


def layouts_of(state: SectionState) -> Layouts:
    if state.layouts is None:
        state.layouts = Layouts(partial(_shape, state), TARGETS[state.dialect.target].pointer_bits // 8)
    return state.layouts


def _shape(state: SectionState, type_: Type) -> RecordShape | None:
    if is_standard_array(type_) and len(type_.params) == 2:
        length = constant_in(type_.params[1])
        return RecordShape([("", array_of(type_.params[0], length if isinstance(length, int) else None))], least_size=1)
    if closure := state.closures.get(type_.key):
        return _captures(closure)
    if type_.tag == "enum" and isinstance(enum := state.entities.get(type_.key), Bound):
        base = enum.declared.node.get("base")
        return RecordShape([("", typenames.specified(base, enum.scope) if base else INT)])
    if type_.key in state.anonymous_shapes:
        return state.anonymous_shapes[type_.key]
    class_ = classes.class_of(type_, state)
    return _class_shape(class_) if class_ else state.library.shape(type_)


def _captures(closure: Closure) -> RecordShape:
    """The compiler chooses the order of a closure's members."""
    frame = Frame(closure.scope)
    held = [(name, frame.tree_type(capture.type)) for name, capture in closure.captures.items()]
    if closure.this:
        held.append(("this", closure.this if closure.copies_this else pointer_to(closure.this)))
    return RecordShape(held, is_plain=False, least_size=1)


def _class_shape(class_: Class) -> RecordShape:
    """A base without data takes no room. One with padding, which the ABI may reuse, makes a class not plain."""
    node, state = class_.declared.node, class_.scope.state
    own, layouts = _written_shape(node, class_), layouts_of(state)
    bases, is_plain = [], own.is_plain and not class_.is_open and "virtual" not in class_.declared.words
    for base in class_.bases:
        layout = layouts.of(base.type)
        fields = [field for each in classes.lineage(base) for field in members.fields_of(each)]
        filled = sum(layouts.of(members.field_type(field)).size for field in fields)
        is_plain &= layout.is_exact and layout.size == max(filled, 1)
        bases += [("", base.type)] if fields else []
    file = node.token.file
    is_packed = file != NO_FILE and _PACKING.search(state.surroundings.text(Span(file, 0, node.token.start)))
    return own._replace(members=[*bases, *own.members], is_plain=is_plain and not is_packed)


def _written_shape(node: Node, class_: Class) -> RecordShape:
    """The members between the braces of a class, or of an anonymous struct or union inside it."""
    body, state, frame = node["body"], class_.scope.state, Frame(class_.scope)
    fields = sorted(members.fields_of(class_), key=lambda field: field.declared.at.row)
    alignments = {
        "": _alignment(node, [*range(node.row, body.row), *_hidden_rows(node, node.last_row, 1)], class_.scope)
    }
    held: list[tuple[str, Type]] = []
    is_plain = True
    for child in body.children:
        inner = child.get("type") if child.kind == "field_declaration" and not child.get("declarator") else None
        if inner and inner.kind in CLASS_SPECIFIERS and inner.get("body") and not inner.get("name"):
            key = f"anonymous #{len(state.anonymous_shapes)}"
            state.anonymous_shapes[key] = None
            state.anonymous_shapes[key] = _written_shape(inner, class_)
            held.append(("", Type(RECORD, key=key, tag="union" if inner.kind == "union_specifier" else "struct")))
        is_plain &= not child.child("bitfield_clause")
        for field in (each for each in fields if each.declared.node.row == child.row):
            name, type_ = field.declared.name, members.field_type(field)
            rows = [*_hidden_rows(child, child.row, -1), *range(child.row, child.last_row)]
            alignments[name] = _alignment(child, sorted(rows), class_.scope)
            is_plain &= not type_.role
            held.append((name, frame.tree_type(type_)))
    known = {name: alignment for name, alignment in alignments.items() if alignment}
    return RecordShape(held, is_plain and len(known) == len(alignments), known, least_size=1)


def _hidden_rows(node: Node, start: int, step: int) -> range:
    """The rows beside `start` that the parser was not shown, such as attributes."""
    end = start + step
    while 0 <= end < len(node.text.tokens) and not node.text.rows[end]:
        end += step
    return range(start + step, end, step)


def _alignment(node: Node, rows: list[int], scope: Scope) -> int | None:
    """What the attributes in some rows ask for. None if they may change the layout in a way that is not known."""
    tokens, alignment, end = node.text.tokens, 1, -1
    for row in rows:
        word = tokens[row].value
        if row <= end or node.text.rows[row] == word:
            continue
        if word.strip("_") in _ALIGNING:
            words = [token.value for token in tokens[row + 1 :]] + [""] * MARGIN
            end = row + 1 + closing(words, 0) if words[0] == "(" else row
            given = fragments.evaluate_list(Frame(scope), tokens[row + 2 : end])
            if len(given) != 1 or not isinstance(asked := given[0].constant, int):
                return None
            alignment = max(alignment, asked)
        elif word.strip("_") in _UNUSUAL or (word != "__attribute__" and _is_macro(node, row)):
            return None
    return alignment


def _is_macro(node: Node, row: int) -> bool:
    token = node.text.tokens[row]
    return looks_like_macro(token.value, strict=True) and token.value not in RESTRICT_WORDS and not token.origin
