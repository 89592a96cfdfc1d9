#pragma once
#include "abi_lsp_libc.h"

__ABI_LSP_C void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t),
    *memset(void *, int, size_t), *memchr(const void *, int, size_t);
__ABI_LSP_C int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *),
    strncmp(const char *, const char *, size_t), strcasecmp(const char *, const char *),
    strncasecmp(const char *, const char *, size_t),
    strcoll_l(const char *, const char *, locale_t);
__ABI_LSP_C size_t strlen(const char *), strxfrm_l(char *, const char *, size_t, locale_t);
__ABI_LSP_C char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t),
    *strcat(char *, const char *), *strchr(const char *, int), *strrchr(const char *, int),
    *strstr(const char *, const char *), *strpbrk(const char *, const char *),
    *strtok(char *, const char *), *strdup(const char *), *strerror(int);
