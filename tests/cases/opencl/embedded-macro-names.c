// std: c
#define ROM __attribute__((address_space(1)))
#define RAM __attribute__((address_space(2)))
typedef ROM char rom_char;
struct entry { int key; char name[4]; };
ROM const struct entry table[2];
ROM char letters[4];
void spell(const int ROM *a, ROM const volatile int *b, int *ROM *c, ROM int *const d, rom_char *e, ROM int (*f)[2],
           ROM struct entry *g, RAM char *out, int k) {
  out = a;
  out = b;
  out = c;
  out = d;
  out = e + 1;
  out = f;
  out = *f;
  out = &g->key;
  out = g->name;
  out = table;
  out = &table[1].key;
  out = letters;
  out = k ? e : letters;
  out = (ROM char *)out;
}
void merge(ROM int *plain, const ROM int *fixed, RAM int *out, int k) {
  out = k ? plain : fixed;
  out = k ? plain : plain;
}
void *ROM slot;
void alike(void) { slot = (ROM void *)slot; }
