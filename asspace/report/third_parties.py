"""Gaps that concern other people's host code. They stay in the report, but are exempt and are listed in brief."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Final

from asspace.driver.run import LintRun
from asspace.model.diagnostics import MISSING_INCLUDE, Gap
from asspace.workspace.project import holds
from asspace.workspace.single_source import SINGLE_SOURCE, is_host_only

HOST_LIBRARY: Final = "missing header of a host library"
THIRD_PARTY: Final = "third-party header"

_HOST_HEADER: Final = r"""(?x) '(?:
    # Tests, logging, formatting and parallelism on the host
    (?:gtest|gmock|catch2?|doctest|benchmark|cppunit|gflags|glog|spdlog|fmt|nlohmann|absl|tbb|oneapi/tbb)/.*
  | boost/(?:test|program_options|filesystem|thread|log|asio)\b.*
  | (?:catch|doctest|mpi|omp|pthread|windows|Windows|dlfcn|getopt|fcntl|dirent)\.h(?:pp)?
    # Frameworks and bindings. ATen's native folder has kernels and their helpers.
  | (?!ATen/native/.*\.cuh)(?:torch|ATen|c10|caffe2|TH|THC|pybind11|nanobind|numpy|dlpack|paddle|tvm/ffi|xla/ffi)/.*
  | tensorflow/core/(?:framework|platform|lib)/.*
  | (?:python[\d.]*/)?Python\.h | (?:mex|jni|NvInfer\w*)\.h
    # NVIDIA
  | (?:cu(?:blas(?:Lt|Xt|_v2|_api)?|dnn\w*|fft(?:Xt|w)?|rand|sparse(?:Lt|_v2)?|solver\w*|tensor|dss|file|pti\w*)
      |nccl|npp[is]?(?:_\w+)?|nvml|nvjpeg|nvJitLink|nvToolsExt\w*|cudaTypedefs|library_types)\.h
  | nvtx3/.*
    # AMD
  | (?:\w+/)?(?:(?:hip|roc)(?:blas(?:lt)?|fft(?:Xt)?|rand|sparse(?:lt)?|solver)(?:-\w+)?|rccl|roctx|rocm_smi|amdsmi)
      \.h(?:pp)?
  | (?:miopen|roctracer|hsa)/.*
    # Intel. oneMKL's folders named `device` are for kernels.
  | (?!.*/device\b)(?:oneapi/(?:mkl|math|dnnl|ccl)\b.*|(?:mkl|dnnl)\w*\.h(?:pp)?|level_zero/.*)
    # OpenCL's host API, its libraries, and OpenGL
  | (?:CL|OpenCL|GL|GLFW|OpenGL|GLUT)/.* | (?:clblast(?:_c)?|clBLAS|clFFT)\.h
)'"""
"""Libraries that only the host calls. Those with device code, such as CUB, CUTLASS or curand_kernel.h, are not here."""
_VENDOR_FOLDER: Final = r"(?i)[/\\](?:(?:third|3rd)[-_]?party|extern(?:als?)?|vendor|_deps)[/\\]"


def set_aside(gaps: Iterable[Gap], run: LintRun) -> Iterator[Gap]:
    roots = set(run.roots.values())
    standards = {result.standard for _, result in run.all_units} & SINGLE_SOURCE.keys()
    in_kernels = {
        file for _, result in run.all_units if result.standard not in SINGLE_SOURCE for file in result.included
    }

    @cache
    def is_third_party(file: str) -> bool:
        """Whether a file is a plain C++ header from outside the project, or from a folder such as `third_party`."""
        if file not in run.read or file in in_kernels or file in run.named:
            return False
        is_own = any(holds(root, file) and not re.search(_VENDOR_FOLDER, file[len(root) :]) for root in roots)
        return not is_own and all(is_host_only(run.texts.peek(file), name) for name in standards)

    for gap in gaps:
        if is_third_party(gap.span.file):
            yield gap._replace(cause=THIRD_PARTY, hint="", kind="exempt")
        elif gap.cause == MISSING_INCLUDE and re.match(_HOST_HEADER, gap.reason):
            yield gap._replace(cause=HOST_LIBRARY, hint="", kind="exempt")
        else:
            yield gap
