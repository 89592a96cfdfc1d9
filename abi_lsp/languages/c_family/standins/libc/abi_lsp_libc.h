// What the C headers in this folder share. Types are those of glibc or, on Windows, of the UCRT.
#pragma once
#include <stddef.h>

#ifdef __cplusplus
#define __ABI_LSP_C extern "C"
#define __ABI_LSP_NOTHROW noexcept
#else
#define __ABI_LSP_C extern
#define __ABI_LSP_NOTHROW
#endif

#define __ABI_LSP_UNMODELLED __attribute__((annotate("abi-lsp: layout not modelled")))

typedef struct __locale_struct *locale_t;
typedef __WINT_TYPE__ wint_t;
typedef long clock_t;
#ifdef _WIN32
typedef long long time_t;
typedef struct _iobuf FILE;
typedef struct __ABI_LSP_UNMODELLED _Mbstatet { int __state; } mbstate_t;
#else
#ifdef __ABI_LSP_MUSL
typedef __INT64_TYPE__ time_t;
#else
typedef long time_t;
#endif
typedef struct _IO_FILE FILE;
typedef struct __ABI_LSP_UNMODELLED { int __state; } __mbstate_t, mbstate_t;
#endif
struct tm;
