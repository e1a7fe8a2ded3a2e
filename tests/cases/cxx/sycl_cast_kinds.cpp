// std: sycl
#define GLOBAL __attribute__((opencl_global))
#define LOCAL __attribute__((opencl_local))
#define PRIVATE __attribute__((opencl_private))
struct Base { int n; };
struct Derived : Base { int m; };
struct Other { int k; };
using lint = LOCAL int;
void casts(GLOBAL int *g, LOCAL int *l, int *d, void *v, LOCAL void *lv, GLOBAL void *gv, const GLOBAL int *cg,
           GLOBAL int **gg, GLOBAL Derived *gd, GLOBAL Base *gb, Base *b, lint *named) {
  (void)static_cast<LOCAL void *>(g);
  (void)static_cast<GLOBAL int *>(lv);
  (void)static_cast<int *>(lv);
  (void)static_cast<LOCAL int *>(lv);
  (void)static_cast<GLOBAL void *>(v);
  (void)static_cast<GLOBAL void *>(lv);
  (void)static_cast<LOCAL float *>(g);
  (void)static_cast<LOCAL Base *>(gd);
  (void)static_cast<LOCAL Derived *>(gb);
  (void)static_cast<GLOBAL Derived *>(b);
  (void)static_cast<Derived *>(gb);
  (void)static_cast<int **>(gg);
  (void)static_cast<GLOBAL int *>(named);
  (void)static_cast<int &>(*g);
  (void)static_cast<GLOBAL int &>(*d);
  (void)static_cast<const LOCAL int &>(*g);
  (void)reinterpret_cast<LOCAL float *>(g);
  (void)reinterpret_cast<LOCAL int *>(cg);
  (void)reinterpret_cast<GLOBAL int *>(v);
  (void)reinterpret_cast<int &>(*g);
  (void)reinterpret_cast<GLOBAL float &>(*d);
  (void)reinterpret_cast<int **>(gg);
  (void)reinterpret_cast<int *>(gg);
  (void)reinterpret_cast<LOCAL int *>(gg);
  (void)const_cast<int *>(g);
  (void)const_cast<GLOBAL int *>(d);
  (void)const_cast<int &>(*cg);
  (void)const_cast<LOCAL int &>(*cg);
  (void)const_cast<LOCAL int **>(gg);
  (void)(LOCAL int &)*g;
  (void)(LOCAL float &)*g;
  (void)(GLOBAL int &)*d;
  (void)(GLOBAL float &)*d;
  (void)(LOCAL void *)g;
  (void)(LOCAL int *)gv;
  (void)(LOCAL int *)cg;
  (void)(LOCAL Base *)gd;
  (void)(LOCAL Derived *)gb;
  (void)(int **)gg;
  (void)(LOCAL float **)gg;
  (void)(LOCAL int *)0;
  (void)(LOCAL int *)nullptr;
  (void)(lint *)g;
  int tile[4];
  (void)static_cast<LOCAL int *>(tile);
  (void)reinterpret_cast<LOCAL int *>(tile);
  (void)(LOCAL int *)tile;
  g = (LOCAL int *)g;
  g = static_cast<LOCAL int *>(g);
  g = reinterpret_cast<LOCAL int *>(g);
  g = const_cast<LOCAL int *>(g);
}
void unrelated(GLOBAL int *g, LOCAL float *l, float *d, LOCAL void *lv, GLOBAL Derived *gd, LOCAL Base *lb,
               const LOCAL int *cl, GLOBAL int **gg, LOCAL int **ll, int **dd, bool c, LOCAL int *li) {
  g = l;
  g = d;
  g = lv;
  lv = g;
  lb = gd;
  g = cl;
  gg = ll;
  dd = gg;
  GLOBAL int *a = l;
  GLOBAL int *b = cl;
  LOCAL Base *e = gd;
  LOCAL Base &f = *gd;
  GLOBAL int &h = *l; // not ours
  const GLOBAL int &i = *l;
  GLOBAL int &j = *cl;
  GLOBAL int &&k = 1;
  GLOBAL int *&m = li;
  int *&n = g;
  int *const &o = g;
  GLOBAL int *const &p = li;
  c = g == l;
  c = g == lv;
  c = gg == ll;
  c = gg == dd;
  c = gd == lb;
  c = g != cl;
  (void)(g - cl);
  (void)(g - l);
  (void)(gg - ll);
  (void)(c ? g : l);
  (void)(c ? g : lv);
  (void)(c ? gg : ll);
  (void)(c ? gg : dd);
  (void)(c ? g : cl);
  g = c ? li : cl;
  g = c ? li : li;
  g = &(c ? *li : *li);
  g = (1, li);
  g = li++;
  g = ++li;
  g = (li += 1);
  GLOBAL int *q = li++;
  GLOBAL int *r = ++li;
  GLOBAL int *s = (li);
  GLOBAL int *t = {li};
  GLOBAL int *u = c ? li : li;
  GLOBAL int *w = &li[1];
  GLOBAL const char *x = "text";
  g = new int;
  GLOBAL int **y = new GLOBAL int *(li);
}
