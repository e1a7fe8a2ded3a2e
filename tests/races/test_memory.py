"""Overruns, misaligned accesses and uninitialised reads in local memory."""

import pytest

from races.outcomes import cuda, outcome

DYNAMIC = "extern __shared__ __align__(16) float s[];"
MIRROR = "s[t] = v; __syncthreads(); v = s[blockDim.x - 1 - t];"
FILL = "for (int j = t; j < 512; j += blockDim.x) s[j] = 0; __syncthreads();"


@pytest.mark.parametrize(
    ("statements", "threads", "expected"),
    [
        (MIRROR, 512, ""),
        (MIRROR, 1024, "out-of-bounds"),
        (MIRROR, None, ""),
        (MIRROR, "n", ""),
        (MIRROR, "n ? 1024 : 512", "out-of-bounds?"),
        ("s[512] = 0;", None, "out-of-bounds"),
        ("s[blockDim.x - 2] = 0;", None, ""),
        ("for (int j = 0; j < 5; j++) s[128 * j + t] = v;", 128, "out-of-bounds"),
        ("for (int j = t; j < n; j += 128) s[j] = v;", 128, ""),
        ("for (int j = 0; j < 64; j++) { s[128 * j + t] = v; if (j >= 3) break; }", 128, ""),
        ("for (int j = 0; j < 64; j++) { s[128 * j + t] = v; if (j >= 4) break; }", 128, "out-of-bounds"),
        ("for (int j = 0; j < 64; j++) { s[128 * j + t] = v; if (v < j * j) break; }", 128, ""),
        ("for (int j = 0; j < 64; j++) { s[4 * t + j] = v; if (j >= 3) break; }", 128, ""),
        (FILL + "for (float *p = s; *p; p++) v += 1;", 128, ""),
        ("__shared__ Loader::Storage pool; Loader(pool).load(g, v);", 128, ""),
        ("typedef Loader<int> L; __shared__ L::Storage pool; L(pool).load(g, v);", 128, ""),
        ("if (t < n) s[t] = v;", 1024, ""),
        ("if (i < n) s[t] = v;", 1024, "out-of-bounds?"),
        (FILL + "v = s[t - 1];", 128, "out-of-bounds"),
        (FILL + "if (t) v = s[t - 1];", 128, ""),
        (FILL + "v = s[(int)v];", 128, ""),
        ("((float4 *)s)[t] = {v, v, v, v};", 256, "out-of-bounds"),
        ("((float4 *)(s + 2))[t] = {v, v, v, v};", 64, "misaligned-access"),
        ("((float2 *)(s + 2))[t] = {v, v};", 64, ""),
        ("((float3 *)(s + 1))[t] = {v, v, v};", 64, ""),
        ("*(float4 *)(s + 5 * t) = {v, v, v, v};", 64, "misaligned-access"),
        ("s[t] += v; v = s[t];", 128, "uninitialized-local"),
        ("s[t] += v;", 128, ""),
        ("atomicAdd(s + lane, v); __syncthreads();", 128, "uninitialized-local"),
        ("s[t] = v; __syncthreads(); v = s[128 + t];", 128, "uninitialized-local"),
        ("s[t] = v; __syncthreads(); v = s[t + 1];", 128, "uninitialized-local"),
        ("s[t] = v; __syncthreads(); float next = s[t + 1]; if (t < 127) v = next;", 128, ""),
        ("if (t < 64) s[t] = v; __syncthreads(); v += 2 * s[t];", 128, "uninitialized-local"),
        ("s[t] = v; __syncthreads(); s[t + 1] += v;", 128, "uninitialized-local"),
        (FILL + "s[3 * t] += v;", 128, ""),
        ("for (int j = 0; j < n; j++) if (j) s[t] += v; else s[t] = v; __syncthreads();", 128, ""),
        ("CLEAR_SHARED(); v = s[t];", 128, ""),
    ],
)
def test_a_static_array(statements, threads, expected):
    assert cuda(statements, threads) == expected


@pytest.mark.parametrize(
    ("threads", "size", "expected"),
    [
        (128, "128 * sizeof(float)", ""),
        (128, "128", "out-of-bounds"),
        ("n", "n * sizeof(float)", ""),
        ("n", "n", "out-of-bounds?"),
        ("n", "512", ""),
        (128, "48 * 1024", ""),
        (128, "64 * 1024", "shared-memory-size?"),
    ],
)
def test_dynamic_memory(threads, size, expected):
    assert cuda(MIRROR, threads, DYNAMIC, size) == expected


@pytest.mark.parametrize(
    ("before", "width", "expected"),
    [
        ("", 16384, "shared-memory-size?"),
        ("", 1024, ""),
        ("if (width > 4096) return;", 16384, ""),
        ("width = min(width, 4096);", 16384, ""),
    ],
)
def test_a_size_that_a_caller_passes(before, width, expected):
    source = f"""__global__ void k(float *g) {{ extern __shared__ float s[]; s[threadIdx.x] = *g; }}
    void launch(float *g, int width) {{ {before} k<<<1, 64, width * sizeof(float)>>>(g); }}
    void run(float *g) {{ launch(g, {width}); }}"""
    assert outcome(source) == expected


def test_a_raised_limit_is_not_exceeded():
    source = """__global__ void k(float *g) { extern __shared__ float s[]; s[threadIdx.x] = *g; }
    void prepare() { cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536); }
    void run(float *g) { k<<<1, 64, 65536>>>(g); }"""
    assert outcome(source) == ""


@pytest.mark.parametrize(("size", "expected"), [("", "unsized-shared-memory?"), (", 256", "")])
def test_dynamic_memory_behind_a_helper_needs_its_size(size, expected):
    source = f"""template <class T> struct Pool {{
      __device__ operator T *() {{ extern __shared__ int raw[]; return (T *)raw; }}
    }};
    template <class T> __global__ void k(T *g) {{ T *s = Pool<T>(); s[threadIdx.x] = g[threadIdx.x]; }}
    void run(float *g) {{ k<<<1, 64{size}>>>(g); }}"""
    assert outcome(source) == expected


def test_a_loop_that_the_launch_switches_off_needs_no_memory():
    source = """__global__ void k(float *g, int n) {
      extern __shared__ float s[];
      for (int j = threadIdx.x; j < n; j += blockDim.x) s[j] = g[j];
    }
    void run(float *g) { k<<<1, 64>>>(g, %d); }"""
    assert (outcome(source % 0), outcome(source % 8)) == ("", "unsized-shared-memory?")


def test_an_overrun_is_not_also_an_uninitialised_read():
    assert cuda("s[t] = v; __syncthreads(); v = s[t + 16];", 16, DYNAMIC, "64") == "out-of-bounds"
