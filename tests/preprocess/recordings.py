"""What `clang -E` makes of the files in cases/, one token a line. Run this file to record that again.

The tokens are cut by Clang's own lexer, so nothing in a recording comes from asspace.
"""

import re
import subprocess
from pathlib import Path

CLANG = "clang-22"
CASES = Path(__file__).with_name("cases")
RECORDED = Path(__file__).with_name("recorded")
INCLUDE_DIRS = (str(CASES / "include" / "first"), str(CASES / "include" / "second"))
MACROS = (("FROM_OPTION(x, ...)", "#x __VA_ARGS__"), ("REMOVED", "1"), ("REMOVED", None))

_OPTIONAL = ("generic_address_space", "program_scope_global_variables", "pipes", "device_enqueue")


def runs():
    """Each case with each standard that its first line names."""
    for case in sorted(path for path in CASES.iterdir() if path.is_file()):
        named = re.match(r"// std: (.*)", case.read_text(encoding="utf-8"))
        for standard in named[1].split() if named else ["CL1.2"]:
            yield case, standard


def recording(case, standard):
    return RECORDED / f"{case.stem}.{standard}.txt"


def _language(standard):
    if standard == "c":
        return ["-x", "c"]
    if standard == "sycl":
        return ["-x", "c++", "-std=c++20", "-Xclang", "-fsycl-is-device"]
    flags = ["-x", "clcpp" if "++" in standard else "cl", f"-cl-std={standard.removesuffix('-min')}"]
    if standard.endswith("-min"):
        flags += ["-Xclang", "-cl-ext=" + ",".join(f"-__opencl_c_{feature}" for feature in _OPTIONAL)]
    return flags


def ask_clang(case, standard):
    clang = [CLANG, "-target", "spir64", "-w", *_language(standard)]
    options = [f"-I{folder}" for folder in INCLUDE_DIRS]
    options += [f"-U{name}" if value is None else f"-D{name}={value}" for name, value in MACROS]
    text = subprocess.run([*clang, *options, "-E", case], capture_output=True, check=True).stdout
    after_default_header = text.partition(b'# 1 "%s" 2' % bytes(case))[2]
    text = re.sub(rb"(?m)^ *#(pragma| \d+ ).*", b"", after_default_header)
    lexer = [*clang, "-fsyntax-only", "-Xclang", "-dump-raw-tokens", "-"]
    dump = subprocess.run(lexer, input=text, capture_output=True, check=True).stderr.decode()
    tokens = re.findall(r"(?ms)^\w+ '(.*?)'\t[^\t]*\tLoc=<[^\n]*>$", dump)
    return "".join(token.replace("\n", " ") + "\n" for token in tokens if token.strip())


if __name__ == "__main__":
    RECORDED.mkdir(exist_ok=True)
    for run in runs():
        recording(*run).write_text(ask_clang(*run), encoding="utf-8")
