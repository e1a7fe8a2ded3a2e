// Sums an array: each work-group reduces its slice in local memory.
#define GROUP_SIZE 64

float sum_of_group(__local float *partial, float mine) {
  const size_t lid = get_local_id(0);
  partial[lid] = mine;
  for (size_t step = GROUP_SIZE / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < step) partial[lid] += partial[lid + step];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return partial[0];
}

__kernel void reduce(__global const float *values, const uint count, __global float *sums) {
  __local float partial[GROUP_SIZE];
  const size_t gid = get_global_id(0);
  const float sum = sum_of_group(partial, gid < count ? values[gid] : 0.0f);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
