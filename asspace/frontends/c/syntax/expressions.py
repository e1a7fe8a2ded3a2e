"""Expressions, by precedence climbing: most operands cost one call, where pycparser's grammar takes seven."""

from typing import cast

from pycparser import c_ast

from asspace.frontends.c.syntax.cursor import OBJECT
from asspace.frontends.c.syntax.declarations import DeclarationParser
from asspace.frontends.c.syntax.nodes import (
    BlockLiteral,
    Declarator,
    Node,
    Specifiers,
    StatementExpression,
    VectorLiteral,
)
from asspace.frontends.c.syntax.words import NUMBER, SPECIFIERS, STRING
from asspace.model.tokens import Token

_LEVELS = ("LOR", "LAND", "OR", "XOR", "AND", "EQ NE", "LT GT LE GE", "LSHIFT RSHIFT", "PLUS MINUS", "TIMES DIVIDE MOD")
_PRECEDENCE = {kind: level for level, kinds in enumerate(_LEVELS, 1) for kind in kinds.split()}
_PREFIXES = frozenset({"AND", "TIMES", "PLUS", "MINUS", "NOT", "LNOT", "PLUSPLUS", "MINUSMINUS"})
_SUFFIXES = frozenset({"LBRACKET", "LPAREN", "PERIOD", "ARROW", "PLUSPLUS", "MINUSMINUS"})
_CLOSERS = frozenset({"COMMA", "SEMI", "RPAREN", "RBRACKET", "RBRACE"})
_ONLY_OPERANDS = frozenset({"ID", NUMBER, STRING, "LPAREN", "NOT", "LNOT", "SIZEOF", "LBRACE"})
_STARTERS = (_ONLY_OPERANDS - {"LBRACE"}) | _PREFIXES | {"XOR", "_GENERIC"}


