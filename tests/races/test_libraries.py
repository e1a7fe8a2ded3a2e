"""The `sync` rules on code that uses CUB, functors, or accessors of unknown type."""

import pytest

import asspace

CUB = """template <class T> __global__ void k(T *g) {
  using Reduce = %s::BlockReduce<T, 128>;
  using Raking = cub::BlockScan<T, 128>;
  using WarpScans = cub::BlockScan<T, 128, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Reduce::TempStorage sums, others;
  __shared__ T one, tile[128];
  int t = threadIdx.x;
  T v = g[t];
  %s
}
void run(int *g) { k<<<1, %d>>>(g); }"""


def rules(source, name="k.cu"):
    return [
        each.rule
        for each in asspace.check_source(source, filename=name, ignore="global-race", isolated=True).diagnostics
    ]


@pytest.mark.parametrize("namespace", ["cub", "hipcub"])
@pytest.mark.parametrize(
    ("statements", "found"),
    [
        ("g[0] = Reduce(sums).Sum(v) + Reduce(sums).Sum(v);", ["local-race"]),
        ("Reduce r(sums); for (int i = 0; i < g[0]; i++) v += r.Sum(v);", ["local-race"]),
        ("v = Reduce(sums).Sum(v); __syncthreads(); v = Reduce(sums).Sum(v);", []),
        ("g[0] = Reduce(sums).Sum(v) + Reduce(others).Sum(v);", []),
        ("Raking(sums).InclusiveSum(v, v); Raking(sums).InclusiveSum(v, v);", []),
        ("WarpScans(sums).InclusiveSum(v, v); WarpScans(sums).InclusiveSum(v, v);", ["local-race"]),
        ("one = Reduce(sums).Sum(v); __syncthreads(); g[t] = one;", ["local-race"]),
        ("v = Reduce(sums).Sum(v); if (t == 0) one = v; __syncthreads(); g[t] = one;", []),
        ("tile[t] = v; v = Reduce(sums).Sum(v); g[t] = tile[127 - t];", []),
        ("if (t < 64) v = Reduce(sums).Sum(v);", ["divergent-barrier"]),
    ],
)
def test_block_collectives(namespace, statements, found):
    assert rules(CUB % (namespace, statements, 128)) == found


def test_a_block_of_one_warp_needs_no_storage():
    assert rules(CUB % ("cub", "g[0] = Reduce(sums).Sum(v) + Reduce(sums).Sum(v);", 32)) == []


@pytest.mark.parametrize(
    ("between", "found"),
    [
        ("v = op(v, 1);", ["local-race"]),
        ("v = op.apply(v);", ["local-race"]),
        ("if (t < 32) unknown(v);", ["local-race"]),
        ("op.apply(v);", []),
        ("unknown(v);", []),
    ],
)
def test_which_unknown_code_may_be_the_barrier(between, found):
    source = f"""template <class Op> __global__ void k(int *g, Op op) {{
      __shared__ int s[128];
      int t = threadIdx.x, v = g[t];
      s[t] = v; {between} g[t] = s[127 - t] + v;
    }}"""
    assert rules(source) == found


@pytest.mark.parametrize(("memory", "array"), [("", "scratch"), ("int *p = scratch.accessor.get_pointer();", "p")])
@pytest.mark.parametrize(("between", "found"), [("", ["local-race"]), ("it.barrier();", [])])
def test_an_accessor_whose_type_is_a_template_s_parameter(memory, array, between, found):
    source = f"""#include <sycl/sycl.hpp>
    template <class Local> int first(Local scratch, sycl::nd_item<1> it) {{
      {memory} int l = it.get_local_id(0);
      it.barrier(); {array}[l] = l; {between} return {array}[0];
    }}"""
    assert rules(source, "k.cpp") == found


