#include <sycl/sycl.hpp>

void count(sycl::handler &h) {
  sycl::local_accessor<int, 1> total(1, h);
  h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item) {
    vecmem::device_atomic_ref<int>(total[0]).fetch_add(1);
  });
}
