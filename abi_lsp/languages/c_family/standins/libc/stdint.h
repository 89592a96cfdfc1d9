// clang's own <stdint.h> defers to this one. Its fallback would make int_fast16_t a short.
#pragma once

#define __ABI_LSP_WIDTH(n, Fast)                                                                   \
  typedef __INT##n##_TYPE__ int##n##_t, int_least##n##_t;                                          \
  typedef __UINT##n##_TYPE__ uint##n##_t, uint_least##n##_t;                                       \
  typedef signed Fast int_fast##n##_t;                                                             \
  typedef unsigned Fast uint_fast##n##_t;
__ABI_LSP_WIDTH(8, char)
#if defined(_WIN32) || defined(__ABI_LSP_MUSL) || __SIZEOF_LONG__ == 4
__ABI_LSP_WIDTH(16, int)
__ABI_LSP_WIDTH(32, int)
#else
__ABI_LSP_WIDTH(16, long)
__ABI_LSP_WIDTH(32, long)
#endif
__ABI_LSP_WIDTH(64, __INT64_TYPE__)
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __INTMAX_TYPE__ intmax_t;
typedef __UINTMAX_TYPE__ uintmax_t;

#define INT8_MAX __INT8_MAX__
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX __UINT8_MAX__
#define INT8_C __INT8_C
#define UINT8_C __UINT8_C
#define INT16_MAX __INT16_MAX__
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX __UINT16_MAX__
#define INT16_C __INT16_C
#define UINT16_C __UINT16_C
#define INT32_MAX __INT32_MAX__
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX __UINT32_MAX__
#define INT32_C __INT32_C
#define UINT32_C __UINT32_C
#define INT64_MAX __INT64_MAX__
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX __UINT64_MAX__
#define INT64_C __INT64_C
#define UINT64_C __UINT64_C
#define INTPTR_MAX __INTPTR_MAX__
#define INTPTR_MIN (-INTPTR_MAX - 1)
#define UINTPTR_MAX __UINTPTR_MAX__
#define INTMAX_MAX __INTMAX_MAX__
#define INTMAX_MIN (-INTMAX_MAX - 1)
#define UINTMAX_MAX __UINTMAX_MAX__
#define INTMAX_C __INTMAX_C
#define UINTMAX_C __UINTMAX_C
#define SIZE_MAX __SIZE_MAX__
#define PTRDIFF_MAX __PTRDIFF_MAX__
#define PTRDIFF_MIN (-PTRDIFF_MAX - 1)
