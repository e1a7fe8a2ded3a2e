"""What the search must not assume of a call, a declaration or a device."""

import pytest

import asspace
from races.outcomes import cuda, outcome

VIRTUAL = """struct Base { __device__ virtual void wait() {} };
__device__ void step(Base &given, int *s, int *g) {
  Base own; int t = threadIdx.x;
  s[t] = t; %s; g[t] = s[127 - t];
}
__global__ void k(Base *b, int *g) { __shared__ int s[128]; step(*b, s, g); }"""


@pytest.mark.parametrize(
    ("call", "expected"),
    [("given.wait()", "undecided"), ("own.wait()", "local-race"), ("given.Base::wait()", "local-race")],
)
def test_an_override_may_hold_the_barrier(call, expected):
    assert outcome(VIRTUAL % call) == expected


def test_an_override_may_choose_the_memory():
    source = """struct Pool { virtual float *get(int n) { return (float *)malloc(n); } };
    __global__ void k(float *g) { g[threadIdx.x] = 0; }
    void run(Pool *pool) { k<<<1, 128>>>(pool->get(512)); }"""
    assert outcome(source) == ""


def test_a_pointer_to_rows_of_a_named_type_is_a_declaration():
    rows = "using T = float; { int rows; } T (*rows)[4] = (T (*)[4])s; rows[t / 4][t % 4] = v; v = s[t ^ 64];"
    assert cuda(rows) == "local-race"


@pytest.mark.parametrize(
    ("attribute", "expected"), [("", "local-race?"), ("__attribute__((intel_reqd_sub_group_size(16)))", "local-race")]
)
def test_a_sub_group_may_be_as_wide_as_a_wavefront(attribute, expected):
    source = f"""{attribute} kernel void k(global int *g) {{
      local int s[64]; int l = get_local_id(0);
      s[l] = g[l]; sub_group_barrier(CLK_LOCAL_MEM_FENCE); g[l] = s[l ^ 32];
    }}"""
    assert outcome(source, "k.cl") == expected


@pytest.mark.parametrize(
    ("loop", "expected"),
    [("j = 0; j <= warp", ""), ("j = warp; j < n", ""), ("j = 0; j <= lane", "divergent-barrier")],
)
def test_the_lanes_of_a_tile_are_compared_in_one_round(loop, expected):
    tile = "auto tile = cg::tiled_partition<32>(cg::this_thread_block());"
    assert cuda(f"{tile} for (int {loop}; j++) v = cg::reduce(tile, v + j, cg::plus<float>());") == expected


@pytest.mark.parametrize(("filled", "expected"), [(16, "local-race?"), (8, "undecided")])
def test_a_masked_index_reaches_only_part_of_an_array(filled, expected):
    assert cuda(f"if (t < {filled}) s[t] = v; v = s[hash(t) & 15];") == expected


@pytest.mark.parametrize(("second", "expected"), [("float", ""), ("short", "local-race")])
def test_the_parts_of_two_warps_overlap_if_their_items_differ_in_size(second, expected):
    shared = f"""using A = cub::BlockLoad<float, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using B = cub::BlockLoad<{second}, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    __shared__ union {{ A::TempStorage a; B::TempStorage b; }} s; float x[4]; {second} y[4];"""
    assert cuda(f"A(s.a).Load(g, x); B(s.b).Load(({second} *)g, y);", shared=shared) == expected


@pytest.mark.parametrize(("between", "expected"), [("__syncthreads();", ""), ("", "local-race")])
def test_all_lanes_of_a_tile_may_store_its_reduction(between, expected):
    tile = "auto tile = cg::tiled_partition<32>(cg::this_thread_block());"
    store = "s[warp] = cg::reduce(tile, v, cg::plus<float>());"
    assert cuda(f"{tile} {store} {between} v = lane < blockDim.x / 32 ? s[lane] : 0;", threads="n") == expected


