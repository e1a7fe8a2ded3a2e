// std: CL1.2 CL2.0
struct sized { size_t n; global int *data; };
struct flagged { global int *data; bool flag; };
struct deep { struct { int n; struct { local int *near; } in; } out[2]; };
struct chain { global struct chain *next; };
struct table { global int *global *rows; };
struct loose_table { int *global *rows; };
typedef struct chain chain_t;
kernel void a(struct sized s) {} // not ours
kernel void b(struct flagged s) {} // not ours
kernel void c(struct deep s) {}
kernel void d(const chain_t s, chain_t t) {}
kernel void e(struct table s) {}
kernel void f(struct loose_table s) {}
kernel void g(global int *p);
void g(global int *p) { local int tile[4]; }
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void h(int *__attribute__((aligned(4))) p) {}
void __kernel i(const int *restrict p, global int n, int *q) { local int tile[4]; }
kernel void j(int (*rows)[2], constant int *local *p) {}
