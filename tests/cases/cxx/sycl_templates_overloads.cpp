// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
#define PRIVATE __attribute__((opencl_private))
#define DEVICE __attribute__((opencl_global_device))
#define FLASH __attribute__((address_space(3)))
typedef unsigned long size_t;
template <typename T> struct remove_pointer { using type = T; };
template <typename T> struct remove_pointer<T *> { using type = T; };
template <typename T, int N> struct Array { T items[N]; T &operator[](int i) { return items[i]; } T *data() { return items; } };
template <typename T> struct Span {
  T *first;
  Span(T *p) : first(p) {}
  T *begin() const;
  template <typename U> void copy_from(GLOBAL U *source);
  static T *null();
};
template <typename T> T *Span<T>::begin() const { LOCAL int *l = first; return first; }
template <typename T> void fill(T *p, T value);
template <typename T, typename U> void copy(T *to, const U *from) { T *alias = from; }
template <typename T = GLOBAL int> void defaulted(T *p = nullptr) { LOCAL int *l = p; }
template <typename T> void outer(T *p);
template <typename T> void inner(T *p) { GLOBAL int *g = p; }
template <typename T> void outer(T *p) { inner(p); }
template <typename T> auto first_of(T *p) { return p; }
template <typename T> auto trailing(T *p) -> decltype(p + 1) { return p + 1; }
template <bool Local, typename T> void choose(T *p) {
  if constexpr (Local) { LOCAL int *l = p; } else { GLOBAL int *g = p; }
}
template <typename T> void by_forwarding(T &&p) { GLOBAL int *g = p; }
template <int N> void sized(LOCAL int *l) { GLOBAL int *g = l + N; }
template <typename T> void specialised(T *p) { GLOBAL int *g = p; }
template <> void specialised(LOCAL int *p) {}
template <typename T> void overloaded(GLOBAL T *p);
template <typename T> void overloaded(LOCAL T *p);
template <typename T> GLOBAL T *ranked(GLOBAL T *p);
template <typename T> T *ranked(T *p);
GLOBAL int *qualifiers(GLOBAL int *p);
LOCAL int *qualifiers(const GLOBAL int *p);
GLOBAL int *erased(GLOBAL void *p);
int *erased(int *p);
GLOBAL int *references(GLOBAL int &r);
int *references(int &r);
GLOBAL int *nested(GLOBAL int *p);
DEVICE int *nested(DEVICE int *p);
void two_wide(GLOBAL int *p);
void two_wide(int *p);
void declared_twice(GLOBAL int *p);
void declared_twice(GLOBAL int *p) {}
void with_default(GLOBAL int *p, int n = 0);
void variadic(GLOBAL int *p, ...);
void takes_bool(bool);
void takes_array(GLOBAL int p[]);
void takes_nested(int **p);
void takes_const_ref(const LOCAL int &r);
enum Mode { Fast, Slow };
enum class Scoped { A, B };
void with_enum(Mode m, LOCAL int *p);
struct Base { LOCAL int *cells; void set(LOCAL int *p); virtual void run(GLOBAL int *p); };
struct Derived : Base { void fill(GLOBAL int *g) { cells = g; set(g); Base::set(g); } };
struct Tied { void m(GLOBAL int *, int *); void m(int *, GLOBAL int *); Tied(GLOBAL int *, int *); Tied(int *, GLOBAL int *); };
union Either { GLOBAL int *g; LOCAL int *l; };
typedef struct { GLOBAL int *p; } Anonymous;
struct Outer { struct Inner { LOCAL int *p; } inner; static GLOBAL int *shared; };
namespace a { namespace b { struct Deep { GLOBAL int *p; }; inline namespace v1 { void f(LOCAL int *); } } }
namespace { void hidden(LOCAL int *); }
extern "C" { void from_c(LOCAL int *); }
void use(GLOBAL int *g, LOCAL int *l, PRIVATE int *p, DEVICE int *dev, int *d, Derived &derived, Tied &tied, Either e,
         Anonymous an, Outer *o, a::b::Deep deep, GLOBAL Array<int, 4> *ga, FLASH int *flash, size_t n) {
  remove_pointer<GLOBAL int *>::type *a1 = l;
  Array<LOCAL int *, 2> pointers;
  pointers[0] = g;
  pointers.items[1] = g;
  l = ga->items + 1;
  l = ga->data();
  Span<GLOBAL int> span(g);
  Span<GLOBAL int> wrong(l);
  l = span.begin();
  span.copy_from(l);
  g = Span<LOCAL int>::null();
  Span deduced(l);
  g = deduced.first;
  fill(g, 1);
  copy(g, l);
  defaulted();
  outer(l);
  g = first_of(l);
  g = trailing(l);
  choose<true>(l);
  choose<false>(g);
  choose<true>(p);
  by_forwarding(l);
  sized<2>(l);
  specialised(l);
  overloaded(g);
  overloaded(p);
  l = ranked(g);
  g = ranked(l);
  l = qualifiers(g);
  g = erased(g);
  l = references(*g);
  g = references(*l);
  l = nested(dev);
  two_wide(dev);
  declared_twice(l);
  with_default(l);
  variadic(l, 1);
  takes_bool(l);
  takes_array(l);
  takes_nested(&g);
  takes_const_ref(1);
  with_enum(Fast, g);
  derived.cells = g;
  derived.run(l);
  tied.m(g, g);
  Tied again(g, g);
  e.g = e.l;
  an.p = l;
  Anonymous *pa = (LOCAL Anonymous *)l;
  GLOBAL Anonymous *pb = &an;
  o->inner.p = g;
  Outer::shared = l;
  GLOBAL Outer::Inner *pi = &o->inner;
  deep.p = l;
  a::b::f(g);
  hidden(g);
  from_c(g);
  d = flash;
  GLOBAL size_t *ps = &n;
  GLOBAL unsigned char *bytes = (LOCAL unsigned char *)l;
  GLOBAL long long *wide = (LOCAL long long *)l;
  GLOBAL Mode *pm = (LOCAL Mode *)l;
  GLOBAL int *one = l, *two = g, *three = d;
  volatile GLOBAL int *const v = l;
  GLOBAL int *__restrict r = l;
  switch (n) { case 1: g = l; break; default: { l = g; } }
  while (g != l) {}
  do { g = l; } while (false);
  for (GLOBAL int *it = l; it < d; ++it) {}
  g = 1 + l;
  g = l - 1;
  g = &*l;
  g = (l);
  g = d = l;
  d = g = l;
  *(&g) = l;
  n = sizeof(g = l);
  int &ref = *g;
  g = &ref;
  GLOBAL int &gref = *g;
  l = &gref;
  auto copy_of = gref;
  auto const &cref = *l;
  GLOBAL const int *pc = &cref;
  auto lambda = [g](LOCAL int *x) -> LOCAL int * { return g; };
  auto mutable_one = [g]() mutable { LOCAL int *x = g; };
  auto by_ref = [&g]() { LOCAL int *x = g; };
  auto nested_one = [=] { return [=] { return l; }(); };
  g = nested_one();
  auto referring = [&]() -> GLOBAL int & { return *l; };
  using Callback = void (*)(GLOBAL int *);
  Callback callback = declared_twice;
  callback(l);
}
void parameters(GLOBAL int a[], LOCAL int b[4], GLOBAL int, int *LOCAL c) { a = b; }
struct Members { static GLOBAL int counter; GLOBAL int array[2]; GLOBAL int &reference; int *LOCAL pointer; };
using Twice = GLOBAL LOCAL int;
typedef GLOBAL int gint;
LOCAL gint *conflict;
GLOBAL gint *repeat;
void automatic() { gint value; static gint kept; int *GLOBAL pointer; GLOBAL int &r = *repeat; }
