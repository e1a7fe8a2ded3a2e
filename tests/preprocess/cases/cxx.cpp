// std: sycl clc++2021
#define N 3
a::b<c<::d>> e; p->*q; r.*s;
1'000'000 + 0xff'ff + N; 'a' + u8'b'; // it's
R"(N // "not a comment)" N u8R"x(a )" b)x" N
R"(
#define N 4
)" N
int a[1][1] = {{x}}; S s{{y}}; n %(m)d;
#if true and not false && 1'0 == 10 && __cplusplus >= 201703L
words
#endif
#if __has_cpp_attribute(nodiscard) && __has_cpp_attribute(clang::opencl_global) && !__has_cpp_attribute(no::such)
attributes
#endif
#ifdef __SYCL_DEVICE_ONLY__
device
#endif
