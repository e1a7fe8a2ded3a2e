"""The common traits of the standard library, whose headers are never read.

The `_t` and `_v` forms are computed here. The classes are written in C++ in terms of those, so that deriving from
them and dispatching on them need nothing special.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Final

from asspace.frontends.cxx.context.frames import Operand
from asspace.frontends.cxx.context.kinds import (
    ILL_FORMED,
    NULLPTR,
    NUMBERS,
    UNKNOWN_TYPE,
    Constant,
    Verdict,
    constant_in,
    constant_type,
    equal,
    is_expansion,
    is_ill_formed,
    reference_to,
    referent,
)
from asspace.frontends.cxx.context.scopes import Bound, Meaning, Trait
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.syntax.declared import Declared
from asspace.frontends.cxx.syntax.outline import Outline
from asspace.frontends.cxx.syntax.parser import parse
from asspace.frontends.cxx.templates import classes
from asspace.model.dialects import Dialect
from asspace.model.tokens import NO_FILE
from asspace.model.types import (
    ARRAY,
    CONST,
    FLOAT,
    INTEGER,
    POINTER,
    RECORD,
    REFERENCE,
    UNKNOWN,
    VOID,
    VOLATILE,
    Type,
    pointer_to,
)
from asspace.preprocess.lexer import lex
from asspace.preprocess.text import Syntax

STD: Final = ("std",)
_VOID: Final = Type(VOID, "void")
_MAX_SEQUENCE: Final = 64


def _is_integral(type_: Type) -> bool:
    return type_.kind == INTEGER and not type_.tag


def _is_unsigned(type_: Type) -> Verdict:
    return None if type_.name == "char" else _is_integral(type_) and type_.name.startswith(("unsigned", "bool"))


def _without(quals: int, type_: Type) -> Type:
    return type_.qualified(type_.space, type_.quals & ~quals)


def _with(quals: int, type_: Type) -> Type:
    return type_ if type_.kind == REFERENCE else type_.qualified(type_.space, type_.quals | quals)


_PREDICATES: Final[dict[str, Callable[[Type], Verdict]]] = {
    "is_void": lambda t: t.kind == VOID,
    "is_null_pointer": lambda t: t.kind == NULLPTR.kind,
    "is_integral": _is_integral,
    "is_floating_point": lambda t: t.kind == FLOAT,
    "is_arithmetic": lambda t: t.kind in NUMBERS and not t.tag,
    "is_unsigned": _is_unsigned,
    "is_signed": lambda t: None if t.name == "char" else t.kind in NUMBERS and not (t.tag or _is_unsigned(t)),
    "is_array": lambda t: t.kind == ARRAY,
    "is_pointer": lambda t: t.kind == POINTER,
    "is_reference": lambda t: t.kind == REFERENCE,
    "is_class": lambda t: None if t.role else t.kind == RECORD and t.tag != "union",
    "is_const": lambda t: bool(t.quals & CONST),
    "is_volatile": lambda t: bool(t.quals & VOLATILE),
}
"""Of one type that is known."""

_TRANSFORMATIONS: Final[dict[str, Callable[[Type], Type]]] = {
    "type_identity": lambda t: t,
    "remove_const": partial(_without, CONST),
    "remove_volatile": partial(_without, VOLATILE),
    "remove_cv": partial(_without, CONST | VOLATILE),
    "remove_reference": referent,
    "remove_cvref": lambda t: _without(CONST | VOLATILE, referent(t)),
    "remove_pointer": lambda t: t.pointee if t.kind == POINTER else t,
    "remove_extent": lambda t: t.pointee if t.kind == ARRAY else t,
    "remove_all_extents": lambda t: t.element,
    "decay": lambda t: _without(CONST | VOLATILE, referent(t).decayed()),
    "add_const": partial(_with, CONST),
    "add_volatile": partial(_with, VOLATILE),
    "add_cv": partial(_with, CONST | VOLATILE),
    "add_pointer": lambda t: pointer_to(referent(t)),
    "add_lvalue_reference": lambda t: t if t.kind == VOID else reference_to(t),
    "add_rvalue_reference": lambda t: t if t.kind == VOID else reference_to(t, "&&"),
}
"""Of one type that is known."""


def _truth(verdict: Verdict) -> Type:
    return UNKNOWN_TYPE if verdict is None else constant_type(int(verdict))


def _of_one(function: Callable[[Type], Type]) -> Callable[[Sequence[Type], SectionState], Type]:
    return lambda given, _: (
        function(given[0]) if len(given) == 1 and referent(given[0]).kind != UNKNOWN else UNKNOWN_TYPE
    )


def _test(predicate: Callable[[Type], Verdict], type_: Type) -> Type:
    return _truth(predicate(type_))


def _is_same(given: Sequence[Type], _: SectionState) -> Type:
    return _truth(equal(*given) if len(given) == 2 else None)


def _is_base_of(given: Sequence[Type], state: SectionState) -> Type:
    if len(given) != 2 or not (derived := classes.class_of(given[1], state)):
        return _truth(False if any(each.kind not in (RECORD, UNKNOWN) for each in given) else None)
    verdicts = {equal(given[0].unqualified(), each.type) for each in classes.lineage(derived)}
    return _truth(True in verdicts or (None if None in verdicts or derived.is_open else False))


def _conditional(given: Sequence[Type], _: SectionState) -> Type:
    if len(given) != 3:
        return UNKNOWN_TYPE
    test = constant_in(given[0])
    return given[1] if test or equal(given[1], given[2]) else UNKNOWN_TYPE if test is None else given[2]


def _enable_if(given: Sequence[Type], state: SectionState) -> Type:
    test = constant_in(given[0]) if given else None
    state.doubts += not test
    return ILL_FORMED if test == 0 else given[1] if len(given) > 1 else _VOID


def _make_sequence(given: Sequence[Type], state: SectionState) -> Type:
    length, sequence = constant_in(given[-1]) if given else None, find("integer_sequence", state)
    if not (isinstance(length, int) and length <= _MAX_SEQUENCE and isinstance(sequence, list)):
        return UNKNOWN_TYPE
    return classes.class_type(sequence[0], [given[0], *map(constant_type, range(length))])


_COMPUTED: Final = {
    **{f"{name}_v": Trait(_of_one(partial(_test, each)), True) for name, each in _PREDICATES.items()},
    **{f"{name}_t": Trait(_of_one(each), False) for name, each in _TRANSFORMATIONS.items()},
    "is_same_v": Trait(_is_same, True),
    "is_base_of_v": Trait(_is_base_of, True),
    "conditional_t": Trait(_conditional, False),
    "enable_if_t": Trait(_enable_if, False),
    "make_integer_sequence": Trait(_make_sequence, False),
}
_WRITTEN: Final = {
    "integral_constant": """template <class T, T V> struct integral_constant {
        static constexpr T value = V; using value_type = T; using type = integral_constant;
        constexpr operator T() const { return V; } constexpr T operator()() const { return V; } };""",
    "bool_constant": "template <bool B> using bool_constant = integral_constant<bool, B>;",
    "true_type": "using true_type = bool_constant<true>;",
    "false_type": "using false_type = bool_constant<false>;",
    "void_t": "template <class... T> using void_t = void;",
    "conjunction_v": "template <class... B> constexpr bool conjunction_v = (B::value && ...);",
    "disjunction_v": "template <class... B> constexpr bool disjunction_v = (B::value || ...);",
    "negation_v": "template <class B> constexpr bool negation_v = !B::value;",
    "conditional": "template <bool B, class T, class F> struct conditional { using type = conditional_t<B, T, F>; };",
    "enable_if": "template <bool B, class T = void> struct enable_if { using type = enable_if_t<B, T>; };",
    "integer_sequence": "template <class T, T... I> struct integer_sequence { using value_type = T; int size(); };",
    "index_sequence": "template <size_t... I> using index_sequence = integer_sequence<size_t, I...>;",
    "make_index_sequence": "template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;",
    "index_sequence_for": "template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;",
}


def find(name: str, state: SectionState) -> Meaning:
    """A name in `std`."""
    declared = None if name in _COMPUTED else _declaration(name, state.dialect)
    return [Bound(declared, state.namespace(STD))] if declared else _COMPUTED.get(name)


@cache
def _declaration(name: str, dialect: Dialect) -> Declared | None:
    if name in _WRITTEN:
        text = _WRITTEN[name]
    elif f"{name}_v" in _COMPUTED or f"{name}_v" in _WRITTEN:
        text = f"template <class... T> struct {name} : bool_constant<{name}_v<T...>> {{}};"
    elif f"{name}_t" in _COMPUTED:
        text = f"template <class T> struct {name} {{ using type = {name}_t<T>; }};"
    else:
        return None
    tokens = lex(text, Syntax(is_cxx=True), NO_FILE, ((0, 0),))
    return Outline(tokens, partial(parse, dialect=dialect), [STD]).declarations[0]


def apply(trait: Trait, arguments: Sequence[Type] | None, state: SectionState) -> Type:
    if arguments is None or any(map(is_expansion, arguments)):
        state.doubts += 1
        return UNKNOWN_TYPE
    return ILL_FORMED if any(map(is_ill_formed, arguments)) else trait.apply(arguments, state)


def constant_of(operand: Operand, state: SectionState) -> Constant | None:
    return value_of_tag(operand.type, state) if operand.constant is None else operand.constant


def value_of_tag(type_: Type, state: SectionState) -> Constant | None:
    """The constant that an object converts to, if its class is or derives from an `integral_constant`."""
    class_ = classes.class_of(type_, state) if type_.kind == RECORD and not type_.role else None
    tags = (each.type for each in (classes.lineage(class_) if class_ else ()))
    return next((constant_in(tag.params[1]) for tag in tags if tag.name == "std::integral_constant"), None)
