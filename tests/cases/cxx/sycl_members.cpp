// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
struct Vec {
  float x, y;
  float len() const { return x; }
  Vec &scale(float);
  Vec *next;
  static Vec *make();
  struct In {
    GLOBAL int *p;
  } in;
  union {
    LOCAL int *u;
    int w;
  };
};
class Buf {
  GLOBAL float *data_;
  int n_;

public:
  Buf(GLOBAL float *d, int n = 0) : data_(d), n_(n) {}
  GLOBAL float *data() const { return data_; }
  LOCAL float *wrong() const { return data_; }
  GLOBAL float &operator[](int i) { return data_[i]; }
  GLOBAL float &operator*() { return *data_; }
  GLOBAL float *begin() const { return data_; }
  GLOBAL float *end() const { return data_ + n_; }
  void put(GLOBAL float *);
  void put(LOCAL float *);
  void only(LOCAL float *p = nullptr);
  template <typename T> void tm(GLOBAL T *p);
  template <typename T> GLOBAL T *as() { return (GLOBAL T *)data_; }
  void inner(LOCAL float *l, float *d) {
    only(data_);
    put(d);
    this->put(d);
    data_ = l;
    tm(l);
    l = data();
    l = as<float>();
    l = &(*this)[0];
  }
  friend void peek(Buf &b, LOCAL float *l) { l = b.data_; }
  using ptr = GLOBAL float *;
  typedef LOCAL float *lptr;
};
struct Arrow {
  GLOBAL Vec *operator->() const;
};
struct Base {
  void bind(GLOBAL int *);
  GLOBAL int *p;
};
struct Der : Base {
  void f(LOCAL int *l) {
    bind(l);
    p = l;
    Base::bind(l);
    Base::p = l;
  }
  using Base::Base;
};
template <typename T> struct Span {
  T *p;
  using pointer = T *;
  Span(T *q) : p(q) {}
  T &at(int i) const { return p[i]; }
  static T *none();
};
template <typename T> struct Tr {
  using type = GLOBAL T *;
};
template <typename T> struct Rm {
  using type = T;
};
template <typename T> struct Rm<GLOBAL T> {
  using type = T;
};
template <typename T> void sp(T *p) {}
template <> void sp<GLOBAL int>(GLOBAL int *p) { LOCAL int *q = p; }
template <typename T> T *ovl(T *p);
LOCAL int *ovl(GLOBAL int *p);
template <typename T = int> LOCAL T *mk();
template <typename... A> void many(GLOBAL int *p, A... a);
template <typename T> auto first(T *p) -> decltype(p) { return p; }
template <typename T> auto second(T p) { return p + 1; }
template <typename T> T val(T *p) { return *p; }
template <typename T> void asg(T &a, T b);
template <typename T> void cr(const T &a, const T &b);
template <typename T> bool eq(T *a, GLOBAL int *b) { return a == b; }
template <typename T> void pp(T **a);
template <typename T, typename U> T conv(U u) { return static_cast<T>(u); }
template <typename T, typename U> T conv2(U u) { return u; }
template <typename T> void outer(T *p) { conv2<GLOBAL int *>(p); }
void m(Buf b, GLOBAL Buf *gb, GLOBAL float *g, LOCAL float *l, float *d, GLOBAL Vec *gv, LOCAL Vec *lv, Vec v, Arrow ar,
       GLOBAL int *gi, LOCAL int *li, LOCAL Der *ld, GLOBAL Vec (&va)[2]) {
  l = b.data();
  l = &b[0];
  l = &*b;
  b.put(d);
  b.only(g);
  b.tm(l);
  l = b.as<float>();
  l = gb->data();
  for (LOCAL float &x : b) {
  }
  for (auto &x : b)
    l = &x;
  for (auto it = b.begin(); it != l; ++it) {
  }
  Buf c(l);
  Buf e(l, 2);
  Buf f = {l, 2};
  Buf h[2] = {Buf(g), Buf(l, 1)};
  auto i = Buf{l};
  Buf::ptr p = l;
  Buf::lptr q = g;
  l = &ar->x;
  l = &gv->x;
  g = &lv[1].y;
  gv = &gv->scale(1);
  gv = gv->next;
  gv = Vec::make();
  gv = &v;
  v.in.p = li;
  gi = v.u;
  lv = va;
  lv = &va[1];
  l = &va->x;
  ld->bind(li);
  ld->p = li;
  Span<GLOBAL int> s(gi);
  li = s.p;
  li = &s.at(0);
  Span<GLOBAL int>::pointer t = li;
  li = Span<GLOBAL int>::none();
  Span<LOCAL int> u = s.p;
  Span<int> w(gi);
  gi = w.p;
  Span z(gi);
  li = z.p;
  Tr<int>::type a1 = li;
  typename Tr<float>::type a2 = l;
  Rm<GLOBAL int>::type *a3 = li;
  gi = a3;
  gi = ovl(gi);
  gi = ovl(li);
  gi = mk();
  g = mk<float>();
  many(li, 1, 2);
  gi = first(li);
  gi = second(li);
  asg(gi, li);
  cr(gi, li);
  cr(*gi, *li);
  eq(li, gi);
  pp(&gi);
  conv<GLOBAL int *>(li);
  outer(li);
}
namespace a {
struct T {};
void adl(T, GLOBAL int *);
inline namespace v1 {
void in(GLOBAL int *);
}
void ov(GLOBAL int *);
} // namespace a
namespace a {
void ov(LOCAL int *);
void use(int *d) {
  ov(d);
  in(d);
}
} // namespace a
namespace {
void anon(LOCAL int *);
}
extern "C" {
void cfn(GLOBAL int *);
}
static inline void si(const GLOBAL int *__restrict p) noexcept;
constexpr GLOBAL int *cx(GLOBAL int *p) { return p; }
void del(GLOBAL int *) = delete;
void del(LOCAL int *);
void cv(const GLOBAL int *);
void cv(volatile GLOBAL int *);
void vp(GLOBAL void *);
void vp(int *);
void arrp(GLOBAL int a[]);
void arr2(GLOBAL int (*a)[4]);
void ppp(GLOBAL int **);
void rp(GLOBAL int *&);
void crp(GLOBAL int *const &);
void rv(GLOBAL int *&&);
void n(GLOBAL int *g, LOCAL int *l, int *d, LOCAL int (*m)[4], volatile LOCAL int *vl, const LOCAL int *const cl,
       GLOBAL int *__restrict rg) {
  adl(a::T(), l);
  a::in(l);
  a::ov(d);
  anon(g);
  cfn(l);
  si(l);
  cx(l);
  cv(l);
  vp(l);
  vp(g);
  arr2(m);
  ppp(&l);
  rp(l);
  crp(l);
  rv(l + 1);
  rp(g);
  crp(g);
  g = m[0];
  g = *m;
  g = &m[1][2];
  g = vl;
  g = cl;
  l = rg;
  rg = l;
  GLOBAL int *two[2][2] = {{g, l}, {l, g}};
  struct Loc {
    GLOBAL int *p;
  } loc = {l};
  loc.p = l;
  Loc l2{l};
  bool b = g;
  if (g == nullptr || nullptr != l || g == 0) {
  }
  g += l - l;
  g = g + (g - l);
  g = (true ? l : l) + 1;
  auto x = b ? g : d;
  g = x;
  auto y = b ? g : l;
  const auto &z = l;
  g = z;
  int(*fp) = l;
  GLOBAL int *(par) = l;
  int GLOBAL *post = l;
  int const GLOBAL *post2 = l;
  unsigned GLOBAL int *mid = l;
  GLOBAL const unsigned long *ul = l;
  static_assert(sizeof(g) == 8, "");
  g = l;
  return (void)(g = l);
}
struct Copyable {
  Copyable(const Copyable &);
  Copyable(GLOBAL int *);
};
void copy_constructor_converts_nothing(GLOBAL int *g, LOCAL int *l) {
  Copyable a(g);
  Copyable b(l);
  Copyable c(a);
}
typedef float float4 __attribute__((ext_vector_type(4)));
void vectors(GLOBAL float *g, LOCAL float4 *v) { g = v; }
