"""The C front end's main loop: parse one declaration, type it, translate it, and discard its syntax tree."""

from functools import cache, partial

from pycparser import c_ast

from asspace.frontends.c.sema import calls, conditional, declarations, operators, statements, symbols  # noqa: F401 (they register typers)
from asspace.frontends.c.sema.context import PROVEN, Context
from asspace.frontends.c.sema.functions import define_function
from asspace.frontends.c.sema.proofs import proofs
from asspace.frontends.c.sema.symbols import INVALID
from asspace.frontends.c.syntax.cursor import OBJECT, TYPE, VECTOR_TYPE, Meaning
from asspace.frontends.c.syntax.nodes import Declaration, Declarator, FunctionDefinition, Node, Unparsed
from asspace.frontends.c.syntax.parser import Parser
from asspace.frontends.c.translation import Translation
from asspace.model.diagnostics import Span
from asspace.model.dialects import Dialect
from asspace.model.file_scope import FileScope
from asspace.model.sites import Judge
from asspace.model.spelling import spell
from asspace.model.tokens import Token
from asspace.model.types import ANYTHING, VECTOR
from asspace.model.units import FrontEndResult, Options


def read(
    tokens: list[Token], dialect: Dialect, options: Options, scope: FileScope, judge: Judge, *, is_last: bool
) -> FrontEndResult:
    """Checks a run of whole declarations, passing each site in them to `judge`.

    `is_last` says that no function outside these tokens is left to call into them.
    """
    return (
        _PartReader(Context(dialect, options, scope, judge), Translation(is_last=is_last)).read(tokens)
        if tokens
        else FrontEndResult()
    )


class _PartReader:
    def __init__(self, cx: Context, translation: Translation) -> None:
        self._cx, self._translation = cx, translation
        self._checked: list[Span] = []
        self._skipped: list[Span] = []
        self._hover = ""

    def read(self, tokens: list[Token]) -> FrontEndResult:
        cx = self._cx
        parser = Parser(tokens, cx.dialect, self._meaning)
        cx.parentheses = parser.parentheses
        cx.proofs = cache(partial(proofs, parser.tokens, parser.kinds))
        between: list[Node] = []
        for node in parser.externals():
            if isinstance(node, FunctionDefinition):
                self._declare(between, alone=False)
                self._define(node)
                between.clear()
                parser.parentheses.clear()
            else:
                between.append(node)
        self._declare(between, alone=not (self._checked or self._skipped))
        for word in cx.undeclared:
            if word in cx.proofs():
                cx.scope.set(PROVEN, word, cx.proven(word))
        undeclared = tuple(cx.undeclared)
        trees = self._translation.trees
        result = FrontEndResult(
            self._checked, self._skipped, cx.gaps, trees, cx.needs_cl2, undeclared, self._hover, cx.suspects_generic
        )
        return result._replace(unjudged=tuple(sorted(cx.unjudged)))

    def _meaning(self, name: str) -> Meaning | None:
        symbol = self._cx.names[name]
        if symbol is None:
            return None
        if symbol.kind != symbols.TYPEDEF:
            return OBJECT
        return VECTOR_TYPE if symbol.type.kind == VECTOR else TYPE

    def _declare(self, nodes: list[Node], *, alone: bool) -> None:
        """Types the declarations between two functions.

        Their scope is unknown if they are mixed with statements, or are in a fragment that looks like a function's
        body.
        """
        cx = self._cx
        has_statements = any(map(_may_be_in_a_function, nodes))
        declarators = [each for node in nodes if isinstance(node, Declaration) for each in node.declarators]
        is_inside = cx.options.fragment or any(_needs_run_time(declarator.init) for declarator in declarators)
        if has_statements or (alone and is_inside and not any(map(_is_function, declarators))):
            cx.place = "unknown"
        for node in nodes:
            cx.visit(node)
            if isinstance(node, Unparsed) and (name := _function_name(node)):
                self._skipped.append(name.span())
                cx.names.declare(name.value, symbols.Symbol(symbols.VARIABLE, name.value, ANYTHING))
            self._end_declaration()
        cx.place = "program"

    def _define(self, node: FunctionDefinition) -> None:
        cx = self._cx
        gaps = len(cx.gaps)
        function = define_function(cx, node)
        self._translation.add(cx, function)
        (self._checked if len(cx.gaps) == gaps else self._skipped).append(node.declarator.coord.span())
        self._end_declaration()

    def _end_declaration(self) -> None:
        cx, probe = self._cx, self._cx.options.probe
        if probe is not None:
            for node, symbol in cx.symbols.items():
                at = node.coord
                is_name = at.value == symbol.name and not at.origin and at.start <= probe < at.end
                if is_name and symbol.type not in (ANYTHING, INVALID):
                    self._hover = spell(symbol.type, cx.dialect, symbol.name)
        cx.forget_nodes()


def _may_be_in_a_function(node: Node) -> bool:
    """Whether a node is a statement outside any function, or follows an undefined macro that may open one."""
    if isinstance(node, Declaration) and node.specifiers.unknown and node.specifiers.names_a_type:
        return node.specifiers.storage != "typedef" and not all(map(_is_function, node.declarators))
    return isinstance(node, Unparsed) and not _function_name(node)


def _is_function(declarator: Declarator) -> bool:
    return any(isinstance(modifier, c_ast.FuncDecl) for modifier in declarator.modifiers)


def _needs_run_time(value: Node | None) -> bool:
    if isinstance(value, c_ast.BinaryOp | c_ast.Cast):
        return any(map(_needs_run_time, value))
    return isinstance(value, c_ast.FuncCall | c_ast.ArrayRef | c_ast.StructRef)


def _function_name(node: Unparsed) -> Token | None:
    """The name of the function, if what was skipped has the shape of a definition."""
    values = [token.value for token in node.tokens]
    if "{" not in values or "(" not in values:
        return None
    opening = values.index("(")
    is_definition = 1 < opening < values.index("{") and "=" not in values[:opening] and values[0] != "else"
    return node.tokens[opening - 1] if is_definition else None
