"""SYCL's allocators that take a `usm::alloc`. The lines that end in `// RULE` have exactly those findings."""

from cuda.marked_lines import check


def test_the_kind_decides_whether_the_host_may_use_the_memory():
    check(
        """
        #include <sycl/sycl.hpp>
        using namespace sycl;
        void f(queue &q) { *sycl::malloc<int>(8, q, sycl::usm::alloc::device) = 0; } // host-dereference
        void g(queue &q) { *(int *)aligned_alloc(64, 32, q, usm::alloc::device) = 0; } // host-dereference
        void h(queue &q) { constexpr auto kind = usm::alloc::device; *malloc<int>(8, q, kind) = 0; } // host-dereference
        void i(queue &q) { *malloc<int>(8, q, usm::alloc::shared) = *malloc<int>(8, q, usm::alloc::host); }
        void j(queue &q, usm::alloc kind) { *malloc<int>(8, q, kind) = 0; }
        void k(queue &q, bool far) { *malloc<int>(8, q, far ? usm::alloc::device : usm::alloc::host) = 0; }
        void l(queue &q, usm::alloc kind) { std::free(malloc<int>(8, q, kind)); } // mismatched-free
        void m(queue &q) { std::unique_ptr<int> o(malloc<int>(8, q, usm::alloc::shared)); } // mismatched-free
        template <usm::alloc Kind> void fill(queue &q) {
          int *p = malloc<int>(8, q, Kind);
          if (Kind == usm::alloc::device) q.fill(p, 0, 8); else *p = 0;
          if constexpr (Kind != usm::alloc::device) *p = 0;
          switch (Kind) { case usm::alloc::host: *p = 0; break; default: break; }
        }
        void n(queue &q) { fill<usm::alloc::device>(q); fill<usm::alloc::host>(q); }
        """,
        "sycl",
    )
