// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
struct P {
  int x;
  GLOBAL int *g;
  LOCAL int *l;
  int a[2];
};
struct B {
  int b;
};
struct D : B {
  int d;
};
void tg(GLOBAL int *p);
void tl(LOCAL int *p);
void td(int *p);
void rg(GLOBAL int &r);
void crg(const GLOBAL int &r);
void rd(int &r);
GLOBAL int *getg();
LOCAL int *getl();
GLOBAL int &refg();
void assign(GLOBAL int *g, LOCAL int *l, int *d, GLOBAL P *gp, LOCAL P *lp, GLOBAL void *gv, LOCAL void *lv,
            const GLOBAL int *cg, GLOBAL float *gf, bool c) {
  g = (l);
  (g) = l;
  g = (c, l);
  g = l = l;
  g = c ? l : l;
  g = c ? g : d;
  g = c ? nullptr : l;
  g = c ? l : 0;
  g = getl();
  l = &refg();
  g = lp->a;
  g = &lp->a[1];
  g = lp->l;
  g = *&l;
  g = &*l;
  g = 1 + l;
  g = &1 [l];
  g = l++;
  g = --l;
  g = l += 1;
  gv = l;
  gv = lv;
  g = lv;
  gf = l;
  cg = l;
  l = cg;
  g = static_cast<LOCAL int *>(lv);
  g = (LOCAL int *)lv;
  g = +l;
  g = new int;
  g = new int[4];
  g = new int(3);
  gp = new P{};
}
void inits(GLOBAL int *g, LOCAL int *l, int *d, GLOBAL D *gd, LOCAL D *ld) {
  GLOBAL int *a(l);
  GLOBAL int *b{l};
  GLOBAL int *c = {l};
  GLOBAL int *const e = l;
  GLOBAL int *arr[2] = {g, l};
  GLOBAL int *arr2[]{l, g};
  P p = {1, l, l};
  P q{1, g, g};
  P r = {.x = 1, .g = l};
  P s[2] = {{1, g, l}, {2, l, l}};
  GLOBAL B *base = ld;
  GLOBAL B *ok = gd;
  GLOBAL B &rb = *ld;
  static GLOBAL int *st = l;
  GLOBAL int *x = g, *y = l;
  for (GLOBAL int *it = l; it; ++it) {
  }
  if (GLOBAL int *w = l) {
  }
  while (GLOBAL int *w = d) {
  }
  for (GLOBAL int *it = g; it != l; ++it) {
  }
  GLOBAL int &r1 = *l;
  GLOBAL int &r2 = l[1];
  const GLOBAL int &r3 = *l;
  const GLOBAL int &r4 = 1;
  GLOBAL int &&r5 = 1;
  GLOBAL int &r6 = *d;
  int &r7 = *l;
  GLOBAL int *&r8 = l;
  int *&r9 = g;
  int *const &r10 = g;
  GLOBAL int *const &r11 = l;
  GLOBAL int *const &r12 = l + 1;
  GLOBAL int *&&r13 = l + 1;
  GLOBAL int &r14{*l};
  GLOBAL int &r15(*l);
  const GLOBAL float &r16 = *l;
  GLOBAL float &r17 = *l; // not ours
  rg(*l);
  crg(*l);
  crg(1);
  rd(*l);
  rg(*d);
  GLOBAL int **pp = &l;
  int **pq = &g;
  int *const *pr = &g;
  GLOBAL int (*row)[2] = (LOCAL int (*)[2])l;
  void (*fq)(GLOBAL int *) = &tg;
  fq(l);
  (*fq)(l);
  void (&fr)(GLOBAL int *) = tg;
  fr(l);
  delete g;
  delete[] l;
  delete d;
}
void ops(GLOBAL int *g, LOCAL int *l, int *d, GLOBAL void *gv, const LOCAL int *cl, GLOBAL float *gf, bool c) {
  (void)(g == l);
  (void)(g < l);
  (void)(g - l);
  (void)(g == d);
  (void)(g - d);
  (void)(gv == l);
  (void)(g != cl);
  (void)(gf == l);
  (void)(g - cl);
  (void)(gf - l);
  (void)(c ? g : l);
  (void)(c ? gv : l);
  (void)(c ? g : cl);
  (void)(c ? gf : l);
  (void)(c ? *g : *l);
  GLOBAL int *p = &(c ? *g : *g);
  LOCAL int *q = &(c ? g[0] : g[1]);
  l = c ? g + 1 : g;
  l = c ? &g[1] : d;
  (void)(g && l);
  (void)(!g == !l);
  (void)(&g == &l);
  (void)(g + 1 >= l + 1);
  int arr[2];
  (void)(arr == g);
  g = arr;
  g = c ? arr : arr;
  l = g ?: g;
}
GLOBAL int *r1(LOCAL int *l) { return l; }
GLOBAL int *r2(LOCAL int *l) { return l + 1; }
GLOBAL int &r3(LOCAL int *l) { return *l; }
const GLOBAL int &r4(LOCAL int *l) { return l[0]; }
auto r5(LOCAL int *l) -> GLOBAL int * { return (l); }
auto r6(LOCAL int *l, GLOBAL int *g, bool c) {
  if (c)
    return l;
  return g;
}
GLOBAL int *r7(LOCAL int *l) { return {l}; }
P r8(LOCAL int *l) { return {1, l, l}; }
decltype(auto) r9(LOCAL int *l) { return *l; }
auto &r10(LOCAL int *l) { return *l; }
auto *r11(LOCAL int *l) { return l; }
void use(GLOBAL int *g, LOCAL int *l) {
  g = &r9(l);
  g = &r10(l);
  g = r11(l);
}
void dflt(GLOBAL int *p = (LOCAL int *)0);
void dflt2(int n, GLOBAL int *p = nullptr, LOCAL int *q = nullptr);
void calld(GLOBAL int *g, LOCAL int *l) {
  dflt2(1);
  dflt2(1, l);
  dflt2(1, g, g);
  dflt2(1, g, l);
}
