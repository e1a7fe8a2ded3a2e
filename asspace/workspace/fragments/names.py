"""The names that a piece of kernel code defines and that it lacks, by text search, in all `#if` branches at once."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Final, Literal, TypeAlias

from asspace.workspace import metal

NameKind: TypeAlias = Literal["function", "type", "constant", "macro", "default"]
"""A `default` is a macro behind an `#ifndef` of its own name, which a host may override."""

CALL: Final = r"\s*\("
SUBSCRIPT: Final = r"\s*\["
TYPE: Final = r"\s++[A-Za-z_]|[\s*]*\*[\s*]*(?:\)|\w+\s*[,;=)\[])|\s*\)\s*[\w(]"

_NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])'""", re.DOTALL)
_DIRECTIVE = re.compile(r"\n[ \t]*+#[ \t]*+(\w*+)(.*)")
_MARK = re.compile(r"[{}]|\n[ \t]*+#[ \t]*+(\w*+).*")
_CUDA_WORD_OR_CONDITIONAL = re.compile(
    r"\n[ \t]*+#[ \t]*+(if|endif|define).*|\b(?:(?:threadIdx|blockIdx)\.|__(?:device|forceinline|shared)__\b)"
)
_WORDS_OF_OPENCL = r"\b(?:__(?:kernel|global|local|constant|private)|get_(?:global|local|group)_id|CLK_\w+)\b"
_MACRO = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?(.*)")
_NEGATED = re.compile(r"!\s*defined[\s(]*(\w+)")
_WORD = re.compile(r"(?<![\w.$])(?<!->)[A-Za-z_]\w*")
_DECLARED = re.compile(r"\b(?!return|else|case|do\b)\w++(?:\s++|[\s*]++(?=[a-z_]))(\w++)\s*+[,;=)\[]")
_ASSIGNED = re.compile(r"[,*]\s*+(\w++)\s*+(?:\[[^\[\]]*+\]\s*+)*+=(?!=)")
_ENUMERATORS = re.compile(r"\benum\b[\s\w]*+\{([^{}]*+)\}")
_INNER_BRACKETS = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]")
_ATTRIBUTE = re.compile(r"\b__attribute\w*\s*@")
_FUNCTION = re.compile(r"[\w@*]\s*+\b(\w++)\s*+@\s*+(?:\{\}|;)\Z")
_TAG = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*\{")
_DECLARATOR = re.compile(r"\b(\w++)[\s@]*+(?:=[^,;]*+)?[,;]")
_STATEMENT = re.compile(r"\b(?:if|else|for|while|do|switch|return)\b")
_AT_PROGRAM_SCOPE = re.compile(r"\b(?:typedef|struct|union|enum|const|_*constant|_*global|(?i:\w*constant\w*))\b")


class Names:
    def __init__(self, text: str) -> None:
        lines = "\n" + re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
        self._text = _NOT_CODE.sub(" ", re.sub(r"\\[ \t]*\n", "", lines))
        self.defined: dict[str, NameKind] = {}
        self.macros: dict[str, set[str]] = {}
        """Maps each macro to its replacements, without white space."""
        self.prototypes: set[str] = set()
        self.is_complete = True
        """Whether the text is a series of whole declarations, and not the inside of a function or half of an `#if`."""
        self._macro_uses: set[str] = set()
        self._read_directives()
        for declaration in self._declarations():
            self._read_declaration(declaration)
        for listed in _ENUMERATORS.findall(self._text):
            self.defined |= dict.fromkeys(re.findall(r"(?:\A|,)\s*(\w+)", listed), "constant")

    @cached_property
    def lacking(self) -> frozenset[str]:
        """The words that the text uses without defining them, including the words of the language."""
        code = _DIRECTIVE.sub("\n", self._text)
        used = self._macro_uses.union(_WORD.findall(code))
        return frozenset(
            used.difference(self.defined, self.prototypes, _DECLARED.findall(code), _ASSIGNED.findall(code))
        )

    @cached_property
    def tested(self) -> frozenset[str]:
        """The words in the text's `#if` conditions that it does not define."""
        conditions = (rest for name, rest in _DIRECTIVE.findall(self._text) if name.startswith(("if", "elif")))
        return frozenset(_WORD.findall(" ".join(conditions))).difference(self.defined)

    @cached_property
    def is_for_cuda(self) -> bool:
        """Whether the text has CUDA's words outside all conditionals, so that no OpenCL compiler could read it."""
        depth = 0
        for mark in _CUDA_WORD_OR_CONDITIONAL.finditer(self._text):
            if not (mark[1] or depth):
                return True
            depth += (mark[1] == "if") - (mark[1] == "endif")
        return False

    @cached_property
    def language(self) -> str | None:
        """The name of the language whose words the text has. It is None for plain C, which fits any language."""
        if re.search(_WORDS_OF_OPENCL, self._text):
            return "opencl"
        return "metal" if metal.mentions_metal(self._text) else None

    def has_use(self, name: str, following: str) -> bool:
        """Whether the name stands somewhere before text that matches a pattern such as `CALL`."""
        return re.search(rf"{name}(?<![\w.]{name})(?:{following})", self._text) is not None

    def _read_directives(self) -> None:
        guards: list[list[str]] = []
        for directive, rest in _DIRECTIVE.findall(self._text):
            if directive.startswith("if"):
                guards.append(rest.split()[:1] if directive == "ifndef" else _NEGATED.findall(rest))
            elif directive == "endif":
                self.is_complete &= bool(guards)
                del guards[-1:]
            elif directive == "define" and (macro := _MACRO.match(rest)):
                name, parameters, replacement = macro.groups("")
                self.defined[name] = "default" if any(name in each for each in guards) else "macro"
                self.macros.setdefault(name, set()).add("".join(replacement.split()))
                own = (*_WORD.findall(parameters), *_DECLARED.findall(replacement))
                self._macro_uses |= set(_WORD.findall(replacement)).difference(own)
        self.is_complete &= not guards

    def _declarations(self) -> Iterator[str]:
        """Yields each file-scope declaration, with `{}` for its braces and `@` for what its other brackets hold."""
        outside: list[str] = []
        depths_at_if: list[int] = []
        depth = done = 0
        for mark in _MARK.finditer(self._text):
            if not depth:
                outside.append(self._text[done : mark.start()] + ("{}" if mark[0] == "{" else " "))
            done, directive = mark.end(), mark[1] or ""
            depth += (mark[0] == "{") - (mark[0] == "}")
            if directive.startswith("if"):
                depths_at_if.append(depth)
            elif directive.startswith("el") and depths_at_if:
                depth = depths_at_if[-1]
            elif directive == "endif":
                del depths_at_if[-1:]
            self.is_complete &= depth >= 0
        self.is_complete &= not depth
        outline = "".join(outside) + ("" if depth else self._text[done:])
        for _ in range(10):
            outline = _INNER_BRACKETS.sub("@", outline)
        outline = _ATTRIBUTE.sub(" ", outline)
        start = 0
        for end in re.finditer(r";|@\s*+\{\}", outline):
            yield outline[start : end.end()].strip()
            start = end.end()

    def _read_declaration(self, declaration: str) -> None:
        words = set(_WORD.findall(declaration))
        function = None if "typedef" in words or "=" in declaration else _FUNCTION.search(declaration)
        if _STATEMENT.search(declaration):
            self.is_complete = False
        elif function and declaration.endswith("}"):
            self.defined[function[1]] = "function"
        elif function:
            self.prototypes.add(function[1])
        elif _AT_PROGRAM_SCOPE.search(declaration):
            kind: NameKind = "type" if "typedef" in words else "constant"
            self.defined |= dict.fromkeys(_DECLARATOR.findall(declaration), kind)
            self.defined |= dict.fromkeys(_TAG.findall(declaration), "type")
        elif "=" in declaration:
            self.is_complete = False
