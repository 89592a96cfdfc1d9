#pragma once
#include "abi_lsp_libc.h"

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif
#define M_E 2.71828182845904523536
#define M_LN2 0.69314718055994530942
#define M_LOG2E 1.44269504088896340736
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

#define __ABI_LSP_MATH_FOR(T, f)                                                                   \
  __ABI_LSP_C T sin##f(T), cos##f(T), tan##f(T), asin##f(T), acos##f(T), atan##f(T), sinh##f(T),   \
      cosh##f(T), tanh##f(T), asinh##f(T), acosh##f(T), atanh##f(T), erf##f(T), erfc##f(T),        \
      lgamma##f(T), tgamma##f(T), exp##f(T), exp2##f(T), expm1##f(T), log##f(T), log2##f(T),       \
      log10##f(T), log1p##f(T), logb##f(T), sqrt##f(T), cbrt##f(T), fabs##f(T), floor##f(T),       \
      ceil##f(T), trunc##f(T), round##f(T), rint##f(T), nearbyint##f(T), pow##f(T, T),             \
      fmin##f(T, T), fmax##f(T, T), fmod##f(T, T), fdim##f(T, T), remainder##f(T, T),              \
      atan2##f(T, T), hypot##f(T, T), copysign##f(T, T), nextafter##f(T, T), fma##f(T, T, T),      \
      ldexp##f(T, int), scalbn##f(T, int), frexp##f(T, int *), modf##f(T, T *),                    \
      nan##f(const char *), remquo##f(T, T, int *), scalbln##f(T, long);                           \
  __ABI_LSP_C int ilogb##f(T);                                                                     \
  __ABI_LSP_C long lrint##f(T), lround##f(T);                                                      \
  __ABI_LSP_C long long llrint##f(T), llround##f(T);
__ABI_LSP_MATH_FOR(float, f)
__ABI_LSP_MATH_FOR(double, )
__ABI_LSP_MATH_FOR(long double, l)
