"""Compares the `memory` rules and `global-race` with Oclgrind on generated kernels, in OpenCL and in CUDA.

A finding is refuted if Oclgrind reports no fault of its kind at its lines. A kernel's fault counts as found if the rule
reports anything in it. The exit status is 1 if a finding is refuted.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from races.memory_generator import generate
from races.memory_judge import RULES, faults, findings, shows_alone
from races.programs import Spelling


def measure(seeds: range) -> bool:
    counts = Counter()
    for seed in seeds:
        kernel = generate(seed)
        blamed = faults(kernel)
        for spelling in Spelling:
            found = findings(kernel, spelling)
            for rule, lines in found:
                counts[rule, spelling, "findings"] += 1
                if not (lines <= blamed[rule] or shows_alone(kernel, rule, lines)):
                    counts[rule, spelling, "refuted"] += 1
                    print(f"seed {seed}: refuted: {rule} in k.{spelling} at {sorted(lines)}", flush=True)
            for rule in filter(blamed.get, RULES):
                counts[rule, spelling, "faulty"] += 1
                if rule in dict(found):
                    counts[rule, spelling, "found"] += 1
                else:
                    print(f"seed {seed}: missed: {rule} in k.{spelling} at {sorted(blamed[rule])}", flush=True)
    for rule in RULES:
        for spelling in Spelling:
            refuted, total, found, faulty = (
                counts[rule, spelling, each] for each in ("refuted", "findings", "found", "faulty")
            )
            print(f"{rule}, {spelling.name}: {refuted} of {total} refuted; found {found} of {faulty} faulty kernels")
    return any(kind == "refuted" for _, _, kind in counts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--show", type=int, metavar="SEED", help="print one kernel")
    arguments = parser.parse_args()
    if arguments.show is not None:
        print(generate(arguments.show).source(Spelling.OPENCL), end="")
        return 0
    return int(measure(range(arguments.first, arguments.first + arguments.count)))


if __name__ == "__main__":
    sys.exit(main())
