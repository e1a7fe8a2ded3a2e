"""What the C++ front end puts into the typed tree, which is all that the analyses see of a function."""

import pytest

from asspace import check_source
from asspace.driver import pipeline
from asspace.ir import tree
from asspace.ir.graph import BuildConstant, Fence, Havoc, Static
from asspace.model.types import Type

GROUPS = "namespace cg = cooperative_groups;\n"
RANK = "get_local_linear_id()"


@pytest.fixture
def trees(monkeypatch):
    def read(text, std="cuda"):
        found, finish = [], pipeline._finish

        def keep(code, *rest, **named):
            found.extend(code.trees)
            return finish(code._replace(trees=[]), *rest, **named)

        with monkeypatch.context() as patch:
            patch.setattr(pipeline, "_finish", keep)
            report = check_source(text, std=std, isolated=True)
        assert not report.failures
        return [each for each in found if each.concerns_group]

    return read


@pytest.fixture
def kernel(trees):
    def read(body, before=""):
        text = f"{before}\n__global__ void k(int *out, int n) {{ __shared__ float s[64]; s[0] = 0; {body} }}"
        return next(each for each in trees(text) if each.name == "k")

    return read


def nodes(root, kind):
    found, pending = {}, [root.statements]
    while pending:
        node = pending.pop()
        if type(node) is kind:
            found[id(node)] = node
        if isinstance(node, tuple | list) and not isinstance(node, Type):
            pending += reversed(node)
    return list(found.values())


def shown(node):
    match node:
        case tree.SavedExpr(inner) | tree.ReadExpr(inner):
            return shown(inner)
        case tree.Local() | Static() | BuildConstant():
            return node.name
        case tree.MemberExpr(base, _, name):
            return f"{shown(base)}.{name}"
        case tree.OffsetExpr(pointer, index):
            return f"{shown(pointer)}[{shown(index)}]"
        case tree.CastExpr(operand, source, target):
            return f"({source.name} to {target.name}){shown(operand)}"
        case tree.OperatorExpr(name, operands):
            return f"{name}({', '.join(map(shown, operands))})"
        case tree.BuiltinExpr(builtin, arguments):
            return f"{builtin.name}({', '.join(shown(each.value) for each in arguments)})"
    return str(node)


def last_store(function):
    return nodes(function, tree.AssignExpr)[-1]


def may_wait(function):
    return bool(nodes(function, Havoc)) or any(each.callee != "plain" for each in nodes(function, tree.OpaqueCallExpr))


SIZES = [
    ("struct S { char c; double d; short h; };", "S", 24),
    ("struct S {};", "S", 1),
    ("struct E {}; struct B { int i; }; struct S : E, B { char c; };", "S", 8),
    ("struct S { char c; union { int i; struct { short a, b, d; }; }; };", "S", 12),
    ("template <class T, int N> struct S { T v[N]; static int count; };", "S<short, 3>", 6),
    ("struct __align__(16) S { float f; };", "S", 16),
    (
        "template <class T, int N> struct alignas(sizeof(T) * N) V { T v[N]; }; struct S { char c; V<int, 4> v; };",
        "S",
        32,
    ),
    ("struct S { char c; alignas(8) char d; };", "S", 16),
    ("typedef struct { char c; } __attribute__((aligned(4))) S;", "S", 4),
    ("enum class E : uint8_t { a }; enum F { b }; struct S { E e[4]; F f; };", "S", 8),
    ("struct S { char c; float3 f; float4 g; };", "S", 32),
    ("struct S { char c; double4 d; };", "S", 48),
    ("", "std::array<half, 5>", 10),
    ("", "cuda::std::array<int3, 2>", 24),
    ("", "__nv_bfloat162", 4),
    ("", "__nv_fp8x4_e4m3", 4),
    ("", "cuDoubleComplex", 16),
    ("", "uchar1", 1),
    ("", "s", 256),
    ("", "s[0]", 4),
    ("", "*out", 4),
    ("struct S { int a : 3; };", "S", None),
    ("struct S { virtual void f(); int a; };", "S", None),
    ("struct __attribute__((packed)) S { char c; int a; };", "S", None),
    ("#pragma pack(1)\nstruct S { char c; int a; };", "S", None),
    ("struct S { Missing m; };", "S", None),
    ("struct S : Missing { int a; };", "S", None),
    ("struct B { B(); int i; char c; }; struct S : B { char d; };", "S", None),
    ("struct alignas(MISSING) S { int a; };", "S", None),
]


@pytest.mark.parametrize(("before", "operand", "size"), SIZES)
def test_sizeof(kernel, before, operand, size):
    value = last_store(kernel(f"out[0] = sizeof({operand});", before)).value
    assert tree.constant(value) == size


