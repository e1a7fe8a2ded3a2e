"""The summary advises only what would help."""

import pytest

KERNEL = "__global__ void k(float *d) { d[threadIdx.x] = 1; }\n"
HOST_HEADERS = """torch/extension.h ATen/cuda/CUDAContext.h ATen/cuda/detail/IndexUtils.cuh c10/util/Half.h Python.h
    pybind11/stl.h cublas_v2.h cublasLt.h cudnn.h nccl.h curand.h hipblas/hipblas.h rocblas.h hiprand/hiprand.h
    miopen/miopen.h rccl/rccl.h oneapi/mkl.hpp oneapi/dnnl/dnnl.hpp gtest/gtest.h boost/test/unit_test.hpp mpi.h"""
DEVICE_HEADERS = """cub/cub.cuh cutlass/cutlass.h curand_kernel.h hiprand/hiprand_kernel.h rocprim/rocprim.hpp
    thrust/sort.h cublasdx.hpp cufftdx.hpp nccl_device.h oneapi/mkl/rng/device.hpp ATen/native/cuda/block_reduce.cuh
    my_torch/utils.h"""


@pytest.mark.parametrize(("headers", "kind"), [(HOST_HEADERS, "exempt"), (DEVICE_HEADERS, "partial")])
def test_only_a_header_with_device_code_is_asked_for(project, headers, kind):
    project.write({"k.cu": "".join(f"#include <{name}>\n" for name in headers.split()) + KERNEL})
    gaps = project.report()["unchecked"]
    assert [gap["kind"] for gap in gaps] == [kind] * len(headers.split())
    status, out, _ = project.check("--strict")
    assert (status, "with -I" in out) == ((0, False) if kind == "exempt" else (1, True))


@pytest.mark.parametrize(
    ("before", "condition", "advice"),
    [
        ("#define SMOOTH 1", "#if !SMOOTH", None),
        ("#define SMOOTH", "#ifndef SMOOTH", None),
        ("#undef SMOOTH", "#ifdef SMOOTH", None),
        ('#include "fixed.h"', "#if !SMOOTH", None),
        ("", "#if __has_include(<absent/lib.h>)", None),
        ("", "#if !defined(__has_builtin)", None),
        ("#define SMOOTH 1", "#if !SMOOTH || WIDE", "Set WIDE with"),
        ("#define SMOOTH (WIDTH < 4)", "#if !SMOOTH", "Set WIDTH with"),
        ("#ifndef ROUGH\n#define SMOOTH 1\n#endif", "#if !SMOOTH", "Set ROUGH with"),
        ("#ifndef SMOOTH\n#define SMOOTH 1\n#endif", "#if !SMOOTH", "Set SMOOTH with"),
        ("#ifdef OTHER\n#define SMOOTH 1\n#endif", "#ifdef SMOOTH", "Pass -DSMOOTH to"),
        ("", "#if defined(SMOOTH)", "Pass -DSMOOTH to"),
    ],
)
def test_only_a_macro_that_a_flag_can_change_is_named(project, before, condition, advice):
    kernel = f"{before}\nkernel void k(global float *d) {{\n{condition}\n  d[0] = 0;\n#endif\n}}\n#undef WIDE\n"
    project.write({"k.cl": kernel, "fixed.h": "#ifndef FIXED_H\n#define FIXED_H\n#define SMOOTH 1\n#endif\n"})
    summary = project.report("k.cl", "--branches", "given")["summary"]
    assert summary["main_cause"] == "inactive branch"
    assert summary["hint"].startswith(advice) if advice else summary["hint"] is None


def test_a_condition_around_both_the_definition_and_the_branch_is_not_named(project):
    project.write({"k.cl": f"#ifdef ON\n#define SMOOTH\n#ifndef SMOOTH\nint a;\n#endif\n{project.CLEAN}#endif\n"})
    summary = project.report("-DON")["summary"]
    assert (summary["main_cause"], summary["hint"]) == ("inactive branch", None)


def test_every_language_is_named_where_nothing_is_found(project):
    assert "no CUDA, HIP, SYCL or Metal" in project.check().out
