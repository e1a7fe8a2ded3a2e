"""Whether C's usual arithmetic conversions make an expression of the typed tree unsigned."""

from typing import Final

from asspace.ir import tree
from asspace.model.arithmetic import BYTES
from asspace.model.types import INTEGER, Type

_ARITHMETIC: Final = frozenset({"+", "-", "*", "/", "%", "&", "|", "^", "~", "min", "max"})
_DEEPEST: Final = 8
"""An operand that lies deeper in an expression is taken to be signed."""


def is_unsigned(value: tree.Expr, depth: int = 0) -> bool:
    """Whether an expression is unsigned. The tree does not keep the type of a literal, so a number counts as signed."""
    match value:
        case tree.ReadExpr(type=type_) | tree.AssignExpr(type=type_) | tree.CastExpr(target=type_):
            return _is_unsigned_type(type_)
        case tree.ConditionalExpr(type=type_) | tree.OpaqueCallExpr(type=type_):
            return _is_unsigned_type(type_)
        case tree.CallExpr(function=function):
            return function.base is not None and _is_unsigned_type(function.base)
        case tree.SavedExpr(inner) | tree.SequenceExpr(value=inner):
            return is_unsigned(inner, depth)
        case tree.BuiltinExpr(builtin):
            return builtin.name.startswith("get_") and not builtin.name.startswith("get_image")
        case tree.OperatorExpr(name, operands) if depth < _DEEPEST:
            deciding = operands[:1] if name in ("<<", ">>") else operands if name in _ARITHMETIC else ()
            return name.startswith("get_") or any(is_unsigned(each, depth + 1) for each in deciding)
    return False


def _is_unsigned_type(type_: Type) -> bool:
    """Whether a type is still unsigned after the integer promotions, which turn narrower types into `int`."""
    return type_.kind == INTEGER and type_.name.startswith("unsigned") and BYTES.get(type_.name, 0) >= BYTES["int"]
