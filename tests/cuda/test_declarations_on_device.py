"""Tensor maps, grid constants, shared classes and shared limits. The verdicts are those of nvcc 13 and Clang 22."""

import json

import pytest

from asspace import check_paths
from cuda.marked_lines import check

TENSOR_INSTRUCTIONS = [
    "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%0, {%1}], [%1];",
    "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%1];",
    "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%0, {%1}], [%1];",
    r"{\n\t@p cp.async.bulk.prefetch.tensor.1d.L2.global [%0, {%1}];\n}",
]


@pytest.mark.parametrize("instruction", TENSOR_INSTRUCTIONS)
def test_a_tensor_map_lies_in_parameter_constant_or_global_memory(instruction):
    report = check(f"""
        struct Maps {{ CUtensorMap of[2]; }};
        __constant__ Maps fixed;
        __device__ void copy(const void *map) {{ asm volatile("{instruction}" :: "l"(map), "r"(0)); }}
        __global__ void k(const __grid_constant__ Maps maps, const Maps *far, Maps copied) {{
          __shared__ Maps near;
          copy(&maps);
          copy(&fixed);
          copy(far);
          copy(&near); // intrinsic-space
          copy(&copied); // intrinsic-space
        }}
        """)
    assert "tensor' needs a pointer to global or constant memory" in report.diagnostics[0].message


@pytest.mark.parametrize(
    "instruction",
    [
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%0], 16, [%1];",
        "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 16;",
        r"fence.proxy.async.global;\n\tred.relaxed.gpu.global.add.u32 [%0+4], %1;",
        "multimem.st.relaxed.sys.global.b32 [%0], %1;",
    ],
)
def test_other_instructions_need_global_memory(instruction):
    check(f"""
        __constant__ int fixed[4];
        __device__ void move(const int *p) {{ asm volatile("{instruction}" :: "l"(p), "r"(0)); }}
        __global__ void k(int *far) {{
          move(far);
          move(fixed); // intrinsic-space
        }}
        """)


@pytest.mark.parametrize(
    ("parameter", "finding"),
    [
        ("const __grid_constant__ Taps taps", ""),
        ("__grid_constant__ const Taps taps", ""),
        ("Taps const __grid_constant__ taps", ""),
        ("const Taps taps __attribute__((grid_constant))", ""),
        ("LIBRARY_GRID_CONSTANT Taps const taps", ""),
        ("const Taps taps", "// pointer-escape"),
    ],
)
def test_a_grid_constant_has_one_address(parameter, finding):
    check(f"""
        struct Taps {{ float of[8]; }};
        __global__ void k(const __grid_constant__ int n, {parameter}, float *out) {{
          __shared__ const float *chosen;
          if (threadIdx.x == 0) chosen = taps.of; {finding}
          __syncthreads();
          out[threadIdx.x] = chosen[n];
        }}
        """)


def test_pointers_in_a_grid_constant_are_still_followed():
    check("""
        struct View { float *cells; float scale; };
        __global__ void k(const __grid_constant__ View view) {
          view.cells[threadIdx.x] = __ldg(&view.scale);
          __cvta_generic_to_shared(view.cells); // intrinsic-space
        }
        void f() { float own[8]; k<<<1, 8>>>(View{own, 1}); } // pageable-dereference
        """)


FILLED = "__shared__ S s[8]; s[threadIdx.x].n = *out;"


@pytest.mark.parametrize(
    ("members", "statements", "severity"),
    [
        ("int n = 0;", FILLED, None),
        ("int n = 0;", "__shared__ S s; fill(s); *out = 2 * s.n;", None),
        ("int n = 0;", "__shared__ S s; S *p = &s; if (!threadIdx.x) p->n = 1;", None),
        ("int n; __device__ constexpr S() : n(0) {}", FILLED, None),
        ("int n; __device__ S() : n(0) {}", FILLED, "warning"),
        ("int n; __device__ ~S() { n = 0; }", FILLED, "warning"),
        ("int n = 0;", "__shared__ S s; atomicAdd(&s.n, 1);", "error"),
        ("int n = 0;", "__shared__ S s[8]; s[threadIdx.x].n += 1;", "error"),
        ("int n = 0;", "__shared__ S s[8] = {}; s[threadIdx.x].n = 1;", "error"),
    ],
)
@pytest.mark.parametrize("std", ["cuda", "hip"])
def test_a_shared_class_with_default_values(members, statements, severity, std):
    severity = "error" if std == "hip" else severity
    mark = "// device-initializer" if severity else ""
    report = check(f"struct S {{ {members} }};\n__global__ void k(int *out) {{ {statements} }} {mark}", std)
    assert [found.severity for found in report.diagnostics] == [severity] * bool(severity)


