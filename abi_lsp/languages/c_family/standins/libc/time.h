#pragma once
#include "abi_lsp_libc.h"

#ifdef _WIN32
#define CLOCKS_PER_SEC 1000L
#else
#define CLOCKS_PER_SEC 1000000L
#endif

struct __ABI_LSP_UNMODELLED tm {
  int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst;
};
struct timespec { time_t tv_sec; long tv_nsec; };
__ABI_LSP_C clock_t clock(void);
__ABI_LSP_C time_t time(time_t *);
__ABI_LSP_C size_t strftime_l(char *, size_t, const char *, const struct tm *, locale_t);