def test_a_member_is_found_in_its_holder(kernel):
    before = "struct B { int x; }; struct S : B { union { float f[4]; int i; }; int last; }; union U { S s; char c; };"
    function = kernel("__shared__ U u; u.s.x = u.s.i + u.s.last;", before)
    members = nodes(function, tree.MemberExpr)
    offsets = {each.name: function.layouts.of(each.holder).offsets[each.name] for each in members}
    assert offsets == {"s": 0, "x": 0, "i": 4, "last": 20}
    assert {each.holder.tag for each in members if each.name == "s"} == {"union"}


def test_the_members_of_an_anonymous_shared_union_overlap(kernel):
    store = last_store(kernel("__shared__ union { float a[4]; int b[4]; }; b[1] = a[0];"))
    assert (shown(store.address), shown(store.value)) == ("a or b.b[1]", "a or b.a[0]")


def test_extern_shared_arrays_are_dynamic(kernel):
    function = kernel("extern __shared__ int a[]; a[0] = b[0];", "extern __shared__ int b[];")
    assert {each.name: each.is_dynamic for each in nodes(function, Static)} == {"s": False, "a": True, "b": True}


@pytest.mark.parametrize(
    ("std", "head", "rest"),
    [
        ("cuda", "__global__ void ", "k(int *p) { __syncthreads(); }"),
        ("cl1.2", "kernel void ", "k(local int *p) { p[0] = 1; barrier(CLK_LOCAL_MEM_FENCE); p[1] = 1; }"),
    ],
)
def test_the_extent_runs_from_the_name_to_the_last_brace(trees, std, head, rest):
    (function,) = trees(f"{head}{rest}\n", std)
    assert function.extent[1:] == (len(head), len(head + rest))


TILE = "auto block = cg::this_thread_block(); cg::thread_block_tile<16> t = cg::tiled_partition<16>(block);"
VALUES = [
    ("", "", "(unsigned char)n", "(int to unsigned char)n"),
    ("", "", "static_cast<int>(s[1])", "(float to int)s[1]"),
    ("", "", "(unsigned char)260", "4"),
    ("constexpr uint32_t c = uint32_t{1} << 3;", "", "c", "8"),
    ("constexpr int c = int{2} + 1, d = 4;", "", "c * d", "12"),
    ("constexpr int a(4); constexpr int c(a * a);", "", "c", "16"),
    ("struct S { static constexpr int c = std::max(2, (int)sizeof(float3)); };", "", "S::c", "12"),
    ("namespace a { constexpr int c = missing(); }", "", "a::c", "a::c"),
    ('namespace __attribute__((visibility("default"))) a { const int c = 2; }', "", "a::c", "2"),
    ("namespace [[deprecated]] a::b { const int c = 2; }", "", "a::b::c", "2"),
    ("namespace LIB_EXPORT a { const int c = 2; }", "", "a::c", "2"),
    ("const int c = 4;", "", "n + (c) * threadIdx.x", "+(n, *(4, get_local_id(0)))"),
    ("", "", "(WIDTH) * n", "*(WIDTH, n)"),
    ("", "", "(n) & n", "&(n, n)"),
    ("", "", "(n) - n * 2", "-(n, *(n, 2))"),
    ("", "", "8 / (n) * n", "*(/(8, n), n)"),
    ("", "", "(n) - 1", "-(n, 1)"),
    ("", "", "(n) + n", "+(n, n)"),
    ("typedef short T;", "", "(T) * s", "(float to short)s[0]"),
    ("__device__ int2 min(int2 a, int2 b) { return a; }", "", "min(n, 1)", "min(n, 1)"),
    ("", "", "fminf(n, 64)", "min(n, 64)"),
    ("", "", "::max(n, 1)", "max(n, 1)"),
    ("", "", "cuda::std::min<int>(n, 1)", "min(n, 1)"),
    ("", "", "std::sqrt(n)", "sqrt(n)"),
    ("", "__half2 h;", "__low2float(h)", "__low2float(h)"),
    ("", 'int lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane));', None, "get_sub_group_local_id()"),
    ("", 'int a = 1; asm("add.s32 %0, %0, %1;" : "+r"(a) : "r"(n));', None, "+(a, n)"),
    ("", 'int a = 1; asm("brev.b32 %0, %1;" : "+r"(a) : "r"(n));', None, "None"),
    ("", "const dim3 t = threadIdx;", "t.y", "get_local_id(1)"),
    (GROUPS, TILE, "t.thread_rank()", f"%({RANK}, 16)"),
    (GROUPS, TILE, "t.meta_group_rank()", f"/({RANK}, 16)"),
    (GROUPS, TILE, "t.size()", "16"),
    (GROUPS, TILE, "cg::tiled_partition<4>(t).meta_group_rank()", "None"),
    (GROUPS, TILE, "block.group_index().y", "get_group_id(1)"),
]


