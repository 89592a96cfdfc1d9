#pragma once
#include "abi_lsp_libc.h"

#include <stdint.h>
#include <sys/types.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define MB_CUR_MAX __ctype_get_mb_cur_max()
#ifdef _WIN32
#define RAND_MAX 0x7fff
#else
#define RAND_MAX 0x7fffffff
#endif

typedef struct __ABI_LSP_UNMODELLED { int quot, rem; } div_t;
typedef struct __ABI_LSP_UNMODELLED { long quot, rem; } ldiv_t;
typedef struct __ABI_LSP_UNMODELLED { long long quot, rem; } lldiv_t;
__ABI_LSP_C div_t div(int, int);
__ABI_LSP_C ldiv_t ldiv(long, long);
__ABI_LSP_C lldiv_t lldiv(long long, long long);

__ABI_LSP_C void *malloc(size_t) __ABI_LSP_NOTHROW, free(void *) __ABI_LSP_NOTHROW,
    *calloc(size_t, size_t), *realloc(void *, size_t), *aligned_alloc(size_t, size_t),
    srand(unsigned),
    qsort(void *, size_t, size_t, int (*)(const void *, const void *));
__ABI_LSP_C __attribute__((noreturn)) void abort(void), exit(int);
__ABI_LSP_C int abs(int), atoi(const char *), rand(void), atexit(void (*)(void)),
    system(const char *),
    mbtowc(wchar_t *, const char *, size_t);
__ABI_LSP_C long labs(long), atol(const char *), strtol(const char *, char **, int);
__ABI_LSP_C long long llabs(long long), atoll(const char *), strtoll(const char *, char **, int);
__ABI_LSP_C unsigned long strtoul(const char *, char **, int);
__ABI_LSP_C unsigned long long strtoull(const char *, char **, int);
__ABI_LSP_C float strtof(const char *, char **), strtof_l(const char *, char **, locale_t);
__ABI_LSP_C double atof(const char *), strtod(const char *, char **),
    strtod_l(const char *, char **, locale_t);
__ABI_LSP_C long double strtold(const char *, char **), strtold_l(const char *, char **, locale_t);
__ABI_LSP_C char *getenv(const char *);
__ABI_LSP_C size_t __ctype_get_mb_cur_max(void);
