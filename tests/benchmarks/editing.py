"""Times the language server from a keystroke to its diagnostics: python tests/benchmarks/editing.py KERNEL.cl

Each edit adds a declaration to another function of the file, so no two texts are alike.
"""

import argparse
import re
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from editor.client import Client


def timed_edit(client, path, text):
    start = time.perf_counter()
    diagnostics = client.edit(path, text)
    return 1000 * (time.perf_counter() - start), diagnostics


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", type=lambda name: Path(name).resolve())
    parser.add_argument("--edits", type=int, default=40)
    arguments = parser.parse_args()
    text = arguments.kernel.read_text()
    bodies = [match.end() for match in re.finditer(r"^\{", text, re.MULTILINE)]
    times = []
    with Client(arguments.kernel.parent) as client:
        opening, before = timed_edit(client, arguments.kernel, text)
        for number in range(arguments.edits):
            at = bodies[number % len(bodies)]
            edited = f"{text[:at]} local int *p{number} = (global int *)1;{text[at:]}"
            elapsed, diagnostics = timed_edit(client, arguments.kernel, edited)
            assert len(diagnostics) == len(before) + 1, "the planted fault was not reported"
            times.append(elapsed)
    print(f"{text.count(chr(10))} lines: opened in {opening:.0f} ms")
    print(f"{len(times)} edits: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
