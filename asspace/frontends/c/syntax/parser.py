"""Statements and whole declarations, one at a time, skipping whatever is not understood."""

from collections.abc import Iterator

from pycparser import c_ast

from asspace.frontends.c.syntax.cursor import END, NotUnderstoodError
from asspace.frontends.c.syntax.expressions import ExpressionParser
from asspace.frontends.c.syntax.nodes import Declaration, FunctionDefinition, Node, OpaqueStatement, Unparsed
from asspace.frontends.c.syntax.words import FUNCTION_SPECIFIER, KERNEL, QUALIFIER
from asspace.preprocess.templates import UNKNOWN_TEXT

_KEYWORD_STATEMENTS = frozenset({"IF", "FOR", "WHILE", "DO", "SWITCH", "RETURN", "BREAK", "CONTINUE", "GOTO"})
_AFTER_MACRO_STATEMENT = _KEYWORD_STATEMENTS | {"LBRACE", "RBRACE", "CASE", "DEFAULT", "ID"}
_BEFORE_DECLARATION = frozenset({"SEMI", "LBRACE", "RBRACE"})
_NEVER_AFTER_A_TYPE = frozenset({"EQUALS", "ASSIGN", "LBRACKET", "PERIOD", "ARROW"})


class Parser(ExpressionParser):
    def externals(self) -> Iterator[Node]:
        """Yields each `Declaration`, `FunctionDefinition` or `Unparsed` at file scope."""
        while self.kinds[self.at] != END:
            start = self.at
            try:
                stands_alone = self.tokens[start].value == UNKNOWN_TEXT and self.kinds[start + 1] in (END, "SEMI")
                if self.kinds[start] == "SEMI" or stands_alone:
                    self.at += 1
                else:
                    yield self._read_external()
            except NotUnderstoodError:
                yield self._skip(start, depth=1)

    def arguments(self) -> list[Node]:
        """Parses all the tokens as a comma-separated list of expressions."""
        found = [self._parse_assignment_expression()]
        while self._accept("COMMA"):
            found.append(self._parse_assignment_expression())
        self._expect(END)
        return found

    def _read_external(self) -> Node:
        if self.kinds[self.at] == "_STATIC_ASSERT":
            return self._parse_static_assert()
        start = self.at
        specifiers = self._read_specifiers()
        if self.at == start:
            self._parse_error()
        if self._accept("SEMI"):
            return Declaration(specifiers, [])
        declarator = self._read_declarator()
        if not (declarator.name and declarator.modifiers and isinstance(declarator.modifiers[-1], c_ast.FuncDecl)):
            return self._finish_declaration(specifiers, declarator)
        specifiers.launch_attributes = [each[1:] for each in self._launch_attributes if start <= each[0] <= self.at]
        while self.kinds[self.at] == "ID" and self.kinds[self._after_word(self.at)] == "LBRACE":
            specifiers.unknown.append(self.tokens[self.at])
            self.at = self._after_word(self.at)
        if self.kinds[self.at] != "LBRACE":
            return self._finish_declaration(specifiers, declarator)
        self._add_identifier(declarator.name, None)
        body = self._read_body(declarator)
        return FunctionDefinition(specifiers, declarator, body, self.tokens[start : self.at])

    def _parse_block_item_list(self) -> list[Node]:
        """Parses a block's statements. A `kernel` among them means that a `}` is missing, and abandons the function."""
        kinds = self.kinds
        items: list[Node] = []
        depth = len(self._scope_stack)
        while (kind := kinds[self.at]) != "RBRACE":
            if kind in (END, KERNEL):
                self._parse_error()
            start = self.at
            try:
                if kind == "LBRACE":
                    items.append(self._parse_compound_statement())
                elif kind == "SEMI":
                    items.append(c_ast.EmptyStatement(self._advance()))
                elif kind == "ID" and kinds[start + 1] in _NEVER_AFTER_A_TYPE:
                    items.append(self._parse_expression())
                    self._expect("SEMI")
                elif self._starts_declaration() or kind == "_STATIC_ASSERT":
                    items += self._parse_declaration()
                else:
                    items.append(self._parse_statement())
            except NotUnderstoodError:
                if kinds[self.at] in (END, KERNEL) and kinds[self.at - 1] in _BEFORE_DECLARATION:
                    raise
                items.append(self._skip(start, depth))
        return items

    def _starts_statement(self) -> bool:
        """Whether a statement follows a label.

        A declaration there is parsed as the next item of the enclosing block.
        """
        return self.kinds[self.at] != "RBRACE" and not self._starts_declaration()

    def _parse_expression_statement(self) -> Node:
        kinds, start = self.kinds, self.at
        if kinds[start] == "ASM":
            while kinds[self.at + 1] in (QUALIFIER, FUNCTION_SPECIFIER, "GOTO"):
                self.at += 1
            self.at = self._after_word(self.at)
            self._expect("SEMI")
            return OpaqueStatement(self.tokens[start : self.at], self.tokens[start])
        if kinds[start] == "ID" and self._meaning(self.tokens[start].value) is None:
            end = self._after_word(start)
            if self.tokens[start].value == UNKNOWN_TEXT:
                self.at += 1
                return OpaqueStatement([], self.tokens[start])
            if kinds[end] in _AFTER_MACRO_STATEMENT:
                return self._read_macro_statement(end)
        return super()._parse_expression_statement()

    def _read_macro_statement(self, end: int) -> Node:
        """Reads an undefined macro without a `;`. Before braces, the macro is taken for the head of a loop."""
        macro = OpaqueStatement(self.tokens[self.at : end], self.tokens[self.at])
        self.at = end
        if self.kinds[end] != "LBRACE":
            return macro
        return c_ast.While(macro, self._parse_compound_statement(), macro.coord)

    def _skip(self, start: int, depth: int) -> Unparsed:
        """Skips the statement or declaration at `start`, and closes the scopes that were opened inside it."""
        kinds, failed = self.kinds, self.at
        del self._scope_stack[depth:]
        at, braces, parentheses = start, 0, 0
        while (kind := kinds[at]) != END:
            if at > start and kind == KERNEL and kinds[at - 1] in _BEFORE_DECLARATION:
                break
            if kind == "RBRACE" and not braces and depth > 1:
                break
            at += 1
            braces += (kind == "LBRACE") - (kind == "RBRACE")
            parentheses += (kind == "LPAREN") - (kind == "RPAREN")
            in_loop_head = parentheses > 0 and kinds[start] == "FOR"
            ended = kind == "SEMI" or (kind == "RBRACE" and kinds[at] not in ("SEMI", "COMMA", "RPAREN"))
            if ended and braces <= 0 and (kind == "RBRACE" or not in_loop_head) and kinds[at] != "ELSE":
                break
        self.at = at
        return Unparsed(self.tokens[start:at], self.tokens[max(start, min(failed, at - 1))])
