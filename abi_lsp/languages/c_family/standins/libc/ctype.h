#pragma once
#include "abi_lsp_libc.h"

__ABI_LSP_C int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int),
    islower(int), isprint(int), ispunct(int), isspace(int), isupper(int), isxdigit(int),
    tolower(int), toupper(int), tolower_l(int, locale_t), toupper_l(int, locale_t);