class ExpressionParser(DeclarationParser):
    def _starts_expression(self, tok: object = None) -> bool:
        return self.kinds[self.at] in _STARTERS

    def _parse_expression(self) -> Node:
        first = self._parse_assignment_expression()
        if self.kinds[self.at] != "COMMA":
            return first
        comma, operands = self.tokens[self.at], [first]
        while self._accept("COMMA"):
            operands.append(self._parse_assignment_expression())
        return c_ast.ExprList(operands, comma)

    def _parse_constant_expression(self) -> Node:
        """Parses a constant expression. Of a GNU range such as `1 ... 3`, it returns the upper end."""
        node = self._parse_assignment_expression()
        return self._parse_assignment_expression() if self._accept("ELLIPSIS") else node

    def _parse_assignment_expression(self) -> Node:
        kinds, at = self.kinds, self.at
        if kinds[at + 1] in _CLOSERS and kinds[at] in ("ID", NUMBER):  # Half of all expressions are one token.
            token, self.at = self.tokens[at], at + 1
            return c_ast.ID(token.value, token) if kinds[at] == "ID" else c_ast.Constant("number", token.value, token)
        node = self._parse_cast_expression()
        if kinds[self.at] in _CLOSERS:
            return node
        if kinds[self.at] in _PRECEDENCE:
            node = self._parse_binary_expression(1, node)
        if kinds[self.at] == "CONDOP":
            node = self._finish_conditional(node)
        if kinds[self.at] == "EQUALS" or kinds[self.at] == "ASSIGN":
            operator = self.tokens[self.at]
            self.at += 1
            return c_ast.Assignment(operator.value, node, self._parse_assignment_expression(), operator)
        return node

    def _finish_conditional(self, condition: Node) -> Node:
        """In GNU's `a ?: b`, `iftrue` is None."""
        question = self._advance()
        chosen = None if self.kinds[self.at] == "COLON" else self._parse_expression()
        self._expect("COLON")
        otherwise = self._parse_binary_expression(1, self._parse_cast_expression())
        if self.kinds[self.at] == "CONDOP":
            otherwise = self._finish_conditional(otherwise)
        return c_ast.TernaryOp(condition, chosen, otherwise, question)

    def _parse_binary_expression(self, min_prec: int = 0, lhs: Node | None = None) -> Node:
        assert lhs is not None
        kinds, precedence = self.kinds, _PRECEDENCE.get
        level = precedence(kinds[self.at], 0)
        while level >= min_prec:
            operator = self.tokens[self.at]
            self.at += 1
            rhs = self._parse_cast_expression()
            following = precedence(kinds[self.at], 0)
            if following > level:
                rhs = self._parse_binary_expression(level + 1, rhs)
                following = precedence(kinds[self.at], 0)
            lhs = c_ast.BinaryOp(operator.value, lhs, rhs, operator)
            level = following
        return lhs

    def _parse_cast_expression(self) -> Node:
        """Parses an operand with its prefixes and suffixes."""
        kinds, at = self.kinds, self.at
        kind, token = kinds[at], self.tokens[at]
        self.at = at + 1
        node: Node
        if kind == "ID":
            node = c_ast.ID(token.value, token)
        elif kind == NUMBER:
            node = c_ast.Constant("number", token.value, token)
        elif kind == "LPAREN":
            if self._starts_type_name():
                return self._finish_cast(token)
            if kinds[at + 1] == "LBRACE":
                node = StatementExpression(cast(c_ast.Compound, self._parse_compound_statement()), token)
            else:
                node = self._parse_expression()
                self.parentheses[node] = token
            self._expect("RPAREN")
        elif kind in _PREFIXES:
            return c_ast.UnaryOp(token.value, self._parse_cast_expression(), token)
        else:
            self.at = at
            node = self._read_rare_operand()
        return self._read_suffixes(node) if kinds[self.at] in _SUFFIXES else node

    def _read_suffixes(self, node: Node) -> Node:
        kinds, tokens = self.kinds, self.tokens
        while (kind := kinds[self.at]) in _SUFFIXES:
            token = tokens[self.at]
            self.at += 1
            if kind == "LBRACKET":
                node = c_ast.ArrayRef(node, self._parse_expression(), token)
                self._expect("RBRACKET")
            elif kind == "LPAREN":
                node = c_ast.FuncCall(node, self._read_arguments(), token)
            elif kind == "PERIOD" or kind == "ARROW":
                name = self._expect("ID")
                node = c_ast.StructRef(node, token.value, name.value, name)
            else:
                node = c_ast.UnaryOp(f"p{token.value}", node, token)
        return node

    def _read_arguments(self) -> list[Node]:
        """Reads a call's arguments after the `(`.

        A built-in operator or an undefined macro may take types, and an undefined macro that follows an argument may
        bring its own comma.
        """
        kinds = self.kinds
        arguments: list[Node] = []
        if kinds[self.at] != "RPAREN":
            while True:
                is_type = kinds[self.at] in SPECIFIERS
                arguments.append(self._parse_type_name() if is_type else self._parse_assignment_expression())
                if kinds[self.at] == "COMMA":
                    self.at += 1
                elif kinds[self.at] != "ID":
                    break
        self._expect("RPAREN")
        return arguments

    def _starts_type_name(self) -> bool:
        """Whether a type name follows the `(` that was just read.

        An ambiguous `(name)` is read as an operand, since its type is unknown either way.
        """
        kinds, at = self.kinds, self.at
        if kinds[at] != "ID":
            return kinds[at] in SPECIFIERS
        meaning = self._meaning(self.tokens[at].value)
        if meaning is not None:
            return meaning != OBJECT
        if kinds[at + 1] == "RPAREN":
            return kinds[at + 2] in _ONLY_OPERANDS
        if kinds[at + 1] == "TIMES":
            return kinds[self._after_stars(at + 1)] == "RPAREN"
        return kinds[at + 1] == "ID" or kinds[at + 1] in SPECIFIERS

    def _finish_cast(self, opening: Token) -> Node:
        type_name = self._parse_type_name()
        self._expect("RPAREN")
        if self.kinds[self.at] == "LBRACE":
            return self._read_suffixes(c_ast.CompoundLiteral(type_name, self._parse_initializer(), [], opening))
        if self.kinds[self.at] == "LPAREN" and self._is_vector(type_name.specifiers, type_name.declarator):
            inner = self._advance()
            if not self._starts_type_name() and self.kinds[self.at] != "LBRACE":
                return self._read_suffixes(VectorLiteral(type_name, inner, self._read_arguments(), opening))
            self.at -= 1
        return c_ast.Cast(type_name, self._parse_cast_expression(), opening)

    def _read_rare_operand(self) -> Node:
        kind = self.kinds[self.at]
        if kind == STRING:
            return self._parse_unified_string_literal()
        if kind == "SIZEOF":
            return self._read_sizeof()
        if kind == "XOR":
            return self._read_block_literal()
        return self._parse_generic_selection()

    def _parse_unified_string_literal(self) -> c_ast.Constant:
        """An undeclared word between the pieces is taken for a macro that expands to another string."""
        first = self._expect(STRING)
        pieces = [first.value]
        while self.kinds[self.at] == STRING or (
            self.kinds[self.at] == "ID" and self._meaning(self.tokens[self.at].value) is None
        ):
            pieces.append(self._advance().value)
        return c_ast.Constant("string", " ".join(pieces), first)

    def _read_sizeof(self) -> Node:
        keyword = self._advance()
        start = self.at
        if self._accept("LPAREN") and self._starts_type_name():
            type_name = self._parse_type_name()
            self._expect("RPAREN")
            if self.kinds[self.at] != "LBRACE":
                return c_ast.UnaryOp(keyword.value, type_name, keyword)
        self.at = start
        return c_ast.UnaryOp(keyword.value, self._parse_cast_expression(), keyword)

    def _read_block_literal(self) -> Node:
        start = self.at
        caret = self._advance()
        specifiers = Specifiers(caret) if self.kinds[self.at] in ("LPAREN", "LBRACE") else self._read_specifiers()
        declarator = self._read_declarator()
        body = self._read_body(declarator)
        return BlockLiteral(specifiers, declarator, body, self.tokens[start : self.at])

    def _read_body(self, declarator: Declarator) -> c_ast.Compound:
        """Reads the body of a function or block literal, which shares a scope with its parameters."""
        self._push_scope()
        for parameter in declarator.parameters:
            if parameter.declarator.name:
                self._add_identifier(parameter.declarator.name, None)
        body = cast(c_ast.Compound, self._parse_compound_statement(new_scope=False))
        self._pop_scope()
        return body
