// std: CL1.2 CL2.0
typedef struct { int x; float taps[4]; global int *links[2]; } anon;
typedef anon anon_again;
typedef struct tagged { struct { int inner; local int *near; }; union { int a; float b; } u; } tagged_t;
typedef enum { off, on } mode;
typedef float4 colour;
typedef float wide __attribute__((ext_vector_type(8)));
typedef int row[4];
typedef const volatile uint cvuint;
typedef global uint *buffer;
typedef buffer buffer_again;
typedef struct later later_t;
struct later { global char *text; };
anon make(void);
void spell(local int *l, global anon *a, global anon_again *b, global tagged_t *t, global mode *m, global colour *c,
           global wide *w, global row *r, global cvuint *v, buffer_again again, global later_t *late,
           global unsigned long *ul, global signed char *sc, global bool *flag, global half *h,
           const global int *restrict const fixed, global int in_array[4], volatile global long long *ll, int k) {
  row own;
  int grid[2][3];
  global int *slots[2];
  l = a;
  l = b;
  l = t;
  l = m;
  l = c;
  l = w;
  l = r;
  l = *r;
  l = r[1] + 2;
  l = v;
  l = again;
  l = again + 1;
  l = &again[1];
  l = late->text;
  l = ul;
  l = sc;
  l = flag;
  l = h;
  l = fixed;
  l = in_array;
  l = ll;
  l = &a->taps;
  l = a->links;
  l = a->links[0];
  l = &a->links;
  l = &t->inner;
  l = &t->u.b;
  l = own;
  l = &own;
  l = grid;
  l = &grid;
  l = slots;
  l = &slots;
  l = &l;
  l = make().taps;
  l = make().links[0];
  l = k ? again : (buffer)again;
  l = k ? again : v;
  l = k ? a : b;
  l = k ? a : t; // not ours
  l = k ? (global void *)a : v;
  l = 1[again] + again;
  l = ({ k++; again; });
  l = (again += 2);
  l = _Generic(k, int: again, default: l);
  global const int (*const grouped) = l;
  int (*plain) = again;
  l = grouped + 1;
  __auto_type copy = again;
  l = copy;
  __typeof__(global float *) named = l;
  __typeof__(a->x) *like = l;
  __typeof__(again + k) sum = l;
}
