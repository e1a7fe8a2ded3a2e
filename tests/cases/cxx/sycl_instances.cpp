// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
template <typename T> struct Holder {
  T value;
  T *addr() { return &value; }
  void take(GLOBAL T *p) { LOCAL T *q = p; }
  void unused(GLOBAL T *p) { LOCAL T *q = p; }
};
template <typename T> struct Pair {
  T a, b;
};
template <typename T, typename U> struct Two {
  T *t;
  U *u;
  void mix() { t = u; }
  Two(T *a, U *b) : t(b), u(b) {}
};
template <class T> T *pass(T *p) { return p; }
template <class T> void copy(T *dst, const T *src, int n) {
  for (int i = 0; i < n; ++i)
    dst[i] = src[i];
}
template <class T> T max2(T a, T b) { return a < b ? b : a; }
template <class A, class B> bool lt(A a, B b) { return a < b; }
template <class A, class B> auto sel(bool c, A a, B b) { return c ? a : b; }
template <class T> LOCAL T *tol(T *p) { return static_cast<LOCAL T *>(p); }
template <class T> LOCAL T *tol2(GLOBAL T *p) { return p; }
template <class T> void refp(GLOBAL T &r);
template <class T> void crefp(const LOCAL T &r);
template <class T> void local_var(T &r) { T copy = r; }
template <class T> void byval(T v);
template <class T> T ret(T *p);
template <class T> void spec(T *p) { tgt(p); }
void tgt(GLOBAL int *);
template <class T> void late(T *p) { tgt(p); }
template <class T> void nest(T **p, T *q) { *p = q; }
template <class P> void ptrs(P a, P b);
template <class T> void dflt(T *p, GLOBAL T *q = nullptr);
template <typename T> void ov(GLOBAL T *p);
template <typename T> void ov(LOCAL T *p);
template <typename T> GLOBAL T *ov2(GLOBAL T *p);
template <typename T> T *ov2(T *p);
template <typename T> void un(T *p) { GLOBAL int *q = (LOCAL int *)0; }
void u(GLOBAL int *g, LOCAL int *l, int *d, const GLOBAL int *cg, GLOBAL float *gf) {
  Holder<int> h;
  g = h.addr();
  h.take(g);
  h.take(l);
  Pair<GLOBAL int *> p = {g, l};
  p.a = l;
  l = p.b;
  Pair<LOCAL int *> q{g, g};
  Two<GLOBAL int, LOCAL int> t(g, l);
  t.mix();
  g = pass<GLOBAL int>(l);
  d = pass<int>(l);
  g = pass<int>(g);
  g = pass(pass(l));
  g = pass(d);
  copy(g, l, 1);
  copy(g, cg, 1);
  copy(d, g, 1);
  copy(g, d, 1);
  g = max2(l, l);
  max2(g, l);
  lt(g, l);
  sel(true, g, l);
  g = sel(true, g, d);
  tol(d);
  tol2(g);
  refp(*l);
  refp(*g);
  refp(*d);
  crefp(*g);
  crefp(*l);
  local_var(*g);
  byval(*g);
  late(l);
  late(g);
  nest(&g, l);
  nest(&g, g);
  ptrs(g, l);
  ptrs(&g, &l);
  dflt(d, l);
  ov(g);
  ov(l);
  ov(d);
  l = ov2(g);
  g = ov2(l);
  un(g);
}
struct Node {
  GLOBAL Node *next;
  int v;
};
struct Cfg {
  GLOBAL int *in;
  LOCAL int *tmp;
};
int sum(GLOBAL Node *n, LOCAL Node *m) {
  for (Node *p = n; p; p = p->next) {
    n = p;
  }
  for (auto p = n; p; p = p->next)
    m = p;
  while (n != m)
    n = n->next;
  return 0;
}
Cfg make(GLOBAL int *g, LOCAL int *l) {
  Cfg c{};
  c.in = l;
  c = Cfg{l, l};
  return Cfg{g, g};
}
void takes(Cfg);
void takesc(const Cfg &);
void agg(GLOBAL int *g, LOCAL int *l) {
  takes({l, l});
  takesc({g, g});
  takes(Cfg{l, l});
}
struct M {
  void f(GLOBAL int *);
  void f(LOCAL int *);
  void c(GLOBAL int *) const;
  void c(LOCAL int *);
  static void s(GLOBAL int *);
  static void s(LOCAL int *);
  void a(GLOBAL int *, int *);
  void a(int *, GLOBAL int *);
  virtual void v(GLOBAL int *);
  M(GLOBAL int *);
  M(LOCAL int *);
  M();
  void r(GLOBAL int &);
  LOCAL int *get();
  GLOBAL int *get(int);
};
void mm(M m, const M cm, M *pm, M &rm, int *d, GLOBAL int *g, LOCAL int *l) {
  m.f(d);
  pm->f(d);
  rm.f(nullptr);
  cm.c(g);
  M::s(d);
  m.s(d);
  m.a(g, g);
  pm->v(l);
  M x(d);
  M y(nullptr);
  m.r(*l);
  m.r(1);
  g = m.get();
  l = m.get(1);
  M().f(d);
}
void sw(GLOBAL int *&a, GLOBAL int *&b);
GLOBAL int *&ra(LOCAL int *&p) { return p; }
GLOBAL int *const &rb(LOCAL int *p) { return p; }
const GLOBAL int &rc() { return 1; }
GLOBAL int &rd(int &r) { return r; }
int &re(GLOBAL int &r) { return r; }
struct RM {
  GLOBAL int &r;
  RM(LOCAL int &x) : r(x) {}
  RM(GLOBAL int &x, int) : r(x) {}
};
struct RA {
  GLOBAL int &r;
};
void rr(GLOBAL int *g, LOCAL int *l, int *d, bool c) {
  sw(g, l);
  RA a{*l};
  RA b = {*d};
  GLOBAL int &x = c ? *l : *l;
  GLOBAL int &y = c ? *g : *d;
  int &z = c ? *g : *l;
  LOCAL int &w = ++*g;
  LOCAL int &v = (*g = 1);
  LOCAL int &u = (0, *g);
  const LOCAL int &k = *g + 1;
  const int &ok = *g;
  volatile LOCAL int &vv = *g;
  GLOBAL int (&ar)[2] = *(LOCAL int (*)[2])l;
  GLOBAL void *gv = d;
  void *dv = g;
  GLOBAL char *gc = (GLOBAL char *)dv;
  g = dv;
  gv = &g;
  gv = nullptr;
  gv = (LOCAL void *)0;
  g = (int *)0;
  g = (void *)0;
  g = 0;
  GLOBAL int *const cp = g;
  GLOBAL int *const *cpp = &l;
  const GLOBAL int *const *ccpp = &g;
  int **pp = (int **)&g;
  pp = &g;
  GLOBAL int **gpp = pp;
  gpp = &d;
  *gpp = l;
  **gpp = *l;
  GLOBAL int *GLOBAL *gg;
  gg = &g;
  LOCAL int *GLOBAL *lg = gg;
  gg = lg;
  int *GLOBAL *dg = gg;
  GLOBAL int **flat = gg;
  (void)(gg == lg);
  (void)(gg - lg);
  (void)(c ? gg : lg);
  (void)(gg == flat);
}
