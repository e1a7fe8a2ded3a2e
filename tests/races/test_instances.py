"""What the search makes of unknown constants, and of calls beyond the limit on a function's instances."""

import pytest

from races.outcomes import outcome

BLOCKED = """kernel void k(global int *g) {
  local int s[4096]; int l = get_local_id(0);
  for (int i = 0; i < %(name)s; i++) s[l * %(name)s + i] = g[l];
  %(barrier)s
  g[l] = s[l];
}"""


@pytest.mark.parametrize("name", ["ITEMS_PER_THREAD", "WORK_PER_ITEM", "valuesPerLane"])
def test_a_macro_that_counts_per_work_item_is_no_id(name):
    assert outcome(BLOCKED % {"name": name, "barrier": ""}, "k.cl") == "local-race?"
    assert outcome(BLOCKED % {"name": name, "barrier": "barrier(CLK_LOCAL_MEM_FENCE);"}, "k.cl") == ""


@pytest.mark.parametrize("name", ["THREAD_ID", "MY_LANE", "THREAD"])
def test_an_undefined_macro_may_be_an_id(name):
    source = f"kernel void k(global int *g) {{ local int s[64]; s[{name}] = 1; s[get_local_id(0)] += 1; }}"
    assert outcome(source, "k.cl") == "undecided"


def test_a_template_parameter_is_no_id_whatever_its_name():
    source = """template <int RANK> __global__ void k(int *g) {
      __shared__ int s[4096]; int t = threadIdx.x;
      for (int i = 0; i < RANK; i++) s[t * RANK + i] = g[t];
      g[t] = s[t];
    }"""
    assert outcome(source) == "local-race?"


def beyond_the_limit(helpers, call):
    """A kernel uses up a helper's instances, and then has one more between two accesses that conflict."""
    earlier = "".join(f"{call % number};" for number in range(30))
    return outcome(f"""struct Pair {{ int a, b; }};
    {helpers}
    __global__ void k(int *g) {{
      __shared__ int s[128]; int t = threadIdx.x; Pair p = {{t, t}};
      {earlier}
      s[t] = t; {call % 99}; g[t] = s[127 - t] + p.a;
    }}
    void run(int *g) {{ k<<<1, 128>>>(g); }}""")


@pytest.mark.parametrize(("parameter", "call"), [("Pair &p", "step<%d>(p)"), ("int p", "step<%d>(t)")])
@pytest.mark.parametrize(
    ("body", "expected"), [("idle()", "local-race"), ("gather()", "undecided"), ("__syncthreads()", "undecided")]
)
def test_a_call_beyond_the_limit_waits_only_if_other_instances_do(parameter, call, body, expected):
    helpers = f"""__device__ void idle() {{}}
    __device__ void gather() {{ __syncthreads(); }}
    template <int N> __device__ void step({parameter}) {{ {body}; }}"""
    assert beyond_the_limit(helpers, call) == expected


def test_a_call_beyond_the_limit_may_wait_in_a_branch_that_other_instances_lack():
    helper = "template <int N> __device__ void step(Pair &p) { if constexpr (N > 50) __syncthreads(); }"
    assert beyond_the_limit(helper, "step<%d>(p)") == "undecided"


def test_the_instances_of_a_helper_are_counted_for_each_lambda():
    loops = "repeat<0, 8>([&](int i) { v += i; });" * 4
    source = f"""template <int I, int N, class F> __device__ void repeat(F f) {{
      if constexpr (I < N) {{ f(I); repeat<I + 1, N>(f); }}
    }}
    __global__ void k(int *g) {{
      __shared__ int s[128]; int t = threadIdx.x, v = 0;
      {loops}
      s[t] = t; repeat<0, 8>([&](int i) {{ v += s[i]; }}); g[t] = v;
    }}
    void run(int *g) {{ k<<<1, 128>>>(g); }}"""
    assert outcome(source) == "local-race"


def test_an_instance_with_another_group_is_searched_after_long_ones():
    long = "at = (at + 1) % 32;" * 2500
    source = f"""template <int WARPS, int STEP> __global__ __launch_bounds__(32 * WARPS) void k(int *g) {{
      __shared__ int s[64]; int t = threadIdx.x, at = STEP;
      {long}
      s[t] = t; __syncthreads();
      if (t < 32) {{ g[t] = s[at]; __syncthreads(); }}
    }}
    void run(int *g) {{ k<1, 1><<<1, 32>>>(g); k<1, 2><<<1, 32>>>(g); k<2, 1><<<1, 64>>>(g); }}"""
    assert outcome(source) == "divergent-barrier"
