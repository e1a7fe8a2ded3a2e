"""Struct, union and enum specifiers."""

from pycparser import c_ast

from asspace.frontends.c.sema import symbols
from asspace.frontends.c.sema.constants import fold
from asspace.frontends.c.sema.context import Context
from asspace.frontends.c.sema.symbols import Symbol
from asspace.frontends.c.syntax.nodes import Declaration, Specifiers
from asspace.model.arithmetic import INT
from asspace.model.types import INTEGER, RECORD, Tag, Type


def declare_record(cx: Context, node: c_ast.Struct | c_ast.Union, typedef_name: str) -> Type:
    """A file-scope record has its tag as its key. Any other is keyed by its position in the source."""
    keyword: Tag = "struct" if isinstance(node, c_ast.Struct) else "union"
    tag = f"{keyword} {node.name}"
    known = node.name and (cx.names[tag] if node.decls is None else cx.names.declared_here(tag))
    if known:
        record = known.type
    elif node.name and (cx.at_file_scope or node.decls is None):
        record = Type(RECORD, tag, key=tag, tag=keyword)
    else:
        key = cx.records.fresh_key(f"{keyword} {node.coord.file}:{node.coord.start}")
        record = Type(RECORD, tag if node.name else typedef_name or f"{keyword} (unnamed)", key=key, tag=keyword)
    if node.name and not known:
        cx.names.declare(tag, Symbol(symbols.TAG, tag, record))
    return record


def has_plain_layout(specifiers: Specifiers, fields: list[Declaration]) -> bool:
    """Whether a record is free of the attributes and bit-fields that would change its layout."""
    groups = (specifiers, *(field.specifiers for field in fields))
    if any(qualifier.word in ("packed", "aligned") for group in groups for qualifier in group.qualifiers):
        return False
    return not any(declarator.qualifiers or declarator.init for field in fields for declarator in field.declarators)


def declare_enum(cx: Context, node: c_ast.Enum, typedef_name: str) -> Type:
    name = f"enum {node.name}" if node.name else typedef_name or "enum (unnamed)"
    value: int | None = 0
    for enumerator in node.values.enumerators if node.values else ():
        if enumerator.value is not None:
            cx.visit(enumerator.value)
            value = fold(cx, enumerator.value)
        symbol = Symbol(symbols.ENUMERATOR, enumerator.name, INT, enumerator.coord.span(), value=value)
        cx.names.declare(enumerator.name, symbol)
        value = None if value is None else value + 1
    return Type(INTEGER, name, tag="enum")
