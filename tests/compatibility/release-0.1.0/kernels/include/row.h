typedef global REAL *Row;
