"""Which files and strings are read as CUDA or HIP, and in which passes."""

import pytest

FAULTY = "__global__ void k() { int n; atomicAdd(&n, 1); }\n"


@pytest.mark.parametrize("path", ["named", "found"])
@pytest.mark.parametrize(
    ("name", "head", "standard"),
    [
        ("k.cu", "#include <cuda_runtime.h>", "cuda"),
        ("k.cuh", "", "cuda"),
        ("k.h", "", "cuda"),
        ("k.cpp", "#include <cooperative_groups.h>", "cuda"),
        ("k.hip", "", "hip"),
        ("k.hip.cpp", "", "hip"),
        ("k.cu", "#include <hip/hip_runtime.h>", "hip"),
        ("k.cpp", '#include "runtime.hpp"', "hip"),
    ],
)
def test_the_language_follows_from_the_name_and_the_runtime(project, name, head, standard, path):
    project.write({name: f"{head}\n{FAULTY}", "runtime.hpp": "#include <hip/hip_runtime.h>\n"})
    report = project.report(name if path == "named" else ".")
    assert [found["rule"] for found in report["diagnostics"]] == ["private-atomic"]
    assert (report["summary"]["standards"], report["unchecked"]) == ([standard], [])


def test_the_flag_chooses_between_the_two(project):
    project.write({"k.cu": FAULTY, "k.cl": project.CLEAN})
    assert project.report("--std", "hip,CL2.0", ".")["summary"]["standards"] == ["CL2.0", "hip"]


def test_words_in_comments_do_not_make_host_code_cuda(project):
    project.write({"main.cpp": "// like cudaMalloc for a __global__ function\nint main() {}\n"})
    assert project.report(".")["summary"]["standards"] == []


def test_a_named_header_is_checked_through_its_includer(project):
    project.write(
        {
            "k.cuh": "DEVICE void add(int *p) { atomicAdd(p, 1); }\n",
            "k.cu": '#define DEVICE __device__\n#include "k.cuh"\n__global__ void k() { int n; add(&n); }\n',
        }
    )
    assert project.rules("k.cuh") == ["private-atomic"]


@pytest.mark.parametrize("condition", ["__CUDA_ARCH__ < 600", "__CUDA_ARCH__ >= 900", "defined(USE_TILES)"])
def test_branches_for_other_devices_are_checked(project, condition):
    project.write({"k.cu": f"#if {condition}\n{FAULTY}#endif\n"})
    (found,) = project.report(".")["diagnostics"]
    assert project.rules("--branches", "given", *found["assuming"], ".") == ["private-atomic"]


def test_a_branch_that_includes_a_missing_library_is_checked(project):
    project.write({"k.cu": f"#ifdef MULTI_GPU\n#include <nccl.h>\n{FAULTY}#endif\n__global__ void other() {{}}\n"})
    report = project.report()
    assert [found["assuming"] for found in report["diagnostics"]] == [["-DMULTI_GPU"]]
    assert [gap["kind"] for gap in report["unchecked"] if gap["kind"] == "unread"] == []


def test_a_program_that_a_test_includes_is_checked_by_itself_too(project):
    main = "#ifndef TESTING\nint main() { int *p; cudaMalloc(&p, 4); free(p); }\n#endif\n"
    project.write({"train.cu": FAULTY + main, "test.cu": '#define TESTING\n#include "train.cu"\n'})
    report = project.report()
    assert [found["rule"] for found in report["diagnostics"]] == ["private-atomic", "mismatched-free"]
    assert report["unchecked"] == []


def test_the_hosts_pass_is_read_but_its_device_code_is_not_held_to_account(project):
    text = """
        int gain;
        __host__ __device__ void stage(int *tile, int *p) {
          tile[threadIdx.x] = *p;
        #ifdef __CUDA_ARCH__
          __syncthreads();
        #else
          *p = gain;
        #endif
          p[threadIdx.x] = tile[63 - threadIdx.x];
        }
        __global__ void k(int *p) { __shared__ int tile[64]; stage(tile, p); }
        #ifndef __CUDA_ARCH__
        void run() { __shared__ int a; }
        #endif
    """
    project.write({"k.cu": text})
    report = project.report(".")
    assert [(found["rule"], found["assuming"]) for found in report["diagnostics"]] == [
        ("device-variable", ["-U__CUDA_ARCH__"])
    ]
    assert report["unchecked"] == []


@pytest.mark.parametrize(
    ("name", "text", "standard"),
    [
        ("k.py", f"import cupy\nk = cupy.RawKernel(r'''\nextern \"C\" {FAULTY}''', 'k')\n", "cuda"),
        ("k.py", f'from pycuda.compiler import SourceModule\nSourceModule("""\n{FAULTY}""")\n', "cuda"),
        (
            "k.py",
            'code = """\n__global__ void k(%(T)s *p) { int n = %(size)d; atomicAdd(&n, 1); }""" % sizes\n',
            "cuda",
        ),
        ("k.py", f'code = """\n__device__ V operator+(V a, V b) {{ return a; }}\n{FAULTY}"""\n', "cuda"),
        ("k.cpp", f'#include <nvrtc.h>\nconst char *source = R"(\ntemplate <int N = 2> {FAULTY})";\n', "cuda"),
        ("k.cpp", f'#include <hip/hiprtc.h>\nconst char *source = "\\n"\n"{FAULTY.strip()}";\n', "hip"),
    ],
)
def test_kernels_in_strings_are_checked(project, name, text, standard):
    project.write({name: text})
    report = project.report(".")
    assert [(found["rule"], found["line"]) for found in report["diagnostics"]] == [
        ("private-atomic", text[: text.index("atomicAdd")].count("\n") + 1)
    ]
    assert (report["summary"]["standards"], report["unchecked"]) == ([standard], [])


def test_a_piece_of_a_kernel_in_a_string_is_a_gap(project):
    project.write({"k.py": 'body = "int i = threadIdx.x; out[i] = 1;"\n'})
    assert [gap["cause"] for gap in project.report(".")["unchecked"]] == ["kernel text in host code"]


def test_a_line_has_one_race_however_many_builds_show_it(project):
    text = """__global__ void k(int *g) {
      __shared__ int t[64];
      int l = threadIdx.x;
    #ifndef NO_FIRST_WRITE
      t[l] = g[l];
    #else
      t[l ^ 1] = 0;
    #endif
      g[l] = t[63 - l];
    }"""
    project.write({"k.cu": text})
    assert [(found["line"], found["assuming"]) for found in project.report()["diagnostics"]] == [(9, [])]


def test_a_header_that_is_not_all_understood_does_not_cost_its_branch(project):
    kernel = "__global__ void k(int *g) { __shared__ int s[64]; s[threadIdx.x] = threadIdx.x; g[threadIdx.x] = s[0]; }"
    project.write({"k.cu": f'#ifdef HAVE_IT\n#include "odd.h"\n{kernel}\n#endif\n'})
    project.write({"odd.h": "__device__ int odd() { return = = 1; }\n"})
    assert [found["rule"] for found in project.report()["diagnostics"]] == ["local-race"]
