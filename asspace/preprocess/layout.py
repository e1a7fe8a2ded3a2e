"""Reads the layout of a source from its directives, without running any of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Final

from asspace.model.layout import Branch, BranchContent, Conditional, MacroLine, SourceLayout
from asspace.preprocess.text import INCLUDES, Directive, Text, locate

_CODE_LINE = re.compile(r"\n[^\S\n]*+[^\s#]")
_NOT_BLANK = re.compile(r"\S")
_MACRO_LINE = re.compile(r"([\w$]*)(.*)")
_LONGEST_MACRO: Final = 100
"""Longer macros are hardly ever used in a condition, so their text is not kept."""

_CUDA_WORDS: Final = ("__global__", "__device__", "__shared__", "__constant__", "threadIdx")
_METAL_WORDS: Final = ("threadgroup", "[[buf")
_OPENCL_WORDS: Final = ("__kernel", "get_local_id", "get_global_id")
_KEYWORD = r"(?:__)?(?:kernel|global|local|constant)"


def layout_of(text: Text) -> SourceLayout:
    code_lines = len(_CODE_LINE.findall("\n" + text.clean))
    return SourceLayout(code_lines, tuple(_conditionals(text)), tuple(_macro_lines(text)))


def _macro_lines(text: Text) -> Iterator[MacroLine]:
    for directive in text.directives:
        if directive.name in ("define", "undef"):
            name, rest = _name_and_rest(directive)
            spelling = rest if len(rest) <= _LONGEST_MACRO else f" {name}"
            yield name, locate(text.anchors, directive.operand_start), spelling if directive.name == "define" else None


def _name_and_rest(directive: Directive) -> tuple[str, str]:
    match = _MACRO_LINE.match(directive.operand)
    assert match
    return match[1], match[2]


def _conditionals(text: Text) -> Iterator[Conditional]:
    if not text.next_branch:
        return
    directives = text.directives
    ends = [*(directive.start for directive in directives[1:]), len(text.clean)]
    is_code = [
        directive.name in INCLUDES or _NOT_BLANK.search(text.clean, directive.end, end) is not None
        for directive, end in zip(directives, ends, strict=True)
    ]
    code_before = [0, *accumulate(is_code)]
    effects_before = [0, *accumulate(directive.name in ("define", "undef", "error") for directive in directives)]

    is_cuda = text.syntax.is_cxx and "sycl" not in text.clean and any(word in text.clean for word in _CUDA_WORDS)

    is_metal = text.syntax.is_cxx and not is_cuda and _is_metal(text.clean)
    own_words = _CUDA_WORDS if is_cuda else _METAL_WORDS if is_metal else _OPENCL_WORDS

    def content(own: Sequence[int], qualifiers: set[str]) -> BranchContent:
        macros = _definitions(text, own)
        if any(directives[number].name == "error" for number in own):
            return "error"
        code = "".join(text.clean[directives[each].start : ends[each]] for each in own)
        if _is_foreign(code, own_words) or (own_words is _OPENCL_WORDS and _hides_keywords(macros, qualifiers)):
            return "foreign"
        if any(is_code[number] for number in own):
            return "code"
        return "macros" if any(re.search(r"\b[A-Za-z_]", rest) for rest in macros.values()) else ""

    for first in sorted(text.next_branch.keys() - text.next_branch.values()):
        *numbers, last = _chain(text, first)
        if code_before[last] == code_before[first] and effects_before[last] == effects_before[first]:
            continue
        own = {number: list(_own_directives(text, number)) for number in numbers}
        macros = (macro for number in numbers for macro in _definitions(text, own[number]).items())
        qualifiers = {name for name, rest in macros if re.fullmatch(r"\s*(?:__)?(?:kernel|global)", rest)}
        branches = []
        for number in numbers:
            directive = directives[number]
            _, start, end = text.span(text.clean.index("#", directive.start), text.end_of_branch(number))
            has_code = code_before[text.next_branch[number]] > code_before[number]
            operand = " ".join(directive.operand.split())
            branches.append(
                Branch(number, start, end, directive.name, operand, has_code, content(own[number], qualifiers))
            )
        yield tuple(branches)


def _chain(text: Text, number: int) -> list[int]:
    """The directives of a conditional, from this one to its `#endif`."""
    chain = [number]
    while chain[-1] in text.next_branch:
        chain.append(text.next_branch[chain[-1]])
    return chain


def _own_directives(text: Text, opening: int) -> Iterator[int]:
    """The directives that a branch's own text follows: the opening one, plain ones, and each nested `#endif`."""
    yield opening
    number, end = opening + 1, text.next_branch[opening]
    while number < end and (number := _chain(text, number)[-1]) < end:
        yield number
        number += 1


def _definitions(text: Text, numbers: Sequence[int]) -> dict[str, str]:
    return dict(_name_and_rest(text.directives[each]) for each in numbers if text.directives[each].name == "define")


def _is_metal(text: str) -> bool:
    has_own = "metal_stdlib" in text or any(word in text for word in _METAL_WORDS)
    return has_own and not any(word in text for word in ("sycl", *_OPENCL_WORDS))


def _is_foreign(code: str, own: Sequence[str]) -> bool:
    """Whether a branch has the words of another GPU language, and none of its source's own."""
    return any(word in code for word in (*_OPENCL_WORDS, *_CUDA_WORDS, *_METAL_WORDS)) and not any(
        word in code for word in own
    )


def _hides_keywords(macros: dict[str, str], qualifiers: set[str]) -> bool:
    """Whether a branch hides OpenCL's keywords from a compiler that does not know them.

    `qualifiers` are the macros that some branch of the same conditional defines as such a keyword.
    """
    return any(
        (name in qualifiers and not rest) or (re.fullmatch(_KEYWORD, name) and not re.search(rf"\b{_KEYWORD}\b", rest))
        for name, rest in macros.items()
    )
