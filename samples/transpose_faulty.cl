// Compiles everywhere, but the barrier does not fence the memory that the work-items exchange.
#define TILE 16

__kernel void transpose(__global const float *in, __global float *out, const int size) {
  __local float tile[TILE][TILE + 1];
  const int x = get_local_id(0), y = get_local_id(1);
  const int column = get_group_id(0) * TILE, row = get_group_id(1) * TILE;
  tile[y][x] = in[(row + y) * size + column + x];
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[(column + y) * size + row + x] = tile[x][y];
}