@pytest.mark.parametrize(("before", "setup", "expression", "expected"), VALUES)
def test_values(kernel, before, setup, expression, expected):
    body = f"{setup} out[0] = {expression};" if expression else setup
    assert shown(last_store(kernel(body, before)).value) == expected


@pytest.mark.parametrize(
    ("statement", "waits"),
    [
        ("out[0] = expf(s[1]) + hsqrt(__float2half(s[2])) + at::Half(1.f);", False),
        ("float3 v = make_float3(1, 2, 3); sincosf(v.x, &v.y, &v.z); std::swap(s[0], s[1]);", False),
        ("wmma::fragment<wmma::accumulator, 16, 16, 16, float> f; nvcuda::wmma::load_matrix_sync(f, s, 16);", False),
        ("__pipeline_memcpy_async(s, out, 4); __pipeline_commit(); __pipeline_wait_prior(0);", False),
        ('asm volatile("cp.async.wait_group %0;" ::"n"(0)); asm volatile("" ::: "memory");', False),
        (f"{TILE} out[0] = cg::reduce(t, n, cg::plus<int>()) + t.any(n);", False),
        (f"{TILE} cg::invoke_one(block, n);", True),
        ('asm volatile(OPCODE " %0;" ::"r"(n));', True),
        ("struct P { P() = default; __device__ P(int) {} }; P p;", False),
        ("using Scan = cub::WarpScan<int>; Scan(s[1]).ExclusiveSum(n, n);", False),
        ("cub::BlockHistogram<int, 64, 1, 8>(s[1]).Histogram(n, s);", True),
        ("cub::WarpReduce<int>(s[1]).Sum(n);", False),
        ("mystery(s);", True),
    ],
)
def test_which_calls_may_hide_a_barrier(kernel, statement, waits):
    assert may_wait(kernel(statement, GROUPS)) == waits


def test_a_barrier_in_assembly(kernel):
    function = kernel('asm volatile("bar.sync 0;"); asm volatile("bar.warp.sync 0xffffffff;");')
    assert [each.scope for kind in (Fence, tree.WaitStmt) for each in nodes(function, kind)] == ["group", "sub-group"]


@pytest.mark.parametrize(
    "helper", ["template <unsigned N> @(cg::thread_block_tile<N> &t)", "@(cg::thread_block_tile<16> t)"]
)
def test_a_tile_keeps_its_size_in_a_helper(trees, helper):
    helper = helper.replace("@", "__device__ int lane") + " { return t.thread_rank(); }"
    functions = trees(f"{GROUPS}{helper} __global__ void k(int *out) {{ {TILE} out[lane(t)] = 0; }}")
    (call,) = [each for function in functions for each in nodes(function, tree.CallExpr)]
    (callee,) = [each for each in functions if each.key == call.callee]
    assert shown(nodes(callee, tree.ReturnStmt)[0].value) == f"%({RANK}, 16)"


def test_a_kernel_is_instantiated_by_its_address(trees):
    text = "template <int N> __global__ void k(int *p) { p[0] = N; }\nvoid *chosen() { return (void *)k<7>; }"
    assert {shown(last_store(each).value) for each in trees(text) if each.name == "k"} == {"N", "7"}


def test_an_object_of_unknown_type_keeps_its_address(trees):
    (helper,) = trees("template <class S> __device__ void f(S &s, int i) { s.rows[i][2][3] = 0; __syncthreads(); }")
    address = last_store(helper).address
    assert shown(address) == "s.rows[i][2][3]"
    steps = [helper.layouts.of(each.element).size for each in nodes(helper, tree.OffsetExpr)[-3:]]
    assert len(set(steps)) == 3


def sycl_kernel(trees, body, extents="sycl::range<2>(4, 8)"):
    text = f"""size_t me() {{ return sycl::ext::oneapi::this_work_item::get_nd_item<2>().get_local_id(1); }}
    void run(sycl::handler &h, sycl::nd_range<2> all) {{
      sycl::local_accessor<float, 2> grid({extents}, h);
      h.parallel_for(all, [=](sycl::nd_item<2> it) {{ int y = 1, x = 2; {body} }});
    }}"""
    return next(each for each in trees(text, "sycl") if each.kernel)


