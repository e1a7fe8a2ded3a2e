"""Types as Clang prints them."""

from collections.abc import Mapping
from typing import Final

from asspace.model import spaces
from asspace.model.dialects import Dialect
from asspace.model.spaces import DEFAULT, Space
from asspace.model.types import (
    ARRAY,
    ATOMIC,
    BLOCK,
    CONST,
    ELEMENTS,
    FUNCTION,
    IMAGE,
    PIPE,
    POINTER,
    RECORD,
    REFERENCE,
    RESTRICT,
    UNKNOWN,
    VECTOR,
    VOLATILE,
    Alias,
    Type,
)

PARENTHESES: Final = "()"
"""The `Alias` name of a declarator's parentheses, as in `int (*q)[2]`."""
MACRO: Final = "#"
"""The prefix of an `Alias` name for a space that was spelled by a macro."""
QUALIFIED: Final = ":"
"""The prefix of an `Alias` name for a C++ class as it was written, for which Clang prints no `aka`."""


def spell_space(space: Space, dialect: Dialect) -> str:
    if spaces.is_numbered(space):
        return f"__attribute__((address_space({space})))"
    return "" if space in (DEFAULT, spaces.UNKNOWN) else dialect.language.space_names.get(space, f"__{space}")


def spell(type_: Type, dialect: Dialect, declared: str = "") -> str:
    """Prints the type as it was written, as a declaration of the name `declared` if that is given."""
    return _Printer(dialect).around(type_, declared)


def quote_types(arguments: Mapping[str, object], dialect: Dialect) -> dict[str, object]:
    """The arguments of one message, in its order, with each type quoted and explained as Clang does."""
    quoted = dict(arguments)
    types = [each for each in arguments.values() if isinstance(each, Type)]
    seen: list[Type] = []
    for key, type_ in arguments.items():
        if isinstance(type_, Type):
            written = spell(type_, dialect)
            ambiguous = len({_plain(other, dialect) for other in types if spell(other, dialect) == written}) > 1
            quoted[key] = f"'{written}'" + ("" if type_ in seen else _explanation(type_, written, dialect, ambiguous))
            seen.append(type_)
    return quoted


def _plain(type_: Type, dialect: Dialect) -> str:
    return spell(desugared(type_), dialect)


def _explanation(type_: Type, written: str, dialect: Dialect, ambiguous: bool) -> str:
    """Clang's `(aka ...)` suffix. `ambiguous` means that another type in the message has the same spelling."""
    plain = _plain(type_, dialect)
    if plain != written and (ambiguous or _needs_aka(type_)):
        return f" (aka '{plain}')"
    if type_.kind == VECTOR:
        return f" (vector of {type_.length} '{spell(type_.pointee, dialect)}' values)"
    return ""


def _names(type_: Type) -> list[Alias]:
    """The typedef names of a type, outermost first."""
    return [each for each in type_.aliases if not each.name.startswith((PARENTHESES, ELEMENTS, MACRO, QUALIFIED))]


def _kept_name(type_: Type) -> Alias | None:
    """The typedef name that `aka` keeps: that of a vector, or of an anonymous struct or enum."""
    names, is_nameless = _names(type_), type_.kind == UNKNOWN and not type_.name
    return names[-1] if names and (type_.kind == VECTOR or is_nameless or names[-1].name == type_.name) else None


def _needs_aka(type_: Type) -> bool:
    if len(_names(type_)) > (_kept_name(type_) is not None):
        return True
    if type_.kind in (POINTER, REFERENCE, ARRAY, FUNCTION):
        return any(map(_needs_aka, (type_.pointee, *type_.params)))
    return False


def desugared(type_: Type) -> Type:
    if type_.kind in (POINTER, REFERENCE, ARRAY, FUNCTION):
        type_ = type_._replace(base=desugared(type_.pointee), params=tuple(map(desugared, type_.params)))
    if type_.kind == ARRAY and type_.alias:
        return type_._replace(alias=Alias(ELEMENTS, *type_.written_qualifiers, None, type_.alias.repeated))
    return type_._replace(alias=_kept_name(type_) or _class_as_written(type_))


