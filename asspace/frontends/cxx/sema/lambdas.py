"""Lambdas. A closure is a struct of the variables that its text names, and its body is a member function of that."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import AUTO, UNKNOWN_TYPE, expansion_of, reference_to, referent
from asspace.frontends.cxx.context.scopes import Closure, LocalVariable, Scope, VariablePack
from asspace.frontends.cxx.sema import names, packs
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import deduction, expansions
from asspace.ir import tree
from asspace.model.types import ARRAY, CONST, RECORD, Type


def variables_named(node: Node, scope: Scope) -> list[LocalVariable]:
    """The local variables that are named in a node's text, in order."""
    return [variable for _, variable in _named(node, scope)]


def _named(node: Node, scope: Scope) -> Iterator[tuple[str, LocalVariable]]:
    """Each with the word that names it. A pack's name stands for all its elements."""
    for word in filter(str.isidentifier, dict.fromkeys(node.words)):
        meaning = scope.local(word)
        for each in map(scope.local, meaning.elements) if isinstance(meaning, VariablePack) else [meaning]:
            if isinstance(each, LocalVariable):
                yield word, each


def closure(frame: Frame, node: Node) -> Operand:
    if frame.instance is None:
        return Operand(node)
    listed = node.get("template_parameters")
    declared = Declared("function", "operator()", node, node.get("declarator"), (listed,) if listed else ())
    declared.order = frame.instance.declared.order
    type_ = Type(RECORD, "(lambda)", key=f"lambda #{len(frame.state.closures)}")
    made = Closure(declared, frame.scope.inner(), type_, frame.closure)
    frame.state.closures[type_.key] = made.scope.closure = made
    made.is_quiet, made.is_instantiated = frame.is_quiet, frame.instance.is_instantiated
    made.place = "unknown" if frame.place == "program" else frame.place
    is_mutable = declared.function is not None and "mutable" in declared.function.words
    members = _capture(frame, made, 0 if is_mutable else CONST)
    if frame.this and _may_use_this(node["captures"]):
        made.this = frame.this.type
        made.copies_this = _follows("*", "this", node["captures"])
        members.append(
            tree.ListElement(("this",), frame.read(frame.this) if made.copies_this else frame.this.term, node.span)
        )
    frame.closures.append(made)
    return Operand(node, type_, frame.save(tree.InitListExpr(members, None, node.span)))


def _may_use_this(captures: Node) -> bool:
    return captures.child("lambda_default_capture") is not None or "this" in captures.words


def _follows(first: str, second: str, captures: Node) -> bool:
    return (first, second) in pairwise(captures.words)


def _capture(frame: Frame, made: Closure, quals: int) -> list[tree.ListElement]:
    node = made.declared.node
    captures = node["captures"]
    default = captures.child("lambda_default_capture")
    listed = {child.word for child in captures.children if child.kind in ("identifier", expansions.EXPANSION)}
    members = []
    for child in captures.children:
        if child.kind == "lambda_capture_initializer":
            members += _initialized(frame, made, child, quals)
    hidden = set(made.scope.names)
    for word, variable in _named(node, frame.scope):
        if word in hidden or variable.memory or not (default or word in listed):
            continue
        if variable.name not in made.captures:
            by_reference = _follows("&", word, captures) if word in listed else captures.words[1] == "&"
            source = names.variable_operand(frame, captures, variable)
            members.append(_add(frame, made, variable, source, by_reference, quals))
        if frame.scope.local(word) is variable:
            made.scope.names[word] = made.captures[variable.name]
    return members


def _initialized(frame: Frame, made: Closure, capture: Node, quals: int) -> list[tree.ListElement]:
    """`x = value`, or `...x = values`."""
    name = capture["left"].word
    if "..." in capture.words[:2]:
        sources = packs.expanded(frame, capture, capture["right"])
        types = (expansion_of(UNKNOWN_TYPE) if each.node is capture else each.type for each in sources)
        pack = made.scope.names[name] = VariablePack(name, tuple(types))
        words = pack.elements
    else:
        sources, words = [frame.evaluate(capture["right"])], [name]
    by_reference = capture.word == "&" or _follows("&", name, made.declared.node["captures"])
    members = []
    for word, source in zip(words, sources, strict=True):
        variable = LocalVariable(word, deduction.replace_auto(AUTO, source.type, False, frame.scope), capture.span)
        members.append(_add(frame, made, variable, source, by_reference, quals))
    return members


def _add(
    frame: Frame, made: Closure, variable: LocalVariable, source: Operand, by_reference: bool, quals: int
) -> tree.ListElement:
    type_ = source.type if by_reference else referent(variable.type)
    if by_reference:
        type_ = reference_to(type_)
    else:
        space = type_.space and (frame.dialect.language.automatic_space or type_.space)
        type_ = type_.qualified(space, type_.quals | quals)
    capture = LocalVariable(variable.name, type_, variable.span)
    capture.closure, capture.captured = made, variable
    capture.constant, capture.is_constant = variable.constant, variable.is_constant
    capture.allocation, capture.casts = variable.allocation, variable.casts
    made.captures[variable.name] = made.scope.names[variable.name] = capture
    value = source.term if by_reference else None if type_.kind == ARRAY else frame.read(source)
    return tree.ListElement((variable.name,), value, variable.span)
