"""The kinds of token, under pycparser's names, and the removal of attributes that do not matter."""

from functools import cache
from typing import Final

from asspace.model.builtins import LAUNCH_ATTRIBUTES
from asspace.model.dialects import Dialect
from asspace.model.tokens import Token, whole_expansion

QUALIFIER: Final = "CONST"
"""The kind of every qualifier, and of the attributes that are kept."""
TYPE_KEYWORD: Final = "INT"
STORAGE: Final = "STATIC"
FUNCTION_SPECIFIER: Final = "INLINE"
KERNEL: Final = "KERNEL"
NUMBER: Final = "INT_CONST_DEC"
STRING: Final = "STRING_LITERAL"

SPECIFIERS: Final = frozenset(
    {QUALIFIER, TYPE_KEYWORD, STORAGE, FUNCTION_SPECIFIER, KERNEL, "STRUCT", "UNION", "ENUM", "TYPEOF", "_ALIGNAS"}
)
SPACE_KEYWORDS: Final = ("global", "local", "constant", "private", "generic")
SPACE_ATTRIBUTES: Final = tuple(f"opencl_{space}" for space in (*SPACE_KEYWORDS, "global_device", "global_host"))
ATTRIBUTES_WITH_ARGUMENTS: Final = frozenset({"address_space", "ext_vector_type", "vector_size"})

VENDOR_PIPE: Final = "xcl_reqd_pipe_depth"
"""The attribute of a Xilinx pipe, to which OpenCL's rules for pipes do not apply."""

_KEPT_ATTRIBUTES = ATTRIBUTES_WITH_ARGUMENTS | {VENDOR_PIPE, "overloadable", "packed", "aligned", *SPACE_ATTRIBUTES}
_PUNCTUATION = """
    ... ELLIPSIS  ++ PLUSPLUS  -- MINUSMINUS  -> ARROW  && LAND  || LOR  << LSHIFT  >> RSHIFT  <= LE  >= GE  == EQ
    != NE  = EQUALS  + PLUS  - MINUS  * TIMES  / DIVIDE  % MOD  | OR  & AND  ~ NOT  ^ XOR  ! LNOT  < LT  > GT
    ? CONDOP  ( LPAREN  ) RPAREN  [ LBRACKET  ] RBRACKET  { LBRACE  } RBRACE  , COMMA  . PERIOD  ; SEMI  : COLON
    <: LBRACKET  :> RBRACKET  <% LBRACE  %> RBRACE
"""
_SELF_NAMED = "break case continue default do else enum for goto if return sizeof struct switch union while"
_C_WORDS = {
    "ASSIGN": "*= /= %= += -= <<= >>= &= |= ^=",
    QUALIFIER: "const __const __const__ volatile __volatile __volatile__ restrict __restrict __restrict__ _Atomic"
    " __block",
    TYPE_KEYWORD: "void char short int long float double signed __signed__ unsigned _Bool _Float16 __fp16 __auto_type",
    STORAGE: "typedef static extern auto register",
    FUNCTION_SPECIFIER: "inline __inline __inline__ _Noreturn _Thread_local __thread",
    "TYPEOF": "typeof __typeof __typeof__",
    "SIZEOF": "_Alignof __alignof __alignof__",
    "ASM": "asm __asm __asm__",
    "_ALIGNAS": "_Alignas",
    "_GENERIC": "_Generic",
    "_STATIC_ASSERT": "_Static_assert",
}


@cache
def _fixed_kinds(dialect: Dialect) -> dict[str, str]:
    language = dialect.language
    pairs = _PUNCTUATION.split()
    kinds = dict(zip(pairs[::2], pairs[1::2], strict=True))
    kinds |= {word: word.upper() for word in _SELF_NAMED.split()}
    kinds |= {word: kind for kind, words in _C_WORDS.items() for word in words.split()}
    kinds |= dict.fromkeys((*language.keyword_spaces, *language.access_keywords), QUALIFIER)
    kinds |= dict.fromkeys(language.kernel_keywords, KERNEL)
    if dialect.is_opencl:
        kinds["vec_step"] = "SIZEOF"
    if dialect.version < 200:
        kinds.pop("pipe", None)
    return kinds


class _Kinds(dict[str, str]):
    def __missing__(self, value: str) -> str:
        first = value[0]
        if value[-1] == '"' and len(value) > 1:
            kind = STRING
        elif first.isdigit() or first == "." or (value[-1] == "'" and len(value) > 2):
            kind = NUMBER
        elif first.isalpha() or first in "_$" or value.startswith(("%(", "{{", "%s", "%d")) or "@" in value[1:]:
            kind = "ID"
        else:
            kind = "STRAY"
        self[value] = kind
        return kind


def classify(
    tokens: list[Token], dialect: Dialect, launches: list[tuple[int, str, list[Token]]]
) -> tuple[list[Token], list[str], dict[Token, str | None]]:
    """The tokens that the parser reads, their kinds, and the attributes among them with their macros' names.

    An attribute that matters stays as its name and arguments, so that it can be read as a qualifier. One that
    restricts a launch is added to `launches`, as its position among those tokens, its name and its arguments.
    """
    values = [token.value for token in tokens]
    kinds = list(map(_Kinds(_fixed_kinds(dialect)).__getitem__, values))
    markers = {"__attribute__", "__attribute", "__extension__"}
    if markers.isdisjoint(values):
        return tokens, kinds, {}
    kept_tokens: list[Token] = []
    kept_kinds: list[str] = []
    attributes: dict[Token, str | None] = {}
    done = 0
    for start in [index for index, value in enumerate(values) if value in markers]:
        end = start + 1 if values[start] == "__extension__" else _after_attribute(kinds, start)
        if start < done or end is None:
            continue
        kept_tokens += tokens[done:start]
        kept_kinds += kinds[done:start]
        done = end
        index = start + 3
        while index < end - 2:
            after = after_group(kinds, index + 1) if kinds[index + 1] == "LPAREN" else index + 1
            word = values[index].strip("_")
            if word in _KEPT_ATTRIBUTES:
                attributes[tokens[index]] = whole_expansion(tokens[start], tokens[end - 1])
                stop = after if word in ATTRIBUTES_WITH_ARGUMENTS else index + 1
                kept_tokens += tokens[index:stop]
                kept_kinds += [QUALIFIER, *kinds[index + 1 : stop]]
            elif word in LAUNCH_ATTRIBUTES:
                launches.append((len(kept_tokens), word, tokens[index + 2 : after - 1]))
            index = after
    return kept_tokens + tokens[done:], kept_kinds + kinds[done:], attributes


def _after_attribute(kinds: list[str], start: int) -> int | None:
    if kinds[start + 1 : start + 3] != ["LPAREN", "LPAREN"]:
        return None
    end = after_group(kinds, start + 1)
    return end if kinds[end - 2 : end] == ["RPAREN", "RPAREN"] else None


def after_group(kinds: list[str], index: int, opening: str = "LPAREN", closing: str = "RPAREN") -> int:
    """The index after the bracket that closes the one at `index`, or that of the `;` that cuts it short."""
    depth = 0
    for position in range(index, len(kinds)):
        kind = kinds[position]
        if kind == opening:
            depth += 1
        elif kind == closing:
            depth -= 1
            if not depth:
                return position + 1
        elif kind in ("SEMI", ""):
            return position
    return len(kinds)
