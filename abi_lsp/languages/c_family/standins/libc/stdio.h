#pragma once
#include "abi_lsp_libc.h"

#define EOF (-1)
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

__ABI_LSP_C FILE *stdin, *stdout, *stderr, *fopen(const char *, const char *),
    *fdopen(int, const char *);
__ABI_LSP_C int printf(const char *, ...), fprintf(FILE *, const char *, ...),
    sprintf(char *, const char *, ...), snprintf(char *, size_t, const char *, ...),
    vfprintf(FILE *, const char *, __builtin_va_list),
    vsnprintf(char *, size_t, const char *, __builtin_va_list),
    vasprintf(char **, const char *, __builtin_va_list), scanf(const char *, ...),
    sscanf(const char *, const char *, ...), fscanf(FILE *, const char *, ...), puts(const char *),
    fputs(const char *, FILE *), putchar(int), fputc(int, FILE *), getchar(void), getc(FILE *),
    fgetc(FILE *), ungetc(int, FILE *), fflush(FILE *), fclose(FILE *), feof(FILE *),
    ferror(FILE *), fseek(FILE *, long, int), fseeko(FILE *, long, int), remove(const char *);
__ABI_LSP_C long ftell(FILE *), ftello(FILE *);
__ABI_LSP_C size_t fread(void *, size_t, size_t, FILE *),
    fwrite(const void *, size_t, size_t, FILE *);
__ABI_LSP_C char *fgets(char *, int, FILE *);
__ABI_LSP_C void perror(const char *), rewind(FILE *), setbuf(FILE *, char *);