def test_a_loop_that_gives_each_warp_a_row_shows_that_there_are_several():
    rows = "for (int row = warp; row < n; row += blockDim.x / 32) atomicAdd(&s[lane], v);"
    shared = "extern __shared__ float s[];"
    assert cuda(f"s[t] = 0; __syncthreads(); {rows} v = s[t];", threads=0, shared=shared).startswith("local-race")


def test_a_witness_is_found_beside_the_hosts_nonlinear_facts():
    source = """__global__ void k(float *g, int size) {
      __shared__ float s[128][32];
      int x = threadIdx.x, y = threadIdx.y;
      float v = 0;
      for (int at = 0; at < size; at += 32) {
        __syncthreads();
        for (int row = y / 2; row < 128; row += 8) s[row][x + y % 2 * 16] = g[at + row + x];
        for (int j = 0; j < 32; ++j) for (int u = 0; u < 8; ++u) v += s[u + 8 * y][(j + x) % 32];
      }
      if (blockIdx.y <= blockIdx.x) printf("%f", v + blockIdx.z);
    }
    void run(float *g, int t, int c, int h, int b) { k<<<dim3(t / 128, t / 128, h * b), dim3(16, 16)>>>(g, c / h); }"""
    assert outcome(source) == "local-race"


def test_a_race_in_a_lone_member_names_its_object():
    source = """struct Tile { int s[128];
      __device__ int turn() { s[threadIdx.x] = threadIdx.x; int v = s[127 - threadIdx.x]; __syncthreads(); return v; }
    };"""
    (finding,) = asspace.check_source(source, filename="k.cu", isolated=True).diagnostics
    assert "'this[127]'" in finding.message


def test_a_number_rules_out_the_overload_for_a_foreign_template():
    source = """template <class T> __device__ void load(T *s, T &v) { v = s[threadIdx.x]; }
    template <class P, class... R> __device__ void load(const tuple<P> &s, const tuple<R...> &v) { unpack(s, v); }
    __global__ void k(float *g) { __shared__ float s[8]; float v; load(s, v); g[threadIdx.x] = v; }
    void run(float *g) { k<<<1, 32>>>(g); }"""
    assert "out-of-bounds" in outcome(source)


@pytest.mark.parametrize(("bound", "expected"), [("n", ""), ("20", "out-of-bounds")])
def test_an_inner_loop_runs_only_as_far_as_its_outer_loop(bound, expected):
    assert (
        cuda(f"float p[8] = {{}}; for (int a = 0; a < {bound}; a++) for (int b = 0; b < a; b++) v += p[b];") == expected
    )


def test_an_object_that_whole_warps_would_update_is_private():
    source = """struct Sum { float total;
      __device__ void add() { if (threadIdx.x / 32 == 0) total = hidden(total); __syncthreads(); }
    };"""
    assert "race" not in outcome(source)


def test_the_same_two_accesses_may_need_two_barriers():
    assert cuda("auto turn = [&] { s[t] = v;\nv += s[t ^ 64]; }; turn(); turn();") == "local-race local-race"


def test_each_row_of_a_group_that_stores_matrices_is_a_warp():
    statements = """nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sum;
    for (int j = 0; j < 8; j++)
      nvcuda::wmma::store_matrix_sync(s + threadIdx.y * 2048 + j * 16, sum, 128, nvcuda::wmma::mem_row_major);
    __syncthreads(); v = s[t];"""
    assert cuda(statements, threads=0, shared="extern __shared__ float s[];") == ""


@pytest.mark.parametrize("half", ["at::Half", "c10::BFloat16", "cutlass::half_t"])
@pytest.mark.parametrize(("index", "expected"), [("2 * t", ""), ("t", "local-race")])
def test_the_halves_of_libraries_have_two_bytes(half, index, expected):
    statements = f"((float *)s)[t] = v; v = s[{index}];"
    assert cuda(statements, shared=f"__shared__ __align__(4) {half} s[256];") == expected