def test_a_specialisation_is_meant_where_the_primary_template_is_only_declared():
    source = """template <class T> struct Box { __device__ void fill(T); };
    template <> struct Box<float> { float x; __device__ void fill(float v) { x = v; } };
    template <class T> __global__ void k(T *g) {
      __shared__ T s[128];
      Box<T> box;
      s[threadIdx.x] = g[threadIdx.x]; box.fill(0); g[threadIdx.x] = s[0];
    }"""
    assert rules(source) == ["local-race"]


@pytest.mark.parametrize(("step", "found"), [("0", []), ("1", ["local-race"]), ("(2 - 1)", ["local-race"])])
def test_a_member_template_with_a_number_is_called(step, found):
    source = f"""struct Ring {{ template <int N> __device__ int next(int at) {{ return (at + N) % 64; }} }};
    __global__ void k(int *g) {{
      __shared__ int s[64];
      Ring ring;
      s[threadIdx.x] = g[threadIdx.x];
      g[threadIdx.x] = s[ring.next<{step}>(threadIdx.x)];
    }}"""
    assert rules(source) == found


def test_memory_that_only_a_large_argument_chooses_is_searched():
    source = """#include <sycl/sycl.hpp>
inline void flip(float *work, float *out, int n, sycl::nd_item<1> it) {
  int me = it.get_local_id(0), step = it.get_local_range(0);
  for (int k = me; k < n; k += step) work[k] = out[k];
  it.barrier(sycl::access::fence_space::local_space);
  for (int k = me; k < n; k += step) out[k] = work[n - 1 - k];
}
void launch(sycl::queue &q, float *spill, float *out, int n) {
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<float> fast(1024, h);
    h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
      float *work = n <= 1024 ? &fast[0] : spill;
      flip(work, out, n, it);
    });
  });
}
"""
    assert rules(source, "k.cpp") == ["fence-flags"]


def test_the_barriers_of_one_divergent_loop_are_one_finding():
    source = """__global__ void k(int *g) {
      __shared__ int s[256];
      int t = threadIdx.x;
      s[t] = g[t];
      __syncthreads();
      for (bool again = true; again;) {
        int left = s[t > 0 ? t - 1 : 0];
        again = left < s[t];
        __syncthreads();
        if (again) s[t] = left;
        __syncthreads();
      }
    }"""
    assert rules(source) == ["divergent-barrier"]


@pytest.mark.parametrize(("barrier", "found"), [("item.barrier();", []), ("", ["local-race"])])
def test_the_accessor_of_migrated_code_is_followed(barrier, found):
    source = f"""#include <sycl/sycl.hpp>
    void flip(int *g, sycl::nd_item<3> item, dpct::accessor<int, dpct::local, 2> tile) {{
      int x = item.get_local_id(2), y = item.get_local_id(1);
      tile[y][x] = g[8 * y + x];
      {barrier}
      g[8 * y + x] = tile[x][y];
    }}
    void run(sycl::handler &h, int *g) {{
      sycl::range<2> size(8, 8);
      sycl::accessor<int, 2, sycl::access::mode::read_write, sycl::access::target::local> tile(size, h);
      h.parallel_for(sycl::nd_range<3>({{1, 8, 8}}, {{1, 8, 8}}), [=](sycl::nd_item<3> item) {{
        flip(g, item, dpct::accessor<int, dpct::local, 2>(tile, size));
      }});
    }}"""
    assert rules(source, "k.cpp") == found


@pytest.mark.parametrize(
    ("reads", "found"),
    [
        ("for (int j = 0; j < 64 && !done; j++) g[t] += s[j];", ["local-race"]),
        ("for (int j = 0; j < 64; j++) if (j == done) g[t] += s[j];", []),
    ],
)
def test_an_unknown_test_that_only_ends_a_loop_hides_no_race(reads, found):
    source = f"""__global__ void k(int *g) {{
      __shared__ int s[64];
      int t = threadIdx.x, done = mystery(t);
      s[t] = g[t];
      {reads}
    }}"""
    assert rules(source) == found


