// A 3-tap blur with the classic faults of OpenCL C 1.2. `asspace check --fix` fixes all four.
const float weights[3] = {0.25f, 0.5f, 0.25f};

float weighted(const float *centre) {
  return weights[0] * centre[-1] + weights[1] * centre[0] + weights[2] * centre[1];
}

__kernel void blur(__global const float *in, __global float *out, const int width) {
  const int x = get_global_id(0), y = get_global_id(1);
  float *row = out + y * width;
  if (x > 0 && x < width - 1) row[x] = weighted(in + y * width + x);
}

__kernel void clear(__global float *out) {
  ((float4 *)out)[get_global_id(0)] = 0.0f;
}
