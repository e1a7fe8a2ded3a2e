"""Recognises kernels by their own text, above all where their launch is not visible.

An item parameter alone shows nothing: a helper takes one too, and may hold pointers to local memory. A lambda or a
functor is taken for a kernel only if it also has a kernel's attribute, or is made on the host, where every pointer that
the device can use is global.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from asspace.frontends.cxx.context.scopes import Bound, Closure, LocalVariable, Scope
from asspace.frontends.cxx.libraries.sycl import tables
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.frontends.cxx.templates import signatures
from asspace.model.types import Type

_ITEM_ROLES: Final = ("nd_item", "id")
_HOST_ROLES: Final = ("handler", "queue", "buffer")
_ANGLES: Final = {"<": 1, ">": -1, ">>": -2}


def is_kernel(bound: Bound) -> bool:
    declared, scope = bound
    if declared.name != "operator()" or not declared.body:
        return False
    parameters = signatures.pattern_of(bound).params
    if len(parameters) != 1 or _role(parameters[0]) not in _ITEM_ROLES:
        return False
    if not tables.KERNEL_ATTRIBUTES.isdisjoint(declared.node.words[: declared.body.row - declared.node.row]):
        return True
    if scope.closure:
        return _leaves_the_host(scope.closure)
    return scope.owner is not None and any(
        _role(parameter) == "handler"
        for members in scope.owner.declared.members.values()
        for member in members
        if member.kind == "function" and "handler" in member.words and "static" not in member.specifiers
        for parameter in signatures.pattern_of(Bound(member, scope)).params
    )


def has_local_memory(kernel: Bound) -> bool:
    """Whether a lambda captures a local accessor, or a functor may have one as a member."""
    if closure := kernel.scope.closure:
        return any(tables.is_local_accessor(capture.type) for capture in closure.captures.values())
    return kernel.scope.owner is not None and "local_accessor" in kernel.scope.owner.declared.words


def _role(type_: Type) -> str:
    """The role of a library class, also behind a pointer or a reference."""
    return (type_.base or type_).role


def _leaves_the_host(closure: Closure) -> bool:
    """Whether host code returns a lambda that copies its captures, or passes it on."""
    node = closure.declared.node
    if "&" in node["captures"].words or node.text.tokens[node.row - 1].value not in ("return", "(", ","):
        return False
    if any(_role(variable.type) in _HOST_ROLES for variable in _own_variables(closure.scope.parent)):
        return True
    return closure.enclosing is None and _has_its_address_taken(closure)


def _own_variables(scope: Scope | None) -> Iterator[LocalVariable]:
    """Yields the variables that are in scope in the innermost function, without its captures."""
    while scope and not (scope.closure or scope.owner):
        yield from (meaning for meaning in scope.names.values() if isinstance(meaning, LocalVariable))
        scope = scope.parent


def _has_its_address_taken(closure: Closure) -> bool:
    """Whether the code takes the address of the function that contains a lambda.

    Device code has no function pointers, so such a factory is called by the host.
    """
    outline = closure.scope.state.outline
    where, index = closure.declared.order
    if where is not outline or (factory := outline.declarations[index]).kind != "function":
        return False
    users = (each for each in outline.declarations if each is not factory and factory.name in each.words)
    return any(_names_without_calling(user, factory.name) for user in users)


def _names_without_calling(user: Declared, name: str) -> bool:
    """Whether a declaration uses a function's name as a value.

    Only a name with template arguments or `&` counts, since a plain name may be that of a variable.
    """
    words = [*user.node.words, ""]
    return any(
        words[at - 1] in ("=", "(", ",", "&")
        and (words[at - 1] == "&" or words[at + 1] == "<")
        and _after_arguments(words, at + 1) in (";", ",", ")")
        for at, word in enumerate(words)
        if word == name
    )


def _after_arguments(words: Sequence[str], start: int) -> str:
    """The word at an index, or after the template arguments that open there."""
    depth = 0
    for at in range(start, len(words)):
        if depth <= 0 and words[at] != "<":
            return words[at]
        depth += _ANGLES.get(words[at], 0)
    return ""