@pytest.mark.parametrize("functor", ["cub::ArgMax", "thrust::maximum<Pair>", "::cuda::std::plus<>"])
def test_a_librarys_functor_hides_no_barrier(functor):
    source = f"""using Pair = cub::KeyValuePair<int, float>;
    __global__ void k(Pair *g) {{
      __shared__ int s[64];
      {functor} choose;
      Pair best = g[threadIdx.x];
      s[threadIdx.x] = best.key;
      best = choose(best, g[64]); WAIT
      g[threadIdx.x] = Pair(s[63 - threadIdx.x], best.value);
    }}
    void run(Pair *g) {{ k<<<1, 64>>>(g); }}"""
    assert rules(source.replace("WAIT", "")) == ["local-race"]
    assert rules(source.replace("WAIT", "__syncthreads();")) == []


@pytest.mark.parametrize(
    ("type_", "floats"),
    [
        ("glm::vec3", 3),
        ("glm::vec<3, float>", 3),
        ("glm::dvec2", 4),
        ("glm::quat", 4),
        ("glm::mat3", 9),
        ("glm::mat2x3", 6),
        ("glm::mat<4, 2, float>", 8),
    ],
)
def test_glms_types_have_their_packed_size(type_, floats):
    source = f"""__global__ void k(float *g, {type_} *v) {{
      __shared__ float pool[2 + 64 * {floats} + 64];
      {type_} *first = ({type_} *)(pool + 2);
      first[threadIdx.x] = v[threadIdx.x];
      pool[START + 64 * {floats} + threadIdx.x] = g[threadIdx.x];
      __syncthreads();
      g[threadIdx.x] = pool[2 + threadIdx.x];
    }}
    void run(float *g, {type_} *v) {{ k<<<1, 64>>>(g, v); }}"""
    assert rules(source.replace("START", "2")) == []
    assert rules(source.replace("START", "1")) == ["local-race"]


def test_the_elements_of_a_glm_matrix_lie_column_by_column():
    source = """__global__ void k(float *g) {
      __shared__ glm::mat2x3 m;
      if (threadIdx.x == 0) m[1][0] = g[0];
      if (threadIdx.x == 40) g[1] = ((float *)&m)[%d];
      __syncthreads();
      g[threadIdx.x] = m[1].x;
    }
    void run(float *g) { k<<<1, 64>>>(g); }"""
    assert ["local-race" in rules(source % index) for index in (2, 3, 4)] == [False, True, False]


def test_a_glm_vector_takes_a_variable_subscript_and_chooses_its_overload():
    source = """template <class G> __device__ void settle(glm::vec3 &v, G group) { BARRIER }
    template <class G> __device__ void settle(glm::vec4 &v, G group) { __syncthreads(); }
    template <class G> __device__ void settle(float &v, G group) { __syncthreads(); }
    __global__ void k(float *g) {
      __shared__ glm::vec3 s[64];
      glm::vec3 *p = s, own;
      for (int k = 0; k < 3; ++k) p[threadIdx.x][k] = g[threadIdx.x];
      settle(own, 1);
      g[threadIdx.x] = p[threadIdx.x ^ 32].x;
    }
    void run(float *g) { k<<<1, 64>>>(g); }"""
    assert rules(source.replace("BARRIER", "")) == ["local-race"]
    assert rules(source.replace("BARRIER", "__syncthreads();")) == []


@pytest.mark.parametrize("passing", ["", " const &", " &"])
@pytest.mark.parametrize(
    "pointer", ["auto &s = tile;", "int *s = tile.get_multi_ptr<sycl::access::decorated::no>().get();"]
)
def test_a_helper_without_a_caller_is_searched_however_it_takes_its_accessor(passing, pointer):
    source = f"""#include <sycl/sycl.hpp>
    void spread(int *out, sycl::local_accessor<int, 1>{passing} tile, sycl::nd_item<1> item) {{
      int l = item.get_local_linear_id();
      {pointer}
      if (l == 0) s[0] = out[-1];
      WAIT
      out[l] = s[0];
    }}"""
    assert rules(source.replace("WAIT", ""), "k.cpp") == ["local-race"]
    assert rules(source.replace("WAIT", "item.barrier();"), "k.cpp") == []
