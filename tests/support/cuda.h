// The least that lets Clang parse CUDA or HIP without a toolkit.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// Clang knows `managed` only in HIP; in CUDA mode it ignores the attribute.
#ifdef __HIP__
#define __managed__ __attribute__((managed))
#else
#define __managed__ __attribute__((device))
#endif
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __align__(n) __attribute__((aligned(n)))

typedef __SIZE_TYPE__ size_t;

struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1)
      : x(a), y(b), z(c) {}
};

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
extern const __device__ int warpSize;
__device__ void __syncwarp(unsigned mask = 0xffffffff);
__device__ int __shfl_xor_sync(unsigned mask, int value, int lanes);

#ifdef __HIP__
__device__ void __syncthreads();
typedef struct hipStreamOpaque *hipStream_t;
extern "C" int hipConfigureCall(dim3, dim3, size_t = 0, hipStream_t = 0);
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, size_t, hipStream_t);
#else
// __syncthreads is a builtin on NVPTX.
typedef struct cudaStreamOpaque *cudaStream_t;
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);
#endif

__device__ int atomicAdd(int *, int);
template <class T> __device__ T __ldg(const T *);

enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost };
template <class T> int cudaMalloc(T **, size_t);
template <class T> int cudaMallocManaged(T **, size_t);
template <class T> int cudaGetSymbolAddress(void **, const T &);
int cudaMemcpy(void *, const void *, size_t, cudaMemcpyKind);
int cudaMemset(void *, int, size_t);
int cudaFree(void *);
extern "C" void *malloc(size_t);
extern "C" void free(void *);
