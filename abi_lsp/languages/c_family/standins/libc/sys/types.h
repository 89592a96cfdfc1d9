#pragma once
#include "../abi_lsp_libc.h"

#ifndef _WIN32
typedef long ssize_t, off_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#endif
