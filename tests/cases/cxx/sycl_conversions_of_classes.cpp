// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
struct A {
  int v;
  GLOBAL int *g;
  static int s;
  A();
  A(GLOBAL int *p);
  int get() const;
  void set(int);
  GLOBAL int *ptr() { return &v; }
  int *addr() { return &v; }
  A &operator=(const A &);
  A operator+(const A &) const;
  bool operator==(const A &) const;
  int &operator[](int);
  void operator()(GLOBAL int *);
  operator GLOBAL int *() const;
  A &operator+=(LOCAL int *);
  GLOBAL A *self() { return this; }
  void out(LOCAL int *p);

private:
  int hidden;
};
void A::out(LOCAL int *p) {
  g = p;
  this->g = p;
}
struct Q {
  int v;
};
struct R : Q {
  int w;
};
struct I {
  GLOBAL int *p;
  LOCAL int *q;
  I(GLOBAL int *g) : q(g) {}
  I(LOCAL int *l) : p{l}, q(l) {}
  I(int *d) : I(d, d) {}
  I(GLOBAL int *, GLOBAL int *);
};
struct J : I {
  J(LOCAL int *l) : I(l, l) {}
};
struct X {
  explicit X(GLOBAL int *);
};
struct Y {
  Y(GLOBAL int *);
};
struct Fl {
  GLOBAL int bad;
  LOCAL int arr[2];
  GLOBAL int &r;
  static GLOBAL int st;
};
void ty(Y);
void tq(Q);
void tqr(Q &);
void tgq(GLOBAL Q &);
void tcq(const LOCAL Q &);
Q operator-(GLOBAL Q &, GLOBAL Q &);
void cls(GLOBAL A *ga, LOCAL A *la, A a, GLOBAL int *g, LOCAL int *l, GLOBAL Q *gq, LOCAL Q *lq, LOCAL R *lr, Q q,
         GLOBAL R *gr) {
  ga->get();
  la->set(1);
  l = a.ptr();
  g = ga->addr();
  *ga = *la;
  a = *ga;
  a(l);
  a += g;
  g = &(*ga)[0];
  A b(l);
  A c = l;
  A d{l};
  A e = A(l);
  A f = {l};
  new A(l);
  X x(l);
  Y y = l;
  ty(l);
  ty(Y(l));
  ty({l});
  (void)static_cast<Y>(l);
  (void)(Y)l;
  tq(*gq);
  tqr(*gq);
  tgq(*lq);
  tgq(q);
  tcq(*gq);
  tgq(*lr);
  tcq(Q());
  *gq = *lq;
  q = *lq;
  Q q2 = *gq;
  gq = lr;
  gq = gr;
  gr = static_cast<GLOBAL R *>(lq);
  gq = static_cast<GLOBAL Q *>(lr);
  gr = static_cast<GLOBAL R *>(gq);
  g = &q.v;
  g = &lr->v;
  g = &(*lr).w;
  g = &A::s;
  int Q::*pm = &Q::v;
}
void casts(GLOBAL int *g, LOCAL int *l, int *d, GLOBAL void *gv, void *dv, const GLOBAL int *cg, unsigned long n,
           GLOBAL int **pp) {
  typedef LOCAL int *LP;
  (void)(LOCAL int *)g;
  (void)(LOCAL float *)g;
  (void)(LOCAL int *)d;
  (void)(int *)g;
  (void)LP(g);
  (void)LP(d);
  (void)(LP)g;
  (void)(const LP)g;
  (void)static_cast<LOCAL int *>(g);
  (void)static_cast<LOCAL int *>(d);
  (void)static_cast<int *>(g);
  (void)static_cast<LOCAL int *>(gv);
  (void)static_cast<GLOBAL int *>(dv);
  (void)static_cast<LOCAL void *>(g);
  (void)static_cast<void *>(g);
  (void)static_cast<int *>(gv);
  (void)static_cast<LOCAL float *>(g);
  (void)static_cast<LP>(g);
  (void)static_cast<LOCAL int *const>(g);
  (void)reinterpret_cast<LOCAL int *>(g);
  (void)reinterpret_cast<LOCAL float *>(d);
  (void)reinterpret_cast<float *>(g);
  (void)reinterpret_cast<LOCAL int *>(n);
  (void)reinterpret_cast<LOCAL int *>(cg);
  (void)const_cast<LOCAL int *>(cg);
  (void)const_cast<int *>(cg);
  (void)const_cast<GLOBAL int *>(cg);
  (void)const_cast<GLOBAL int *>(d);
  (void)(LOCAL int &)*g;
  (void)static_cast<LOCAL int &>(*g);
  (void)reinterpret_cast<LOCAL int &>(*g);
  (void)const_cast<LOCAL int &>(*g);
  (void)static_cast<int &>(*g);
  (void)reinterpret_cast<float &>(*g);
  (void)static_cast<GLOBAL int &>(*d);
  (void)(LOCAL int **)pp;
  (void)static_cast<LOCAL int **>(pp);
  (void)reinterpret_cast<LOCAL int **>(pp);
  (void)const_cast<LOCAL int **>(pp);
  (void)(int **)pp;
  (void)(LOCAL int *)(int *)g;
  (void)(LOCAL int *)(unsigned long)g;
  (void)(LOCAL int *)nullptr;
  (void)static_cast<LOCAL int *>(nullptr);
  (void)(LOCAL int *)cg;
  (void)(LOCAL void *)gv;
  int arr[2];
  (void)(GLOBAL int *)arr;
  (void)static_cast<GLOBAL int *>(arr);
  (void)reinterpret_cast<GLOBAL int *>(arr);
  (void)(GLOBAL int *)&arr[0];
  (void)(GLOBAL char *)"x";
  const GLOBAL char *s = "x";
  const char *t = "x";
  s = "x";
  l = (GLOBAL int *)d;
  l = static_cast<GLOBAL int *>(gv);
  l = reinterpret_cast<GLOBAL int *>(n);
  l = const_cast<GLOBAL int *>(cg);
  (void)(GLOBAL int)n;
  (void)sizeof(g = l);
  switch (n) {
  case 1:
    g = l;
    break;
  default:
    l = g;
  }
  do {
    g = l;
  } while (g != l);
}
GLOBAL int gv1;
LOCAL int lv1;
GLOBAL int *gp1 = &lv1;
extern LOCAL int *lp1;
GLOBAL int *gp2 = lp1;
void decl(GLOBAL int a, LOCAL int b[2], GLOBAL int (&c)[2]) {
  GLOBAL int x;
  LOCAL int y[2];
  static GLOBAL int z;
  GLOBAL LOCAL int *w;
  GLOBAL GLOBAL int *u;
  GLOBAL Q q;
  int *GLOBAL p;
  typedef GLOBAL int gi;
  gi t;
  LOCAL gi *tt;
  extern GLOBAL int ex;
  GLOBAL auto au = 1;
}
GLOBAL int ret();
void fn() GLOBAL;
void redecl(GLOBAL int *);
void redecl(LOCAL int *);
GLOBAL int *rr();
LOCAL int *rr();
extern GLOBAL int *ev;
extern LOCAL int *ev;
