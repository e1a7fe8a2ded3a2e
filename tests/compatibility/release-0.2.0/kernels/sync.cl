kernel void reverse(global float *data) {
  local float tile[WIDTH];
  size_t id = get_local_id(0);
  tile[id] = data[get_global_id(0)];
  data[get_global_id(0)] = tile[WIDTH - 1 - id];
}

kernel void first_half(global float *data) {
  if (get_local_id(0) < WIDTH / 2) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[get_global_id(0)] = 0.0f;
  }
}

kernel void guarded(global float *data, int n) {
  if (get_global_id(0) >= n) return;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  data[get_global_id(0)] = 1.0f;
}

kernel void rotate_left(global float *data) {
  local float tile[WIDTH];
  tile[get_local_id(0)] = data[get_global_id(0)];
  barrier(0);
  data[get_global_id(0)] = tile[(get_local_id(0) + 1) % WIDTH];
}
