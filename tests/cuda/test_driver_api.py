"""CUDA's driver API, and copies without a kind. The lines that end in `// RULE` have exactly those findings."""

import pytest

from cuda.marked_lines import KERNEL, check

ALLOCATIONS = {
    "device": "checkErrors(cuMemAlloc(&d, 32)); p = (float *)d;",
    "pitch": "size_t pitch; cuMemAllocPitch(&d, &pitch, 8, 4, 4); p = reinterpret_cast<float *>(d + 4);",
    "launched": "cuMemAlloc(&d, 32); void *a[] = {&d}; cuLaunchKernelEx(&config, kernel, a, 0); p = (float *)d;",
    "unknown": "cuMemAlloc(&d, 32); checkErrors(replace(&d)); p = (float *)d;",
    "copied": "cuMemAlloc(&d, 32); memcpy(&d, &there, sizeof(d)); p = (float *)d;",
    "punned": "cuMemAlloc(&d, 32); *(void **)&d = other; p = (float *)d;",
    "cast": "cuMemAlloc_v2((CUdeviceptr *)&p, 32); d = (CUdeviceptr)p;",
    "runtime": "cudaMalloc(&p, 32); d = (CUdeviceptr)p;",
    "managed": "cuMemAllocManaged(&d, 32, CU_MEM_ATTACH_GLOBAL); p = (float *)d;",
    "pinned": "cuMemAllocHost((void **)&p, 32); d = (CUdeviceptr)p;",
    "mapped": "cuMemHostAlloc((void **)&p, 32, CU_MEMHOSTALLOC_DEVICEMAP); d = (CUdeviceptr)p;",
    "pageable": "p = (float *)malloc(32); d = (CUdeviceptr)p;",
    "replaced": "cuMemAlloc(&d, 32); cuMemHostGetDevicePointer(&d, other, 0); p = (float *)d;",
    "either": "if (flag) cuMemAlloc(&d, 32); else d = elsewhere(); p = (float *)d;",
    "distance": "CUdeviceptr e; cuMemAlloc(&d, 32); cuMemAlloc(&e, 32); d -= e; p = (float *)((char *)other + d);",
}
DEVICE, PINNED = {"device", "pitch", "launched", "cast", "runtime"}, {"pinned", "mapped"}
USES = {
    "p[1] = 0;": ("host-dereference", DEVICE),
    "k<<<1, 8>>>((float *)d);": ("pageable-dereference", {"pageable"}),
    "cuMemcpyHtoD(d + 4, other, 8);": ("copy-direction", {"pageable"}),
    "cuMemcpyHtoD(there, p, 8);": ("copy-direction", DEVICE),
    "cuMemcpyDtoHAsync(p, there, 8, 0);": ("copy-direction", DEVICE),
    "cuMemcpyDtoD(there, d, 8);": ("copy-direction", {"pageable"}),
    "cuMemcpy(there, d, 8);": ("", set()),
    "cuMemsetD32(d, 0, 8);": ("copy-direction", {"pageable"}),
    "free(p);": ("mismatched-free", DEVICE | PINNED | {"managed"}),
    "cuMemFree(d);": ("mismatched-free", PINNED | {"pageable"}),
    "cuMemFreeHost((void *)d);": ("mismatched-free", DEVICE | {"managed", "pageable"}),
}


@pytest.mark.parametrize("memory", ALLOCATIONS)
def test_each_use_of_each_kind_of_memory(memory):
    head = "(bool flag, float *other, CUdeviceptr there) { float *p; CUdeviceptr d;"
    lines = [
        f"void f{number}{head} {ALLOCATIONS[memory]} {use} }}" + (f" // {rule}" if memory in wrong else "")
        for number, (use, (rule, wrong)) in enumerate(USES.items())
    ]
    check(KERNEL + "\n".join(lines))


def test_addresses_are_followed_through_calls_and_members():
    check("""
        CUdeviceptr reserve(size_t n) { CUdeviceptr d; cuMemAlloc(&d, n); return d; }
        void reserve_into(CUdeviceptr *d) { cuMemAlloc(d, 32); }
        float first(CUdeviceptr d) { return *(float *)d; } // host-dereference
        struct Buffer { CUdeviceptr d; Buffer() { cuMemAlloc(&d, 32); } float *get() { return (float *)d; } };
        void f() { first(reserve(32)); }
        void g() { CUdeviceptr d; reserve_into(&d); free((void *)d); } // mismatched-free
        void h() { Buffer buffer; float *p = buffer.get(); *p = 0; } // host-dereference
        void replace(CUdeviceptr *list, CUdeviceptr other) { list[0] = other; }
        void i(CUdeviceptr given) { CUdeviceptr d[1]; cuMemAlloc(&d[0], 4); replace(d, given); *(int *)d[0] = 0; }
        """)


def test_memory_that_the_driver_has_registered_is_reachable():
    check(KERNEL + "void f() { float *p = (float *)malloc(32); cuMemHostRegister(p, 32, 0); k<<<1, 8>>>(p); }")


def test_the_twins_in_hip():
    check(
        """
        void f() { void *p; hipMemAllocHost(&p, 32); free(p); } // mismatched-free
        void g() { hipDeviceptr_t d; size_t n; hipMemAllocPitch(&d, &n, 8, 4, 4); *(int *)d = 0; } // host-dereference
        void h() { int own[8]; hipMemsetD32((hipDeviceptr_t)own, 0, 8); } // copy-direction
        void i() { hipDeviceptr_t d; int own[8]; hipMalloc(&d, 32); hipMemcpyHtoD(d, own, 32); hipFree(d); }
        """,
        "hip",
    )


@pytest.mark.parametrize("std", ["cuda", "hip"])
def test_a_copy_of_a_symbol_without_a_kind_has_the_host_on_its_other_side(std):
    check(
        """
        __constant__ float taps[4];
        __device__ float *table;
        void f(cudaMemcpyKind kind) {
          float *p, own[4];
          cudaMalloc(&p, 16);
          cudaMemcpyToSymbol(taps, own, 16);
          cudaMemcpyFromSymbol(own, taps, 16);
          cudaMemcpyToSymbol(table, &p, sizeof(p));
          cudaMemcpyToSymbol(taps, p, 16, 0, kind);
          cudaMemcpyToSymbol(taps, p, 16, 0, cudaMemcpyDefault);
          cudaMemcpyToSymbol(taps, p, 16); // copy-direction
          cudaMemcpyFromSymbol(p, taps, 8, 8); // copy-direction
        }
        """,
        std,
    )
