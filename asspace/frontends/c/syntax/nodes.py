"""The nodes that pycparser's tree lacks.

A node's `coord` is a token: the operator of an operation, the `(` of a cast or call, the name of a member.
pycparser gives each declarator a copy of the specifiers, without their tokens, so declarations have nodes
of their own here. They use its `PtrDecl`, `ArrayDecl` and `FuncDecl` as a flat list of modifiers.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from pycparser import c_ast

from asspace.model.tokens import Token

Node: TypeAlias = c_ast.Node
Modifier: TypeAlias = c_ast.PtrDecl | c_ast.ArrayDecl | c_ast.FuncDecl


class Qualifier(NamedTuple):
    """A qualifier keyword, an attribute that affects the type, or an undeclared word that may be either."""

    word: str
    """The word without underscores around it. It is empty if undeclared, and `()` on a pointer in parentheses."""
    at: Token
    arguments: Sequence[Node] = ()
    macro: str | None = None
    """The text of the macro invocation, if one expanded to exactly this attribute."""


class Specifiers:
    __slots__ = (
        "body",
        "first",
        "is_kernel",
        "keywords",
        "launch_attributes",
        "name",
        "qualifiers",
        "storage",
        "unknown",
    )

    def __init__(self, first: Token) -> None:
        self.first = first
        self.keywords: list[str] = []
        """The type keywords, such as `unsigned` and `int`."""
        self.name: Token | None = None
        """The typedef name among the specifiers, if there is one."""
        self.body: c_ast.Struct | c_ast.Union | c_ast.Enum | c_ast.TypeOf | None = None
        self.qualifiers: list[Qualifier] = []
        self.storage = ""
        self.is_kernel = False
        self.launch_attributes: Sequence[tuple[str, list[Token]]] = ()
        """A function's launch attributes, each as a name and the tokens of its arguments."""
        self.unknown: list[Token] = []
        """The undeclared words, any of which may be the type, a space or `kernel`."""

    @property
    def names_a_type(self) -> bool:
        return bool(self.keywords or self.name or self.body)


class Declarator:
    __slots__ = ("continued", "coord", "init", "modifiers", "name", "qualifiers")

    def __init__(self, name: str | None, coord: Token, modifiers: list[Modifier]) -> None:
        self.name = name
        self.coord = coord
        """The name, or the token where it would stand."""
        self.modifiers = modifiers
        """The pointers, arrays and parameter lists, in the order in which they apply to the specifiers' type."""
        self.qualifiers: Sequence[Qualifier] = ()
        """The attributes that follow the declarator."""
        self.continued = False
        """An undefined macro follows, which may stand for more parameters."""
        self.init: Node | None = None
        """The initialiser, or the width of a bit-field."""

    @property
    def parameters(self) -> list["TypeName"]:
        """Returns the parameters of the function that is declared, or none if it is not a function."""
        function = self.modifiers[-1] if self.modifiers else None
        listed = function.args.params if isinstance(function, c_ast.FuncDecl) and function.args else ()
        return [parameter for parameter in listed if isinstance(parameter, TypeName)]


class Declaration(Node):
    __slots__ = ("coord", "declarators", "specifiers")

    def __init__(self, specifiers: Specifiers, declarators: list[Declarator]) -> None:
        self.specifiers = specifiers
        self.declarators = declarators
        self.coord = specifiers.first


class TypeName(Node):
    """Specifiers with one declarator: a parameter, or the type in a cast."""

    __slots__ = ("coord", "declarator", "specifiers")

    def __init__(self, specifiers: Specifiers, declarator: Declarator) -> None:
        self.specifiers = specifiers
        self.declarator = declarator
        self.coord = specifiers.first


class FunctionDefinition(Node):
    """A function, or a block literal."""

    __slots__ = ("body", "coord", "declarator", "specifiers", "tokens")

    def __init__(
        self, specifiers: Specifiers, declarator: Declarator, body: c_ast.Compound, tokens: list[Token]
    ) -> None:
        self.specifiers = specifiers
        self.declarator = declarator
        self.body = body
        self.tokens = tokens
        self.coord = tokens[0]


class BlockLiteral(FunctionDefinition):
    __slots__ = ()


class StatementExpression(Node):
    __slots__ = ("body", "coord")

    def __init__(self, body: c_ast.Compound, coord: Token) -> None:
        self.body = body
        self.coord = coord


class VectorLiteral(Node):
    __slots__ = ("coord", "opening", "parts", "to_type")

    def __init__(self, to_type: TypeName, opening: Token, parts: list[Node], coord: Token) -> None:
        self.to_type = to_type
        self.opening = opening
        """The `(` before the parts."""
        self.parts = parts
        self.coord = coord


class OpaqueStatement(Node):
    """A statement that may do anything to the names in it: `asm`, or an undefined macro without a `;`."""

    __slots__ = ("coord", "tokens")

    def __init__(self, tokens: list[Token], coord: Token) -> None:
        self.tokens = tokens
        self.coord = coord


class Unparsed(OpaqueStatement):
    """A statement or declaration that was skipped. `coord` is where parsing failed."""

    __slots__ = ()
