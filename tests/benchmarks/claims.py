"""Swaps global and local at each claim in a tree of SYCL, one at a time, and counts how many are reported.

    python tests/benchmarks/claims.py TREE

A claim is a use of `global_ptr`, `local_ptr`, `global_space` or `local_space`, or of an alias template that the tree
defines for a pointer or an `atomic_ref` to one of those spaces. Comments and the definitions of aliases and constants
are left out. The tree is copied first, and the misses are listed.
"""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

import asspace

SUFFIXES = (".cpp", ".cc", ".h", ".hpp")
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


def findings(file, prelude):
    report = asspace.check_paths([file], options=["-include", str(prelude)], select=RULES, isolated=True, cache=False)
    return {(each.file, each.line, each.message) for each in report.diagnostics}


def trials(tree):
    """For each claim: the file, the line, and whether there is a new finding."""
    texts = {file: file.read_text(errors="replace") for file in sorted(tree.rglob("*")) if file.suffix in SUFFIXES}
    words = replacements(texts.values())
    prelude = tree / "swapped_aliases.h"
    prelude.write_text(PRELUDE)
    for file, text in texts.items():
        swapped = list(mutants(text, words))
        before = findings(file, prelude) if swapped else set()
        for line, mutant in swapped:
            file.write_text(mutant)
            yield file.relative_to(tree), line, bool(findings(file, prelude) - before)
            file.write_text(text)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    results = []
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(parser.parse_args().tree, Path(folder, "tree"), ignore=shutil.ignore_patterns(".git"))
        (tree / ".git").mkdir()
        for file, line, reported in trials(tree):
            results.append(reported)
            if not reported:
                print(f"missed {file}:{line}", flush=True)
    print(f"{sum(results)} of {len(results)} reported ({sum(results) / max(len(results), 1):.0%})")


if __name__ == "__main__":
    main()
