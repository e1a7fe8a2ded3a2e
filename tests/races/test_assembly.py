"""Inline PTX, and the loads and stores of matrices."""

import pytest

from races.outcomes import cuda, outcome

ADDRESS = """unsigned a;
    asm("{ .reg .u64 p; cvta.to.shared.u64 p, %1; cvt.u32.u64 %0, p; }" : "=r"(a) : "l"(s));"""
STORE = ADDRESS + 'asm("st.shared.f32 [%0], %1;" :: "r"(a + 4 * t), "f"(v));'
NAMED = 'asm volatile("bar.sync %%0, 64;" :: "r"(%s));'
ROLES = """if (warp == 0) { asm volatile("bar.sync 1, 64;"); v = s[32 + lane]; }
    else if (warp == 1) { s[t] = v; asm volatile("bar.arrive 1, 64;"); }"""
FRAGMENT = """using namespace nvcuda; wmma::fragment<wmma::accumulator, 8, 32, 16, float> c;
    wmma::store_matrix_sync(s + %s, c, 32, wmma::mem_row_major);"""


@pytest.mark.parametrize(
    ("statements", "threads", "expected"),
    [
        (STORE + "v = s[t];", 128, ""),
        (STORE + "v = s[127 - t];", 128, "local-race"),
        (STORE + 'asm("ld.shared.f32 %0, [%1+128];" : "=f"(v) : "r"(a + 4 * (t % 64)));', 128, "local-race"),
        (STORE + 'asm volatile("bar.sync 0;"); v = s[127 - t];', 128, ""),
        (STORE + 'asm("red.shared.add.f32 [%0], %1;" :: "r"(a), "f"(v));', 128, "local-race"),
        (STORE + 'asm("tanh.approx.f32 %0, %0;" : "+f"(v)); v = s[127 - t];', 128, "local-race"),
        (STORE + 'asm("frobnicate [%0];" :: "r"(a));', 128, "undecided"),
        (
            ADDRESS
            + 'asm("{ .reg .pred p; setp.eq.s32 p, %2, 0; @p st.shared.f32 [%0], %1; }" :: "r"(a), "f"(v), "r"(t));',
            128,
            "",
        ),
        ("s[t] = v;" + NAMED % "1 + t / 64" + "v = s[t ^ 32];", 128, ""),
        ("s[t] = v;" + NAMED % "1 + t / 64" + "v = s[t ^ 64];", 128, "undecided"),
        ("if (t < 64) { s[t] = v;" + NAMED % "1" + "v = s[63 - t]; }", 128, ""),
        ("if (t < 64) { s[t] = v; NamedBarrier::sync(64, 1); v = s[63 - t]; }", 128, "undecided"),
        ("s[t] = v;" + 'asm("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(n));' + "v = s[t ^ 32];", 128, "undecided"),
        (ROLES, 128, "undecided"),
        (FRAGMENT % "256 * warp" + "v = s[256 * warp + 255 - lane];", 64, ""),
        (FRAGMENT % "256 * warp" + "v = s[511 - 256 * warp - lane];", 64, "local-race"),
        (FRAGMENT % "128 * warp", 64, "local-race"),
    ],
)
def test_what_is_understood(statements, threads, expected):
    assert cuda(statements, threads) == expected


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("Load(u.load).Load(g, items); Scan(u.scan).InclusiveSum(items, items);", "local-race"),
        ("Load(u.load).Load(g, items); __syncthreads(); Scan(u.scan).InclusiveSum(items, items);", ""),
        ("Direct().Load(g, items); Scan(u.scan).InclusiveSum(items, items);", ""),
        ("Sort(sorts[0]).Sort(items, Less());", "local-race"),
        ("Sort(sorts[warp]).Sort(items, Less());", ""),
    ],
)
def test_storage_of_collectives(statements, expected):
    shared = """using Load = cub::BlockLoad<float, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
      using Direct = cub::BlockLoad<float, 128, 4>;
      using Scan = cub::BlockScan<float, 128>;
      using Sort = cub::WarpMergeSort<float, 4>;
      __shared__ union { Load::TempStorage load; Scan::TempStorage scan; } u;
      __shared__ Sort::TempStorage sorts[4];
      float items[4];"""
    assert cuda(statements, shared=shared) == expected


@pytest.mark.parametrize(("between", "expected"), [("", "local-race"), ("__syncthreads();", "")])
def test_rocprim_is_passed_its_storage(between, expected):
    source = f"""__global__ void k(int *g) {{
      using Reduce = rocprim::block_reduce<int, 256>;
      __shared__ Reduce::storage_type storage;
      int v = g[threadIdx.x], sum, most;
      Reduce().reduce(v, sum, storage, rocprim::plus<int>()); {between}
      Reduce().reduce(v, most, storage, rocprim::maximum<int>());
      g[threadIdx.x] = sum + most;
    }}
    void run(int *g) {{ k<<<1, 256>>>(g); }}"""
    assert outcome(source, "k.hip") == expected


@pytest.mark.parametrize(("between", "expected"), [("", "local-race"), ("rocwmma::synchronize_workgroup();", "")])
def test_rocwmma_loads_a_whole_tile(between, expected):
    source = f"""__global__ void k(float *g) {{
      __shared__ float s[256];
      rocwmma::fragment<rocwmma::matrix_a, 16, 16, 16, float, rocwmma::row_major> a;
      s[threadIdx.x] = g[threadIdx.x]; {between}
      rocwmma::load_matrix_sync(a, s, 16);
    }}
    void run(float *g) {{ k<<<1, 256>>>(g); }}"""
    assert outcome(source, "k.hip") == expected


MBARRIER = (
    "__shared__ unsigned long long bars[2];",
    'asm("mbarrier.init.shared.b64 [%0], 128;" :: "r"((unsigned)__cvta_generic_to_shared(bars + j)));',
    'asm("mbarrier.arrive.shared.b64 _, [%0];" :: "r"((unsigned)__cvta_generic_to_shared(bars + 1)));',
)
BARRIER_OBJECT = (
    "__shared__ cuda::barrier<cuda::thread_scope_block> bars[2];",
    "init(&bars[j], blockDim.x);",
    "bars[1].wait(bars[1].arrive());",
)


@pytest.mark.parametrize(("shared", "set_up", "arrive"), [MBARRIER, BARRIER_OBJECT])
@pytest.mark.parametrize("uses", ["ARRIVE", "if (warp == 0) { if (t == 0) ARRIVE } else { ARRIVE }"])
@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("", "local-race"),
        ("__syncthreads();", ""),
        ('asm("barrier.cluster.arrive; barrier.cluster.wait;");', "undecided"),
    ],
)
def test_a_barrier_object_is_set_up_before_others_arrive(shared, set_up, arrive, uses, between, expected):
    statements = f"if (t == 0) for (int j = 0; j < 2; j++) {set_up} {between} {uses.replace('ARRIVE', arrive)}"
    assert cuda(statements, shared=shared) == expected
