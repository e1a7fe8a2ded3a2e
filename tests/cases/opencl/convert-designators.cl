// std: CL1.2 CL2.0
struct cell { int id; global int *far; };
struct nest { float4 colour; char name[4]; struct cell cells[2]; local int *near; };
struct shapeless { int n; union { global int *g; local int *l; }; int : 3; local int *tail; };
enum { first, second };
void fill(global int *g, local int *l, struct cell one) {
  struct nest a = {(float4)(0.0f), "abc", 1, g, 2, l, g};
  struct nest b = {(float4)(0.0f), {0}, one, one, g};
  struct nest c = {.cells[second].far = l, g}; // not ours
  struct nest d = {.cells = {[1] = {.far = l}, [0].far = l}};
  struct nest e = {.cells[0] = 1, l, 2, l, l};
  struct shapeless f = {1, l, g};
  struct shapeless h = {.l = g, g};
  global int *i[4] = {[0 ... 2] = l, l};
  global int *j[] = {g, g, g};
  local int *k = &j;
  struct cell m = {0, (global int *)l};
  global int *n[2] = {(global int *)l, l};
  const struct cell o = {0, l};
  struct cell p = {0, 0}, q = {0, NULL}, r = {};
}
