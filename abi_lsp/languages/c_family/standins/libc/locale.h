#pragma once
#include "abi_lsp_libc.h"

// libc++ needs these to be there. Their values are not any library's.
enum {
  LC_ALL, LC_ALL_MASK, LC_COLLATE_MASK, LC_CTYPE_MASK, LC_MESSAGES_MASK, LC_MONETARY_MASK,
  LC_NUMERIC_MASK, LC_TIME_MASK
};
struct lconv;
__ABI_LSP_C struct lconv *localeconv(void);
__ABI_LSP_C char *setlocale(int, const char *);
__ABI_LSP_C locale_t newlocale(int, const char *, locale_t), uselocale(locale_t);
__ABI_LSP_C void freelocale(locale_t);
