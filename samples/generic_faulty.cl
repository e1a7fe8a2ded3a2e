// OpenCL C 2.0 accepts the cast, but one caller's pointer is not in global memory.
void count(generic int *counter) {
  atomic_inc((global int *)counter);
}

kernel void tally(global const int *flags, global int *total) {
  local int in_group;
  if (get_local_id(0) == 0) in_group = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (flags[get_global_id(0)]) count(&in_group);
  count(total);
}
