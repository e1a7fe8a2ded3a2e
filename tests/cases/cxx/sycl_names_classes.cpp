// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
#define PRIVATE __attribute__((opencl_private))
namespace geo {
struct Point { float x; GLOBAL float *out; };
namespace inner { using lptr = LOCAL float *; void put(GLOBAL float *p); void put(GLOBAL float *p, int); }
void single(GLOBAL float *p);
void adl(Point &p, GLOBAL float *q);
struct Grid {
  static void clear(GLOBAL float *p);
  void fill(GLOBAL float *p);
  void two(GLOBAL float *p);
  void two(PRIVATE float *p);
  template <typename T> void generic(GLOBAL T *p);
  void operator()(GLOBAL float *p);
  void operator+=(GLOBAL float *p);
  LOCAL float *operator[](int);
  void inside(LOCAL float *l) {
    fill(l);
    two(l);
    this->fill(l);
    this->two(l);
    clear(l);
    generic(l);
    GLOBAL Grid *self = this;
  }
  void view(LOCAL float *l) const {
    GLOBAL float *a = cells;
  }
  LOCAL float *cells;
  GLOBAL float *first = cells;
  using pointer = GLOBAL float *;
  LOCAL float *outside(GLOBAL float *g);
};
LOCAL float *Grid::outside(GLOBAL float *g) {
  cells = g;
  pointer p = cells;
  return g;
}
} // namespace geo
namespace short_name = geo::inner;
struct Wrap { Wrap(GLOBAL float *p); };
struct Child : Wrap { Child(LOCAL float *l) : Wrap(l) {} };
struct Pair { geo::Point a; LOCAL float *b[2]; };
template <typename T> struct Box {
  T *p;
  void set(T *q);
  T *get() const { return p; }
  void bad(LOCAL float *l) { p = l; }
  using type = T *;
};
template <typename T> using global_of = GLOBAL T *;
template <typename T> GLOBAL T *to_global(T *p) { return p; }
template <typename T> void by_value(T a, T b);
template <typename T> T identity(T a) { return a; }
template <typename T> T &refer(T &a) { return a; }
template <typename T> void constant_of(const GLOBAL T *a);
void take_wrap(Wrap w);
void with_default(int n, GLOBAL float *p = (LOCAL float *)nullptr);
GLOBAL float *stored;
auto deduced(LOCAL float *l) { return l; }
void use(GLOBAL float *g, LOCAL float *l, geo::Grid grid, GLOBAL geo::Point *gp, geo::Point pt, LOCAL geo::Grid *lg) {
  geo::single(l);
  geo::inner::put(l);
  short_name::put(l, 1);
  ::geo::single(l);
  adl(pt, l);
  geo::Grid::clear(l);
  grid.clear(l);
  grid.two(l);
  grid.generic(l);
  grid(l);
  grid += l;
  g = grid[1];
  lg->fill(g);
  geo::inner::lptr a = g;
  short_name::lptr b = g;
  geo::Grid::pointer c = l;
  LOCAL geo::Point *d = gp;
  LOCAL struct geo::Point *e = gp;
  {
    using namespace geo;
    single(l);
    LOCAL Point *f = gp;
    using inner::lptr;
    lptr h = g;
  }
  Wrap w1(l);
  Wrap w2{l};
  Wrap w3 = l;
  Wrap w4 = {l};
  (void)Wrap(l);
  (void)Wrap{l};
  (void)new Wrap(l);
  take_wrap(l);
  Pair p1 = {{1, l}, {l, g}};
  Pair p2 = {1, l, l, g};
  geo::Point p3{1, l};
  geo::Point p4 = {.x = 1, .out = l};
  (void)geo::Point{1, l};
  Box<GLOBAL float> box;
  box.set(l);
  l = box.get();
  box.bad(l);
  Box<GLOBAL float>::type i = l;
  LOCAL Box<GLOBAL float> *j = &box;
  global_of<float> k = l;
  to_global(g);
  to_global(l);
  by_value(g, l);
  g = identity(l);
  g = &refer(*l);
  identity<GLOBAL float *>(l);
  constant_of(g);
  constant_of(l);
  stored = l;
  ::stored = l;
  g = deduced(l);
  auto m = l;
  GLOBAL float *n = m;
  const auto o = l;
  GLOBAL float *p = o;
  const auto *q = l;
  GLOBAL const float *r = q;
  GLOBAL auto *s = l;
  auto &&t = *l;
  g = &t;
  geo::inner::lptr u = l;
  auto v = u;
  g = v;
  g = u + 1;
  decltype(*l) w = *g;
  LOCAL float *rows[2] = {l, l};
  for (GLOBAL float *row : rows) {}
  for (auto row : rows) g = row;
  if (GLOBAL float *x = l) {}
  auto generic = [](auto *y) { GLOBAL float *z = y; };
  generic(g);
  generic(l);
  [&] { g = l; }();
  [=]() mutable { g = l; }();
  [copy = l] { GLOBAL float *z = copy; }();
  LOCAL float (*matrix)[4] = (GLOBAL float (*)[4])g;
  static LOCAL float kept;
  void (*fp)(GLOBAL float *) = geo::single;
  (*fp)(l);
}
LOCAL float *braces(GLOBAL float *g) { return {g}; }
geo::Point aggregate(LOCAL float *l) { return {1, l}; }
LOCAL int program_scope;
GLOBAL int returns_qualified();
