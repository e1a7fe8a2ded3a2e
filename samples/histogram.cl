// Counts the values of an image. The host defines PIXEL, as in -DPIXEL=uchar.
#define BINS 256

__kernel void histogram(__global const PIXEL *pixels, const uint count, __global uint *totals) {
  __local uint bins[BINS];
  for (size_t bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) bins[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (get_global_id(0) < count) atomic_inc(&bins[(uint)pixels[get_global_id(0)] % BINS]);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (size_t bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) atomic_add(&totals[bin], bins[bin]);
}
