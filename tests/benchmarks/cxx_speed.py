"""Times asspace on two C++ trees, on two cores and with an empty cache, and prints rows for docs/performance.md.

Ginkgo is timed beside an earlier release, and NVIDIA's cuda-samples beside Clang. Nothing is downloaded. NVIDIA's
headers are in the packages nvidia-cuda-nvcc, nvidia-cuda-cccl, nvidia-cuda-runtime, nvidia-cuda-profiler-api and
nvidia-curand.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CLANG = ["clang-22", "-fsyntax-only", "-x", "cuda", "-std=c++17", "--cuda-gpu-arch=sm_80", "-nocudalib", "-w"]
SDK = ["-Xclang", "-target-sdk-version=12.8"]
"""Clang finds no version in the packages, and would look for the launch functions of old toolkits."""
ASSPACE = [str(Path(sys.executable).with_name("asspace"))]
GIVEN = ["--branches", "given"]
CORES = 2


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Of the largest process."""


def time_asspace(command, flags, tree):
    """A run that checks nothing, or fails, stops the benchmark."""
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, "check", *flags, "."],
            cwd=tree,
            env=os.environ | {"XDG_CACHE_HOME": cache},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            output = process.stdout.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in (0, 1) or "Checked 0 " in output:
        sys.exit(f"{command[0]} failed:\n{output[-2000:]}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def time_clang(tree, toolkit, sample):
    """For all the `.cu` files. Clang stops early at a missing header, which only shortens its time."""
    files = sorted(tree.rglob("*.cu"))
    flags = [f"--cuda-path={toolkit}", f"-I{toolkit}/include", f"-I{toolkit}/include/cccl", f"-I{tree}/Common"]

    def accepts(file):
        return subprocess.run([*CLANG, *SDK, *flags, file.name], cwd=file.parent, capture_output=True).returncode == 0

    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        accepted = list(pool.map(accepts, files[::sample]))
    seconds = time.perf_counter() - start
    if not any(accepted):
        sys.exit(f"Clang accepts none of the files with the headers in {toolkit}")
    return seconds * len(files) / len(accepted), f"Clang, which accepts {sum(accepted)} of {len(accepted)} timed"


def print_row(work, other, seconds, own):
    figures = f"{seconds:.3g} s | {own.seconds:.3g} s | {own.seconds / seconds:.2g} | {own.cpu_seconds:.0f} s"
    print(f"| {work} | {other} | {figures} | {own.megabytes:.0f} MB |", flush=True)


def main():
    def path(name):
        return Path(name).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ginkgo", type=path, metavar="TREE")
    parser.add_argument("--earlier", type=shlex.split, metavar="COMMAND", help="release 0.1.0, for --ginkgo")
    parser.add_argument("--cuda-samples", type=path, metavar="TREE")
    parser.add_argument("--toolkit", type=path, metavar="FOLDER", help="for --cuda-samples: it has NVIDIA's include/")
    parser.add_argument("--sample", type=int, default=1, metavar="N", help="time Clang on every Nth file, and scale")
    arguments = parser.parse_args()
    pairs = [(arguments.ginkgo, arguments.earlier), (arguments.cuda_samples, arguments.toolkit)]
    if not any(map(all, pairs)) or any(any(pair) and not all(pair) for pair in pairs):
        parser.error("give --ginkgo with --earlier, --cuda-samples with --toolkit, or both")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    # An installed package has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Work | Beside | Its time | asspace | Ratio | CPU | Largest process |\n|---|---|---|---|---|---|---|")
    if tree := arguments.ginkgo:
        earlier = time_asspace(arguments.earlier, [], tree)
        other = f"the earlier release, with {earlier.cpu_seconds:.0f} s of CPU and {earlier.megabytes:.0f} MB"
        print_row("Ginkgo", other, earlier.seconds, time_asspace(ASSPACE, GIVEN, tree))
    if tree := arguments.cuda_samples:
        seconds, other = time_clang(tree, arguments.toolkit, arguments.sample)
        print_row("cuda-samples", other, seconds, time_asspace(ASSPACE, GIVEN, tree))


if __name__ == "__main__":
    main()
