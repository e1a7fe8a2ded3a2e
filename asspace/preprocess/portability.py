"""Conditions that the language and its standard decide, such as `__CUDACC__` or `__OPENCL_C_VERSION__ >= 200`.

A condition is evaluated in three-valued logic: macros that tell languages and standards apart have the values that
the dialect gives them, and every other macro is unknown.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Final

from asspace.model.dialects import Dialect
from asspace.preprocess.logic import Formula, evaluate, parse
from asspace.preprocess.macros import is_name
from asspace.preprocess.predefined import predefined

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
_OWN_MACRO: Final = {
    "OPENCL": "__OPENCL_VERSION__",
    "SYCL": "SYCL_LANGUAGE_VERSION",
    "CUDA": "__CUDACC__",
    "HIP": "__HIPCC__",
    "METAL": "__METAL__",
}


def is_set_by_language(name: str) -> bool:
    return bool(re.fullmatch(_SET_BY_COMPILERS, name) or re.fullmatch(_NAMES_A_LANGUAGE, name))


def names_own_language(name: str, dialect: Dialect) -> bool:
    switch = re.fullmatch(_NAMES_A_LANGUAGE, name)
    return switch is not None and _OWN_MACRO.get(switch["language"]) in predefined(dialect)


def may_vary(name: str, dialect: Dialect) -> bool:
    """Whether builds in one dialect can differ in a macro that `is_set_by_language`."""
    return name == dialect.language.device_macro or names_own_language(name, dialect)


class FixedConditions:
    """Evaluates the conditions that one dialect decides, whatever macros the user passes."""

    def __init__(self, dialect: Dialect) -> None:
        self._value = cache(lambda condition: _value(parse(condition), dialect))

    def rule_out(self, condition: str, earlier: Sequence[str]) -> bool:
        """Whether a branch can never be taken: its `condition` is always false, or an `earlier` one is always true."""
        return self._value(condition) is False or any(map(self._value, earlier))


def _value(formula: Formula, dialect: Dialect) -> bool | None:
    values = {_value(operand, dialect) for operand in formula.operands}
    if formula.sign == "!":
        return None if None in values else False in values
    if formula.sign:
        deciding = formula.sign == "||"
        return deciding if deciding in values else None if None in values else not deciding
    names = set(filter(is_name, formula.test))
    if not all(map(is_set_by_language, names)) or dialect.language.device_macro in names:
        return None
    macros = {name: definition[0] for name, definition in predefined(dialect).items()}
    macros |= {name: " 1" for name in names if names_own_language(name, dialect)}
    number = evaluate(formula.test, macros, dialect)
    return None if number is None else number != 0
