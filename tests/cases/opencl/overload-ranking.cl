// std: CL1.2 CL2.0
#define OVERLOAD __attribute__((overloadable))
OVERLOAD global int *pick(global int *p, int n);
OVERLOAD global float *pick(global float *p, int n);
OVERLOAD local int *pick(local int *p, float x);
OVERLOAD constant int *pick(const global int *p, int n);
private int *OVERLOAD scale(float4 v);
local int *scale(float v) OVERLOAD;
global int *OVERLOAD scale(int v);
OVERLOAD global int *raw(global void *p);
OVERLOAD local int *raw(void *p);
OVERLOAD void nested(global int **p);
OVERLOAD void nested(global float **p);
OVERLOAD void again(global int *p);
OVERLOAD void again(global int *p) {}
OVERLOAD global int *clash(int n);
OVERLOAD local int *clash(int n);
kernel void resolve(global int *g, const global int *ro, global float *f, local int *l, constant int *c, short s, float4 v) {
  constant char *out;
  local char *near;
  out = pick(g, 1);
  near = pick(ro, 1);
  out = pick(f, s);
  out = pick(l, 1);
  pick(c, 1);
  out = scale(v);
  out = scale(v.x);
  out = scale(s);
  out = scale(v.x * 2);
  out = scale(v * 2);
  out = scale(s + 1);
  out = scale(dot(v, v));
  out = scale(max(v, 1.0f));
  out = scale(convert_int(v.y));
  out = scale((float4)(1.0f, 2.0f, 3.0f, 4.0f).x);
  out = raw(g);
  raw(c);
  nested(&l);
  again(l);
}