@pytest.mark.parametrize(
    ("body", "indexes"),
    [
        ("grid[y][x] = 0;", "[y][x]"),
        ("grid[{y, x}] = 0;", "[y][x]"),
        ("grid[it.get_local_id()] = 0;", "[get_local_id(0)][get_local_id(1)]"),
        ("auto id = it.get_local_id(); grid[id[1]][id[0]] = 0;", "[get_local_id(1)][get_local_id(0)]"),
        ("sycl::id<2> id(y, x); grid[id] = 0;", "[y][x]"),
        ("sycl::id<2> id(y, x); id[1] += 1; grid[id] = 0;", "[id][None]"),
        ("grid[0][sycl::min(x, y)] = 0;", "[0][min(x, y)]"),
    ],
)
def test_the_indexes_of_a_grid(trees, body, indexes):
    assert shown(last_store(sycl_kernel(trees, body)).address).endswith(f"grid{indexes}")


@pytest.mark.parametrize(
    ("extents", "use", "length"),
    [("sycl::range<2>(4, 8)", "", 8), ("{4, 8}", "", 8), ("{4, 8}", "auto copy = grid;", None)],
)
def test_the_length_of_a_row(trees, extents, use, length):
    address = last_store(sycl_kernel(trees, f"{use} grid[y][x] = 0;", extents)).address
    assert address.pointer.element.length == length


def test_a_helper_that_gives_an_id_is_followed(trees):
    assert nodes(sycl_kernel(trees, "grid[0][me()] = 0;"), tree.CallExpr)


def test_the_sizes_of_sycl_types(trees):
    sizes = "sizeof(sycl::half) + 10 * sizeof(sycl::vec<short, 3>) + 100 * sizeof(sycl::marray<char, 3>)"
    assert last_store(sycl_kernel(trees, f"grid[0][0] = {sizes};")).value == 382


@pytest.mark.parametrize(
    "text",
    [
        "template <class T> struct F { void f(sycl::nd_item<1>) const { a[0] = 1; } sycl::local_accessor<T> a; };",
        "template <class T> struct F { using A = sycl::local_accessor<T>; A tile; T f() const { return tile[0]; } };",
        "template <class S> void f(S scratch, sycl::nd_item<1> it) { it.barrier(); scratch[0] = 1; }",
    ],
)
def test_a_function_without_a_caller_concerns_its_group(trees, text):
    assert [each.name for each in trees(text, "sycl")] == ["f"]


@pytest.mark.parametrize(
    ("declarations", "uses", "is_reported"),
    [
        ("struct B { float v[4]; }; __shared__ B a[4096];", "a[0].v[0] = 1;", True),
        ("__shared__ float3 a[4096];", "a[0].x = 1;", False),
        ("__shared__ float a[8192], b[8192];", "a[0] = b[0];", True),
        ("__shared__ float a[8192], b[8192];", "a[0] = sizeof(b);", False),
        ("__shared__ float a[8192], b[8192];", "if constexpr (F) a[0] = 1; else b[0] = 1;", False),
        ("__shared__ float a[8192], b[8192];", "if (F) a[0] = 1; else b[0] = 1;", False),
        ("__shared__ float a[8192], b[8192];", "if (n) a[0] = 1; else b[0] = 1;", True),
    ],
)
def test_static_shared_memory(declarations, uses, is_reported):
    text = (
        f"template <bool F> __global__ void k(int n) {{ {declarations} {uses} }} void f() {{ k<true><<<1, 1>>>(1); }}"
    )
    report = check_source(text, std="cuda", isolated=True)
    assert any("shared" in each.rule or "memory" in each.rule for each in report.diagnostics) == is_reported


@pytest.mark.parametrize(
    "text",
    [
        "template <class T> struct A { static __device__ void f() { __syncthreads(); } };",
        "template <class T> struct A; template <class T> struct A<T *> { __device__ void f() { __syncthreads(); } };",
        "template <int N> struct A { __device__ void f(); }; template <int N> void A<N>::f() { __syncthreads(); }",
        "struct A { struct B { template <class T> __device__ void f(T) { __syncthreads(); } }; };",
        "struct A { friend __device__ void f(A) { __syncthreads(); } };",
        "__shared__ int s[4]; __device__ int f() { return s[0]; }",
        "template <class T> DEVICE_INLINE void f(T *p) { p[threadIdx.x] = 0; __syncthreads(); }",
        "template <class T> __device__ void Missing<T>::f() { __syncthreads(); }",
    ],
)
def test_a_device_function_without_a_caller_concerns_its_group(trees, text):
    assert [each.name for each in trees(text)] == ["f"]
