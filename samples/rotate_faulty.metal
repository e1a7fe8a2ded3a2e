// Each thread takes its neighbour's value from threadgroup memory.
// The barrier waits but fences nothing, and the helper's pointer is in the wrong address space.
#include <metal_stdlib>
using namespace metal;

static float next(thread const float *ring, uint index, uint size) {
  return ring[(index + 1) % size];
}

kernel void rotate(device float *data [[buffer(0)]], uint gid [[thread_position_in_grid]],
                   uint lid [[thread_position_in_threadgroup]], uint size [[threads_per_threadgroup]]) {
  threadgroup float ring[1024];
  ring[lid] = data[gid];
  threadgroup_barrier(mem_flags::mem_none);
  data[gid] = ring[(lid + 2) % size] - next(ring, lid, size);
}
