// std: CL1.2 c sycl
#define ONE 1
#define EMPTY
#define ADD(a, b) a + b
#define IS_DEFINED defined(ONE)
#define BARE_DEFINED defined ONE
#if 1 + 2 * 3 == 7
holds_0
#endif
#if -7 / 2 == -3 && -7 % 2 == -1
holds_1
#endif
#if -1 < 0u
holds_2
#endif
#if -1 > 0u && (0 ? 1u : -1) > 0
holds_3
#endif
#if (1 << 63) < 0
holds_4
#endif
#if (1 << 100) > 0
holds_5
#endif
#if 0xffffffffffffffff > 0 && 0xffffffffffffffff + 1 == 0
holds_6
#endif
#if ~0u == 0xffffffffffffffff
holds_7
#endif
#if -8 >> 1 == -4
holds_8
#endif
#if 010 == 8 && 0x1F == 31 && 0b101 == 5 && 10UL == 10 && 1ll
holds_9
#endif
#if 'a' == 97 && '\n' == 10 && '\x41' == 65 && '\101' == 65 && '\377' < 0 && '\'' == 39
holds_10
#endif
#if 'ab' == 0x6162
holds_11
#endif
#if 0 && 1 / 0
holds_12
#endif
#if 1 || 1 % 0
holds_13
#endif
#if 1 ? 2 : 1 / 0
holds_14
#endif
#if 0 ? 1 : 0 ? 1 : 0
holds_15
#endif
#if (1, 0)
holds_16
#endif
#if !!3 == 1 && +-+1 == -1 && ~~5 == 5
holds_17
#endif
#if (6 & 3 | 8 ^ 1) == 11
holds_18
#endif
#if 3 > 2 > 1
holds_19
#endif
#if undefined_name
holds_20
#endif
#if true
holds_21
#endif
#if defined ONE && defined(ONE) && defined ( EMPTY ) && !defined NOT_THERE
holds_22
#endif
#if IS_DEFINED && BARE_DEFINED
holds_23
#endif
#if EMPTY ONE EMPTY
holds_24
#endif
#if ADD(ONE, 2) == 3
holds_25
#endif
#if defined ADD && !ADD
holds_26
#endif
#if defined __has_include && defined __LINE__ && !defined defined
holds_27
#endif
#if __has_attribute(overloadable) && !__has_attribute(no_such_thing)
holds_28
#endif
#if __has_builtin(__builtin_expect) && !__has_builtin(no_such_thing)
holds_29
#endif
#if __has_feature(no_such_thing) || __has_extension(no_such_thing)
holds_30
#endif
#if 0
#if 1 / 0 garbage (
#error not here
#else
don't
#endif
#nonsense
#elif 0
no
#elif 1
second
#elif 1 / 0
no
#else
no
#endif
#ifndef ONE
no
#elifdef EMPTY
elifdef
#endif
  #  ifdef /* comment */ ONE // comment
indented
  #  endif trailing
#
#if 0
/*
#endif
*/
no
#endif
