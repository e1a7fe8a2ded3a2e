"""CUDA and HIP on the device's side. In each program, the lines that end in `// RULE` have exactly those findings."""

import re
from pathlib import Path

import pytest

from asspace import check_paths, check_source


def check(text, std="cuda"):
    report = check_source(text, std=std, isolated=True)
    expected = {
        (number, marked[1])
        for number, line in enumerate(text.splitlines(), 1)
        if (marked := re.search(r"// ([a-z]+(?:-[a-z]+)+)$", line))
    }
    assert not report.failures
    assert {(found.line, found.rule) for found in report.diagnostics} == expected
    return report


@pytest.mark.parametrize("std", ["cuda", "hip"])
def test_an_atomic_is_followed_through_helpers_structs_and_templates(std):
    check(
        """
        template <class T> struct Tally { T *slots; __device__ void add() const {
          atomicAdd(slots + 1, 1); // private-atomic
        } };
        __device__ void bump(int *p) { atomicMax_block(p, 1); }
        __global__ void k(int *out) {
          __shared__ int total;
          int own[2] = {};
          Tally<int> right{out}, wrong{own};
          right.add();
          wrong.add();
          bump(&total);
          bump(own); // private-atomic
        }
        """,
        std,
    )


def test_a_projects_own_overload_does_not_hide_the_built_in_atomic():
    check("""
        struct Complex { float re, im; };
        __device__ void atomicAdd(Complex *p, Complex v) { atomicAdd(&p->re, v.re); }
        __global__ void k() {
          int n = 0;
          atomicAdd(&n, 1); // private-atomic
        }
    """)


def test_the_hosts_call_of_a_function_for_both_sides_makes_no_claim():
    check("""
        __host__ __device__ void add(int *p) {
        #ifdef __CUDA_ARCH__
          atomicAdd(p, 1);
        #else
          ++*p;
        #endif
        }
        __global__ void k(int *p) { add(p); }
        int main() { int n = 0; add(&n); k<<<1, 1>>>(nullptr); }
    """)


def test_intrinsics_and_assembly_need_their_space():
    check("""
        __constant__ float taps[4];
        __global__ void k(const float *in, float *out, unsigned to) {
          __shared__ float tile[4];
          float own = __ldg(in);
          own += __ldg(taps); // intrinsic-space
          __stcg(&own, 1.0f); // intrinsic-space
          __cvta_generic_to_shared(tile);
          __cvta_generic_to_constant(taps);
          __cvta_generic_to_global(tile); // intrinsic-space
          asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(to), "l"(in));
          asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(to), "l"(tile)); // intrinsic-space
          asm("ld.global.nc.f32 %0, [%1];" : "=f"(own) : "l"(&tile[1])); // intrinsic-space
        }
    """)


def test_a_tested_pointer_may_be_converted():
    check("""
        __device__ size_t offset(float *p) { return __isShared(p) ? __cvta_generic_to_shared(p) : 0; }
        __global__ void k(float *in, size_t *out) { *out = offset(in); }
    """)


def test_in_hip_ldg_is_a_plain_load():
    check("__global__ void k(float *out) { __shared__ float one; *out = __ldg(&one); }", "hip")


def test_shared_and_stack_addresses_escape():
    check("""
        __device__ float *kept;
        __device__ float *pool() { extern __shared__ float bytes[]; return bytes; }
        __global__ void k(float **out) {
          float own;
          out[0] = pool(); // pointer-escape
          kept = &own; // pointer-escape
        }
        float *on_host;
        void run() { float own; on_host = &own; k<<<1, 1, 4>>>(nullptr); on_host = nullptr; }
    """)


@pytest.mark.parametrize(
    "text",
    [
        "int n; HOST_DEVICE int f() { __shared__ int a; return n; }",
        "int n; KERNEL f(int *p) { __shared__ int a; *p = n; }",
        "CONSTANT int n; __global__ void k(int *p) { *p = n; }",
        "texture<float, 1> t; __global__ void k(float *p) { *p = tex1Dfetch(t, 0); }",
        "int n; void f(int *p) { __shared__ int a; p[threadIdx.x] = n; atomicAdd(&n, 1); }",
        "struct S { __device__ int f(); }; int S::f() { __shared__ int a; return a; }",
        "__device__ int f(); int f() { __shared__ int a; return a; }",
        "__global__ void k() { __device__ __shared__ int a; }",
        "CONSTEXPR int f() { return 1; } __device__ int n = f();",
        "__global__ void k() { __shared__ Missing a; __shared__ cub::BlockReduce<int, 32>::TempStorage b; }",
    ],
)
def test_nothing_is_reported_on_a_guess_or_that_nvidia_allows(text):
    check(text)


