// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
// Short programs in the style of real code.

namespace n30 {
template <typename T> class multi { public: using pointer = GLOBAL T *; multi(pointer p) : p_(p) {} pointer get() const { return p_; } operator T *() const { return p_; } private: pointer p_; };
void copy(LOCAL float *dst, const GLOBAL float *src, int n);
void run(GLOBAL float *g, LOCAL float *l, float *any) { multi<float> m(g); copy(l, m.get(), 4); copy(l, m, 4); multi<float> bad(any); l = m.get(); }
}

namespace n32 {
extern "C" int __spirv_AtomicIAdd(GLOBAL int *, int); 
namespace impl { int add(GLOBAL int *p, int v); int add(LOCAL int *p, int v); }
template <class P> int fetch_add(P p, int v) { return impl::add(p, v); }
void f(GLOBAL int *g, int *d, LOCAL int *l) { fetch_add(g, 1); fetch_add(d, 1); __spirv_AtomicIAdd(l, 1); }
}

namespace n33 {
struct Kernel { GLOBAL float *out; LOCAL float *scratch; void operator()(int i) const { scratch[i] = out[i]; auto *p = i ? out : scratch; } };
Kernel make(GLOBAL float *g, LOCAL float *l) { return Kernel{l, g}; }
}

namespace n34 {
template <class F> void launch(F f) { f(0); }
void f(GLOBAL int *in, LOCAL int *tile) { launch([=](int i) { LOCAL int *mine = in + i; tile[i] = *mine; }); launch([=](auto i) { GLOBAL int *o = tile + i; }); }
}

namespace n35 {
struct Header { unsigned size; unsigned char payload[1]; };
unsigned char *body(GLOBAL void *raw) { auto *h = static_cast<GLOBAL Header *>(raw); return h->payload; }
GLOBAL unsigned char *body2(GLOBAL void *raw) { auto *h = static_cast<Header *>(raw); return h->payload; }
LOCAL Header *header(void *raw) { return static_cast<LOCAL Header *>(raw); }
}

namespace n36 {
class Arena { LOCAL char *top; public: explicit Arena(LOCAL char *base) : top{base} {} template <class T> LOCAL T *take(int n) { auto *r = reinterpret_cast<LOCAL T *>(top); top += n * sizeof(T); return r; } };
void f(LOCAL char *mem, GLOBAL float *out) { Arena a{mem}; float *x = a.take<float>(4); out = a.take<float>(8); Arena b((char *)mem); }
}

namespace n37 {
template <class T> struct is_local { static const bool value = false; }; template <class T> struct is_local<LOCAL T *> { static const bool value = true; };
void fence_local(LOCAL void *); void fence_global(GLOBAL void *);
template <class P> void fence(P p) { if constexpr (is_local<P>::value) fence_local(p); else fence_global(p); }
void f(LOCAL int *l, GLOBAL int *g, int *d) { fence(l); fence(g); fence(d); }
}

namespace n38 {
struct Base { virtual ~Base() {} virtual void store(GLOBAL int *p) = 0; };
struct Impl final : Base { LOCAL int *cache; void store(GLOBAL int *p) override { cache = p; } };
void f(Base &b, LOCAL int *l) { b.store(l); }
}

namespace n39 {
using Fn = void (*)(GLOBAL float *, int);
void clear(GLOBAL float *p, int n); void clear_tile(LOCAL float *p, int n);
static const Fn table[] = {clear, clear_tile};
void f(LOCAL float *l) { table[0](l, 3); }
}

namespace n40 {
template <class T> T load(const GLOBAL T *p) { return *p; } template <class T> T load(const LOCAL T *p) { return *p; }
float f(GLOBAL float *g, LOCAL float *l, const float *d) { return load(g) + load(l) + load(d); }
}

namespace n41 {
struct Pixel { unsigned char r, g, b; Pixel &invert() { r = ~r; return *this; } };
void f(GLOBAL Pixel *img, LOCAL Pixel *tile, int i) { tile[i] = img[i]; GLOBAL Pixel &p = img[i].invert(); LOCAL unsigned char *r = &img->r; auto &[a, b, c] = tile[i]; GLOBAL unsigned char *q = &b; }
}

namespace n42 {
namespace sycl2 { namespace detail { template <class T> using gptr = GLOBAL T *; template <class T> using lptr = LOCAL T *; } }
using namespace sycl2::detail;
template <class T> void async_copy(lptr<T> d, gptr<T> s, unsigned long n) {}
void f(gptr<int> g, lptr<int> l) { async_copy(l, g, 4); async_copy(g, l, 4); gptr<const int> c = l; }
}

namespace n43 {
struct Queue { GLOBAL int *items; int head, tail; bool pop(int &out); bool pop_into(LOCAL int &out); };
bool Queue::pop(int &out) { GLOBAL int &slot = out; slot = items[head++]; return true; }
bool Queue::pop_into(LOCAL int &out) { return pop(out) && pop_into(items[0]); }
}

namespace n44 {
void f(GLOBAL int *g, LOCAL int *l, int n) { LOCAL int tile[64]; GLOBAL int *rows[2] = {g, l}; int **any = rows; for (auto r : rows) l = r; switch (n) { case 1: { auto p = l; p = g; } } }
}

