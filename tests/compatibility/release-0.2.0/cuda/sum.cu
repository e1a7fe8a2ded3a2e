#include <block.h>

__global__ void sum(float *data) {
  __shared__ volatile float part[BLOCK];
  unsigned id = threadIdx.x;
  part[id] = data[id];
  __syncthreads();
  if (id < 16) {
    part[id] += part[id + 16];
    part[id] += part[id + 8];
  }
  if (id == 0) data[0] = part[0];
}

void run() {
  float *data;
  cudaMalloc(&data, BLOCK * sizeof(float));
  sum<<<1, BLOCK>>>(data);
  RELEASE(data);
}
