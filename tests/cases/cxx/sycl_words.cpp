// std: sycl
struct B { virtual void v(); }; struct D : B {};
typedef __attribute__((address_space(1))) D D1;
void t(D1 *d, __attribute__((opencl_global)) int *g, __attribute__((opencl_local)) int *l) {
  (void)dynamic_cast<B *>(d);
  (void)(g + l); // not ours
}
