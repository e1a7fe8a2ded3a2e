// A histogram in SYCL 2020: each work-group counts in local memory, then adds its counts to the total.
#include <sycl/sycl.hpp>

using sycl::access::address_space;
constexpr unsigned kBins = 256;

template <address_space Space = address_space::global_space, typename T>
void add(T &counter, T amount) {
  sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device, Space> ref(counter);
  ref.fetch_add(amount);
}

// pixels and total are USM allocations, and n is a multiple of kBins.
void histogram(sycl::queue &q, const unsigned char *pixels, unsigned *total, size_t n) {
  q.submit([&](sycl::handler &cgh) {
    sycl::local_accessor<unsigned> bins(kBins, cgh);
    cgh.parallel_for(sycl::nd_range<1>(n, kBins), [=](sycl::nd_item<1> it) {
      const size_t lid = it.get_local_id(0);
      bins[lid] = 0;
      sycl::group_barrier(it.get_group());
      add<address_space::local_space>(bins[pixels[it.get_global_id(0)]], 1u);
      sycl::group_barrier(it.get_group());
      add(total[lid], bins[lid]);
    });
  });
}
