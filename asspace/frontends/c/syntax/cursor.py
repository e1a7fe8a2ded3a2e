"""pycparser's token helpers and scopes, over a list of ready-made tokens."""

from collections.abc import Callable
from typing import Any, Final, NoReturn, TypeAlias

from pycparser.c_parser import CParser

from asspace.frontends.c.syntax.nodes import Node
from asspace.frontends.c.syntax.words import classify
from asspace.model.dialects import Dialect
from asspace.model.tokens import Token

Meaning: TypeAlias = int
"""What a name is declared as. pycparser's scopes expect a truthy value for a type, and a falsy one otherwise."""
OBJECT: Final = 0
TYPE: Final = 1
VECTOR_TYPE: Final = 2

END: Final = ""
"""The kind of the sentinel that follows the last token."""
_LOOKAHEAD = 4
_MAX_SCOPES = 256


class NotUnderstoodError(Exception):
    pass


class _NoLexer:
    """A placeholder for the lexer that pycparser requires."""

    filename = ""

    def __init__(self, **_: object) -> None:
        pass

    def token(self) -> None:
        pass


class Cursor(CParser):
    _scope_stack: list[dict[str, Any]]  # pycparser declares the values as bool

    def __init__(self, tokens: list[Token], dialect: Dialect, declared: Callable[[str], Meaning | None]) -> None:
        """`declared` looks up the names that were declared before these tokens."""
        lexer: Any = _NoLexer
        super().__init__(lexer=lexer)
        self._launch_attributes: list[tuple[int, str, list[Token]]] = []
        tokens, kinds, self._attributes = classify(tokens, dialect, self._launch_attributes)
        self.tokens = tokens + tokens[-1:] * _LOOKAHEAD
        self.kinds = kinds + [END] * _LOOKAHEAD
        self.at = 0
        self.parentheses: dict[Node, Token] = {}
        """The outermost `(` of each expression that stands in parentheses."""
        self._declared = declared

    def _meaning(self, name: str) -> Meaning | None:
        for scope in reversed(self._scope_stack):
            if name in scope:
                meaning: Meaning = scope[name]
                return meaning
        return self._declared(name)

    def _push_scope(self) -> None:
        if len(self._scope_stack) > _MAX_SCOPES:
            raise RecursionError
        self._scope_stack.append({})

    def _add_identifier(self, name: str, coord: object) -> None:
        self._scope_stack[-1][name] = OBJECT

    def _parse_error(self, msg: str = "", coord: object = None) -> NoReturn:
        raise NotUnderstoodError

    # pycparser reads tokens through the methods below, and declares them with its own token class.

    def _peek(self, k: int = 1) -> Any:
        index = self.at + k - 1
        token = self.tokens[index]
        token.type = self.kinds[index]
        return token if token.type else None

    def _peek_type(self, k: int = 1) -> str | None:
        return self.kinds[self.at + k - 1] or None

    def _advance(self) -> Any:
        at = self.at
        token = self.tokens[at]
        token.type = self.kinds[at]
        if not token.type:
            self._parse_error()
        self.at = at + 1
        return token

    def _accept(self, token_type: str) -> Any:
        at = self.at
        if self.kinds[at] != token_type:
            return None
        self.at = at + 1
        return self.tokens[at]

    def _expect(self, token_type: str) -> Any:
        at = self.at
        if self.kinds[at] != token_type:
            self._parse_error()
        self.at = at + 1
        return self.tokens[at]

    def _mark(self) -> int:
        return self.at

    def _reset(self, mark: int) -> None:
        self.at = mark

    def _tok_coord(self, tok: Any) -> Any:
        return tok

    def _parse_attribute_specifier_sequence(self) -> list[Any]:
        """Turns off pycparser's parsing of C23 attributes, which OpenCL C does not have."""
        return []
