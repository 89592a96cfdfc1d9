// Conversions and arithmetic of the 16-bit and narrower floating-point types.
#pragma once
#include "traits.h"

// A constructor that is not a copy changes nothing in how a type is passed, except that having one
// makes the type no POD, as the real ones are not.
#define __ABI_LSP_NUMBER(Name, Raw)                                                                \
  Name() = default;                                                                                \
  __ABI_LSP_HD Name(const Raw &);                                                                  \
  template <class T, __abi_lsp::when<__is_arithmetic(T)> = 0> __ABI_LSP_HD Name(T);                \
  __ABI_LSP_HD operator Raw() const;                                                               \
  __ABI_LSP_HD operator float() const;
#define __ABI_LSP_PAIR(Name, One, Raw)                                                             \
  Name() = default;                                                                                \
  __ABI_LSP_HD Name(const One &, const One &);                                                     \
  __ABI_LSP_HD Name(const Raw &);                                                                  \
  __ABI_LSP_HD operator Raw() const;
// A copy constructor of its own, which makes device functions take the type by address.
#define __ABI_LSP_COPIED_BY_HAND(Name)                                                             \
  __ABI_LSP_HD Name(const Name &);                                                                 \
  __ABI_LSP_HD Name &operator=(const Name &);

// The bfloat16 types of both SDKs and CUDA's half types. The raw ones have no name but a typedef's.
#define __ABI_LSP_FLOAT16_TYPES(One, Two)                                                          \
  typedef struct __align__(2) { unsigned short x; } One##_raw;                                     \
  typedef struct __align__(4) { unsigned short x, y; } Two##_raw;                                  \
  struct __align__(2) One { __ABI_LSP_NUMBER(One, One##_raw) protected: unsigned short __x; };     \
  struct __align__(4) Two { One x, y; __ABI_LSP_PAIR(Two, One, Two##_raw)                          \
      __ABI_LSP_COPIED_BY_HAND(Two) };

// One to four values of 8 bits or fewer, packed into an integer.
#define __ABI_LSP_PACKED_FLOATS(alignment, Name, Storage)                                          \
  struct alignment Name {                                                                          \
    Storage __x;                                                                                   \
    Name() = default;                                                                              \
    template <class T> __ABI_LSP_HD explicit Name(T);                                              \
    template <class T> __ABI_LSP_HD explicit operator T() const;                                   \
  };

// Templates on the type itself, so that `half + float` is not ambiguous and the operators that a
// file defines for itself win.
#define __ABI_LSP_FOR(T) template <class H, __abi_lsp::when<__is_same(H, T)> = 0> __ABI_LSP_HD
#define __ABI_LSP_ARITHMETIC(T, op)                                                                \
  __ABI_LSP_FOR(T) T operator op(const H &, const H &);                                            \
  __ABI_LSP_WEAK T &operator op##=(T &, const T &);
#define __ABI_LSP_COMPARISON(T, op) __ABI_LSP_FOR(T) bool operator op(const H &, const H &);
#define __ABI_LSP_TAKES_1(T, name) __ABI_LSP_WEAK T name(T);
#define __ABI_LSP_TAKES_2(T, name) __ABI_LSP_WEAK T name(T, T);
#define __ABI_LSP_TESTS_2(T, name) __ABI_LSP_WEAK bool name(T, T);
#define __ABI_LSP_OPERATORS(T)                                                                     \
  __ABI_LSP_EACH(__ABI_LSP_ARITHMETIC, T, +, -, *, /)                                              \
  __ABI_LSP_EACH(__ABI_LSP_COMPARISON, T, ==, !=, <, >, <=, >=)                                    \
  __ABI_LSP_FOR(T) T operator-(const H &);

// `one` is how function names spell the type: half or bfloat16.
#define __ABI_LSP_FLOAT16_FUNCTIONS(One, Two, one)                                                 \
  __ABI_LSP_OPERATORS(One)                                                                         \
  __ABI_LSP_OPERATORS(Two)                                                                         \
  __ABI_LSP_EACH(__ABI_LSP_TAKES_1, One, __hneg, __habs, hsqrt, hrsqrt, hrcp, hexp, hlog)          \
  __ABI_LSP_EACH(__ABI_LSP_TAKES_1, One, hfloor, hceil, htrunc, hrint, hsin, hcos)                 \
  __ABI_LSP_EACH(__ABI_LSP_TAKES_1, One, hexp2, hlog2, hlog10)                                     \
  __ABI_LSP_EACH(__ABI_LSP_TAKES_1, Two, __hneg2, __habs2, h2sqrt, h2rsqrt, h2rcp, h2exp, h2log)   \
  __ABI_LSP_EACH(__ABI_LSP_TAKES_2, One, __hadd, __hsub, __hmul, __hdiv, __hmin, __hmax)           \
  __ABI_LSP_EACH(__ABI_LSP_TAKES_2, Two, __hadd2, __hsub2, __hmul2, __h2div, __hmin2, __hmax2)     \
  __ABI_LSP_EACH(__ABI_LSP_TESTS_2, One, __heq, __hne, __hlt, __hgt, __hle, __hge)                 \
  __ABI_LSP_HD bool __hisnan(One);                                                                 \
  __ABI_LSP_HD int __hisinf(One);                                                                  \
  __ABI_LSP_HD One __hfma(One, One, One), __float2##one(float), __float2##one##_rn(float),         \
      __double2##one(double), __int2##one##_rn(int), __ushort_as_##one(unsigned short),            \
      __short_as_##one(short), __low2##one(Two), __high2##one(Two);                                \
  __ABI_LSP_HD Two __hfma2(Two, Two, Two), __float2##one##2_rn(float),                             \
      __floats2##one##2_rn(float, float), __float22##one##2_rn(float2), __##one##2##one##2(One),   \
      __halves2##one##2(One, One), make_##one##2(One, One);                                        \
  __ABI_LSP_HD float __##one##2float(One), __low2float(Two), __high2float(Two);                    \
  __ABI_LSP_HD float2 __##one##22float2(Two);                                                      \
  __ABI_LSP_HD unsigned short __##one##_as_ushort(One);                                            \
  __ABI_LSP_HD short __##one##_as_short(One);
