"""Swaps global and local at each claim in a tree of SYCL, one at a time, and counts how many are reported.

    python tests/benchmarks/claims.py TREE

A claim is a use of `global_ptr`, `local_ptr`, `global_space` or `local_space`, or of an alias template that the tree
defines for a pointer or an `atomic_ref` to one of those spaces. Comments and the definitions of aliases and constants
are left out. No file is changed. The misses are listed.
"""

import argparse
import re
from pathlib import Path

from asspace.driver.cached_pipeline import CachedPipeline
from asspace.driver.unit import check_unit
from asspace.model.units import Options
from asspace.workspace.files import Files, Search
from asspace.workspace.single_source import LanguageDetector
from asspace.workspace.texts import Texts

HEADERS = (".h", ".hpp")
SUFFIXES = (".cpp", ".cc", *HEADERS)
RULES = ("atomic-ref-space", "multi-ptr-space")
OTHER = {"global": "local", "local": "global"}
LEFT_OUT = r"//.*|/\*[\s\S]*?\*/|\b(?:using|constexpr auto) \w+ =[^;]*;"
ALIAS = re.compile(r"\busing (\w+) =([^;]*(global|local)_(?:ptr|space)[^;]*);")
PRELUDE = "".join(
    f"template <class T> using swapped_{space}_pointer = sycl::{space}_ptr<T>;\n"
    f"template <class T> using swapped_{space}_atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed,\n"
    f"    sycl::memory_scope::device, sycl::access::address_space::{space}_space>;\n"
    for space in OTHER
)


def replacements(texts):
    """For each word that makes a claim, one that makes the opposite claim."""
    words = {f"{space}_{kind}": f"{other}_{kind}" for space, other in OTHER.items() for kind in ("ptr", "space")}
    for text in texts:
        for name, meaning, space in ALIAS.findall(text):
            words[name] = f"swapped_{OTHER[space]}_{'atomic' if 'atomic' in meaning else 'pointer'}"
    return words


def mutants(text, words):
    for match in re.finditer(rf"{LEFT_OUT}|(?<!fence_space::)\b({'|'.join(words)})\b(?:(?<=_space)|(?=<))", text):
        if match[1]:
            yield text.count("\n", 0, match.start()) + 1, text[: match.start()] + words[match[1]] + text[match.end() :]


def checker(tree):
    """Checks a unit as if some files had other texts. Headers are reused from call to call."""
    prelude, pipeline = str(tree / "swapped_aliases.h"), CachedPipeline()
    options = Options("sycl", preludes=(prelude,), root=str(tree))

    def check(unit, changed):
        files = Files(Texts({prelude: PRELUDE, **changed}))
        result = check_unit(files.source(unit), options, Search(files, options), pipeline)
        assert not result.fault, result.fault
        return result

    return check


def findings(result):
    return {(each.span.file, each.rule, each.message) for each in result.diagnostics if each.rule in RULES}


def trials(tree):
    """For each claim: the file, the line, and whether a unit that has it gives a new finding."""
    files = sorted(file for file in tree.rglob("*") if file.suffix in SUFFIXES and file.is_file())
    texts = {str(file): file.read_bytes().decode("utf-8", "surrogateescape") for file in files}
    words, check, language = replacements(texts.values()), checker(tree), LanguageDetector(Texts({})).language
    before = {
        file: check(file, {})
        for file, text in texts.items()
        if language(file, text) == "sycl" and not file.endswith(HEADERS)
    }
    for file, text in texts.items():
        for line, mutant in mutants(text, words):
            units = {unit: result for unit, result in before.items() if file in (unit, *result.included)}
            units = units or {file: check(file, {})}
            yield file, line, any(findings(check(unit, {file: mutant})) - findings(units[unit]) for unit in units)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    results = []
    for file, line, reported in trials(parser.parse_args().tree.resolve()):
        results.append(reported)
        if not reported:
            print(f"missed {file}:{line}", flush=True)
    print(f"{sum(results)} of {len(results)} reported ({sum(results) / max(len(results), 1):.0%})")


if __name__ == "__main__":
    main()
