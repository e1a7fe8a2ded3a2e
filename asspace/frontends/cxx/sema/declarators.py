"""The types that declarators derive from a specifier's: pointers, references, arrays and functions.

A declaration is read again wherever its type is needed, so only the caller that passes a judge has its qualifiers
checked.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.kinds import (
    DEPENDENT,
    MEMBER_POINTER,
    NUMBERS,
    UNKNOWN_TYPE,
    as_pointee,
    contains,
    is_expansion,
    reference_to,
    unknown_named,
)
from asspace.frontends.cxx.context.scopes import LocalVariable, Scope, VariablePack
from asspace.frontends.cxx.sema import fundamental, omissions
from asspace.frontends.cxx.sema.specifiers import qualified, specified
from asspace.frontends.cxx.syntax.declared import (
    Declared,
    inner_declarator,
    name_in,
)
from asspace.frontends.cxx.syntax.parser import Node
from asspace.frontends.cxx.templates import expansions
from asspace.model import spaces
from asspace.model.cxx_sites import SecondSpace
from asspace.model.declarations import AccessQualifier, Derivation
from asspace.model.sites import Judge
from asspace.model.spaces import DEFAULT
from asspace.model.spelling import PARENTHESES
from asspace.model.types import (
    ACCESSES,
    ARRAY,
    CONST,
    FUNCTION,
    IMAGE,
    PIPE,
    RECORD,
    SAMPLER,
    VECTOR,
    Type,
    array_of,
    pointer_to,
)


def declared_type(
    node: Node, declarator: Node | None, scope: Scope, judge: Judge | None = None, skip: Node | None = None
) -> Type:
    """The type that a declaration or a type descriptor gives to one of its declarators, apart from `skip`."""
    if declarator and (name := _conversion_in(declarator)):
        node, declarator = name, name["declarator"]
    specifier = node.get("type")
    base = specified(specifier, scope) if specifier else fundamental.VOID_TYPE
    language, has_space = scope.state.dialect.language, base.space not in (DEFAULT, spaces.UNKNOWN)
    gives_way = has_space and any(child.word == language.yielding_keyword for child in node.children)
    if specifier and has_space and not gives_way and isinstance(scope.local(specifier.word), Type):
        # A second space is written on a template argument.
        for space in {node.text.spaces.get(child.row) for child in node.children} - {None, base.space}:
            if judge and space and not contains(base):
                judge(SecondSpace(specifier.token, unknown_named(specifier.word, DEPENDENT).in_space(space), base))
            return UNKNOWN_TYPE
        base = base.in_space(DEFAULT) if any(child.row in node.text.spaces for child in node.children) else base
    if language.access_keywords:
        base = _with_access(base, node, judge)
    base = qualified(base, node, None if gives_way else judge)
    if language.constant_is_const and base.space == spaces.CONSTANT:
        base = base.qualified(base.space, base.quals | CONST)
    if language.needs_pointee_space:
        base = omissions.checked_base(base, node, declarator, scope, judge)
    type_ = _derived(base, declarator, scope, judge, skip)
    is_constexpr = type_.kind != FUNCTION and any(child.word == "constexpr" for child in node.children)
    return type_.qualified(type_.space, type_.quals | CONST) if is_constexpr else type_


def _with_access(type_: Type, node: Node, judge: Judge | None) -> Type:
    """`pipe` and the access to a pipe or an image stand among the qualifiers."""
    qualifiers = [child for child in node.children if child.kind == "type_qualifier"]
    is_pipe = any(child.word == "pipe" for child in qualifiers)
    if is_pipe:
        type_ = Type(PIPE, "", type_, access="read_only")
    earlier = type_.access if type_.alias and type_.kind in (IMAGE, PIPE) else ""
    for child in qualifiers:
        if child.word.removeprefix("__") in ACCESSES:
            access = ACCESSES[child.word.removeprefix("__")]
            if judge and not judge(AccessQualifier(child.token, access, type_, earlier)):
                return UNKNOWN_TYPE
            if type_.kind in (IMAGE, PIPE):
                type_, earlier = type_._replace(access=access), access
    return type_


def described(node: Node, scope: Scope, judge: Judge | None = None) -> Type:
    return declared_type(node, node.get("declarator"), scope, judge)


def _conversion_in(declarator: Node) -> Node | None:
    while declarator.kind == "qualified_identifier":
        declarator = declarator["name"]
    return declarator if declarator.kind == "operator_cast" else None


def alias_target(declared: Declared, scope: Scope, judge: Judge | None = None) -> Type:
    if declared.declarator:
        type_ = declared_type(declared.node, declared.declarator, scope, judge)
    else:
        type_ = described(declared.node["type"], scope, judge)
    if "ext_vector_type" in declared.words and type_.kind in NUMBERS:
        words = declared.node.words
        width = words[words.index("ext_vector_type") + 2]
        return Type(VECTOR, "", type_, length=int(width)) if width.isdecimal() else UNKNOWN_TYPE
    return type_._replace(name=declared.name) if type_.kind == RECORD and not type_.name else type_


def _derived(type_: Type, node: Node | None, scope: Scope, judge: Judge | None, skip: Node | None) -> Type:
    while node and node is not skip and node.kind.endswith("declarator"):
        kind = node.kind.removeprefix("abstract_")
        if type_.kind in (IMAGE, SAMPLER, PIPE) and kind in ("pointer_declarator", "array_declarator"):
            _judge_derivation(type_, node, judge)
            return UNKNOWN_TYPE
        if kind == "pointer_declarator" and node.text.tokens[node.row - 1].value == "::":
            type_ = MEMBER_POINTER._replace(base=type_)
        elif kind == "pointer_declarator":
            if type_.kind == ARRAY and not (type_.space or type_.alias) and scope.state.dialect.pointee_space:
                type_ = type_.named(PARENTHESES)
            type_ = qualified(pointer_to(as_pointee(type_, scope.state.dialect)), node, judge)
        elif kind == "reference_declarator":
            type_ = reference_to(as_pointee(type_, scope.state.dialect), node.word)
        elif kind == "array_declarator":
            length = Frame(scope).evaluate(size).constant if (size := node.get("size")) else None
            scope.state.doubts += size is not None and not length
            type_ = array_of(type_, length if isinstance(length, int) else None)
        elif kind == "function_declarator":
            type_ = _function_type(type_, node, scope, judge)
        elif kind == "structured_binding_declarator":
            break
        node = inner_declarator(node)
    return type_


def _judge_derivation(handle: Type, node: Node, judge: Judge | None) -> None:
    if judge and node.kind.endswith("array_declarator"):
        inner = node.get("declarator")
        judge(Derivation(node.text.tokens[inner.last_row + 1] if inner else node.token, "array", handle))
    elif judge:
        judge(Derivation((name_in(node) or node).token, "pointer", handle))


def _function_type(result: Type, node: Node, scope: Scope, judge: Judge | None) -> Type:
    """A member function's own qualifiers are those of its object."""
    listed = node["parameters"]
    written = [child for child in listed.children if child.get("type")]
    types = [parameter_types(parameter, scope) for parameter in written]
    if trailing := node.child("trailing_return_type"):
        inside = scope.inner()
        inside.this = _object_of(node, scope)
        for parameter, own in zip(written, types, strict=True):
            declare_parameter(parameter, own, inside)
        result = described(trailing.children[0], inside, judge)
    params = () if listed.words == ["(", "void", ")"] else tuple(chain.from_iterable(types))
    is_variadic = listed.words[-2] == "..." and not (written and written[-1].last_row == listed.last_row - 1)
    return qualified(
        Type(FUNCTION, base=result, params=params, arity="variadic" if is_variadic else "fixed"), node, judge
    )


