#include "row.h"

kernel void shift(Row data, local REAL spare[WIDTH]) {
  local REAL tile[WIDTH];
  constant int step = 1;
  REAL *first = data;
  REAL *second = data; // asspace: ignore[pointer-conversion]
  tile[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_GLOBAL_MEM_FENCE);
  data[get_global_id(0)] = tile[(get_local_id(0) + 1) % WIDTH];
}
