void copy(TILE REAL *to, global REAL *from) { to = from; }
