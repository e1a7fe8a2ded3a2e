"""From specifiers and declarators to types, with the spaces that the dialect deduces for pointees."""

from collections.abc import Sequence
from typing import NamedTuple

from pycparser import c_ast

from asspace.dialects.opencl_types import CL2_TYPES
from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import fold, is_not_integer_constant
from asspace.frontends.c.sema.context import Context, typer
from asspace.frontends.c.sema.proofs import NO_SPACE, PLAIN_TYPE
from asspace.frontends.c.sema.source_text import written
from asspace.frontends.c.sema.symbols import INVALID, Symbol
from asspace.frontends.c.sema.tags import declare_enum, declare_record, has_plain_layout
from asspace.frontends.c.syntax.nodes import Declaration, Declarator, Node, Qualifier, Specifiers, TypeName
from asspace.frontends.c.syntax.words import SPACE_ATTRIBUTES, SPACE_KEYWORDS, VENDOR_PIPE
from asspace.model import declarations as sites
from asspace.model import spaces
from asspace.model.arithmetic import INT, SCALARS, UNKNOWN_VALUE, keyword_type, vector_of
from asspace.model.declarations import Member
from asspace.model.diagnostics import Gap, Span
from asspace.model.spaces import DEFAULT, Space
from asspace.model.spelling import MACRO, PARENTHESES, spell
from asspace.model.tokens import Token
from asspace.model.types import (
    ACCESSES,
    ANYTHING,
    ARRAY,
    ATOMIC,
    BLOCK,
    CONST,
    FUNCTION,
    IMAGE,
    PIPE,
    POINTER,
    QUALIFIER_BITS,
    RECORD,
    SAMPLER,
    UNKNOWN,
    VOID,
    Alias,
    Arity,
    Type,
    array_of,
    pointer_to,
)

_SPACES = {word: word.removeprefix("opencl_") for word in SPACE_KEYWORDS + SPACE_ATTRIBUTES}
_RESTRICTED = frozenset({IMAGE, PIPE, SAMPLER, BLOCK})


class DeclaredType(NamedTuple):
    type: Type
    """The declared type, which is `INVALID` if the declarator was reported and dropped."""
    parameters: Sequence[Symbol] = ()
    result: Type = ANYTHING
    """A function's result type, which is set even if the function's own type is invalid."""


def base_type(cx: Context, specifiers: Specifiers, *, typedef_name: str = "") -> Type:
    """Returns the type that the specifiers name. An anonymous struct or enum is about to be named `typedef_name`."""
    if specifiers.name:
        symbol = cx.names[specifiers.name.value]
        type_ = symbol.type if symbol else ANYTHING
        if symbol and type_.space == spaces.UNKNOWN and cx.proven(symbol.name):
            type_ = _without_unknown_space(symbol).type
    elif specifiers.keywords:
        type_ = keyword_type(tuple(specifiers.keywords))
        type_ = SCALARS["bool"] if type_.name == "_Bool" and cx.dialect.is_opencl else type_
    elif isinstance(specifiers.body, c_ast.TypeOf):
        type_ = _typeof(cx, specifiers.body)
    elif isinstance(specifiers.body, c_ast.Enum):
        type_ = declare_enum(cx, specifiers.body, typedef_name)
    elif specifiers.body:
        type_ = declare_record(cx, specifiers.body, typedef_name)
        if specifiers.body.decls is not None:
            fields = [item for item in specifiers.body.decls if isinstance(item, Declaration)]
            members = [member for field in fields for member in _members(cx, field)]
            plain_layout = has_plain_layout(specifiers, fields)
            cx.records.define(type_, members, plain_layout=plain_layout, file_scope=cx.at_file_scope)
    elif specifiers.unknown:
        name = specifiers.unknown[-1].value
        type_ = Type(UNKNOWN, name)
    else:
        type_ = INT
    if type_ is INVALID:
        return type_
    if specifiers.qualifiers:
        type_ = _qualify(cx, type_, specifiers.qualifiers, specifiers)
    for word in specifiers.unknown:
        cx.undeclared[word.value] = None
        cx.needs_cl2 |= word.value in CL2_TYPES
        is_the_type = word is specifiers.unknown[-1] and not specifiers.names_a_type
        if not type_.space and cx.proven(word.value) < (PLAIN_TYPE if is_the_type else NO_SPACE):
            type_ = type_.in_space(spaces.UNKNOWN)
    return type_


