// std: sycl
using gint = int [[clang::opencl_global]];
using lint = __attribute__((opencl_local)) int;
typedef int __attribute__((opencl_private)) pint;
typedef int [[clang::opencl_local]] *lptr;
template <typename T> using in_global = T [[clang::opencl_global]];
template <typename T> struct Decorated { using type = __attribute__((opencl_local)) T; };
#define AS(n) __attribute__((address_space(n)))
struct Node { gint *value; Node *next; lint *scratch[2]; gint *get() const; };
int [[clang::opencl_global]] *give();
[[nodiscard]] static inline lint *give_local(int n) noexcept;
void take(int [[clang::opencl_local]] *p, int n = 0);
int *widen(int *p);
template <typename T> T *same(T *p);
template <typename F> void run(F f, gint *g) { f(g); }
template <typename Name, typename F> __attribute__((sycl_kernel)) void launch(const F &f) { f(); }
struct Functor { gint *g; lint *l; void operator()() const { lint *x = g; } };
class Stack {
public:
  explicit Stack(lint *base) : top_{base}, base_(base) {}
  Stack(gint *g, bool) : top_{g} {}
  lint *top() { return top_; }
  const lint *top() const { return top_; }
  gint *wrong() const { return base_; }
  gint &element(int i) { return base_[i]; }
  operator lint *() const;
  Stack &operator=(gint *g) { top_ = g; return *this; }
private:
  lint *top_, *base_ = nullptr;
};
void spellings(gint *g, lint *l, pint *p, lptr named, Node *node, in_global<float> *f, Decorated<float>::type *t,
               AS(1) int *one, AS(2) int *two, int [[clang::address_space(3)]] *three, Stack stack, const Stack &fixed) {
  g = l;
  l = p;
  g = named;
  named = g;
  f = t;
  one = two;
  three = one;
  l = node->next->value;
  g = node->scratch[1];
  g = *node->scratch;
  l = node->get();
  l = (*node).value + 1;
  l = give();
  g = give_local(1);
  take(give());
  take(widen(l));
  take(same(g));
  take(same(l), 1);
  take(nullptr);
  take(0);
  take(p ? l : nullptr);
  take(&g[1]);
  take({g});
  ::take(g);
  int [[clang::opencl_local]] *a = g, *b = g;
  const int __attribute__((opencl_local)) *const c = g;
  int __attribute__((opencl_local, aligned(4))) *d = g;
  __attribute__((unused)) __attribute__((opencl_local)) int *e = g;
  lint *h{};
  lint *i = lptr();
  lint *k(g + 1);
  lptr m(g);
  int __attribute__((opencl_local)) *direct(g + 1);
  lptr n = (lptr)g;
  lptr o = (lptr)(g + 1);
  lptr q = (lptr)&g[1];
  lint *&r = l;
  r = g;
  lint **s = &g;
  lint *pair[] = {l, g};
  lint *grid[2][1] = {{l}, {g}};
  Node u{l, nullptr, {g}};
  Node nodes[2] = {{g}, {l}};
  *node = {l};
  g = stack.top();
  g = fixed.top();
  g = stack;
  lint *v = stack;
  Stack w{g};
  Stack x = Stack(l);
  auto y = Stack{g};
  run([](lint *z) {}, g);
  run([](int *z) {}, g);
  run([](auto z) { lint *bad = z; }, g);
  launch<class Name>([=] { gint *z = l; l[0] = g[0]; });
  launch<class Other>(Functor{g, g});
  launch<class Third>(Functor{g, l});
  if (g == l || g != node->value) return;
  bool less = &g[1] <= l;
  unsigned long distance = (char *)g - (char *)l;
  auto chosen = less ? g : l;
  chosen = l;
  auto wide = p ? g : widen(l);
  g = wide;
  auto [first, second] = Functor{g, l};
  decltype(give()) z = l;
  decltype(auto) kept = g;
  kept = l;
  try { g = l; } catch (...) { l = g; }
done:
  g = l;
}
