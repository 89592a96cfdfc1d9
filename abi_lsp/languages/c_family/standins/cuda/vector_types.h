#pragma once
#define __VECTOR_TYPES_H__
#include "abi_lsp_prelude.h"
#include "../common/vectors.h"

// Two or four elements are aligned to their size, up to 16 bytes. Only an alignment that is written
// out survives `#pragma pack` on Windows, so the other vectors must not have one.
#define __ABI_LSP_VECTORS(name, T, align4)                                                         \
  struct name##1 { T x; };                                                                         \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                             \
  struct name##3 { T x, y, z; };                                                                   \
  struct __align__(align4) name##4 { T x, y, z, w; };
#define __ABI_LSP_NARROW(name, T) __ABI_LSP_VECTORS(name, T, 4 * sizeof(T))
#define __ABI_LSP_WIDE(name, T)                                                                    \
  __ABI_LSP_VECTORS(name, T, 16)                                                                   \
  struct __align__(16) name##4_16a { T x, y, z, w; };                                              \
  struct __align__(32) name##4_32a { T x, y, z, w; };
__ABI_LSP_NARROW_ELEMENTS(__ABI_LSP_NARROW, signed char)
__ABI_LSP_WIDE_ELEMENTS(__ABI_LSP_WIDE)

struct dim3 {
  unsigned x, y, z;
  __ABI_LSP_HD constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __ABI_LSP_HD constexpr dim3(uint3 v) : dim3(v.x, v.y, v.z) {}
  __ABI_LSP_HD constexpr operator uint3() const { return {x, y, z}; }
};