def _members(cx: Context, field: Declaration) -> list[Member]:
    """The members that a field declares. An undefined macro is one of unknown type, so later positions are unknown."""
    specifiers, body = field.specifiers, field.specifiers.body
    base = base_type(cx, specifiers)
    if not field.declarators:
        is_anonymous = base.kind == RECORD and isinstance(body, c_ast.Struct | c_ast.Union) and not body.name
        if is_anonymous or specifiers.unknown:
            return [Member("", base if is_anonymous else ANYTHING, field.coord.span())]
        return []
    members = []
    for declarator in field.declarators:
        learn_from_value(cx, specifiers, declarator)
        type_ = declared_type(cx, base, declarator).type
        if type_.kind == UNKNOWN:
            type_ = unknown_object(cx, type_, DEFAULT)
        elif not (specifiers.names_a_type or specifiers.unknown) or (
            type_.element.kind == RECORD and not cx.records.is_complete(type_.element)
        ):
            type_ = ANYTHING
        is_invalid_bit_field = declarator.init is not None and cx.dialect.is_opencl
        if is_invalid_bit_field or any(member.type is INVALID for member in cx.records.members(type_.element)):
            type_ = INVALID
        if type_ is not INVALID and not cx.judge(sites.Field(declarator.coord, type_)):
            type_ = INVALID
        if declarator.name or type_.kind == UNKNOWN:
            members.append(Member(declarator.name or "", type_, declarator.coord.span()))
    return members


def _without_unknown_space(typedef: Symbol) -> Symbol:
    if typedef.type is INVALID:
        return typedef
    return typedef._replace(type=typedef.type.in_space(DEFAULT).named(typedef.name))


def learn_from_value(cx: Context, specifiers: Specifiers, declarator: Declarator) -> None:
    """A typedef of an undeclared type cannot include a space if it is used for a result or a field."""
    symbol = specifiers.name and cx.names[specifiers.name.value]
    by_value = not any(isinstance(modifier, c_ast.PtrDecl) for modifier in declarator.modifiers)
    if symbol and symbol.type.space == spaces.UNKNOWN and by_value and not cx.names.hidden:
        cx.names.declare(symbol.name, _without_unknown_space(symbol))


def _typeof(cx: Context, node: c_ast.TypeOf) -> Type:
    type_ = cx.visit(node.expr)
    if type_.kind == UNKNOWN:
        return INVALID if type_ is INVALID else ANYTHING
    if node.op == "_Atomic":
        return Type(ATOMIC, "", type_)
    if isinstance(node.expr, TypeName):
        return type_.named(f"typeof({spell(type_, cx.dialect)})")
    return type_.named(f"typeof ({written(cx, node.expr)})")


def _qualify(cx: Context, type_: Type, qualifiers: Sequence[Qualifier], specifiers: Specifiers | None = None) -> Type:
    """Applies qualifiers to a type. `specifiers` is None if they stand in a declarator."""
    quals = 0
    if len(qualifiers) > 1 or qualifiers[0].word not in QUALIFIER_BITS:
        type_ = _apply_special_qualifiers(cx, type_, qualifiers, specifiers)
    for qualifier in qualifiers:
        quals |= QUALIFIER_BITS.get(qualifier.word, 0)
    if type_ is not INVALID and type_.kind != FUNCTION:
        type_ = type_.qualified(type_.space, type_.quals | quals)
        if type_.alias and quals & type_.alias.quals and not type_.alias.name.startswith(MACRO):
            type_ = type_._replace(alias=type_.alias._replace(repeated=quals & type_.alias.quals))
    return type_


