// The little of <type_traits> that the stand-ins need: the real header takes too long to parse.
#pragma once
#include "keywords.h"

namespace __abi_lsp {
template <bool, class T> struct enable {};
template <class T> struct enable<true, T> { typedef T type; };
template <bool condition, class T = int> using when = typename enable<condition, T>::type;
// Keeps a parameter out of template argument deduction.
template <class T> using same = typename enable<sizeof(T *) != 0, T>::type;
}

// Declares a function that the C library or the file itself may declare too. A template clashes
// with no such declaration, and loses to it in overload resolution.
#define __ABI_LSP_WEAK template <int = 0> __ABI_LSP_HD

// A template that may be given a lambda or an unnamed enum must be defined.
#define __ABI_LSP_BODY { __builtin_trap(); }

// F(argument, item) for each of up to 8 items.
#define __ABI_LSP_EACH(F, x, ...)                                                                  \
  __ABI_LSP_NINTH(__VA_ARGS__, __ABI_LSP_8, __ABI_LSP_7, __ABI_LSP_6, __ABI_LSP_5, __ABI_LSP_4,    \
                  __ABI_LSP_3, __ABI_LSP_2, __ABI_LSP_1, )(F, x, __VA_ARGS__)
#define __ABI_LSP_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define __ABI_LSP_1(F, x, a) F(x, a)
#define __ABI_LSP_2(F, x, a, b) F(x, a) F(x, b)
#define __ABI_LSP_3(F, x, a, b, c) F(x, a) F(x, b) F(x, c)
#define __ABI_LSP_4(F, x, a, b, c, d) F(x, a) F(x, b) F(x, c) F(x, d)
#define __ABI_LSP_5(F, x, a, b, c, d, e) F(x, a) F(x, b) F(x, c) F(x, d) F(x, e)
#define __ABI_LSP_6(F, x, a, b, c, d, e, f) F(x, a) F(x, b) F(x, c) F(x, d) F(x, e) F(x, f)
#define __ABI_LSP_7(F, x, a, b, c, d, e, f, g) F(x, a) __ABI_LSP_6(F, x, b, c, d, e, f, g)
#define __ABI_LSP_8(F, x, a, b, c, d, e, f, g, h) F(x, a) __ABI_LSP_7(F, x, b, c, d, e, f, g, h)
