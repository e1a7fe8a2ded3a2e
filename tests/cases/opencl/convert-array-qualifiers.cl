// std: CL1.2 CL2.0
typedef const int fixed;
typedef const int fixed_row[2];
typedef local int *const fixed_pointer;
struct holder { volatile int grid[2][2]; char *volatile slots[2]; fixed_pointer near; };
void arrays(global struct holder *h, const int rows[2][2], int plain[2][2], const fixed *again, constant fixed *c,
            int (*deduced)[2], constant char *out, int k) {
  global float *table[2];
  out = h->grid;
  out = &h->grid;
  out = &h->slots;
  out = &h->near;
  out = rows;
  out = again;
  out = (local fixed_row *)0;
  out = (const fixed (*)[2])0;
  out = k ? plain : rows; // not ours
  local char *l = k ? c : (constant int *)c;
  deduced = k ? (private int (*)[2])plain : deduced;
  local float **inner = table;
  local float *private (*whole)[2] = &table;
}
typedef const void *untyped;
struct readings { volatile uint values[2]; };
void more(local struct readings *r, untyped u, constant char *out, int k) {
  out = &r->values;
  out = k ? u : u;
}
struct tinted { float4 colour; global int *far; fixed limits[2]; };
void most(local int *l, global struct tinted *t, private char (*spelled)[2], char (*deduced)[2], constant char *out, int k) {
  struct tinted one = {0, l};
  local int *private (*rows)[2];
  global int **inner = *rows;
  out = t->limits;
  out = &t->limits;
  out = k ? &deduced : &deduced;
}
