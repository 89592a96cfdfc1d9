#pragma once
#include "vector_types.h"

#define __ABI_LSP_WIDE_MAKERS(name, T)                                                             \
  __ABI_LSP_MAKERS(name, T)                                                                        \
  __ABI_LSP_MAKE(name##4_16a, T, T, T, T) __ABI_LSP_MAKE(name##4_32a, T, T, T, T)
__ABI_LSP_NARROW_ELEMENTS(__ABI_LSP_MAKERS, signed char)
__ABI_LSP_WIDE_ELEMENTS(__ABI_LSP_WIDE_MAKERS)