def _object_of(function: Node, scope: Scope) -> Type | None:
    """The type of `*this` in the trailing return type of a member function. A lambda has no `this` of its own."""
    owner, dialect = scope.enclosing_class(), scope.state.dialect
    if not owner or function.kind != "function_declarator" or scope.enclosing_object():
        return None
    written = qualified(Type(FUNCTION), function, None)
    space = written.space if dialect.language.has_member_spaces else DEFAULT
    return owner.type.qualified(space, written.quals)  # Clang has not yet made an unwritten space generic.


def parameter_types(node: Node, scope: Scope) -> list[Type]:
    """A pack has any number."""
    if expansions.declares_pack(node):
        return expansions.types(node["type"], scope, lambda inner: parameter_type(node, inner))
    return [parameter_type(node, scope)]


def declare_parameter(node: Node, types: Sequence[Type], scope: Scope) -> list[LocalVariable]:
    """Returns its variable, or those of a pack's elements."""
    name = name_in(node.get("declarator"))
    names = [name.word if name else ""]
    if expansions.declares_pack(node):
        pack = scope.names[names[0]] = VariablePack(names[0], tuple(types))
        names = pack.elements
    variables = [
        LocalVariable(word, UNKNOWN_TYPE if is_expansion(type_) else type_, (name or node).token.span())
        for word, type_ in zip(names, types, strict=False)
    ]
    scope.names.update({variable.name: variable for variable in variables})
    return variables


def parameter_type(node: Node, scope: Scope) -> Type:
    """As the function's body sees it: an array has become a pointer, and OpenCL puts the parameter in private."""
    type_ = described(node, scope)
    automatic = scope.state.dialect.language.automatic_space
    if type_.kind in (ARRAY, FUNCTION):
        type_ = (type_ if type_.space or type_.kind == FUNCTION else type_.in_space(automatic)).decayed()
    return type_ if type_.space or type_.kind == SAMPLER else type_.in_space(automatic)
