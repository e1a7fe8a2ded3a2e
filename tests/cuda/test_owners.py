"""Memory behind a class that owns it. The lines that end in `// RULE` have exactly those findings."""

import pytest

from cuda.marked_lines import KERNEL, check

PRELUDE = f"""{KERNEL}
float *on_device() {{ float *p; cudaMalloc(&p, 32); return p; }}
float *managed() {{ float *p; cudaMallocManaged(&p, 32); return p; }}
struct Free {{ void operator()(float *p) const {{ cudaFree(p); }} }};
using Owned = std::unique_ptr<float[], Free>;
Owned make() {{ return Owned(on_device()); }}
void renew(Owned &owner) {{ owner.reset(managed()); }}
template <class T> void renew_any(T &owner) {{ owner.reset(managed()); }}
template <class T> class Buffer {{
  T *data_ = nullptr;
 public:
  explicit Buffer(size_t n) {{ cudaMalloc(&data_, n * sizeof(T)); }}
  ~Buffer() {{ cudaFree(data_); }}
  T *get() const {{ return data_; }}
}};
struct HostBuffer {{ float *data; HostBuffer() : data(new float[8]) {{}} float *get() {{ return data; }} }};
struct Nested {{ Owned inner; Nested() : inner(on_device()) {{}} float *get() {{ return inner.get(); }} }};
"""
DEVICE = (
    "Buffer<float> o(8);",
    "Nested o;",
    "Owned o(on_device());",
    "Owned o{on_device()};",
    "auto o = make();",
    "Owned o; o.reset(on_device());",
    "Owned o; o = std::unique_ptr<float[], Free>(on_device());",
    "Owned first(on_device()); Owned o = std::move(first);",
    "std::unique_ptr<float, decltype(&cudaFree)> o(on_device(), &cudaFree);",
    "std::shared_ptr<float> o(on_device(), [](float *p) { cudaFree(p); });",
)
PAGEABLE = (
    "HostBuffer o;",
    "std::unique_ptr<float[]> o(new float[8]);",
    "auto o = std::make_unique<float[]>(8);",
    "std::shared_ptr<float> o = std::make_shared<float>(1.0f);",
)
EITHER_SIDE = (
    "Owned o(managed());",
    "Owned o(on_device()); o.reset(managed());",
    "Owned o(on_device()); renew(o);",
    "Owned o(on_device()); renew_any(o);",
    "Owned o(on_device()); unknown(o);",
    "Owned o(on_device()); [&] { o.reset(managed()); }();",
    "Owned o(on_device()), other(managed()); o.swap(other);",
    "Owned o(on_device()), other(managed()); other.swap(o);",
    "Owned o(on_device()), other(managed()); std::swap(o, other);",
    "Owned o(on_device()); cudaMallocManaged(std::out_ptr(o), 32);",
    "Owned o(on_device()); Owned *alias = &o; alias->reset(managed());",
    "auto whole = std::make_shared<float>(); std::shared_ptr<float> o(whole, managed());",
)


@pytest.mark.parametrize("owner", DEVICE + PAGEABLE + EITHER_SIDE)
def test_get_gives_the_memory_that_is_owned(owner):
    on_host = " // host-dereference" if owner in DEVICE else ""
    on_device = " // pageable-dereference" if owner in PAGEABLE else ""
    check(f"""{PRELUDE}
        void f() {{ {owner} o.get()[1] = 0; }}{on_host}
        void g() {{ {owner} k<<<1, 8>>>(o.get()); }}{on_device}
        """)


def test_the_operators_of_a_smart_pointer():
    check(f"""{PRELUDE}
        void f() {{ Owned o(on_device()); o[1] = 0; }} // host-dereference
        float g() {{ std::unique_ptr<float, Free> o(on_device()); return *o; }} // host-dereference
        void h() {{ Owned o(on_device()); if (o) k<<<1, 8>>>(&o[1]); }}
        struct Holder {{ float *p; }};
        void i() {{ auto o = std::make_unique<Holder>(); o.get()->p = on_device(); o->p = managed(); *o.get()->p = 0; }}
        """)


def test_a_deleter_must_fit_the_memory():
    check(f"""{PRELUDE}
        void f() {{ std::unique_ptr<float[]> o(on_device()); }} // mismatched-free
        void g() {{ std::shared_ptr<float> o; o.reset(managed()); }} // mismatched-free
        void h() {{ std::shared_ptr<float> o(on_device(), std::free); }} // mismatched-free
        void i() {{ std::shared_ptr<float> o(new float, cudaFree); }} // mismatched-free
        void j() {{ std::shared_ptr<float> o(on_device(), cudaFree); }}
        """)


def test_a_pointer_that_is_released_is_not_deleted():
    check(PRELUDE + "void f() { std::unique_ptr<float> o(on_device()); cudaFree(o.release()); }")


def test_the_vectors_of_thrust():
    check(f"""{KERNEL}
        void f(thrust::device_vector<float> &v) {{ *thrust::raw_pointer_cast(v.data()) = 0; }} // host-dereference
        void g(thrust::device_vector<float> &v) {{ k<<<1, 8>>>(v.data().get()); v[0] = 1; }}
        void h(thrust::device_vector<float> &v) {{ cudaFreeHost(thrust::raw_pointer_cast(&v[0])); }} // mismatched-free
        void i(thrust::host_vector<float> &v) {{ k<<<1, 8>>>(v.data()); }} // pageable-dereference
        void j(thrust::device_vector<float, Managed> &v) {{ *thrust::raw_pointer_cast(v.data()) = 0; }}
        void l(thrust::host_vector<float, Pinned> &v) {{ k<<<1, 8>>>(thrust::raw_pointer_cast(v.data())); }}
        """)
