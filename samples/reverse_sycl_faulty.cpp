// Four faults that a SYCL compiler accepts: a fence, an atomic and a pointer that name the wrong space, and a
// kernel that captures `this`.
#include <sycl/sycl.hpp>

using sycl::access::address_space;
using counter = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                                 address_space::global_space>;
constexpr size_t kTile = 64;

// Reverses each tile of a USM array, and counts its negative values.
void reverse_tiles(sycl::queue &q, float *data, int *negatives, size_t n) {
  q.submit([&](sycl::handler &cgh) {
    sycl::local_accessor<float> tile(kTile, cgh);
    sycl::local_accessor<int> count(1, cgh);
    cgh.parallel_for(sycl::nd_range<1>(n, kTile), [=](sycl::nd_item<1> it) {
      const size_t lid = it.get_local_id(0);
      if (lid == 0) count[0] = 0;
      tile[lid] = data[it.get_global_id(0)];
      it.barrier(sycl::access::fence_space::global_space);
      if (tile[lid] < 0) counter(count[0]).fetch_add(1);
      sycl::local_ptr<float> out(data + it.get_group(0) * kTile);
      out[lid] = tile[kTile - 1 - lid];
      sycl::group_barrier(it.get_group());
      if (lid == 0) negatives[it.get_group(0)] = count[0];
    });
  });
}

struct Scaler {
  float factor;

  void apply(sycl::queue &q, float *data, size_t n) const {
    q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) { data[i] *= factor; });
  }
};