def test_a_shared_class_outside_a_function():
    check("struct S { int n = 0; };\n__shared__ S s;")
    check("struct S { int n = 0; };\n__shared__ S s; // device-initializer", "hip")


@pytest.mark.parametrize(("std", "severity"), [("cuda", "warning"), ("hip", "error")])
def test_an_external_shared_object(std, severity):
    text = """
        struct Tiles { float a[8]; };
        __global__ void right() { extern __shared__ Tiles all[]; }
        __global__ void wrong() { extern __shared__ Tiles one; } // device-variable
    """
    assert [found.severity for found in check(text, std).diagnostics] == [severity]


def _rules(folder, name, text, flags):
    (folder / name).write_text(text)
    entry = {"directory": str(folder), "file": name, "command": f"{flags} -c {name}"}
    (folder / "compile_commands.json").write_text(json.dumps([entry]))
    (folder / "asspace.toml").write_text('compile-commands = "compile_commands.json"\nbranches = "all"\n')
    return [found.rule for found in check_paths([folder / name]).diagnostics]


def _kernel(size):
    return f"__global__ void k(char *p) {{ __shared__ char s[{size}]; s[threadIdx.x] = *p; }}\n"


@pytest.mark.parametrize(
    ("name", "flags", "limit"),
    [
        ("k.hip", "hipcc", 65536),
        ("k.hip", "hipcc --offload-arch=gfx950:xnack-", 163840),
        ("k.hip", "hipcc --offload-arch=gfx1250", 327680),
        ("k.hip", "hipcc --offload-arch=gfx942 --offload-arch=gfx950", 65536),
        ("k.cu", "nvcc -arch=native", 49152),
        ("k.cu", "nvcc -arch=sm_90", 49152),
        ("k.cu", "nvcc -arch=sm_100f", 49152),
        ("k.cu", "nvcc -gencode arch=compute_90a,code=sm_90a", 232448),
        ("k.cu", "nvcc -arch=sm_120a", 101376),
    ],
)
def test_the_shared_limit_is_that_of_the_architecture(tmp_path, name, flags, limit):
    assert _rules(tmp_path, name, _kernel(limit), flags) == []
    assert _rules(tmp_path, name, _kernel(limit + 1), flags) == ["shared-memory-size"]


@pytest.mark.parametrize(
    ("name", "flags", "condition"),
    [
        ("k.hip", "hipcc --offload-arch=gfx942,gfx950", "defined(__gfx950__)"),
        (
            "k.cu",
            "nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a",
            "__CUDA_ARCH__ >= 900",
        ),
    ],
)
def test_a_branch_for_one_architecture_has_its_limit(tmp_path, name, flags, condition):
    assert _rules(tmp_path, name, f"#if {condition}\n{_kernel(150_000)}#endif\n", flags) == []
    assert _rules(tmp_path, name, f"#if {condition}\n{_kernel(250_000)}#endif\n", flags) == ["shared-memory-size"]


@pytest.mark.parametrize("call", ["w.operator int *()", "(&w)->operator int*()"])
def test_an_explicit_call_of_a_conversion_function_is_followed(call):
    report = check(f"""
        struct Wrapped {{
          int *p;
          __device__ int &operator[](decltype(sizeof(int())) at) const {{ return p[at]; }}
          __device__ operator float() const {{ return *Wrapped::operator int *() + *operator int *(); }}
          __device__ operator int *() const {{ return p; }}
        }};
        __global__ void right(int *out) {{ Wrapped w{{out}}; atomicAdd({call}, w.operator float()); }}
        __global__ void wrong() {{ int n; Wrapped w{{&n}}; atomicAdd({call}, 1); }} // private-atomic
        """)
    assert not report.unchecked