def _class_as_written(type_: Type) -> Alias | None:
    return next((each._replace(inner=None) for each in type_.aliases if each.name.startswith(QUALIFIED)), None)


class _Printer:
    """Prints a type. C declarators read inside out, so each step wraps the text of the steps before it."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect

    def _around_alias(self, type_: Type, alias: Alias, inner: str) -> str:
        """Prints an aliased type. Qualifiers that it does not imply go before a name, and after anything else."""
        own = self._qualifiers(type_.quals & ~alias.quals | alias.repeated, DEFAULT if alias.space else type_.space)
        bare = type_.qualified(alias.space, alias.quals)._replace(alias=alias.inner)
        if alias.name.startswith(MACRO):
            bare = bare.in_space(DEFAULT)._replace(alias=alias.inner)
            return _join(alias.name.removeprefix(MACRO), self.around(bare, _attach(own, inner)))
        if alias.name == PARENTHESES:
            return self.around(bare, f"({_join(own, inner)})" if own or inner else "")
        if alias.name != ELEMENTS:
            return _join(own, _attach(alias.name.removeprefix(QUALIFIED), inner))
        if bare.element.kind == POINTER and not bare.element.alias:
            return self.around(bare, _attach(own, inner))
        return _join(own, self.around(bare, inner))

    def around(self, type_: Type, inner: str) -> str:
        kind = type_.kind
        if type_.alias:
            return self._around_alias(type_, type_.alias, inner)
        own = self._qualifiers(type_.quals, type_.space)
        if kind in (POINTER, REFERENCE, BLOCK):
            sign = {POINTER: "*", BLOCK: "^"}.get(kind, type_.name)
            pointee = type_.pointee
            inner = sign + _attach(own, inner)
            is_named = pointee.alias and pointee.alias.name != ELEMENTS
            return self.around(pointee, f"({inner})" if pointee.kind in (ARRAY, FUNCTION) and not is_named else inner)
        if kind == ARRAY:
            return self.around(type_.pointee, f"{inner}[{'' if type_.length is None else type_.length}]")
        if kind == FUNCTION:
            return self.around(type_.pointee, f"{_join(own, inner)}({self._parameters(type_)})")
        return _join(own, _attach(self._leaf(type_), inner))

    def _parameters(self, function: Type) -> str:
        listed = [self.around(param, "") for param in function.params]
        if function.arity == "variadic":
            listed.append("...")
        return ", ".join(listed) or ("" if self._dialect.is_cxx or function.arity != "fixed" else "void")

    def _leaf(self, type_: Type) -> str:
        kind = type_.kind
        if kind == VECTOR:
            return f"{self.around(type_.pointee, '')} __attribute__((ext_vector_type({type_.length})))"
        if kind == ATOMIC:
            return f"_Atomic({self.around(type_.pointee, '')})"
        if kind == IMAGE:
            return f"__{type_.access} {type_.name}"
        if kind == PIPE:
            return f"{type_.access} pipe {self.around(type_.pointee, '')}"
        if kind == RECORD and type_.params:
            return f"{type_.name}<{', '.join(self.around(argument, '') for argument in type_.params)}>"
        return type_.name

    def _qualifiers(self, quals: int, space: Space) -> str:
        restrict = "__restrict" if self._dialect.is_cxx else "restrict"
        words = (word for bit, word in ((CONST, "const"), (VOLATILE, "volatile"), (RESTRICT, restrict)) if quals & bit)
        return _join(*words, spell_space(space, self._dialect))


def _join(*words: str) -> str:
    return " ".join(filter(None, words))


def _attach(word: str, declarator: str) -> str:
    return word + declarator if declarator.startswith("[") else _join(word, declarator)
