"""Conditions that the language and its standard decide, such as `__CUDACC__` or `__OPENCL_C_VERSION__ >= 200`.

A condition is evaluated in three-valued logic: macros that tell languages and standards apart have the values that
the dialect gives them, and every other macro is unknown.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Final

from asspace.model.dialects import Dialect
from asspace.model.tokens import NO_FILE, Token
from asspace.preprocess.conditions import BadCondition, holds
from asspace.preprocess.expander import Expander
from asspace.preprocess.lexer import lex
from asspace.preprocess.limits import Refusal
from asspace.preprocess.macros import MacroTable, is_name, unplaced
from asspace.preprocess.predefined import predefined
from asspace.preprocess.text import Syntax

_SET_BY_COMPILERS: Final = r"""(?x)
    defined | true | false | __cplusplus | __STDC_VERSION__ | __OBJC__ | _MSC_VER | _WIN(?:32|64) | __ISPC__
  | __OPENCL_(?:C_|CPP_)?VERSION__ | (?:__)?CL_(?:CPP_)?VERSION_\w+ | __opencl_c_\w+
  | __SYCL_DEVICE_ONLY__ | (?:CL_)?SYCL_LANGUAGE_VERSION
  | _*(?:CUDACC|CUDA_ARCH|NVCC|HIPCC|HIP_DEVICE_COMPILE|HIP_PLATFORM)\w* | __METAL\w*
"""
_NAMES_A_LANGUAGE: Final = r"""(?x)
    (?!\w*(?<![A-Z])(?:NO|NOT|WITHOUT|DISABLE)_)
    (?:\w*_)?(?P<language>CUDA|HIP|OPENCL|SYCL|GLSL|HLSL|(?:(?<=IS_)|(?<=USE_))METAL)_*
"""
"""Projects that share one source among languages define their own switches: `IS_CUDA`, `USE_HIP`, `OPENCL`."""
_OWN_MACRO: Final = {"OPENCL": "__OPENCL_VERSION__", "SYCL": "SYCL_LANGUAGE_VERSION"}
_DEEPEST: Final = 32


class FixedConditions:
    """What one dialect decides."""

    def __init__(self, dialect: Dialect) -> None:
        self._value = cache(lambda condition: _evaluate(lex(condition, Syntax(), NO_FILE, ((0, 0),)), dialect, 0))

    def rule_out(self, condition: str, earlier: Sequence[str]) -> bool:
        """Whether no choice of macros leads to a branch with this condition, after branches with the `earlier`."""
        return self._value(condition) is False or any(map(self._value, earlier))


def _evaluate(tokens: Sequence[Token], dialect: Dialect, depth: int) -> bool | None:
    outermost = list(_outside_parentheses(tokens))
    shape = [tokens[index].value for index in outermost]
    if depth > _DEEPEST or "?" in shape:
        return _constant(tokens, dialect)
    for sign, deciding in (("||", True), ("&&", False)):
        if sign in shape:
            cuts = [index for index in outermost if tokens[index].value == sign]
            operands = (tokens[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True))
            values = {_evaluate(operand, dialect, depth + 1) for operand in operands}
            return deciding if deciding in values else None if None in values else not deciding
    if shape == ["(", ")"]:
        return _evaluate(tokens[1:-1], dialect, depth + 1)
    if shape == ["!", "(", ")"]:
        value = _evaluate(tokens[1:], dialect, depth + 1)
        return None if value is None else not value
    return _constant(tokens, dialect)


def _outside_parentheses(tokens: Sequence[Token]) -> Iterator[int]:
    depth = 0
    for index, token in enumerate(tokens):
        depth -= token.value == ")"
        if not depth:
            yield index
        depth += token.value == "("


def _constant(tokens: Sequence[Token], dialect: Dialect) -> bool | None:
    table = MacroTable(predefined(dialect), is_cxx=False)
    for name in filter(is_name, (token.value for token in tokens)):
        if switch := re.fullmatch(_NAMES_A_LANGUAGE, name):
            table.set(name, unplaced(" 1") if _OWN_MACRO.get(switch["language"]) in table.definitions else None)
        elif not re.fullmatch(_SET_BY_COMPILERS, name):
            return None
    try:
        return holds(Expander(table, {}, [], is_cxx=False).expand_condition(tokens), dialect)
    except (BadCondition, Refusal):
        return None
