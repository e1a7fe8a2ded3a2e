__LINE__ __FILE_NAME__ __INCLUDE_LEVEL__ __COUNTER__ __COUNTER__
#define HERE __LINE__
#define cat(a, b) a ## b
#define unique(a, b) cat(a, b)
#define id(x) x
HERE unique(name, __LINE__) unique(name, __COUNTER__)
id(
  __LINE__
)
#line 100
__LINE__
#line 200 "other.cl"
__LINE__ __FILE__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define UNROLL(n) _Pragma(#n)
before _Pragma("unroll") UNROLL(unroll 4) after
#define SAVED 1
#pragma push_macro("SAVED")
#undef SAVED
#define SAVED 2
_Pragma("push_macro(\"SAVED\")")
#undef SAVED
SAVED
#pragma pop_macro("SAVED")
SAVED
#pragma pop_macro("SAVED")
SAVED
#warning only a warning
FROM_OPTION(a, b) REMOVED
