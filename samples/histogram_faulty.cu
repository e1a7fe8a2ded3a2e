// Counts bytes in shared memory, and adds each block's counts to the result.
// The barrier after clearing the bins is missing, so a count may be wiped out.
#include <cuda_runtime.h>

__global__ void histogram(const unsigned char *bytes, unsigned *counts) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  atomicAdd(&bins[bytes[blockIdx.x * 256 + threadIdx.x]], 1u);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

void count(const unsigned char *d_bytes, unsigned *d_counts, int blocks) {
  histogram<<<blocks, 256>>>(d_bytes, d_counts);
}
