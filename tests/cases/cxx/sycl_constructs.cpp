// std: sycl
#define G __attribute__((opencl_global))
#define L __attribute__((opencl_local))
#define K __attribute__((address_space(5)))

struct Pointer { operator G int *(); };
struct Two { operator G int *(); operator L int *(); };
struct Explicit { explicit operator G int *(); explicit operator bool(); };
struct Reference { operator G int &(); };
struct Number { operator int(); };
struct Holder { L int *p; int held; };
struct Item { int key; };
struct Sink { void put(L int *); };

L int *conversion_functions(Pointer a, K Pointer &far, Two two, Explicit x, K Explicit &y, Reference r, K Number &n, Sink s, L int *l, G int *g) {
  L int *p1 = a;
  L int *p2(a);
  L int *p3{a};
  G int *p4 = a;
  int *p5 = two;
  L int *p6 = two;
  G int *p7(x);
  L int *p8(x);
  l = a;
  g = far;
  s.put(a);
  Holder h = {a};
  (void)(L int *)a;
  (void)static_cast<G int *>(far);
  (void)(int *)two;
  (void)(a == l);
  (void)(a == g);
  (void)(far + 1);
  (void)far[1];
  (void)*far;
  l = a + 1;
  l = &a[1];
  L int &q = r;
  G int &q2 = r;
  int i = n;
  (void)(int)n;
  if (x) {}
  if (y) {}
  return a;
}

void member_pointers(Holder h, G Holder *p, L int *l, G int *g, int Holder::*field) {
  g = &(h.*field);
  l = &(p->*(&Holder::held));
  auto member = &Holder::p;
  p->*member = g;
  h.*member = l;
}

void references(G int *g, L int *l, G Item &one, L Item &other, int n) {
  (void)(n ? one : other);
  int &r1 = n ? *g : *l;
  const int &r2 = n ? *g : *l;
  int *p = &(n ? *g : *l);
  L const float &r3 = *g;
  G const float &r4 = *g;
  L float &&r5 = *g;
  g = Holder{}.p;
}

void lists(G int *g, L int *l) {
  typedef G int *Global;
  g = {l};
  g = (G int *){l};
  g = Global{l};
}

void deduction(G int *g, L int *l, G Item *item, G Holder &holder, int n) {
  G auto *a1 = l;
  G auto &a2 = *l;
  G auto *a3 = g;
  L auto *a4 = item;
  auto b1 = g, b2 = l;
  auto [p, held] = holder;
  g = p;
  g = &held;
  auto &[p2, held2] = holder;
  g = &held2;
  l = &held2;
  L int *pair[2];
  auto [first, second] = pair;
  g = second;
  auto either = [&] { if (n) return g; return l; };
}

auto result(G int *g, L int *l) { if (g) return g; return l; }

extern G int *declared;
extern L int *declared;
G int *defined;
L int *defined;
G int *overloaded();
L int *overloaded();
struct Members { G int *f(); L int *f(); G int *g(); };
L int *Members::g() { return nullptr; }

// After an error, Clang checks less.
L int *take(L int *);
template <class T> void instance(T *p, G int *g) {
  if (g == p) g = p;
  (g = p) = (G int *)p;
  g = p;
}
void recovery(G int *g, L int *l) {
  instance<L int>(l, g);
  g = take(g);
  (void)(G int *)take(g);
  G int *faulty = l;
  auto copy = faulty;
  l = faulty;
  l = copy;
  G int *list[] = {l, (G int *)l};
}

void allocation(K int *k, G int *g, L int *l) {
  delete k;
  delete[] g;
  new L int;
  new G int[2];
  int **p = new int *(k);
  G int *q = new int;
}

G int *callee(L int *);
void install(int *(*)(L int *));
void function_pointers() {
  int *(*f)(L int *) = callee;
  G int *(*h)(G int *) = callee;
  G int *(*same)(L int *) = callee;
  f = callee;
  h = callee;
  f = &callee;
  install(callee);
  (void)(f == same);
  (void)static_cast<int *(*)(L int *)>(callee);
}