@pytest.mark.parametrize(
    ("launch", "is_reported"),
    [
        ("k<<<1, 64>>>(p);", True),
        ("k<<<1, 64, 0, stream>>>(p);", True),
        ("k << <1, 64 >> > (p);", True),
        ("hipLaunchKernelGGL(k, dim3(1), dim3(64), 0, 0, p);", True),
        ("hipLaunchKernelGGL((k), dim3(1), dim3(64), 0, 0, p);", True),
        ("k<<<1, 64, 256>>>(p);", False),
        ("k<<<1, 64, size(1, 2)>>>(p);", False),
    ],
)
def test_a_launch_must_size_dynamic_shared_memory(launch, is_reported):
    kernel = "__global__ void k(int *p) { extern __shared__ char raw[]; int *s = (int *)raw; s[threadIdx.x] = *p; }"
    check(f"{kernel}\nvoid run(int *p) {{ {launch} }}" + " // unsized-shared-memory" * is_reported, "hip")


@pytest.mark.parametrize(
    "body", ["if (staged) s[threadIdx.x] = 1;", "if (!staged) { *p = 1; return; } s[0] = 1;", "use(staged, &s[0]);"]
)
def test_dynamic_shared_memory_that_may_go_unused_needs_no_size(body):
    kernel = f"__global__ void k(int *p, bool staged) {{ extern __shared__ int s[]; {body} }}"
    check(kernel + "\nvoid run(int *p) { k<<<1, 1>>>(p, false); }")


def test_static_shared_memory_is_summed_for_each_instance():
    text = """
        template <class T> __global__ void k(T *p) {{
          __shared__ T unused[100000];
          __shared__ T a[4096];
          __shared__ T b[4096];{}
          a[threadIdx.x] = b[threadIdx.x] = *p;
        }}
        void run({} *p) {{ k<<<1, 64>>>(p); }}
    """
    check(text.format("", "float"))
    check(text.format(" // shared-memory-size", "double"))
    check(text.format("", "double"), "hip")


@pytest.mark.parametrize(
    ("setup", "block", "is_known"),
    [
        ("", "96", True),
        ("int threads = 96;", "threads", True),
        ("const int n = 48; dim3 block(2 * n);", "block", True),
        ("", "dim3(96, 1)", True),
        ("int threads = 96; choose(&threads);", "threads", False),
        ("dim3 block(96); block.x = size();", "block", False),
    ],
)
def test_a_launch_gives_the_size_of_the_block(setup, block, is_known):
    report = check(f"""
        __global__ void k(int *p) {{
          __shared__ int tile[128];
          tile[threadIdx.x] = p[threadIdx.x];
          p[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x]; // local-race
        }}
        void run(int *p) {{ {setup} k<<<1, {block}>>>(p); }}
    """)
    assert any("a group of 96" in note.message for note in report.diagnostics[0].notes) == is_known


@pytest.mark.parametrize(
    "barrier",
    ["__syncthreads();", "__syncthreads_or(1);", "block.sync();", "cg::sync(block);", "cg::this_grid().sync();"],
)
def test_every_kind_of_barrier_orders_shared_memory(barrier):
    text = """
        namespace cg = cooperative_groups;
        __global__ void k(int *p) {{
          cg::thread_block block = cg::this_thread_block();
          __shared__ int tile[128];
          tile[block.thread_rank()] = p[threadIdx.x];
          {}
          p[threadIdx.x] = tile[127 - block.thread_index().x];{}
        }}
    """
    check(text.format(barrier, ""))
    check(text.format('printf("");', " // local-race"))


def test_a_kernel_that_one_thread_launches_has_its_own_barriers():
    check("""
        __global__ void child(int *p) { __syncthreads(); *p = 1; }
        __global__ void parent(int *p) { if (threadIdx.x == 0) child<<<1, 64>>>(p); __syncthreads(); }
    """)


def test_samples():
    samples = Path(__file__).parents[2] / "samples"
    report = check_paths([*samples.glob("*.cu"), *samples.glob("*.hip")], isolated=True, cache=False)
    assert [(Path(found.file).name, found.rule) for found in report.diagnostics] == [
        ("histogram_faulty.cu", "local-race")
    ]
    assert not report.unchecked


@pytest.mark.parametrize("word", ["const", "__const", "__const__", "constexpr", "MAYBE_CONST", "static MAYBE_CONST"])
def test_a_constant_initialises_however_it_is_spelled(word):
    check(f"""
        {word} int width = 4;
        int height = 4;
        __device__ int twice = 2 * width;
        __device__ int area = width * height; // device-initializer
        """)


def test_va_arg_takes_a_type():
    report = check("void log(va_list list) { char *text = va_arg(list, char *); va_arg(list, unsigned int); }")
    assert not report.unchecked


