// std: CL1.2 CL2.0
struct cfg { const int fixed; int mode; int taps[2]; constant int *table; };
constant const int curve[2] = {1, 2};
constant struct cfg *find(void);
kernel void tamper(const constant struct cfg *s, constant struct cfg *t, constant int *const c, const global int *ro,
                   global struct cfg *g, constant float4 *v) {
  s->mode = 1;
  s[0].mode = 1;
  (*s).mode = 1;
  t->fixed = 1;
  t->taps[1]--;
  c[0] = 1;
  curve[0] = 1;
  ro[0] = 1;
  *ro += 1;
  g->table[0] = 1;
  find()->mode = 1;
  (*v).lo.x = 1.0f;
  ((constant char *)c)[1] = 0;
}
