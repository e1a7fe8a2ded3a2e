"""Generated programs get the same diagnostics from asspace as from Clang: none missing and none extra.

The long mode: ASSPACE_PROGRAMS=10000 ASSPACE_SEED=1 pytest -s tests/differential/test_against_clang.py
A failure prints one shrunk program for each kind of difference, ready to become a file in tests/cases/opencl.
"""

import os
import shutil

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings

from differential.judges import CLANG, ask_clang, differences, shrink
from differential.programs import programs

PROGRAMS = int(os.environ.get("ASSPACE_PROGRAMS", "200"))
SEED = int(os.environ.get("ASSPACE_SEED", "0"))
BATCH = 200
KINDS_SHOWN = 10


def batches(total, first_seed):
    """Distinct programs. Hypothesis only generates: a Clang process for each of its shrinking steps is too slow."""
    seen = set()
    batch = []

    @settings(max_examples=BATCH, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(programs())
    def collect(program):
        if program not in seen and len(seen) < total:
            seen.add(program)
            batch.append(program)

    while len(seen) < total:
        seed(f"{first_seed} {len(seen)}")(collect)()
        yield list(batch)
        batch.clear()


def as_case(program, kind):
    shrunk = shrink(program, kind)
    case = shrunk._replace(text=f"// std: {shrunk.standard}\n{shrunk.text}")
    return case.text + "".join(f"// {difference}\n" for difference in differences(case, ask_clang([case])[0]))


@pytest.mark.skipif(not shutil.which(CLANG), reason=f"needs {CLANG}")
def test_generated_programs():
    examples = {}
    compared = differing = 0
    for batch in batches(PROGRAMS, SEED):
        for program, theirs in zip(batch, ask_clang(batch), strict=True):
            compared += sum(finding.is_about_spaces for finding in theirs)
            if found := differences(program, theirs):
                differing += 1
                examples.setdefault(found[0].kind, program)
    print(f"\n{PROGRAMS} programs, {compared} diagnostics of Clang's, {differing} programs with a difference")
    cases = [as_case(program, kind) for kind, program in list(examples.items())[:KINDS_SHOWN]]
    assert not cases, "\n".join(["", *cases])
    assert compared > PROGRAMS, "the programs hold too few faults to prove much"
