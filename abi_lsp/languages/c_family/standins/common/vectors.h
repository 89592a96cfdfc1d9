// The list of vector types, and their make_ functions.
#pragma once

// X(name, element). CUDA's char vectors are signed on every host; HIP's hold plain char.
#define __ABI_LSP_NARROW_ELEMENTS(X, character)                                                    \
  X(char, character) X(uchar, unsigned char) X(short, short) X(ushort, unsigned short)             \
  X(int, int) X(uint, unsigned) X(float, float)
#define __ABI_LSP_WIDE_ELEMENTS(X)                                                                 \
  X(long, long) X(ulong, unsigned long) X(longlong, long long) X(ulonglong, unsigned long long)    \
  X(double, double)

#define __ABI_LSP_MAKE(V, ...) __ABI_LSP_HD V make_##V(__VA_ARGS__);
#define __ABI_LSP_MAKERS(name, T)                                                                  \
  __ABI_LSP_MAKE(name##1, T) __ABI_LSP_MAKE(name##2, T, T) __ABI_LSP_MAKE(name##3, T, T, T)        \
  __ABI_LSP_MAKE(name##4, T, T, T, T)
