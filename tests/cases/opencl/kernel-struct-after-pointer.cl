// std: CL1.2 CL2.0
// Clang accepts a pointer field whose type, as written, is that of an earlier valid parameter.
typedef global int *gp;
typedef int myint;
struct S { global int *p; };
struct TD { gp p; };
struct C { global int *const p; };
struct A { global int *p[2]; };
struct M { global myint *p; };
struct N { struct S in; };
struct NA { struct S in[2]; };
struct Two { global int *p; local int *q; };
struct R { global int *restrict p; };
struct K { global const int *p; };
union U { global int *p; int n; };
struct UI { global unsigned *p; };
struct P { private int *p; };
typedef struct S ST;
kernel void k1(global int *g, struct S s) {}
kernel void k2(struct S s, global int *g) {}
kernel void k3(gp g, struct S s) {}
kernel void k4(gp g, struct TD s) {}
kernel void k5(global int *g, struct TD s) {}
kernel void k6(global int *g, struct C s) {}
kernel void k7(global int *const restrict g, struct S s) {}
kernel void k8(global int *g, struct A s) {}
kernel void k9(global int g[], struct S s) {}
kernel void k10(global int *g, struct M s) {}
kernel void k11(global myint *g, struct M s) {}
kernel void k12(global int *g, struct N s) {}
kernel void k13(global int *g, struct NA s) {}
kernel void k14(global int *g, struct Two s) {}
kernel void k15(global int *g, local int *l, struct Two s) {}
kernel void k17(global int *g, struct R s) {}
kernel void k18(const global int *g, struct K s) {}
kernel void k19(global int *g, struct K s) {}
kernel void k20(global int *g, union U s) {}
kernel void k21(global unsigned int *g, struct UI s) {}
kernel void k22(global uint *g, struct UI s) {}
kernel void k23(private int *g, struct P s) {}
kernel void k24(global int *g, struct S s, struct S t, ST u, struct N n) {}
kernel void k25(struct S s, global int *g, struct S t) {}
kernel void k26(__global int *g, struct S s);
kernel void k27(global int (*g), struct S s) {}
kernel void k28(int global *g, struct S s) {}
kernel void k29(const gp g, struct TD s) {}
typedef const gp cgp;
struct CT { cgp p; };
kernel void k30(cgp g, struct CT s) {}
kernel void k31(gp g, struct CT s) {}
struct PP { global int *global *p; };
kernel void k32(global int *global *g, struct PP s) {}
struct V { global void *p; global float4 *f; };
kernel void k33(global void *g, global float4 *f, struct V s) {}
struct L { global struct L *next; };
kernel void k34(global struct L *g, struct L s) {}
typedef struct { int n; } T;
struct HT { global T *p; };
kernel void k35(global T *g, struct HT s) {}
struct In { int n; };
struct HI { global struct In *p; };
kernel void k36(global struct In *g, struct HI s) {}
struct Rows { global int (*p)[2]; };
kernel void k38(global int (*g)[2], struct Rows s) {}
struct Pa { global int (*p); };
kernel void k39(global int (*g), struct Pa s) {}
kernel void k40(global int *g, struct Pa s) {}
kernel void k41(global int *__attribute__((aligned(8))) g, struct S s) {}
kernel void k42(__attribute__((opencl_global)) int *g, struct S s) {}
kernel void k43(global int *private g, struct S s) {}
kernel void k44(global signed int *g, struct S s) {}
#pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable
kernel void k45(struct S s, struct P p) {}