def _apply_special_qualifiers(
    cx: Context, type_: Type, qualifiers: Sequence[Qualifier], specifiers: Specifiers | None
) -> Type:
    """Applies the qualifiers other than const, volatile and restrict: spaces, access and attributes."""
    if specifiers and cx.dialect.version >= 200:
        type_ = _as_pipe(cx, type_, specifiers)
    access = type_.access if type_.kind in (IMAGE, PIPE) and type_.alias else ""
    for qualifier in qualifiers:
        word = qualifier.word
        if word in QUALIFIER_BITS or type_ is INVALID:
            continue
        if word in _SPACES:
            if word == "generic" and specifiers:
                cx.needs_cl2 = True
                if not cx.judge(sites.OptionalSyntax(qualifier.at)):
                    continue
            type_ = _in_space(cx, type_, _SPACES[word], qualifier)
        elif word == "address_space":
            type_ = _in_numbered_space(cx, type_, qualifier)
        elif word in ACCESSES:
            type_ = _with_access(cx, type_, qualifier, access, specifiers)
            access = access or ACCESSES[word]
        elif word in ("ext_vector_type", "vector_size"):
            type_ = _as_vector(cx, type_, qualifier)
        elif word == VENDOR_PIPE:
            type_ = ANYTHING
        elif word == "Atomic":
            type_ = Type(ATOMIC, "", type_.unqualified(), type_.space, type_.quals)
        elif not word and not type_.space and type_.kind != FUNCTION and not cx.proven(qualifier.at.value):
            type_ = type_.in_space(spaces.UNKNOWN)
    return type_


def _as_pipe(cx: Context, packet: Type, specifiers: Specifiers) -> Type:
    for qualifier in specifiers.qualifiers:
        if qualifier.word == "pipe":
            available = cx.judge(sites.OptionalSyntax(qualifier.at))
            return Type(PIPE, "", packet, access="read_only") if available else packet
    return packet


def _with_access(cx: Context, type_: Type, qualifier: Qualifier, earlier: str, specifiers: Specifiers | None) -> Type:
    """Clang lets a typedef name a `read_write` image under every standard."""
    access = ACCESSES[qualifier.word]
    cx.needs_cl2 |= access == "read_write" and type_.kind == IMAGE
    if not earlier and (type_.kind == IMAGE or (type_.kind == PIPE and access != "read_write")):
        type_ = type_._replace(access=access)
    if specifiers and (specifiers.unknown or (specifiers.storage == "typedef" and type_.access == "read_write")):
        return type_
    return type_ if cx.judge(sites.AccessQualifier(qualifier.at, access, type_, earlier)) else INVALID


def _in_space(cx: Context, type_: Type, space: Space, qualifier: Qualifier) -> Type:
    """Puts a type in a space. If it has one already, that is reported and the first space stays."""
    if type_.kind == FUNCTION or type_.space not in (DEFAULT, spaces.UNKNOWN):
        cx.judge(sites.Qualification(qualifier.at, space, type_))
        return type_
    type_ = type_.in_space(space)
    if qualifier.macro and spaces.is_numbered(space):
        type_ = type_._replace(alias=Alias(MACRO + qualifier.macro, type_.quals, space, type_.alias))
    return type_


def _in_numbered_space(cx: Context, type_: Type, qualifier: Qualifier) -> Type:
    arguments = qualifier.arguments
    for argument in arguments:
        cx.visit(argument)
    number = fold(cx, arguments[0]) if len(arguments) == 1 else None
    is_constant = len(arguments) != 1 or not is_not_integer_constant(cx, arguments[0])
    if not cx.judge(sites.SpaceNumber(qualifier.at, len(arguments), is_constant, number)):
        return type_
    if number is None:
        return type_.in_space(spaces.UNKNOWN)
    return _in_space(cx, type_, spaces.numbered(number), qualifier)


