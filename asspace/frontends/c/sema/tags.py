"""Struct, union and enum specifiers."""

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.arithmetic import INT
from asspace.frontends.c.sema.constants import fold
from asspace.frontends.c.sema.context import Context, typer
from asspace.frontends.c.sema.symbols import INVALID, Symbol
from asspace.frontends.c.sema.typenames import base_type, declared_type, learn_from_value, unknown_object
from asspace.frontends.c.syntax.nodes import Declaration, Node
from asspace.model.declarations import Field, Member
from asspace.model.spaces import DEFAULT
from asspace.model.types import ANYTHING, INTEGER, RECORD, UNKNOWN, Tag, Type


@typer(c_ast.Struct, c_ast.Union)
def _record(cx: Context, node: Node) -> Type:
    """A file-scope tag is its own key. Any other record has a key for its place."""
    keyword: Tag = "struct" if isinstance(node, c_ast.Struct) else "union"
    plain_layout, file_scope = cx.plain_layout, cx.place in ("program", "unknown") and not cx.outermost
    tag = f"{keyword} {node.name}"
    known = node.name and (cx.names[tag] if node.decls is None else cx.names.declared_here(tag))
    if known:
        record: Type = known.type
    elif node.name and (file_scope or node.decls is None):
        record = Type(RECORD, tag, key=tag, tag=keyword)
    else:
        key = cx.records.fresh_key(f"{keyword} {node.coord.file}:{node.coord.start}")
        record = Type(RECORD, tag if node.name else cx.tag_name or f"{keyword} (unnamed)", key=key, tag=keyword)
    if node.name and not known:
        cx.names.declare(tag, Symbol(symbols.TAG, tag, record))
    if node.decls is not None:
        fields = [item for item in node.decls if isinstance(item, Declaration)]
        members = [member for field in fields for member in _members(cx, field)]
        plain_layout &= all(map(_has_plain_layout, fields))
        cx.records.define(record, members, plain_layout=plain_layout, file_scope=file_scope)
    return record


def _has_plain_layout(field: Declaration) -> bool:
    if any(qualifier.word in ("packed", "aligned") for qualifier in field.specifiers.qualifiers):
        return False
    return not any(declarator.qualifiers or declarator.init for declarator in field.declarators)


def _members(cx: Context, field: Declaration) -> list[Member]:
    """An undefined macro in place of a field is a member of unknown type, so nothing relies on what follows it."""
    specifiers = field.specifiers
    base = base_type(cx, specifiers)
    if not field.declarators:
        is_anonymous = base.kind == RECORD and specifiers.body is not None and not specifiers.body.name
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
        refused_bit_field = declarator.init is not None and cx.dialect.is_opencl
        if refused_bit_field or any(member.type is INVALID for member in cx.records.members(type_.element)):
            type_ = INVALID
        if type_ is not INVALID and not cx.judge(Field(declarator.coord, type_)):
            type_ = INVALID
        if declarator.name or type_.kind == UNKNOWN:
            members.append(Member(declarator.name or "", type_, declarator.coord.span()))
    return members


@typer(c_ast.Enum)
def _enum(cx: Context, node: Node) -> Type:
    name = f"enum {node.name}" if node.name else cx.tag_name or "enum (unnamed)"
    value: int | None = 0
    for enumerator in node.values.enumerators if node.values else ():
        if enumerator.value is not None:
            cx.visit(enumerator.value)
            value = fold(cx, enumerator.value)
        symbol = Symbol(symbols.ENUMERATOR, enumerator.name, INT, enumerator.coord.span(), value=value)
        cx.names.declare(enumerator.name, symbol)
        value = None if value is None else value + 1
    return Type(INTEGER, name, tag="enum")
