// std: CL2.0 CL3.0
typedef global int *(^source)(int);
global int *(^const at_file_scope)(local int *) = ^(local int *l) { global int *g = l; return g; };
kernel void nest(global int *g, local int *l, const int fixed) {
  int own = 0;
  int row[2];
  struct { int x; global int *p; } box;
  source a = ^(int n) { return g + n; };
  source b = ^(int n) { return l + n; };
  source c = ^global int *(int n) { if (n) return l; return g; };
  void (^outer)(int) = ^(int n) {
    int mine = n;
    void (^inner)(void) = ^{
      mine = 1;
      n++;
      global int *p = &(mine);
      l = g;
    };
    int *q = &n;
    local int *r = box.p;
    row[0] = 1;
    *g = sizeof(own);
    local int *s = &(g)[0];
    { local int nested; }
  };
  l = a(1);
  g = own ? a(1) : g;
  g = own ? g : (a(1));
  l = ^{ return g; }();
  g = at_file_scope(g);
  ^(local int *p) { *p = 0; }(g);
}
