"""Generated C++ programs get nearly all of Clang's diagnostics from asspace, and none if Clang accepts them.

The long mode: ASSPACE_PROGRAMS=5000 ASSPACE_SEED=100000 pytest -s tests/differential/test_cxx_against_clang.py
It prints each difference with its seed. `cxx_program(seed).text` is the program.
"""

import os
import shutil
from collections import Counter

import pytest

from differential.cxx_programs import cxx_program
from differential.judges import CLANG, ask_clang, differences

PROGRAMS = int(os.environ.get("ASSPACE_PROGRAMS", "100"))
SEED = int(os.environ.get("ASSPACE_SEED", "0"))
BATCH = 100


def verdict(difference, theirs):
    """A finding that Clang lacks is `reworded` if Clang has one at that place. It is a `follow-up` if Clang has an
    error elsewhere, after which it may have checked less. The second test has programs without that excuse.
    """
    finding = difference.finding
    if difference.side == "missing" or finding.severity in ("gap", "fault"):
        return difference.side if difference.side == "missing" else finding.severity
    if any(each[:2] == finding[:2] for each in theirs):
        return "reworded"
    return "follow-up" if any(each.severity == "error" for each in theirs) else "false"


@pytest.mark.skipif(not shutil.which(CLANG), reason=f"needs {CLANG}")
def test_generated_programs():
    counts = Counter()
    for first in range(SEED, SEED + PROGRAMS, BATCH):
        programs = {seed: cxx_program(seed) for seed in range(first, min(first + BATCH, SEED + PROGRAMS))}
        for (seed, program), theirs in zip(programs.items(), ask_clang(list(programs.values())), strict=True):
            counts["Clang's"] += sum(finding.is_about_spaces for finding in theirs)
            for difference in differences(program, theirs):
                counts[kind := verdict(difference, theirs)] += 1
                print(f"seed {seed}, {kind}: {difference}")
    print(f"{PROGRAMS} programs: {dict(counts)}")
    assert counts["Clang's"] > PROGRAMS, "the programs hold too few faults to prove much"
    assert counts["missing"] <= 0.02 * counts["Clang's"]
    assert counts["reworded"] + counts["follow-up"] <= 0.01 * counts["Clang's"]
    assert not counts["false"] + counts["fault"]


@pytest.mark.skipif(not shutil.which(CLANG), reason=f"needs {CLANG}")
def test_code_that_clang_accepts_is_clean():
    """Each program loses its faulty lines, so that what is left has no error to excuse a finding."""
    programs = [cxx_program(seed) for seed in range(SEED, SEED + PROGRAMS)]
    accepted = []
    for _ in range(4):
        answers = [each for at in range(0, len(programs), BATCH) for each in ask_clang(programs[at : at + BATCH])]
        faulty = [{finding.line for finding in theirs if finding.severity == "error"} for theirs in answers]
        accepted += [pair for *pair, lines in zip(programs, answers, faulty, strict=True) if not lines]
        programs = [without(program, lines) for program, lines in zip(programs, faulty, strict=True) if lines]
    extra = [
        f"{program.text}{difference}"
        for program, theirs in accepted
        for difference in differences(program, theirs)
        if difference.side == "extra" and difference.finding.severity != "gap"
    ]
    print(f"{len(accepted)} programs that Clang accepts, {len(extra)} findings in them")
    assert not extra, "\n".join(extra)
    assert len(accepted) > PROGRAMS / 3


def without(program, numbers):
    lines = program.text.splitlines(keepends=True)
    return program._replace(text="".join(line for number, line in enumerate(lines, 1) if number not in numbers))
