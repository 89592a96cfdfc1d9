// The part of the C library that device code can call, and that the real runtime headers declare
// for the host as well. Results have their real types, because templates deduce from them.
#pragma once
#include "integers.h"
#include "traits.h"

// The float overload takes nothing but floats, so that integers go to the double one.
#define __ABI_LSP_IF_FLOAT template <class F, __abi_lsp::when<__is_same(F, float)> = 0> __ABI_LSP_HD
// From a __host__ __device__ function, only a __device__ overload hides the library's own.
#define __ABI_LSP_EVERYWHERE(...) __device__ __VA_ARGS__; template <int = 0> __VA_ARGS__;
#define __ABI_LSP_MATH(shape, name)                                                                \
  __ABI_LSP_EVERYWHERE(shape(float, name##f))                                                      \
  __ABI_LSP_EVERYWHERE(shape(double, name))                                                        \
  __ABI_LSP_IF_FLOAT shape(F, name);                                                               \
  namespace std { using ::name; }
#define __ABI_LSP_UNARY(T, name) T name(T)
#define __ABI_LSP_BINARY(T, name) T name(T, T)
#define __ABI_LSP_TERNARY(T, name) T name(T, T, T)
#define __ABI_LSP_SCALE(T, name) T name(T, int)
#define __ABI_LSP_SPLIT(T, name) T name(T, int *)
#define __ABI_LSP_FRACTION(T, name) T name(T, T *)
#define __ABI_LSP_BOTH(T, name) void name(T, T *, T *)
#define __ABI_LSP_TO_LONG(T, name) long name(T)
#define __ABI_LSP_TO_LONG_LONG(T, name) long long name(T)
#define __ABI_LSP_FAMILY(...) __ABI_LSP_EACH(__ABI_LSP_MATH, __VA_ARGS__)
__ABI_LSP_FAMILY(__ABI_LSP_UNARY, sin, cos, tan, asin, acos, atan, sinpi, cospi)
__ABI_LSP_FAMILY(__ABI_LSP_UNARY, sinh, cosh, tanh, erf, erfc, lgamma, tgamma, fabs)
__ABI_LSP_FAMILY(__ABI_LSP_UNARY, exp, exp2, exp10, expm1, log, log2, log10, log1p)
__ABI_LSP_FAMILY(__ABI_LSP_UNARY, sqrt, rsqrt, cbrt, floor, ceil, trunc, round, rint)
__ABI_LSP_FAMILY(__ABI_LSP_UNARY, nearbyint)
__ABI_LSP_FAMILY(__ABI_LSP_BINARY, pow, fmin, fmax, fmod, atan2, hypot, copysign, nextafter)
__ABI_LSP_FAMILY(__ABI_LSP_TERNARY, fma)
__ABI_LSP_FAMILY(__ABI_LSP_SCALE, ldexp, scalbn)
__ABI_LSP_FAMILY(__ABI_LSP_SPLIT, frexp)
__ABI_LSP_FAMILY(__ABI_LSP_FRACTION, modf)
__ABI_LSP_FAMILY(__ABI_LSP_BOTH, sincos)
__ABI_LSP_FAMILY(__ABI_LSP_TO_LONG, lrint, lround)
__ABI_LSP_FAMILY(__ABI_LSP_TO_LONG_LONG, llrint, llround)
__ABI_LSP_IF_FLOAT F pow(F, int);

// In parentheses, as these names may be macros.
#define __ABI_LSP_CLASSIFY(T, name) __ABI_LSP_WEAK bool(name)(T);
__ABI_LSP_EACH(__ABI_LSP_CLASSIFY, double, isnan, isinf, isfinite, signbit)
#define __ABI_LSP_ABS(name, T) __ABI_LSP_WEAK T name(T);
__ABI_LSP_EACH(__ABI_LSP_ABS, abs, long, long long, float, double)
__ABI_LSP_EVERYWHERE(int abs(int))
__ABI_LSP_EVERYWHERE(long labs(long))
__ABI_LSP_EVERYWHERE(long long llabs(long long))
namespace std { using ::abs; }
// The empty pack lets the file's own min and max templates win.
#define __ABI_LSP_EXTREME(name)                                                                    \
  template <class A, class B, class... None,                                                       \
            __abi_lsp::when<__is_convertible_to(A, double) && __is_convertible_to(B, double)> = 0> \
  __ABI_LSP_HD decltype(A() + B())(name)(A, B, None...) __ABI_LSP_BODY
__ABI_LSP_EXTREME(min)
__ABI_LSP_EXTREME(max)

__ABI_LSP_EVERYWHERE(int printf(const char *, ...))
__ABI_LSP_EVERYWHERE(void *memcpy(void *, const void *, size_t))
__ABI_LSP_EVERYWHERE(void *memset(void *, int, size_t))
__ABI_LSP_EVERYWHERE(void abort())
extern "C" __device__ long clock();
// No templates, which would break decltype(&free); so they are left to <stdlib.h> if it came first.
#ifndef EXIT_SUCCESS
extern "C" void *malloc(size_t) noexcept;
extern "C" void free(void *) noexcept;
#endif

// What assert expands to in glibc, musl and Microsoft's library.
extern "C" __device__ void __assert_fail(const char *, const char *, unsigned, const char *);
extern "C" __device__ void _wassert(const wchar_t *, const wchar_t *, unsigned);
#ifndef assert
#define assert(...) ((void)sizeof(!(__VA_ARGS__)))
#endif
