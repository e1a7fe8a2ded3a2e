// std: cuda hip
int h;
extern int e;
void (*handler)();
const int table[2] = {1, 2};

struct S {
  static int s;
  static constexpr int c = 1;
  __device__ int get() { return s + c; }
  __host__ __device__ int never_called() { return h; }
};

template <class T> __global__ void never_launched(T *p) { *p = h; }
template <class T> __global__ void launched(T *p) { *p = h; }
void go() { launched<<<1, 1>>>((int *)0); }

inline __device__ int unused_inline() { return h; }
static __host__ __device__ int unused_static() { return h; }
__host__ __device__ int external() { return h; }
constexpr int implicitly_both(int x) { return x ? h : 0; }

__global__ void kernel(int *p) {
  static int calls;
  ++calls;
  *p = table[*p] + implicitly_both(*p) + e;
  handler();
}

template <class T> __global__ void pattern() {
  __shared__ int a = 0;
  __device__ int b;
  extern __shared__ int c;
}
template <class T> void host_pattern() { __shared__ int a; }
__host__ __device__ void both() { __shared__ int a; }

extern __device__ int late;
int late;
__device__ int reads_late() { return late; }

__device__ int first = 1;
const int kThree = 3;
__device__ int from_host = h;
__device__ int *to_host = &h;
__device__ int from_device = first;
__device__ int from_constant = kThree;

void never_emitted() {
  int a;
  auto body = [&] __device__() { return a; };
}
