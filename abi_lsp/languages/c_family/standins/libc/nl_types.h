#pragma once
#include "abi_lsp_libc.h"

#define NL_CAT_LOCALE 1
typedef void *nl_catd;
__ABI_LSP_C nl_catd catopen(const char *, int);
__ABI_LSP_C char *catgets(nl_catd, int, int, const char *);
__ABI_LSP_C int catclose(nl_catd);
