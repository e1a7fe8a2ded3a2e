// Sums a row with one threadgroup: first within each SIMD-group, then across them.
#include <metal_stdlib>
using namespace metal;

template <typename T>
[[kernel]] void row_sum(const device T *in, device T *out, uint gid [[thread_position_in_grid]],
                        uint row [[threadgroup_position_in_grid]], uint lane [[thread_index_in_simdgroup]],
                        uint simd [[simdgroup_index_in_threadgroup]], uint simds [[simdgroups_per_threadgroup]]) {
  threadgroup T partial[32];
  T sum = simd_sum(in[gid]);
  if (lane == 0) partial[simd] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  if (simd == 0) {
    sum = simd_sum(lane < simds ? partial[lane] : T(0));
    if (lane == 0) out[row] = sum;
  }
}

template [[host_name("row_sum_float")]] [[kernel]] decltype(row_sum<float>) row_sum<float>;
template [[host_name("row_sum_half")]] [[kernel]] decltype(row_sum<half>) row_sum<half>;
