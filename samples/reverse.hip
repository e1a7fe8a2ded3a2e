// Reverses each block of 64 numbers through dynamic shared memory.
#include <hip/hip_runtime.h>

__global__ void reverse(int *data) {
  extern __shared__ int tile[];
  int *row = data + blockIdx.x * blockDim.x;
  tile[threadIdx.x] = row[threadIdx.x];
  __syncthreads();
  row[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

void reverse_rows(int *d_data, int rows) {
  hipLaunchKernelGGL(reverse, dim3(rows), dim3(64), 64 * sizeof(int), 0, d_data);
}
