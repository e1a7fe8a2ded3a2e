"""Spoils the flag of each local barrier in a tree of kernels, one at a time, and counts how many are reported.

    python tests/benchmarks/barriers.py TREE [--options="-DSIZE=64"]

Each barrier is tried with the global flag and with 0. One that the preprocessor leaves out is not counted. The
misses are listed, since some barriers are not needed for any write to be read.
"""

import argparse
import re
from pathlib import Path

import asspace

BARRIER = re.compile(r"\bbarrier\s*\(\s*(CLK_LOCAL_MEM_FENCE)\s*\)")
SPOILED_FLAGS = ("CLK_GLOBAL_MEM_FENCE", "0")
MISTAKE = "(void)(local int *)(global int *)0"
"""Is reported wherever it is compiled."""


def lines_with(rule, file, text, options):
    report = asspace.check_source(text, filename=file, options=options, isolated=True, select=rule)
    return {each.line for each in report.diagnostics if Path(each.file).resolve() == file}


def trials(file, options):
    """For each barrier and spoiled flag: the line, the flag, and whether there is a new finding."""
    text = file.read_text(errors="surrogateescape")
    barriers = list(BARRIER.finditer(text))
    before = lines_with("fence-flags", file, text, options) if barriers else set()
    for barrier in barriers:
        if not lines_with("pointer-cast", file, text[: barrier.start()] + MISTAKE + text[barrier.end() :], options):
            continue
        for flag in SPOILED_FLAGS:
            mutant = text[: barrier.start(1)] + flag + text[barrier.end(1) :]
            found = lines_with("fence-flags", file, mutant, options) - before
            yield text.count("\n", 0, barrier.start()) + 1, flag, bool(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--options", default="", help="as for clBuildProgram")
    arguments = parser.parse_args()
    results = []
    for file in sorted(arguments.tree.resolve().rglob("*.cl")):
        for line, flag, reported in trials(file, arguments.options):
            results.append(reported)
            if not reported:
                print(f"missed {file}:{line} with {flag}")
    print(f"{sum(results)} of {len(results)} reported ({sum(results) / max(len(results), 1):.0%})")


if __name__ == "__main__":
    main()
