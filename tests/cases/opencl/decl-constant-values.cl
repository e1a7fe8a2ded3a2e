// std: CL1.2 CL2.0
int twice(int n);
enum { size = 4 };
constant int base = size * 2;
constant float ratio = 1.0f / 3;
constant int table[] = {base, base + 1, sizeof(float4), 'a'};
constant int *constant middle = &table[2];
constant int *constant end = table + size;
constant float4 tint = (float4)(ratio, 0.0f, 1.0f, 1.0f);
constant int called = twice(2);
constant int sum[2] = {1, 1 + twice(2)};
kernel void start(int n, global int *g, constant int *given, const int fixed) {
  const int known = 3;
  const int unknown = n;
  int own = 1;
  constant int a = known + base;
  constant int b = own;
  constant int c = -(n);
  constant int d = g[0];
  constant int e = *g;
  constant int f = get_global_id(0);
  constant int h = fixed;
  constant int i = n ? 1 : 2;
  constant int j = sizeof(n);
  constant float k = (float)n;
  constant float2 m = (float2)(1.0f, n);
  private int *constant o = &own;
  constant int p = unknown;
  constant float q = sin(1.0f);
  constant int s = given[1];
  constant int r = table[1];
}