def _as_vector(cx: Context, type_: Type, qualifier: Qualifier) -> Type:
    if qualifier.word == "vector_size" or len(qualifier.arguments) != 1 or type_.kind == UNKNOWN:
        return UNKNOWN_VALUE.in_space(type_.space)
    cx.visit(qualifier.arguments[0])
    return vector_of(type_.unqualified(), fold(cx, qualifier.arguments[0])).qualified(type_.space, type_.quals)


def declared_type(cx: Context, base: Type, declarator: Declarator) -> DeclaredType:
    """Returns the type of one declarator, whose own address space is still to be deduced."""
    type_ = base
    parameters: Sequence[Symbol] = ()
    result = ANYTHING
    valid = base is not INVALID
    for modifier in declarator.modifiers:
        if isinstance(modifier, c_ast.PtrDecl):
            valid &= type_.kind not in _RESTRICTED or cx.judge(sites.Derivation(declarator.coord, "pointer", type_))
            type_ = _pointer(cx, type_, modifier)
        elif isinstance(modifier, c_ast.ArrayDecl):
            valid &= type_.kind not in _RESTRICTED or cx.judge(sites.Derivation(modifier.coord, "array", type_))
            type_ = array_of(type_, _length(cx, modifier.dim))
        else:
            valid &= cx.judge(sites.Derivation(declarator.coord, "result", type_))
            result = type_
            type_, parameters = _function(cx, type_, modifier, declarator)
            valid &= type_ is not INVALID
    if declarator.qualifiers and valid:
        type_ = _qualify(cx, type_, declarator.qualifiers)
    return DeclaredType(type_ if valid else INVALID, parameters, result)


def _length(cx: Context, dimension: Node | None) -> int | None:
    if dimension is None:
        return None
    cx.visit(dimension)
    return fold(cx, dimension)


def _pointer(cx: Context, pointee: Type, modifier: c_ast.PtrDecl) -> Type:
    is_block = modifier.coord.value == "^"
    if (is_block and not pointee.alias) or (modifier.quals and modifier.quals[0].word == PARENTHESES):
        pointee = pointee.named(PARENTHESES)
    is_deduced = not pointee.space and cx.pointee_space == spaces.PRIVATE
    if not pointee.space and cx.pointee_space:
        pointee = pointee.in_space(cx.pointee_space)
    if is_block:
        cx.needs_cl2 = True
        cx.judge(sites.OptionalSyntax(modifier.coord))
        pointer = Type(BLOCK, "", pointee, quals=CONST if cx.dialect.is_opencl else 0)
    else:
        pointer = Type(POINTER, "", pointee, is_deduced=is_deduced)
    return _qualify(cx, pointer, modifier.quals) if modifier.quals else pointer


def _function(cx: Context, result: Type, modifier: c_ast.FuncDecl, declarator: Declarator) -> tuple[Type, list[Symbol]]:
    listed = modifier.args.params if modifier.args else []
    nodes = [node for node in listed if isinstance(node, TypeName)]
    arity: Arity = "fixed" if listed or cx.dialect.is_opencl else "unspecified"
    valid = True
    if len(nodes) < len(listed):
        arity = "variadic"
        if not cx.extension_enabled("__cl_clang_variadic_functions"):
            valid = cx.judge(sites.Variadic(declarator.coord, declarator.name or ""))
    cx.names.enter()
    parameters = [_parameter(cx, node) for node in nodes]
    cx.names.leave()
    if len(parameters) == 1 and parameters[0].type.kind == VOID:
        parameters = []
    if nodes and nodes[-1].declarator.continued:
        arity = "variadic"
    if any(map(_may_be_several, nodes)) or any(node.declarator.continued for node in nodes[:-1]):
        arity = "unspecified"
    valid &= not any(parameter.type is INVALID for parameter in parameters)
    params = tuple([parameter.type for parameter in parameters]) if arity != "unspecified" else ()
    return Type(FUNCTION, "", result, params=params, arity=arity) if valid else INVALID, parameters


