"""Running Clang on a case, and the recordings that let tests do without it.

A case names its standards on its first line, as in `// std: CL1.2 CL2.0`. Its recording stands beside it and
holds every error and warning of Clang's, with the standards that give it.
"""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

CLANG = "clang-22"
CASES = Path(__file__).parents[1] / "cases"

_GENERIC, _GLOBALS, _PIPES, _ENQUEUE = (
    f"-__opencl_c_{feature}"
    for feature in ("generic_address_space", "program_scope_global_variables", "pipes", "device_enqueue")
)
FEATURES_OFF = {
    "CL3.0-nogeneric": (_GENERIC, _PIPES, _ENQUEUE),
    "CL3.0-noglobals": (_GLOBALS, _ENQUEUE),
    "CL3.0-nopipes": (_PIPES,),
    "CL3.0-noenqueue": (_ENQUEUE,),
    "CL3.0-min": (_GENERIC, _GLOBALS, _PIPES, _ENQUEUE),
}
_OFFLOAD = {
    "cuda": ("-nocudainc", "-nocudalib", "--cuda-path=none", "--cuda-gpu-arch=sm_80"),
    "hip": ("-nogpuinc", "-nogpulib", "--offload-arch=gfx90a"),
}
_DIAGNOSTIC = re.compile(r".+?:(\d+:\d+): (?:fatal )?(error|warning): (.*?) *(?: \[-W[^\]]*\])?")


def cases():
    return sorted(
        path for folder in ("opencl", "cxx", "cuda") for path in (CASES / folder).glob("*.*") if is_case(path)
    )


def is_case(path):
    return path.suffix != ".clang"


def standards(case):
    return case.read_text().partition("\n")[0].removeprefix("// std:").split()


def command(std):
    if std == "sycl":
        return [CLANG, "-cc1", "-fsycl-is-device", "-triple", "spir64", "-fsyntax-only", "-fno-caret-diagnostics"]
    if std in _OFFLOAD:
        words = [CLANG, "-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics", "--cuda-device-only", "-x", std]
        return [*words, *_OFFLOAD[std], "-include", str(Path(__file__).with_name("cuda.h"))]
    words = [CLANG, "-fsyntax-only", "-target", "spir64", "-ferror-limit=0", "-fno-caret-diagnostics"]
    if std == "c":
        return [*words, "-x", "c"]
    words += ["-x", "clcpp" if std.startswith("clc++") else "cl", f"-cl-std={std.partition('-')[0]}"]
    return [*words, "-Xclang", "-cl-ext=" + ",".join(FEATURES_OFF[std])] if std in FEATURES_OFF else words


def diagnostics(path, std):
    """What Clang says now, as `line:column: severity: message`."""
    done = subprocess.run([*command(std), path.name], cwd=path.parent, capture_output=True, text=True)
    matches = map(_DIAGNOSTIC.fullmatch, done.stderr.splitlines())
    return {f"{match[1]}: {match[2]}: {match[3]}" for match in matches if match}


def recording_of(case):
    return case.with_name(f"{case.name}.clang")


def record(case):
    """The text of a case's recording."""
    standards_of = defaultdict(list)
    for std in standards(case):
        for line in diagnostics(case, std):
            standards_of[line].append(std)
    order = sorted(standards_of, key=lambda line: (*map(int, line.split(":")[:2]), line))
    everywhere = standards(case)
    return "".join(
        f"{line}\n" if standards_of[line] == everywhere else f"{line}\t{' '.join(standards_of[line])}\n"
        for line in order
    )


def recorded(case, std):
    rows = (row.partition("\t") for row in recording_of(case).read_text().splitlines())
    return {line for line, _, only in rows if not only or std in only.split()}
