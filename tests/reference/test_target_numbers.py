"""The numbers that `asspace spaces` shows, against the IR that Clang emits."""

import re
import shutil
import subprocess

import pytest

from asspace.model.spaces import NAMED
from asspace.model.targets import TARGETS

pytestmark = pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")


def emit(target, source, *flags):
    command = ["clang-22", "-cc1", "-triple", target, *flags, "-emit-llvm", "-o", "-", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("target", TARGETS)
def test_opencl_spaces(target):
    source = "".join(f"void in_{space}(__attribute__((opencl_{space})) int *p) {{}}\n" for space in NAMED)
    ir = emit(target, source + "constant int bits = 8 * sizeof(global int *);", "-x", "cl", "-cl-std=CL2.0")
    emitted = {space: int(number or 0) for space, number in re.findall(r"@in_(\w+)\(ptr(?: addrspace\((\d+)\))?", ir)}
    assert emitted == TARGETS[target].numbers
    assert re.search(r"@bits = .* i32 (\d+)", ir)[1] == str(TARGETS[target].pointer_bits)


@pytest.mark.parametrize("language", ["cuda", "hip"])
@pytest.mark.parametrize("target", [name for name, target in TARGETS.items() if target.cuda_numbers])
def test_cuda_and_hip_variables(target, language):
    source = "".join(f"__attribute__(({kind})) int in_{kind};\n" for kind in ("device", "shared", "constant"))
    source += "__attribute__((device)) int use() { return in_device + in_shared + in_constant; }"
    ir = emit(target, source, "-x", language, "-fcuda-is-device")
    emitted = {
        f"__{kind}__": int(number) for kind, number in re.findall(r"^@in_(\w+) = .*addrspace\((\d+)\)", ir, re.M)
    }
    assert emitted == TARGETS[target].cuda_numbers
