"""Scalar and vector types, the types of literals, and the usual arithmetic conversions."""

import re
from functools import cache, lru_cache
from typing import Final

from asspace.model import types
from asspace.model.dialects import Dialect
from asspace.model.targets import TARGETS
from asspace.model.types import FLOAT, INTEGER, VECTOR, Type

BYTES: Final = {
    "bool": 1,
    "_Bool": 1,
    "char": 1,
    "signed char": 1,
    "unsigned char": 1,
    "short": 2,
    "unsigned short": 2,
    "int": 4,
    "unsigned int": 4,
    "long": 8,
    "unsigned long": 8,
    "long long": 8,
    "unsigned long long": 8,
    "half": 2,
    "__fp8_e4m3": 1,
    "__fp8_e5m2": 1,
    "__fp8_e8m0": 1,
    "__bf16": 2,
    "__fp16": 2,
    "_Float16": 2,
    "float": 4,
    "double": 8,
    "long double": 8,
}
"""The size of each scalar type, in order of conversion rank."""

_RANK = {name: rank for rank, name in enumerate(BYTES)}
SCALARS: Final = {name: Type(FLOAT if rank >= _RANK["half"] else INTEGER, name) for name, rank in _RANK.items()}
VOID: Final = Type(types.VOID, "void")
INT: Final = SCALARS["int"]
UNKNOWN_VALUE: Final = Type(types.UNKNOWN)
NUMBERS: Final = frozenset({INTEGER, FLOAT, VECTOR})

_LITERALS_KEPT = 4096
_INTEGER_LITERAL = re.compile(r"(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d{0,39})(u?l{0,2}|l{1,2}u)")
_ESCAPES = {"n": 10, "t": 9, "r": 13, "0": 0, "\\": 92, "'": 39, '"': 34}


def size_type(dialect: Dialect, *, signed: bool = False) -> Type:
    name = "long" if TARGETS[dialect.target].pointer_bits == 64 else "int"
    return SCALARS[name if signed else f"unsigned {name}"]


def vector_of(element: Type, length: int | None) -> Type:
    return Type(VECTOR, f"{element.name}{length}", element, length=length)


@cache
def keyword_type(keywords: tuple[str, ...]) -> Type:
    """The type that keywords such as `unsigned`, `long` and `int` spell together."""
    words = [word.replace("__signed__", "signed") for word in keywords]
    if "void" in words:
        return VOID
    size = [word for word in words if word not in ("signed", "unsigned", "int")]
    name = " ".join(sorted(size, key=lambda word: word != "long")) or "int"
    if "unsigned" in words:
        name = f"unsigned {name}"
    elif "signed" in words and name == "char":
        name = "signed char"
    return SCALARS.get(name, UNKNOWN_VALUE)


@lru_cache(maxsize=_LITERALS_KEPT)
def integer_value(literal: str) -> int | None:
    if literal[-1] == "'":
        body = literal[literal.index("'") + 1 : -1]
        return ord(body) if len(body) == 1 else _ESCAPES.get(body.removeprefix("\\"))
    match = _INTEGER_LITERAL.fullmatch(literal.lower())
    if not match:
        return None
    return int(match[1], 8 if match[1][0] == "0" and match[1].isdigit() else 0)


@lru_cache(maxsize=_LITERALS_KEPT)
def literal_type(literal: str) -> Type:
    if literal[-1] == "'":
        return INT
    text, value = literal.lower(), integer_value(literal)
    if value is None:
        if not text.lstrip("0123456789abcdefx").startswith((".", "p", "+", "-")) and not re.match(r"\d+e\d", text):
            return UNKNOWN_VALUE
        return SCALARS[{"f": "float", "h": "half", "l": "long double"}.get(text[-1], "double")]
    unsigned, longs = "u" in text[-3:], text.count("l")
    for name in ("int", "long", "long long")[longs:]:
        bits = 8 * BYTES[name]
        if not unsigned and value < 1 << (bits - 1):
            return SCALARS[name]
        if (unsigned or text[0] == "0") and value < 1 << bits:
            return SCALARS[f"unsigned {name}"]
    return SCALARS["unsigned long"]


def promoted(operand: Type) -> Type:
    if operand.kind == INTEGER and _RANK.get(operand.name, 0) < _RANK["int"]:
        return INT
    return operand.unqualified()


def common_type(left: Type, right: Type) -> Type:
    """The type of arithmetic on two numbers."""
    if left.kind == VECTOR or right.kind == VECTOR:
        return (left if left.kind == VECTOR else right).unqualified()
    return SCALARS[max("int", left.name, right.name, key=lambda name: _RANK.get(name, 0))]


def truth_type(operand: Type) -> Type:
    """The type of a comparison: for vectors, one of signed integers of the same width."""
    if operand.kind != VECTOR:
        return INT
    name = {1: "char", 2: "short", 4: "int"}.get(BYTES.get(operand.pointee.name, 4), "long")
    return vector_of(SCALARS[name], operand.length)


def component_type(vector: Type, selector: str) -> Type:
    """The type of `.x`, `.s01`, `.lo` and the like."""
    if selector in ("lo", "hi", "even", "odd"):
        count = ((vector.length or 2) + 1) // 2
    else:
        count = max(len(selector) - (selector[0] in "sS"), 1)
    return vector.pointee if count == 1 else vector_of(vector.pointee, count)


def wrapped(value: int, type_: Type) -> int:
    """The value after conversion to an integer type."""
    if type_.name in ("bool", "_Bool"):
        return int(value != 0)
    bits = 8 * BYTES.get(type_.name, 4)
    value &= (1 << bits) - 1
    return value if type_.name.startswith("unsigned") or value < 1 << (bits - 1) else value - (1 << bits)
