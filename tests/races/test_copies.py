"""Asynchronous copies last from their start to the wait for them."""

import pytest

from races.outcomes import cuda, outcome

COPY = "__pipeline_memcpy_async(&s[%s], g + i, 4); __pipeline_commit();"
TWO = COPY % "t" + COPY % "128 + t"
STAGES = (
    TWO
    + """for (int r = 0; r < n; r++) {
      __pipeline_wait_prior(%d); %s
      __pipeline_memcpy_async(&s[(r + 2) %% 3 * 128 + t], g + i, 4); __pipeline_commit();
      v += s[r %% 3 * 128 + 127 - t];
    }"""
)
BULK = """s[t] = v; __syncthreads();
    if (t == 0) {
      unsigned from = __cvta_generic_to_shared(s);
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%%0], [%%1], 512;" :: "l"(g), "r"(from));
      asm volatile("cp.async.bulk.commit_group;"); %s
    }
    %s s[t] = 0;"""
BULK_WAIT = 'asm volatile("cp.async.bulk.wait_group.read 0;");'
BY_BLOCK = "auto block = cg::this_thread_block(); cg::memcpy_async(block, s, g, 512);"
OWN = "auto pipe = cuda::make_pipeline(); cuda::memcpy_async(s + t, g + i, 4, pipe); pipe.producer_commit();"


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (COPY % "t" + "v = s[t];", "async-copy-race"),
        (COPY % "t" + "__syncthreads(); v = s[127 - t];", "async-copy-race"),
        (COPY % "t" + "__pipeline_wait_prior(0); v = s[t];", ""),
        (COPY % "t" + "__pipeline_wait_prior(0); v = s[127 - t];", "local-race"),
        (COPY % "t" + "__syncthreads(); __pipeline_wait_prior(0); v = s[127 - t];", "local-race"),
        (COPY % "t" + "__pipeline_wait_prior(0); __syncthreads(); v = s[127 - t];", ""),
        (COPY % "t" + "unknown_wait(); v = s[t];", "undecided"),
        ("__pipeline_memcpy_async(s + t, g + i, 4); __pipeline_wait_prior(0); v = s[t];", "async-copy-race"),
        (TWO + "__pipeline_wait_prior(1); v = s[t];", ""),
        (TWO + "__pipeline_wait_prior(1); v = s[128 + t];", "async-copy-race"),
        (TWO + "__pipeline_wait_prior(n); v = s[128 + t];", "undecided"),
        (STAGES % (1, "__syncthreads();"), ""),
        (STAGES % (2, "__syncthreads();"), "async-copy-race"),
        (STAGES % (1, ""), "local-race"),
        (BULK % (BULK_WAIT, "__syncthreads();"), ""),
        (BULK % (BULK_WAIT, ""), "local-race"),
        (BULK % ("", "__syncthreads();"), "async-copy-race"),
        (BY_BLOCK + "cg::wait(block); v = s[127 - t];", ""),
        (BY_BLOCK + "block.sync(); v = s[127 - t];", "async-copy-race"),
        (OWN + "cuda::pipeline_consumer_wait_prior<0>(pipe); v = s[t];", ""),
        (OWN + "cuda::pipeline_consumer_wait_prior<1>(pipe); v = s[t];", "async-copy-race"),
    ],
)
def test_cuda(statements, expected):
    assert set(cuda(statements).split()) == set(expected.split())


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("e = async_work_group_copy(s, g, n, 0); wait_group_events(1, &e); out[t] = s[63 - t]; ", ""),
        ("e = async_work_group_copy(s, g, 64, 0); out[t] = s[t]; wait_group_events(1, &e);", "async-copy-race"),
        ("s[t] = t; e = async_work_group_copy(out, s, 64, 0); wait_group_events(1, &e);", "local-race"),
        ("s[t] = t; SYNC; e = async_work_group_copy(out, s, 64, 0); wait_group_events(1, &e); s[t] = 0;", ""),
        ("s[t] = t; SYNC; e = async_work_group_copy(out, s, 64, 0); SYNC; s[t] = 0;", "async-copy-race"),
    ],
)
def test_opencl(statements, expected):
    source = f"""#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
    kernel void k(global const int *g, global int *out, int n) {{
      local int s[64];
      event_t e;
      int t = get_local_id(0);
      {statements}
    }}"""
    assert outcome(source, "k.cl") == expected


@pytest.mark.parametrize(
    ("wait", "expected"), [("item.wait_for(e);", ""), ("e.wait();", ""), ("item.barrier();", "async-copy-race")]
)
def test_sycl(wait, expected):
    source = f"""#include <sycl/sycl.hpp>
    void run(sycl::handler &h, sycl::global_ptr<int> g, int *out) {{
      sycl::local_accessor<int> s(64, h);
      h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item) {{
        auto e = item.async_work_group_copy(s.get_pointer(), g, 64);
        {wait}
        out[item.get_global_id(0)] = s[63 - item.get_local_id(0)];
      }});
    }}"""
    assert outcome(source, "k.cpp") == expected


@pytest.mark.parametrize(("barrier", "expected"), [("__syncthreads();", ""), ("", "local-race")])
def test_the_last_stage_of_a_ring_buffer_is_reused_after_its_loop(barrier, expected):
    statements = f"""int stage = 0;
      s[t] = v; __syncthreads();
      for (int r = 0; r < n; r++) {{
        s[(stage ^ 1) * 128 + t] = v + s[stage * 128 + 127 - t];
        stage ^= 1;
        __syncthreads();
      }}
      v = s[stage * 128 + 127 - t]; {barrier} s[t] = s[128 + t] = v;"""
    assert cuda(statements) == expected


@pytest.mark.parametrize(
    ("length", "stage", "expected"), [(128, "(r + 1)", "undecided"), (512, "r", "async-copy-race?")]
)
def test_no_finding_rests_on_a_depth_that_was_only_tried(length, stage, expected):
    """Only a depth of 1 fits the short array, and the next stage is then the same. The other fault needs no depth."""
    source = f"""template <int STAGES> __global__ void k(float *g, int n) {{
      __shared__ float s[{length}]; int t = threadIdx.x; float v = 0;
      for (int r = 0; r < n; r++) {{
        __pipeline_memcpy_async(&s[r % STAGES * 128 + t], g + t, 4); __pipeline_commit();
        v += s[{stage} % STAGES * 128 + t];
        __pipeline_wait_prior(STAGES - 2);
      }}
      g[128 + t] = v;
    }}"""
    assert outcome(source) == expected


@pytest.mark.parametrize(("wait", "expected"), [("await_full(&full);", "undecided"), ("", "async-copy-race")])
def test_another_warp_may_wait_for_a_copy(wait, expected):
    roles = f"""__shared__ unsigned long long full;
    if (warp == 0) {{ __pipeline_memcpy_async(s + lane, g + i, 4); }} else {{ {wait} v = s[lane]; }}"""
    assert cuda(roles) == expected