@pytest.mark.parametrize(("call", "expected"), [("v += z.real();", "local-race"), ("z.settle();", "undecided")])
def test_a_member_that_only_gives_a_value_hides_no_barrier(call, expected):
    assert cuda(f"lib::number z; s[t] = v; {call} v += s[t ^ 64];") == expected


def test_the_group_is_no_larger_than_the_tile_that_a_loop_divides():
    fill = "for (int j = 0; j < 16 / blockDim.y; j++) s[(threadIdx.y + j * blockDim.y) * 32 + t] = v;"
    assert cuda(f"{fill} v = s[t];", threads=0, shared="__shared__ float s[1024];") == "local-race"


@pytest.mark.parametrize(("test", "expected"), [("size == 16", ""), ("size > 16", "out-of-bounds")])
def test_a_launch_that_never_runs_says_nothing(test, expected):
    source = f"""__global__ void k(int *g) {{
      __shared__ int s[16]; s[threadIdx.x] = 1; g[threadIdx.x] = s[threadIdx.x]; }}
    void run(int *g) {{ int size = 32; if ({test}) k<<<1, size>>>(g); }}"""
    assert outcome(source) == expected


def test_an_opencl_vector_in_braces_holds_ids():
    source = """kernel void k(global int *g) {
      local int s[16][16]; int2 t = {get_local_id(0), get_local_id(1)};
      s[t.y][t.x] = t.x; g[t.y * 16 + t.x] = s[t.x][t.y];
    }"""
    assert outcome(source, "k.cl") == "local-race"


@pytest.mark.parametrize(("row", "expected"), [("t", ""), ("t ^ 64", "local-race")])
@pytest.mark.parametrize("bits", ["8", "t % 4 * 4"])
def test_a_swizzled_address_stays_in_its_row(row, bits, expected):
    store = "for (int j = 0; j < 4; j++) s[4 * t + j] = v;"
    address = f"unsigned at = (unsigned)__cvta_generic_to_shared(s + 4 * ({row})) ^ ({bits});"
    assert cuda(f'{store} {address} asm("ld.shared.f32 %0, [%1];" : "=f"(v) : "r"(at));') == expected


@pytest.mark.parametrize(("body", "expected"), [("", "local-race"), ("__syncthreads();", "undecided")])
def test_an_unresolved_call_hides_a_barrier_only_if_a_candidate_names_one(body, expected):
    overloads = "".join(f"__device__ float widen(T{each} x) {{ {body} return x; }}\n" for each in range(20))
    source = f"""{overloads}
    __global__ void k(scalar_t *g) {{
      __shared__ float mean;
      if (threadIdx.x == 0) mean = g[0];
      g[threadIdx.x + 1] = widen(g[threadIdx.x + 1]) - mean;
    }}
    void run(scalar_t *g) {{ k<<<1, 64>>>(g); }}"""
    assert outcome(source) == expected


@pytest.mark.parametrize(("barrier", "expected"), [("", "local-race"), ("barrier(CLK_LOCAL_MEM_FENCE);", "")])
def test_a_group_has_the_dimensions_whose_global_ids_index_local_memory(barrier, expected):
    source = f"""kernel void k(global int *g) {{
      local int s[16][16]; int x = get_global_id(0) % 16, y = get_global_id(1) % 16;
      s[y][x] = 1; {barrier} g[get_global_id(1) * 4096 + get_global_id(0)] = s[15 - y][x];
    }}"""
    assert outcome(source, "k.cl") == expected


def test_updates_that_collide_at_tried_values_show_only_that_the_host_has_others():
    source = """kernel void k(local int *s, int row, int count) {
      for (int i = 0; i < count; i++) {
        int at = get_local_id(0) * row + i * row;
        s[at] = s[at] * 2;
      }
    }"""
    assert outcome(source, "k.cl") == "undecided"