@pytest.mark.parametrize("opening", ["<<<", "<< <", "< <<", "< < <"])
@pytest.mark.parametrize("closing", [">>>", ">> >", "> >>", "> > >"])
def test_a_formatter_may_put_spaces_into_a_launch(opening, closing):
    report = check(f"""
        __global__ void k(int *g) {{ extern __shared__ int t[]; t[threadIdx.x] = *g; }}
        void sized(int *g) {{ k {opening} 1, 8, 32 {closing} (g); }}
        void unsized(int *g) {{ k {opening} 1, 8 {closing} (g); }} // unsized-shared-memory
        """)
    assert not report.unchecked


def test_a_template_does_not_define_an_overload_that_is_none():
    check("""
        struct Tally {
          __device__ void add(int *p) const;
          template <class T> __device__ void add(int *p) const;
        };
        template <class T> __device__ void Tally::add(int *p) const { atomicAdd(p, T(1)); }
        __global__ void plain(Tally tally) { int own; tally.add(&own); }
        __global__ void atomic(Tally tally) { int own; tally.add<int>(&own); } // private-atomic
        """)


@pytest.mark.parametrize(("count", "gaps"), [(6, []), (40, ["only 6 of the 40 known instances of 'k' are checked"])])
def test_the_instances_of_a_kernel_that_are_not_read_are_a_gap(count, gaps):
    kernel = "template <int N> __global__ void k() { int n; atomicAdd(&n, N); } // private-atomic\n"
    report = check(kernel + "void f() {\n" + "".join(f"k<{n}><<<1, 1>>>();\n" for n in range(count)) + "}")
    assert [gap.reason for gap in report.unchecked] == gaps


def test_the_instances_that_are_read_have_every_value_of_each_argument():
    kernel = """template <int A, int B, int C> __global__ void k() {
      int n;
      if constexpr (C == 3) atomicAdd(&n, A + B); // private-atomic
    }"""
    launches = (f"k<{a}, {b}, {c}><<<1, 1>>>();" for c in range(4) for b in range(4) for a in range(4))
    assert [each.line for each in check(f"{kernel} void f() {{ {' '.join(launches)} }}").diagnostics] == [3]


def test_the_instance_with_the_most_shared_memory_is_read():
    kernel = "template <class T, int N> __global__ void k(T *out) { __shared__ T s[N]; *s = 1; *out = s[0]; }"
    types, sizes = ("char", "float", "double"), range(1000, 8000, 1000)
    launches = " ".join(f"k<{type_}, {size}><<<1, 1>>>(0);" for type_ in types for size in sizes)
    report = check_source(f"{kernel} void f() {{ {launches} }}", filename="k.cu", isolated=True)
    assert [each.rule for each in report.diagnostics] == ["shared-memory-size"]


@pytest.mark.parametrize("head", ["MY_KERNEL(fill)", 'MY_KERNEL("fill", 256)'])
def test_a_function_that_a_missing_macro_defines_may_be_a_kernel(head):
    report = check(f"__device__ int total;\n{head} {{ __shared__ int own[4]; own[threadIdx.x] = 1; total = 1; }}")
    assert not report.unchecked


@pytest.mark.parametrize("head", ["EACH(i, n)", "EACH(i, 2 * n + 1)", "EACH(i, size.x)", 'REGION("name")'])
def test_the_block_after_a_missing_macro_is_checked(head):
    report = check(f"""
        __global__ void k(int n, dim3 size) {{
          {head} {{
            int own = 0;
            atomicAdd(&own, 1); // private-atomic
          }}
        }}
    """)
    assert not report.unchecked


@pytest.mark.parametrize(
    ("start", "finding"),
    [
        ("int i = 0; bool found = find(i);", ""),
        ("int i = 0; bool found = find(1);", "// local-race"),
        ("const int i = 0; bool found = find(i);", "// local-race"),
        ("int i = 0; i += 2; bool found = find(i);", "// local-race"),
        ("int i = threadIdx.x / 2; bool found = find(i);", "// local-race"),
    ],
)
def test_an_undeclared_function_may_give_a_result_through_a_reference(start, finding):
    check(f"""
        __global__ void k(float *o) {{
          __shared__ float tile[64];
          {start}
          tile[i] = o[threadIdx.x]; {finding}
        }}
    """)


@pytest.mark.parametrize("is_raised", [False, True])
def test_a_header_may_raise_the_limit_for_the_instances_of_its_launcher(tmp_path, is_raised):
    raising = "cudaFuncSetAttribute(ns::k<N>, cudaFuncAttributeMaxDynamicSharedMemorySize, N);" * is_raised
    (tmp_path / "k.cuh").write_text(f"""namespace ns {{ template <int N> __global__ void k() {{}} }}
    template <int N> void prepare() {{ {raising} }}
    template <int N> void run() {{ prepare<N>(); ns::k<N><<<1, 32, N>>>(); }}""")
    (tmp_path / "main.cu").write_text('#include "k.cuh"\nint main() { run<65536>(); }')
    report = check_paths([tmp_path / "main.cu"], isolated=True)
    assert [each.rule for each in report.diagnostics] == ["shared-memory-size"] * (not is_raised)
