"""Times asspace and Clang side by side on two cores, and prints the table of docs/performance.md.

The kernels come from Debian's packages of hashcat and darktable, which are unpacked outside the repository.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CLANG = ["clang-22", "-fsyntax-only", "-target", "spir64", "-x", "cl", "-cl-std=CL1.2", "-w"]
CORES = 2
PACKAGES = {
    "hashcat": ("hashcat-data", "usr/share/hashcat/OpenCL"),
    "darktable": ("darktable", "usr/share/darktable/kernels"),
}
HASHCAT_MACROS = """
    KERNEL_STATIC INCLUDE_PATH=. XM2S(x)=#x M2S(x)=XM2S(x) VECT_SIZE=1 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1
    DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=0 ATTACK_MODE=0 VENDOR_ID=64 DEVICE_TYPE=4 LOCAL_MEM_TYPE=1
    FIXED_LOCAL_SIZE=8 FIXED_LOCAL_SIZE_COMP=8 SCRYPT_N=1024 SCRYPT_R=1 SCRYPT_P=1 SCRYPT_TMTO=1 SCRYPT_TMP_ELEM=8
    DESCRYPT_SALT=1
"""
HASHCAT_FLAGS = [f"-D{macro}" for macro in HASHCAT_MACROS.split()]
EDITED = 30
TINY = "kernel void scale(global float *values, float factor) { values[get_global_id(0)] *= factor; }\n"


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def download(corpus):
    for name, (package, inside) in PACKAGES.items():
        if not (corpus / name).is_dir():
            with tempfile.TemporaryDirectory() as scratch:
                subprocess.run(["apt-get", "-qq", "download", package], cwd=scratch, check=True)
                subprocess.run(["dpkg", "-x", next(Path(scratch).glob("*.deb")), scratch], check=True)
                shutil.copytree(Path(scratch, inside), corpus / name)


def time_clang(files, flags):
    def compile_one(file):
        subprocess.run([*CLANG, *flags, file.name], cwd=file.parent, capture_output=True)

    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(compile_one, files))
    return time.perf_counter() - start


def time_asspace(files, flags):
    """With the peak memory of its largest process. A run that checks nothing, or fails, stops the benchmark."""
    command = [Path(sys.executable).with_name("asspace"), "check", *flags, *(file.name for file in files)]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=files[0].parent, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in (0, 1) or "Checked 0 " in output:
        sys.exit(f"asspace failed:\n{output[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024)


def median(measure, times):
    return statistics.median_low(measure() for _ in range(times))


def rows(corpus, scratch, sample, flags):
    """`flags` are for asspace alone."""
    with_macros = [*flags, *HASHCAT_FLAGS]
    hashcat = shutil.copytree(corpus / "hashcat", scratch / "hashcat")
    kernels = sorted(hashcat.glob("m[0-9]*.cl"))
    timed = kernels[::sample]
    clang = time_clang(timed, HASHCAT_FLAGS) * len(kernels) / len(timed)
    yield f"hashcat's {len(kernels):,} kernels, empty cache", clang, time_asspace(kernels, with_macros)
    yield "the same, nothing changed", clang, median(lambda: time_asspace(kernels, with_macros), 5)

    def after_edit(kernel):
        with open(kernel, "a") as file:
            file.write("\n")
        return time_asspace([kernel], with_macros)

    edited = kernels[:: len(kernels) // EDITED][:EDITED]
    clang = statistics.mean(time_clang([kernel], HASHCAT_FLAGS) for kernel in edited)
    seconds, megabytes = zip(*map(after_edit, edited), strict=True)
    yield "one hashcat kernel just edited, cache warm", clang, Timing(statistics.mean(seconds), max(megabytes))

    (scratch / "tiny").mkdir()
    (scratch / "tiny" / "scale.cl").write_text(TINY)
    darktable = sorted(shutil.copytree(corpus / "darktable", scratch / "darktable").glob("*.cl"))
    yield without_cache(f"darktable's {len(darktable)} files, no cache", darktable, flags, 7)
    yield without_cache("one tiny kernel, no cache", [scratch / "tiny" / "scale.cl"], flags, 21)


def without_cache(work, files, flags, times):
    return (
        work,
        median(lambda: time_clang(files, []), times),
        median(lambda: time_asspace(files, ["--no-cache", *flags]), times),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpus", type=Path, default=Path(tempfile.gettempdir(), "kernels"), help="kept for the next run"
    )
    parser.add_argument(
        "--sample", type=int, default=1, metavar="N", help="time Clang on every Nth hashcat kernel, and scale"
    )
    parser.add_argument(
        "--branches", choices=("given", "all"), default="given", help="Clang checks only the given ones (the default)"
    )
    arguments = parser.parse_args()
    flags = ["--branches", arguments.branches]
    download(arguments.corpus)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    # An installed package has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print("| Work | Clang | asspace | Ratio | Largest process |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = os.path.join(scratch, "cache")
        for work, clang, (seconds, megabytes) in rows(arguments.corpus, Path(scratch), arguments.sample, flags):
            print(
                f"| {work} | {clang:.3g} s | {seconds:.3g} s | {seconds / clang:.2g} | {megabytes:.0f} MB |", flush=True
            )


if __name__ == "__main__":
    main()
