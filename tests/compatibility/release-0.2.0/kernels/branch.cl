kernel void copy(global float *out, local float *tile) {
#ifdef USE_TILE
  out = tile;
#endif
  out[get_global_id(0)] = 1.0f;
}
