"""Times the language server from a keystroke to its diagnostics: python tests/benchmarks/editing.py FILE

The file is OpenCL C, SYCL or CUDA. Each edit plants another fault, so no two texts are alike.
"""

import argparse
import re
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from editor.client import Client

SYCL_FAULT = """
void planted{0}(sycl::queue &q, int *p) {{
  q.single_task([=] {{ sycl::address_space_cast<sycl::access::address_space::local_space,
                                               sycl::access::decorated::no>(p)[0] = 1; }});
}}"""
CUDA_FAULT = "\n__global__ void planted{0}() {{ int own = 0; atomicAdd(&own, 1); }}"


def with_fault(path, text, number):
    if path.suffix != ".cl":
        return text + (SYCL_FAULT if "sycl::" in text else CUDA_FAULT).format(number)
    bodies = [match.end() for match in re.finditer(r"^\{", text, re.MULTILINE)]
    at = bodies[number % len(bodies)]
    return f"{text[:at]} local int *p{number} = (global int *)1;{text[at:]}"


def timed_edit(client, path, text):
    start = time.perf_counter()
    diagnostics = client.edit(path, text, "opencl" if path.suffix == ".cl" else "cpp")
    return 1000 * (time.perf_counter() - start), diagnostics


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", type=lambda name: Path(name).resolve())
    parser.add_argument("--edits", type=int, default=40)
    parser.add_argument(
        "--root", type=lambda name: Path(name).resolve(), help="of the project (default: the file's folder)"
    )
    arguments = parser.parse_args()
    text = arguments.kernel.read_text()
    times = []
    with Client(arguments.root or arguments.kernel.parent) as client:
        opening, before = timed_edit(client, arguments.kernel, text)
        for number in range(arguments.edits):
            edited = with_fault(arguments.kernel, text, number)
            elapsed, diagnostics = timed_edit(client, arguments.kernel, edited)
            assert len(diagnostics) == len(before) + 1, "the planted fault was not reported"
            times.append(elapsed)
    print(f"{text.count(chr(10))} lines: opened in {opening:.0f} ms")
    print(f"{len(times)} edits: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    main()
