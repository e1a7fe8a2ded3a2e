"""Text searches for Metal: the constructs that only it has, and the versions that a project builds with."""

import re
from typing import Final

_QUALIFIERS = r"(?:(?:const|volatile)\s+)*"
_POINTER = rf"\s+{_QUALIFIERS}(?!const\b|volatile\b)[\w${{}}:]+(?:<[^<>;]*>)?\s*{_QUALIFIERS}[*&](?![&*]\s)"

# Each pattern starts with fixed text, since a search for one that does not is many times slower.
CONSTRUCTS: Final = (
    r"\[\[\s*(?:kernel\s*[\],]|(?:buffer|texture|threadgroup|function_constant)\s*\(|stage_in\b|(?:thread|simd)\w+_in_)",
    r"group_barrier(?:(?<=\bthreadgroup_barrier)|(?<=\bsimdgroup_barrier))\s*\(",
    r"_(?:position|index)_in_(?:grid|threadgroup|simdgroup)\b",
    *(rf"{space}(?<![\w:.>]{space}){_POINTER}" for space in ("device", "threadgroup", "thread")),
)
KERNEL_HEAD: Final = r"\bkernel\b\]*\s+void\b"
LIBRARY_HEADER: Final = r"<(?:metal_|simd/|MetalPerformancePrimitives/)"
_INCLUDE: Final = r"include\s*<metal_\w+>"
PREAMBLE: Final = (r"using\s+namespace\s+metal\b", _INCLUDE)
_OTHER_LANGUAGES: Final = r"\bstd::|\bid\s*<\s*MTL|\b(?:MTL|NS)::|\b__(?:global|device)__\b|\bget_(?:global|local)_id\b"
_VERSIONS: Final = (
    r"-std=(?:\w+-)?metal(\d)\.(\d)",
    r"LanguageVersion(?:::V)?(\d)_(\d)",
    r"languageVersion\s*=[\w\s]*\.version(\d)_(\d)",
    r"MTL_LANGUAGE_REVISION\s*=\s*\"?Metal(\d)(\d)",
)
_COMMENT: Final = r"(?m)(?:^|(?<=\s))(?://|#(?!\s*define)).*"
_FIRST_WITH_GENERIC_SPACE: Final = ("4", "1")


def mentions_metal(text: str) -> bool:
    return any(re.search(pattern, text) for pattern in (*PREAMBLE, *CONSTRUCTS))


def is_library_include(directive: str) -> bool:
    return re.search(_INCLUDE, directive) is not None


def has_other_languages(code: str) -> bool:
    """Whether code has words of a host or another GPU language. A host often has its own `metal` and `device`."""
    return re.search(_OTHER_LANGUAGES, code) is not None


def tests_for_metal(_file: str, text: str) -> bool:
    """Whether a source has a branch for Metal's compiler."""
    return "__METAL" in text and re.search(r"#[ \t]*(?:el)?if.*\b__METAL", text) is not None


def standards_in(_file: str, text: str) -> frozenset[str]:
    """The keys of `STANDARDS` for the versions that a build file or a host's code asks for."""
    if not any(re.search(version, text) for version in _VERSIONS) or "LanguageVersion1_1 =" in text:
        return frozenset()  # A copy of Apple's headers defines every version.
    code = re.sub(_COMMENT, "", text)
    named = (found for version in _VERSIONS for found in re.findall(version, code))
    return frozenset("metal4.1" if each >= _FIRST_WITH_GENERIC_SPACE else "metal" for each in named)
