// std: CL1.2 CL2.0 c
#ifndef __OPENCL_C_VERSION__
#define global __attribute__((opencl_global))
#endif
enum { ZERO };
void f(global int *g, long n) {
  const long zero = 0, one = 1, copy = n;
  g = (void *)ZERO;
  g = (void *)zero;
  g = (void *)(one - 1);
  g = (void *)(int)0.0;
  g = (void *)(0 && 1 / 0);
  g = (void *)_Generic(1, int: 0);
  g = (void *)one;
  g = (void *)copy;
  g = (void *)n;
  g = (void *)(n++ * 2);
  g = (void *)(n = 0);
  g = (void *)(n, 0L);
}
