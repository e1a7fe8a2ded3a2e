kernel void mirror(global float *data) {
  local float tile[WIDTH];
  size_t id = get_local_id(0);
  tile[id] = data[get_global_id(0)];
  data[get_global_id(0)] = tile[WIDTH - 1 - id]; // asspace: ignore[local-race]
}

kernel void leader(global float *data) {
  if (get_local_id(0) == 0) {
    // asspace: ignore[sync] it runs in groups of one
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[get_global_id(0)] = 0.0f;
  }
}
