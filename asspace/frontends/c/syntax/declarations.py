"""Specifiers and declarators.

Kernels use names that only the host program defines. A word that is not declared is taken for a specifier
wherever it cannot be anything else, and nothing is assumed of what it means.
"""

from typing import cast

from pycparser import c_ast

from asspace.frontends.c.syntax.cursor import OBJECT, TYPE, VECTOR_TYPE, Cursor, Meaning
from asspace.frontends.c.syntax.nodes import Declaration, Declarator, Modifier, Node, Qualifier, Specifiers, TypeName
from asspace.frontends.c.syntax.words import (
    ATTRIBUTES_WITH_ARGUMENTS,
    FUNCTION_SPECIFIER,
    KERNEL,
    QUALIFIER,
    SPECIFIERS,
    STORAGE,
    STRING,
    TYPE_KEYWORD,
    after_group,
)
from asspace.model.spelling import PARENTHESES
from asspace.model.tokens import looks_like_macro

_MAX_MODIFIERS = 256

_AFTER_DECLARED_NAME = frozenset({"EQUALS", "SEMI", "COMMA", "LBRACKET"})
_AFTER_TYPE_NAME = frozenset({"RPAREN", "COMMA", "LBRACKET", "LBRACE"})


class DeclarationParser(Cursor):
    def _starts_declaration(self, tok: object = None) -> bool:
        kinds, at = self.kinds, self.at
        kind = kinds[at]
        if kind != "ID":
            return kind in SPECIFIERS
        meaning = self._meaning(self.tokens[at].value)
        if meaning is not None:
            return meaning != OBJECT and kinds[at + 1] != "COLON"
        at = self._after_word(at)
        if kinds[at] == "ID":
            if self._scope_stack[-1].get(self.tokens[at].value) == OBJECT:
                return False
            if kinds[at + 1] == "LBRACKET":
                return self._declares_an_array(at + 1)
            return kinds[at + 1] in _AFTER_DECLARED_NAME or self._continues_specifiers(self._after_word(at))
        if kinds[at] in SPECIFIERS:
            return True
        # As a statement, the product `name * other;` would have no effect.
        stars = self._after_stars(at)
        return stars > at and kinds[stars] == "ID" and kinds[stars + 1] in _AFTER_DECLARED_NAME | {"ID"}

    def _declares_an_array(self, at: int) -> bool:
        """Whether the brackets at `at`, which follow `WORD name`, declare an array rather than index one."""
        while self.kinds[at] == "LBRACKET":
            at = after_group(self.kinds, at, "LBRACKET", "RBRACKET")
        if self.kinds[at] == "EQUALS":
            return self.kinds[at + 1] in ("LBRACE", STRING)
        return self.kinds[at] in ("SEMI", "COMMA", "ID", QUALIFIER)

    def _after_word(self, at: int) -> int:
        """The index after an undeclared word, and after its arguments if it is used like a macro."""
        return after_group(self.kinds, at + 1) if self.kinds[at + 1] == "LPAREN" else at + 1

    def _after_stars(self, at: int) -> int:
        while self.kinds[at] in ("TIMES", QUALIFIER):
            at += 1
        return at

    def _read_specifiers(self) -> Specifiers:
        kinds, tokens = self.kinds, self.tokens
        found = Specifiers(tokens[self.at])
        while True:
            at = self.at
            kind, token = kinds[at], tokens[at]
            if kind == "ID":
                if not self._read_name(found):
                    return found
            elif kind == QUALIFIER:
                if token.value == "_Atomic" and kinds[at + 1] == "LPAREN":
                    found.body = self._parse_typeof_specifier()
                else:
                    found.qualifiers.append(self._read_qualifier())
            elif kind == TYPE_KEYWORD:
                found.keywords.append(self._advance().value)
            elif kind == STORAGE:
                found.storage = self._advance().value
            elif kind in (KERNEL, FUNCTION_SPECIFIER):
                found.is_kernel |= kind == KERNEL
                self.at += 1
            elif kind in ("STRUCT", "UNION", "ENUM"):
                found.body = self._read_tagged(found)
            elif kind == "TYPEOF":
                found.body = self._parse_typeof_specifier()
            elif kind == "_ALIGNAS":
                found.qualifiers.append(Qualifier("aligned", token))
                self.at = self._after_word(at)
            else:
                return found

    def _read_name(self, found: Specifiers) -> bool:
        """Takes the identifier as a specifier, unless it is the name that is being declared."""
        kinds, at = self.kinds, self.at
        token, following = self.tokens[at], kinds[at + 1]
        typed = found.names_a_type
        if found.body and following == "SEMI" and not found.storage and self._is_macro_after_braces(at):
            found.unknown.append(token)
            self.at += 1
            return True
        if typed and (following in _AFTER_DECLARED_NAME or self._precedes_a_macro(at)):
            return False
        meaning = self._meaning(token.value)
        if meaning and not typed:
            found.name = token
            self.at += 1
            return True
        if meaning is not None:
            return False
        alone = not typed and not found.unknown
        end = at + 1
        if following == "LPAREN" and not (alone and self._groups_a_pointer(end)):
            end = after_group(kinds, end)
            is_word = self._continues_specifiers(end) and not (typed and kinds[end + 1] == "LBRACE")
        elif following in _AFTER_TYPE_NAME:
            is_word = alone and all(qualifier.word != "pipe" for qualifier in found.qualifiers)
        else:
            is_word = following == "LPAREN" or self._continues_specifiers(end)
        if is_word:
            found.unknown.append(token)
            self.at = end
        return is_word

    def _is_macro_after_braces(self, at: int) -> bool:
        """In `struct s {...} PACKED;`, the word is taken for an attribute. If it is a variable, it stays unknown."""
        return (
            self.kinds[at - 1] == "RBRACE" and looks_like_macro(self.tokens[at].value) and len(self._scope_stack) == 1
        )

    def _precedes_a_macro(self, at: int) -> bool:
        """In `int *count MORE_PARAMETERS)`, `count` is the declared name because the next word looks like a macro."""
        if self.kinds[at + 1] != "ID" or self.kinds[at + 2] not in ("RPAREN", "COMMA", "ID", "SEMI", "EQUALS"):
            return False
        macro = self.tokens[at + 1].value
        return len(macro) > 3 and looks_like_macro(macro) and not looks_like_macro(self.tokens[at].value)

    def _continues_specifiers(self, at: int) -> bool:
        while self.tokens[at] in self._attributes and self.kinds[at] == QUALIFIER:
            at = self._after_word(at)
        return self.kinds[at] in SPECIFIERS or self.kinds[at] in ("ID", "TIMES")

    def _groups_a_pointer(self, at: int) -> bool:
        return self.kinds[at + 1] in ("TIMES", "XOR")

    def _read_qualifier(self) -> Qualifier:
        token = self._advance()
        word = token.value.strip("_")
        if token not in self._attributes:
            return Qualifier(word, token)
        arguments: list[Node] = []
        if word in ATTRIBUTES_WITH_ARGUMENTS and self._accept("LPAREN"):
            if self.kinds[self.at] != "RPAREN":
                arguments = cast(c_ast.ExprList, self._parse_argument_expression_list()).exprs
            self._expect("RPAREN")
        return Qualifier(word, token, arguments, self._attributes[token])

    def _read_tagged(self, found: Specifiers) -> c_ast.Struct | c_ast.Union | c_ast.Enum:
        """Reads a struct, union or enum. Attributes after the keyword join the specifiers."""
        keyword = self.at
        self.at += 1
        while self.kinds[self.at] == QUALIFIER:
            found.qualifiers.append(self._read_qualifier())
        self.at -= 1
        self.kinds[self.at], self.tokens[self.at] = self.kinds[keyword], self.tokens[keyword]
        if self.kinds[keyword] == "ENUM":
            return cast(c_ast.Enum, self._parse_enum_specifier())
        return cast("c_ast.Struct | c_ast.Union", self._parse_struct_or_union_specifier())

    def _read_declarator(self) -> Declarator:
        """Reads a declarator with or without a name."""
        kinds = self.kinds
        pointers: list[Modifier] = []
        while kinds[self.at] == "TIMES" or kinds[self.at] == "XOR":
            star = self._advance()
            pointers.append(c_ast.PtrDecl(self._read_pointer_qualifiers(), None, coord=star))
        at = self.at
        if kinds[at] == "ID":
            declarator = Declarator(self._read_declared_name(), self.tokens[at], [])
        elif kinds[at] == "LPAREN" and self._groups_a_declarator(at):
            self.at += 1
            declarator = self._read_declarator()
            self._expect("RPAREN")
            if kinds[at + 1] == "TIMES" and isinstance(pointer := declarator.modifiers[0], c_ast.PtrDecl):
                pointer.quals.insert(0, Qualifier(PARENTHESES, self.tokens[at]))
        else:
            declarator = Declarator(None, self.tokens[at + (kinds[at] == "LPAREN")], [])
        suffixes: list[Modifier] = []
        while kinds[self.at] == "LBRACKET" or kinds[self.at] == "LPAREN":
            suffixes.append(self._read_brackets() if kinds[self.at] == "LBRACKET" else self._read_parameters())
        if pointers or suffixes:
            declarator.modifiers = pointers + suffixes[::-1] + declarator.modifiers
            if len(declarator.modifiers) > _MAX_MODIFIERS:
                self._parse_error()
        while kinds[self.at] == "ASM" or (kinds[self.at] == QUALIFIER and self.tokens[self.at] in self._attributes):
            if kinds[self.at] == "ASM":
                self.at = self._after_word(self.at)
            else:
                declarator.qualifiers = [*declarator.qualifiers, self._read_qualifier()]
        return declarator

    def _read_declared_name(self) -> str:
        """No function returns a function, so in `MANGLE(sum)(int n)` a macro makes the name."""
        start = self.at
        if self.kinds[start + 1] != "LPAREN" or self.kinds[end := self._after_word(start)] != "LPAREN":
            return str(self._advance().value)
        self.at = end
        return "".join([token.value for token in self.tokens[start : self.at]])

    def _read_pointer_qualifiers(self) -> list[Qualifier]:
        qualifiers = []
        while True:
            at = self.at
            if self.kinds[at] == QUALIFIER:
                qualifiers.append(self._read_qualifier())
            elif self.kinds[at] == "ID" and self._continues_specifiers(at + 1) and not self._precedes_a_macro(at):
                qualifiers.append(Qualifier("", self._advance()))
            else:
                return qualifiers

    def _groups_a_declarator(self, at: int) -> bool:
        if self.kinds[at + 1] == "ID":
            return not self._meaning(self.tokens[at + 1].value) and self.kinds[at + 2] in ("RPAREN", "LBRACKET")
        return self._groups_a_pointer(at) or self.kinds[at + 1] == "LPAREN"

    def _read_brackets(self) -> c_ast.ArrayDecl:
        return cast(c_ast.ArrayDecl, self._parse_array_decl_common(None))

    def _read_parameters(self) -> c_ast.FuncDecl:
        opening = self._advance()
        parameters = None
        if self._accept("ELLIPSIS"):  # Clang allows `(...)` on an overloadable function.
            parameters = c_ast.ParamList([c_ast.EllipsisParam()])
        elif self.kinds[self.at] != "RPAREN":
            parameters = self._parse_parameter_type_list()
        self._expect("RPAREN")
        return c_ast.FuncDecl(parameters, None, coord=opening)

    def _parse_parameter_declaration(self) -> TypeName:
        start = self.at
        parameter = self._parse_type_name()
        if self.at == start:
            self._parse_error()
        while self.kinds[self.at] == "ID" and self._meaning(self.tokens[self.at].value) is None:
            parameter.declarator.continued = True
            self.at = self._after_word(self.at)
        return parameter

    def _parse_type_name(self) -> TypeName:
        return TypeName(self._read_specifiers(), self._read_declarator())

    def _parse_declaration(self) -> list[Node]:
        if self.kinds[self.at] == "_STATIC_ASSERT":
            return [self._parse_static_assert()]
        specifiers = self._read_specifiers()
        if self._accept("SEMI"):
            return [Declaration(specifiers, [])]
        return [self._finish_declaration(specifiers, self._read_declarator())]

    def _finish_declaration(self, specifiers: Specifiers, declarator: Declarator) -> Declaration:
        declarators = []
        while True:
            if declarator.name is None:
                self._parse_error()
            self._scope_stack[-1][declarator.name] = self._declared_as(specifiers, declarator)
            self._read_trailing_macros(declarator)
            if self._accept("EQUALS"):
                declarator.init = self._parse_initializer()
            declarators.append(declarator)
            if not self._accept("COMMA"):
                self._expect("SEMI")
                return Declaration(specifiers, declarators)
            declarator = self._read_declarator()

    def _read_trailing_macros(self, declarator: Declarator) -> None:
        """Undeclared words just before the `=`, `,` or `;` are attributes."""
        while self.kinds[self.at] == "ID" and self._meaning(self.tokens[self.at].value) is None:
            declarator.qualifiers = [*declarator.qualifiers, Qualifier("", self.tokens[self.at])]
            self.at = self._after_word(self.at)

    def _declared_as(self, specifiers: Specifiers, declarator: Declarator) -> Meaning:
        if specifiers.storage != "typedef":
            return OBJECT
        words = {qualifier.word for qualifier in (*specifiers.qualifiers, *declarator.qualifiers)}
        return VECTOR_TYPE if "ext_vector_type" in words or self._is_vector(specifiers, declarator) else TYPE

    def _is_vector(self, specifiers: Specifiers, declarator: Declarator) -> bool:
        name = specifiers.name
        return name is not None and not declarator.modifiers and self._meaning(name.value) == VECTOR_TYPE

    def _parse_struct_declaration(self) -> list[Node] | None:
        if self.kinds[self.at] in ("SEMI", "_STATIC_ASSERT"):
            return super()._parse_struct_declaration()
        specifiers = self._read_specifiers()
        declarators: list[Declarator] = []
        while not self._accept("SEMI") and self.kinds[self.at] != "RBRACE":
            if declarators:
                self._expect("COMMA")
            declarators.append(self._read_declarator())
            self._read_trailing_macros(declarators[-1])
            if self._accept("COLON"):
                declarators[-1].init = self._parse_constant_expression()
        return [Declaration(specifiers, declarators)]
