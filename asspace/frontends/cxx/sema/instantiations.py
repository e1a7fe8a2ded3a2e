"""Explicit instantiations, such as `template void copy<int>(int *);`. Each is read like a call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from asspace.frontends.cxx.context.frames import Frame, Operand
from asspace.frontends.cxx.context.kinds import referent
from asspace.frontends.cxx.context.scopes import Bound, Instance, Overload, Scope
from asspace.frontends.cxx.sema import lookup, overloads, substitution, typenames
from asspace.frontends.cxx.syntax.declared import Declared, declared_in
from asspace.frontends.cxx.syntax.parser import parse
from asspace.frontends.cxx.templates import classes, instances, parameters, signatures
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, FUNCTION, Type


def check(tokens: Sequence[Token], scope: Scope) -> None:
    """Without types to check, only one that writes its template arguments can add to what the template shows."""
    state, pairs = scope.state, list(pairwise(token.value for token in tokens))
    is_written = tokens[0].value in ("struct", "class") or not {(">", "("), (">>", "(")}.isdisjoint(pairs)
    named = (each for name, after in pairs if after == "<" for each in state.declared(name) if each.templates)
    if not (
        state.library.checks_types or (is_written and any(state.library.wants(Bound(each, scope)) for each in named))
    ):
        return
    if not state.library.wants_instantiation(tokens):
        return
    root = parse(tokens, state.dialect)
    for declared in declared_in(root.children[0]) if root.children and not root.is_broken else ():
        frame = Frame(scope, Instance("", declared, scope, Type(FUNCTION, base=ANYTHING), None))
        frame.is_quiet = not state.library.checks_types
        for choice in _members(frame, declared) if declared.kind == "class" else _function(declared, scope):
            instances.follow(frame, declared.node, choice, ())


def _function(declared: Declared, scope: Scope) -> Sequence[Overload]:
    if declared.kind != "function":
        return _by_arguments(declared, scope)
    params = signatures.function_type(declared, scope).params
    arguments = [Operand(declared.node, referent(each), is_lvalue=each.name == "&") for each in params]
    listed = declared.parts[-1].arguments
    explicit = parameters.arguments_of(listed, scope) if listed else None
    found = lookup.functions_in(lookup.meaning_of(declared.parts, scope))
    best = overloads.resolve(
        [each for each in found if each.declared.templates or each.scope.owner], None, explicit, arguments
    ).best
    return best if len(best) == 1 else ()


def _by_arguments(declared: Declared, scope: Scope) -> Sequence[Overload]:
    """The function's type has a name, as in `template decltype(copy<int>) copy<int>;`, so its arguments alone count."""
    listed = declared.parts[-1].arguments if declared.parts else None
    given = parameters.arguments_of(listed, scope) if listed else []
    found = overloads.without_redeclarations(
        lookup.functions_in(lookup.meaning_of(declared.parts, scope)) if given else []
    )
    fitting = [each for each in found if parameters.accepts(each.declared, given)]
    if len(fitting) != 1:
        return ()
    inside = parameters.with_arguments(*fitting[0], given)
    return [Overload(fitting[0], inside, signatures.function_type(fitting[0].declared, inside), (), ())]


def _members(frame: Frame, declared: Declared) -> Iterator[Overload]:
    type_ = typenames.specified(declared.node["name"], frame.scope)
    substitution.require_complete(frame, type_)
    class_ = classes.class_of(type_, frame.state)
    for member in chain.from_iterable(class_.declared.members.values()) if class_ else ():
        if class_ and member.kind == "function" and not member.templates and "requires" not in member.words:
            yield overloads.consider(Bound(member, class_.scope), None, None, ())
