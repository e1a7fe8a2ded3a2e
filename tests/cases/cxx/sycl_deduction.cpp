// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
namespace n {
void f(GLOBAL int *p);
namespace m {
void g(LOCAL int *p);
using lp = LOCAL int *;
typedef GLOBAL float *gf;
struct S {
  GLOBAL int *p;
  static void st(GLOBAL int *);
  static GLOBAL int *sp;
};
} // namespace m
GLOBAL int *get();
} // namespace n
namespace al = n::m;
using gptr = GLOBAL int *;
template <typename T> using gp = GLOBAL T *;
template <typename T> using lp = LOCAL T *;
enum class E { a };
enum F { b };
union U {
  int i;
  GLOBAL int *p;
};
class C {
public:
  int v;
};
void names(GLOBAL int *g, LOCAL int *l, LOCAL E *le, LOCAL F *lf, LOCAL U *lu, LOCAL C *lc, LOCAL struct n::m::S *ls,
           LOCAL unsigned *lun, LOCAL long long *ll, LOCAL bool *lb) {
  n::f(l);
  n::m::g(g);
  al::g(g);
  ::n::f(l);
  n::m::lp a = g;
  al::gf b = l;
  gptr c = l;
  gp<int> d = l;
  lp<float> e = g;
  const gptr f = l;
  n::m::S s;
  s.p = l;
  n::m::S::st(l);
  s.st(l);
  n::m::S::sp = l;
  l = n::get();
  {
    using n::f;
    f(l);
  }
  using namespace n::m;
  g = le;
  g = lf;
  g = lu;
  g = lc;
  g = ls;
  g = lun;
  g = ll;
  g = lb;
  lu->p = l;
  typedef LOCAL int lint;
  lint *q = g;
  using gi = GLOBAL int;
  gi *r = q;
  decltype(g) h = l;
  decltype(*g) i = *l;
  decltype(g + 1) j = l;
  decltype(&g[0]) k = l;
}
void o(GLOBAL int *);
void o(LOCAL int *);
void o2(GLOBAL int *);
void o2(int *);
void o3(GLOBAL int *, int *);
void o3(int *, GLOBAL int *);
GLOBAL int *pick(GLOBAL int *);
LOCAL int *pick(LOCAL int *);
int *pick(int *);
void o4(GLOBAL int &);
void o4(LOCAL int &);
void o5(const GLOBAL int *);
void o5(GLOBAL float *);
void o6(GLOBAL void *);
void o6(bool);
void va(GLOBAL int *, ...);
void ov(GLOBAL int *g, LOCAL int *l, int *d, int x) {
  o(g);
  o(l);
  o(d);
  o(&x);
  o(nullptr);
  o(0);
  o2(l);
  o3(g, g);
  o3(l, l);
  o3(g, l);
  g = pick(l);
  l = pick(g);
  g = pick(d);
  g = pick(&x);
  o4(*d);
  o4(x);
  o4(*g);
  o5(l);
  o6(l);
  va(l, 1);
  va(g, l);
  o(pick(d));
}
template <typename T> T id(T v) { return v; }
template <typename T> T &ref(T &v) { return v; }
template <typename T> const T *cp(const T *v) { return v; }
template <typename T> void swap2(T &a, T &b) {
  T t = a;
  a = b;
  b = t;
}
template <typename T> void two(T a, T b);
template <typename A, typename B> void cpy(A *a, B *b) { a = b; }
template <typename A, typename B> void cpy2(A a, B b) { a = b; }
template <typename T> GLOBAL T *tog(T *p) { return p; }
template <typename T> GLOBAL T *cast(T *p) { return (GLOBAL T *)p; }
template <typename T> T load(const GLOBAL T *p) { return *p; }
template <typename T, int N> void arr(GLOBAL T (&a)[N]);
template <int N> void nt(LOCAL int *p) { GLOBAL int *q = p; }
template <typename T> void tmp(T *p) { T v = *p; }
template <typename T> void fw(T &&v) { GLOBAL int *p = v; }
template <typename F> void run(F f, LOCAL int *l) { f(l); }
template <typename T> struct W {
  T *p;
  void set(T *q) { p = q; }
  T *get() const { return p; }
  T &operator[](int i) { return p[i]; }
  W(T *q) : p(q) {}
};
template <typename T> struct V {
  GLOBAL T *p;
  void set(LOCAL T *q) { p = q; }
};
void tt(GLOBAL int *g, LOCAL int *l, int *d, GLOBAL float *gf) {
  g = id(l);
  g = id<LOCAL int *>(l);
  g = id<GLOBAL int *>(l);
  g = &ref(*l);
  g = ref(l);
  const GLOBAL int *c = cp(l);
  swap2(g, l);
  two(g, l);
  two(g, d);
  two<int *>(g, l);
  cpy(g, l);
  cpy(d, l);
  cpy2(g, l);
  cpy2(l, d);
  tog(d);
  cast(d);
  load(l);
  load(g);
  load<int>(l);
  int a[2];
  arr(a);
  nt<1>(l);
  tmp(g);
  fw(l);
  run([](GLOBAL int *p) {}, l);
  W<GLOBAL int> w(g);
  w.set(l);
  l = w.get();
  l = &w[0];
  W<GLOBAL int> w2(l);
  W<LOCAL int> w3{g};
  W<GLOBAL int> w4 = l;
  V<int> v;
  v.p = l;
  v.set(l);
  v.set(g);
}
void autos(GLOBAL int *g, LOCAL int *l, GLOBAL int (&ga)[4], const GLOBAL int *cg) {
  auto a = l;
  g = a;
  auto *b = l;
  g = b;
  const auto *c = l;
  const GLOBAL int *cc = c;
  auto &d = *l;
  g = &d;
  const auto &e = *l;
  cg = &e;
  auto &&f = *l;
  g = &f;
  auto h = &l;
  g = *h;
  const auto i = l;
  g = i;
  auto &j = l;
  g = j;
  j = g;
  auto k{l};
  g = k;
  auto m = *l;
  g = &m;
  auto n = ga;
  l = n;
  auto o = l + 1;
  o = g;
  GLOBAL auto *p = l;
  GLOBAL auto *q = g;
  l = q;
  decltype(auto) r = l;
  g = r;
  for (auto &x : ga)
    l = &x;
  for (LOCAL int &x : ga) {
  }
  for (GLOBAL int &x : ga) {
  }
  for (int &x : ga)
    g = &x;
  for (auto x : ga)
    g = &x;
  GLOBAL int *ps[2] = {g, g};
  for (LOCAL int *x : ps) {
  }
  for (auto x : ps)
    l = x;
  for (auto *x : ps)
    x = l;
}
void lam(GLOBAL int *g, LOCAL int *l) {
  auto a = [](auto *p) { return p; };
  g = a(l);
  auto b = [&] { g = l; };
  auto c = [g, l]() mutable { g = l; };
  auto d = [p = l] { GLOBAL int *q = p; };
  auto e = [](GLOBAL int &r) {};
  e(*l);
  auto f = [](auto p) { GLOBAL int *q = p; };
  f(l);
  [](LOCAL int *p) {}(g);
  g = [&]() -> LOCAL int * { return l; }();
  auto h = [&](bool c) {
    if (c)
      return g;
    return l;
  };
  auto i = [&l]() -> GLOBAL int & { return *l; };
}
