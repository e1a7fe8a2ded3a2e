"""Shuffles, masks and tiles."""

import pytest

from races.outcomes import cuda, outcome

TILE = "auto tile = cg::tiled_partition<%d>(cg::this_thread_block());"
REDUCE = "for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);"


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("s[t] = v; __syncwarp(); v = s[t ^ 16];", ""),
        ("s[t] = v; __syncwarp(); v = s[t ^ 32];", "local-race"),
        ("s[t] = v; __syncwarp(0xffffu << (t & 16)); v = s[t ^ 8];", ""),
        ("s[t] = v; __syncwarp(0xffffu << (t & 16)); v = s[t ^ 16];", "lockstep-assumption?"),
        ("s[t] = v; __syncwarp(__activemask()); v = s[t ^ 16];", ""),
        ("s[t] = v; v = __shfl_sync(~0u, v, 0); v += s[t ^ 1];", "lockstep-assumption?"),
        ("s[t] = v; v = __any_sync(~0u, v > 0); v += s[t ^ 32];", "local-race"),
        ("s[t] = v; __syncthreads(); v = __shfl_sync(~0u, s[t ^ 1], 0); s[t] = v;", "undecided"),
        (TILE % 8 + "s[t] = v; tile.sync(); v = s[t ^ 4];", ""),
        (TILE % 8 + "s[t] = v; tile.sync(); v = s[t ^ 8];", "lockstep-assumption?"),
        (TILE % 64 + "s[t] = v; tile.sync(); v = s[t ^ 32];", ""),
        (TILE % 64 + "s[t] = v; tile.sync(); v = s[t ^ 64];", "local-race"),
        ("int w = __shfl_sync(~0u, t / 32, 0); if (!lane) s[w] = v; v = s[3 - warp];", "local-race"),
        ("int w = __shfl_sync(~0u, t / 32, 0); if (!lane) s[w] = v; __syncwarp(); v = s[warp];", ""),
    ],
)
def test_what_orders_memory(statements, expected):
    assert cuda(statements) == expected


@pytest.mark.parametrize(
    ("statements", "threads", "expected"),
    [
        ("if (lane < 16) v = __shfl_xor_sync(~0u, v, 1); __syncthreads();", 128, "warp-mask"),
        ("if (lane < 16) v = __shfl_xor_sync(~0u, v, 1); __syncthreads();", None, "warp-mask"),
        ("if (lane < 16) v = __shfl_xor_sync(~0u, v, 1);", 128, ""),
        ("if (lane >= 16) return; v = __shfl_xor_sync(~0u, v, 1); __syncthreads();", 128, ""),
        ("if (lane < 16) v = __shfl_xor_sync(0xffff, v, 1); __syncthreads();", 128, ""),
        ("if (warp == 0) v = __shfl_xor_sync(~0u, v, 1); __syncthreads();", 128, ""),
        ("if (lane < 16) { v++; __syncwarp(); } else { v--; __syncwarp(); } __syncthreads();", 128, ""),
        ("if (threadIdx.y == 0) v = __shfl_xor_sync(~0u, v, 1); __syncthreads();", None, ""),
        ("if (v > 0) v = __shfl_xor_sync(__activemask(), v, 1); __syncthreads();", 128, ""),
        ("v = __shfl_xor_sync(0xffff, v, 1);", 128, "warp-mask"),
        ("v = __shfl_xor_sync(0xffff, v, 1);", 16, ""),
        ("v = __shfl_xor_sync(0xffff, v, 1);", None, "warp-mask?"),
        (REDUCE, 64, ""),
        (REDUCE, 48, "warp-mask"),
        ("if (lane < 8) for (int d = 4; d; d /= 2) v += __shfl_down_sync(0xff, v, d);", 64, ""),
        ("if (lane < 8) v = __shfl_sync(0xff, v, 31);", 64, "warp-mask"),
        (TILE % 16 + "if (tile.thread_rank() < 8) tile.sync();", 64, "divergent-barrier"),
        (TILE % 16 + "if (t < 16) tile.sync();", 64, ""),
    ],
)
def test_who_must_take_part(statements, threads, expected):
    assert cuda(statements, threads) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("part.get_local_linear_id() == 0", "divergent-barrier"),
        ("part.get_group_linear_id() == 0", ""),
        ("id < 16", ""),
    ],
)
def test_a_whole_sub_group_must_reach_its_algorithm(condition, expected):
    source = f"""#include <sycl/sycl.hpp>
    void sums(sycl::queue &queue, float *data) {{
      queue.parallel_for(sycl::nd_range<1>(128, 128), [=](sycl::nd_item<1> item) {{
        auto part = item.get_sub_group();
        size_t id = item.get_local_id(0);
        if ({condition}) data[id] = sycl::reduce_over_group(part, data[id], sycl::plus<>());
      }});
    }}"""
    assert outcome(source, "k.cpp") == expected


def test_a_shift_by_more_than_a_word_does_not_wrap_around():
    assert cuda("s[t + (t >> 4 + t >> 8)] = v;", 512) == ""


def test_a_default_argument_gives_the_width_of_a_shuffle():
    source = """__device__ int first(int value, int width = warpSize) { return __shfl_sync(~0u, value, 0, width); }
    __global__ void k(int *g, int n) {
      for (int row = first(threadIdx.x / 32); row < n; row += 4) { g[row] = 1; __syncthreads(); }
    }
    void run(int *g, int n) { k<<<1, 128>>>(g, n); }"""
    assert outcome(source) == "divergent-barrier?"


@pytest.mark.parametrize(("width", "expected"), [(16, "undecided"), (0, "local-race")])
def test_the_lanes_may_store_one_value_after_a_reduction_by_shuffles(width, expected):
    reduction = "".join(f"v += __shfl_xor_sync(0xffffffff, v, {width >> k});" for k in range(width.bit_length()))
    assert cuda(f"v = lane < 8 ? v : 0.f; {reduction} if (warp == 0) s[0] = v;") == expected
