// std: CL1.2 CL2.0
struct broken { global int field; local int *pointer; };
kernel void bad_kernel(int *p, global int *g) {}
void twice(global int *p);
void twice(local int *p) { global int *q = p; }
void bad_parameter(global int n, local int *l) { global int *q = l; l = &n; }
global int bad_result(local int *l) { global int *q = l; return 0; }
global int *bad_both(global int n, local int *l) { return l; }
void later(global int n);
void later(int n) {}
void earlier(int n, global int *g);
void earlier(local int n, global int *g) {}
void take(global int *a, int n);
kernel void recover(global int *g, local int *l, constant int *c, int n) {
  bad_kernel(0, l);
  twice(l);
  twice(g);
  earlier(1, l);
  take(l, *(global int *)l);
  take(l, n + (g == l));
  take(l, (int)(long)(global int *)l);
  take(l, sizeof((global int *)l));
  l = &g[*(global int *)l];
  l = (global int *)(long)(global int *)l;
  l = (n = *(global int *)l, g);
  l = n ? (global int *)l : g;
  c[0] = *(global int *)l;
  c[*(global int *)l] = 1;
  g = c[0]++ + l;
  struct broken s = {0, g};
  g = s.pointer;
  g = &s.field;
  global int *p = (global int *)l;
  l = p;
  local int *x = g, *y = g;
  for (g = l; g < l; g = l) g = l;
  while ((global int *)l) g = l;
  switch (*(global int *)l) { case 1: g = l; }
  atomic_add(&n, *(global int *)l);
  l = g + atomic_inc(&n);
  vstore4((int4)(1, *(global int *)l, 0, 0), 0, c);
  int sizes[sizeof((global int *)l)];
  return;
}
