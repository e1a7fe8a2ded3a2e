"""Compares the `sync` rules and `fence-flags` with Oclgrind on generated kernels.

python tests/benchmarks/oclgrind_races.py [--first 0] [--count 2000] [--std CL1.2]
python tests/benchmarks/oclgrind_races.py --show SEED
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import asspace

sys.path.insert(0, str(Path(__file__).parents[1]))
from races import generator


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--std", default="CL1.2")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one kernel")
    arguments = parser.parse_args()
    if arguments.show is not None:
        print(generator.generate(arguments.show).source)
        return 0
    tally = Counter()
    for seed in range(arguments.first, arguments.first + arguments.count):
        kernel = generator.generate(seed)
        report = asspace.check_source(kernel.source, filename="k.cl", std=arguments.std, isolated=True)
        findings = [each for each in report.diagnostics if each.rule in generator.SYNC_RULES]
        verdict = generator.oclgrind(kernel)
        for finding in generator.unshown(kernel, findings, verdict):
            outcome = "refuted" if generator.is_refuted(kernel, finding) else "masked"
            tally[outcome] += 1
            print(f"seed {seed}: {outcome}: {finding}", flush=True)
        kind = "divergent" if verdict.diverges else "racy" if verdict.races else "clean"
        kind = "spoiled" if kernel.has_wrong_flags else kind
        is_found = any((each.rule == "divergent-barrier") == verdict.diverges for each in findings)
        tally.update({kind: 1, f"{kind} found": int(is_found), "findings": len(findings)})
        tally.update(each.rule for each in findings)
        if kind in ("racy", "divergent") and not is_found:
            print(f"seed {seed}: missed a {kind} kernel", flush=True)
    print(
        f"Of {tally['findings']} findings ({tally['fence-flags']} of fence-flags),"
        f" {tally['refuted']} refuted and {tally['masked']} shown only in isolation;"
        f" found {tally['racy found']} of {tally['racy']}"
        f" racy kernels and {tally['divergent found']} of {tally['divergent']} divergent ones; {tally['clean']} clean"
    )
    return int(tally["refuted"] > 0)


if __name__ == "__main__":
    sys.exit(main())