def _may_be_several(parameter: TypeName) -> bool:
    """An undeclared word on its own, with or without arguments, may be a macro for any number of parameters."""
    specifiers, declarator = parameter.specifiers, parameter.declarator
    if specifiers.names_a_type or specifiers.qualifiers:
        return False
    return not specifiers.unknown or (declarator.name is None and not declarator.modifiers)


def _parameter(cx: Context, node: TypeName) -> Symbol:
    specifiers, declarator = node.specifiers, node.declarator
    at = declarator.coord
    if _may_be_several(node):
        macro = specifiers.first
        cx.undeclared[macro.value] = None
        cx.gaps.append(undefined_macro(macro, "the parameter list")._replace(kind="partial"))
        return Symbol(symbols.PARAMETER, "", ANYTHING)
    base = base_type(cx, specifiers)
    type_ = declared_type(cx, base, declarator).type if declarator.modifiers or declarator.qualifiers else base
    if type_.kind == PIPE and not (specifiers.names_a_type or specifiers.unknown):
        cx.judge(sites.UntypedPipe(at))
        type_ = INVALID
    if type_.kind == UNKNOWN:
        type_ = unknown_object(cx, type_, cx.automatic_space)
    elif type_.kind != VOID:
        deduced = type_ if type_.space or type_.kind == SAMPLER else type_.in_space(cx.automatic_space)
        cx.types[declarator] = deduced
        if not cx.judge(sites.Parameter(at, deduced, type_.space, specifiers.first)):
            deduced = INVALID
        elif deduced.kind in (ARRAY, FUNCTION):
            deduced = pointer_to(deduced.base if deduced.kind == ARRAY and deduced.base else deduced)
            deduced = deduced.in_space(cx.automatic_space)
        type_ = deduced
    space_slots = (insertion_points(specifiers, base, declarator),)
    symbol = Symbol(symbols.PARAMETER, declarator.name or "", type_, at.span(), cx.depth, None, space_slots)
    cx.symbols[declarator] = symbol
    if declarator.name:
        cx.names.declare(declarator.name, symbol)
    return symbol


def undefined_macro(macro: Token, hidden: str) -> Gap:
    name = macro.value
    hint = f"Define {name} with -D, or name the file that does with -include." if name.isidentifier() else ""
    return Gap(macro.span(), "undefined macro", f"{hidden} behind '{name}' is not known", hint)


def unknown_object(cx: Context, type_: Type, deduced: Space) -> Type:
    """The type of an object whose type is undeclared.

    The undeclared name may be a macro that ends in `*`, and a written space then belongs to the pointee. So the space
    is kept only if the type is a typedef or is known to be plain.
    """
    if type_ is INVALID:
        return type_
    is_whole = (type_.alias and type_.space != spaces.UNKNOWN) or cx.proven(type_.name) == PLAIN_TYPE
    return type_.in_space(type_.space or deduced) if is_whole else ANYTHING


def insertion_points(specifiers: Specifiers, base: Type, declarator: Declarator) -> tuple[Span, ...]:
    """Finds where a simple pointer's omitted pointee space can be inserted. There is no such place inside a macro."""
    modifiers, first = declarator.modifiers, specifiers.first
    if base.space or len(modifiers) != 1 or isinstance(modifiers[0], c_ast.FuncDecl) or specifiers.storage:
        return ()
    return () if first.origin else (Span(first.file, first.start, first.start),)


@typer
def _type_name(cx: Context, node: TypeName) -> Type:
    return declared_type(cx, base_type(cx, node.specifiers), node.declarator).type