namespace n45 {
template <class T, class Op> T reduce(LOCAL T *buf, int n, Op op) { T acc = buf[0]; for (int i = 1; i < n; ++i) acc = op(acc, buf[i]); return acc; }
struct Plus { template <class T> T operator()(const T &a, const T &b) const { return a + b; } };
struct Max { int operator()(int a, GLOBAL const int &b) const { return a > b ? a : b; } };
int f(LOCAL int *l) { return reduce(l, 4, Plus{}) + reduce(l, 4, Max{}); }
}

namespace n46 {
struct Handle { Handle() = default; Handle(decltype(nullptr)) {} Handle(GLOBAL void *p); Handle &operator=(GLOBAL void *p); };
Handle open(LOCAL int *l, bool ok) { Handle h; h = l; if (!ok) return nullptr; return l; }
}

namespace n47 {
template <class A, class B> struct pair { A first; B second; }; template <class A, class B> pair<A, B> make_pair(A a, B b) { return {a, b}; }
void f(GLOBAL int *g, LOCAL int *l) { auto p = make_pair(g, l); p.first = p.second; auto [x, y] = make_pair(l, 3); g = x + y; pair<int *, LOCAL int *> q{g, g}; }
}

namespace n48 {
inline GLOBAL char *align(GLOBAL char *p) { return reinterpret_cast<char *>((reinterpret_cast<unsigned long>(p) + 15) & ~15ul); }
inline long distance(const GLOBAL char *a, const LOCAL char *b) { return b - a; }
inline GLOBAL char *strip(const char *p) { return const_cast<GLOBAL char *>(p); }
}

namespace n49 {
struct Stats { int lo, hi; }; 
void update(GLOBAL Stats *s, int Stats::*field, int v) { GLOBAL int *p = &(s->*field); *p = v; s->*field += 1; }
}

namespace n50 {
template <int N> struct Unroll { template <class F> static void run(F &&f) { Unroll<N - 1>::run(f); f(N - 1); } }; template <> struct Unroll<0> { template <class F> static void run(F &&) {} };
void put(GLOBAL float *p);
void f(LOCAL float *l) { Unroll<3>::run([&](int i) { put(l + i); }); }
}

namespace n51 {
struct Buffer { GLOBAL float *data = nullptr; unsigned n = 0; Buffer(unsigned n) : data(new float[n]), n(n) {} ~Buffer() { delete[] data; } };
}

namespace n52 {
template <class T> struct atomic_ref { explicit atomic_ref(GLOBAL T &r) : p(&r) {} T operator++(int) const; T operator+=(T) const; GLOBAL T *p; };
void f(GLOBAL int *hist, LOCAL int *bins, int i) { atomic_ref<int>(hist[i])++; atomic_ref<int>{bins[i]} += 2; atomic_ref<int> r(bins[0]); }
}

namespace n53 {
struct global_tag {}; struct local_tag {};
GLOBAL int *as(int *p, global_tag); LOCAL int *as(int *p, local_tag);
template <class Tag> void zero(int *p) { GLOBAL int *q = as(p, Tag{}); *q = 0; }
template void zero<global_tag>(int *); template void zero<local_tag>(int *);
}

namespace n54 {
struct A { LOCAL int *p; }; struct B { A a; GLOBAL int *q; }; 
void take(const B &b); 
void f(GLOBAL int *g, LOCAL int *l) { take({{l}, g}); take(B{{g}, g}); B b{l, l}; B c = {.a = {.p = g}, .q = g}; b.a = {g}; }
}

namespace n55 {
static constexpr int kTile = 16;
template <typename T> static inline void stage(LOCAL T (*tile)[kTile], const GLOBAL T *__restrict__ src) { tile[0][0] = *src; const LOCAL T *next = src + kTile; }
void f(LOCAL double (*t)[kTile], const GLOBAL double *g) { stage(t, g); }
}

namespace n56 {
class Logger { public: static Logger &get(); void write(const char *s); void write(GLOBAL const unsigned *words, int n = 1); };
void f(LOCAL unsigned *l, GLOBAL char *name) { Logger::get().write(name); Logger::get().write(l); }
}

namespace n57 {
template <class T> struct wrapper { T value; wrapper(T v) : value(v) {} }; template <class T> wrapper(T) -> wrapper<T>;
void f(GLOBAL int *g, LOCAL int *l) { wrapper w(g); l = w.value; wrapper v{l}; v.value = g; }
}

namespace n58 {
auto choose(bool c, GLOBAL int *g, LOCAL int *l) { if (c) { return g; } else { return l; } }
int *choose2(bool c, GLOBAL int *g, LOCAL int *l) { return c ? static_cast<int *>(g) : l; }
GLOBAL int *&slot(int **table, int i) { return table[i]; }
}

namespace n59 {
struct Grid { struct Cell { GLOBAL float *v; Cell(GLOBAL float *v) : v(v) {} }; LOCAL float *halo; Cell cell(int i) const; static Cell none() { return Cell(nullptr); } };
Grid::Cell Grid::cell(int i) const { return i ? Cell(halo + i) : none(); }
void f(Grid g) { Grid::Cell c = g.halo; do { g.halo = g.cell(1).v; } while (0); }
}
