"""The state of typing one part of a unit, and the table from node classes to the functions that type them.

Typing an expression gives its type as it stands, before an array decays or an lvalue is read.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Final, TypeVar, cast, get_args

from pycparser import c_ast

from asspace.frontends.c.sema.proofs import NOTHING
from asspace.frontends.c.sema.records import Records
from asspace.frontends.c.sema.symbols import Symbol, SymbolTable, prelude
from asspace.frontends.c.syntax.nodes import Declarator, Node
from asspace.model.arithmetic import INT
from asspace.model.declarations import Layout, Place
from asspace.model.diagnostics import Gap, Span
from asspace.model.dialects import Dialect
from asspace.model.file_scope import EXTENSIONS, FileScope, Table
from asspace.model.sites import Judge, OmittedSpace
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, Type
from asspace.model.units import Options, UnjudgedPointer

PROVEN: Final = Table[int]("proven")
TYPERS: Final[dict[type[Node], Callable[[Context, Node], Type]]] = {}
"""The typing function for each node class. Hot paths index it directly, to save a call of `Context.visit`."""
_NodeT = TypeVar("_NodeT", bound=Node)


def typer(function: Callable[[Context, _NodeT], Type]) -> Callable[[Context, _NodeT], Type]:
    """Registers a function for the class, or the union of classes, that its parameter `node` is annotated with."""
    classes = function.__annotations__["node"]
    TYPERS.update(dict.fromkeys(get_args(classes) or [classes], cast("Callable[[Context, Node], Type]", function)))
    return function


class Context:
    def __init__(self, dialect: Dialect, options: Options, scope: FileScope, judge: Judge) -> None:
        self.dialect = dialect
        self.options = options
        self.scope = scope
        self.judge = judge
        self.names = SymbolTable(scope, prelude(dialect))
        self.records = Records(scope, dialect)
        self.layout = Layout(self.records.members, self.records.layouts.size)
        self.pointee_space = dialect.pointee_space
        self.automatic_space = dialect.language.automatic_space

        self.gaps: list[Gap] = []
        self.needs_cl2 = self.suspects_generic = False
        self.undeclared: dict[str, None] = {}
        self.unjudged: set[UnjudgedPointer] = set()
        self.proofs: Callable[[], dict[str, int]] = dict
        """Gives what the current part shows about undeclared words; see `proofs`. It is computed on first use."""
        self.omitted_spaces: dict[tuple[str, Span | None, int], OmittedSpace] = {}
        self.arithmetic: dict[tuple[str, str, str], Type] = {}
        """The results of operators on numbers, by the names of the operands' types."""

        self.place: Place = "program"
        self.depth = 0
        """The number of block literals around the code."""
        self.outermost = 0
        """The number of scopes that are open in the outermost braces of the function or block literal."""
        self.result: Type | None = ANYTHING
        """The function's result type; None in a block literal until its first `return`."""

        # What is known of the nodes of the current declaration.
        self.parentheses: dict[Node, Token] = {}
        self.types: dict[Node | Declarator, Type] = {}
        """The types of parameters as declared, and of expressions other than names, numbers and arithmetic."""
        self.symbols: dict[Node | Declarator, Symbol] = {}
        """The symbol of each declared `ID` and each `Declarator`, and the user's function that each call resolves
        to."""
        self.elements: dict[c_ast.InitList, list[tuple[tuple[str | int, ...], Node]]] = {}
        """The expressions of each outermost `InitList`, each with its path of member names and indexes."""
        self.omitted_in_casts: dict[Node, OmittedSpace] = {}
        self.initializers: dict[int, Node] = {}
        """The initialisers of const variables, by the `id` of their symbols."""
        self.unchecked_casts: set[Node] = set()
        """Casts of an `INVALID` operand. They keep their type, but a cast around them is not checked."""
        self.failed_casts = 0
        """Counts invalid casts outside calls. An enclosing cast or `sizeof` is `INVALID` if its operand adds one."""

    @property
    def at_file_scope(self) -> bool:
        return self.place in ("program", "unknown") and not self.outermost

    def visit(self, node: Node) -> Type:
        return TYPERS[node.__class__](self, node)

    def type_of(self, node: Node) -> Type:
        """The type of an expression that was visited, where `int` stands for any number that was computed."""
        if type(node) is c_ast.ID and node not in self.types:
            return self.symbols[node].type if node in self.symbols else ANYTHING
        return self.types.get(node, INT)

    def with_nodes_kept(self) -> Context:
        """A copy that keeps the tables of the current declaration's nodes after `forget_nodes`."""
        kept = copy(self)
        kept.parentheses = self.parentheses.copy()
        self.types, self.symbols, self.elements = {}, {}, {}
        return kept

    def forget_nodes(self) -> None:
        for table in (self.types, self.symbols, self.elements, self.omitted_in_casts, self.initializers):
            table.clear()
        self.unchecked_casts.clear()

    def proven(self, word: str) -> int:
        """What is known of an undeclared word: `NOTHING`, `NO_SPACE` or `PLAIN_TYPE`."""
        return max(self.proofs().get(word, NOTHING), self.scope.get(PROVEN, word) or NOTHING)

    def extension_enabled(self, name: str) -> bool:
        """Whether `#pragma OPENCL EXTENSION` has enabled an extension."""
        return bool(self.scope.get(EXTENSIONS, name) or self.scope.get(EXTENSIONS, "all"))

    def omitted_space(self, symbol: Symbol, index: int = 0) -> OmittedSpace | None:
        """The `OmittedSpace` of a variable, or of a function's parameter `index`. Every use in this part shares it."""
        if index >= len(symbol.space_slots) or not symbol.space_slots[index]:
            return None
        key = (symbol.name, symbol.span, index)
        if key not in self.omitted_spaces:
            self.omitted_spaces[key] = OmittedSpace()
        self.omitted_spaces[key].spans[:] = symbol.space_slots[index]
        return self.omitted_spaces[key]
