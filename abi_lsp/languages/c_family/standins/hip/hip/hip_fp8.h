// As in HIP 6.2; 5.2 has no such header.
#pragma once
#include "hip_bf16.h"
#include "hip_fp16.h"

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned int __hip_fp8x4_storage_t;
#define __ABI_LSP_FP8(prefix, format)                                                              \
  __ABI_LSP_PACKED_FLOATS(, prefix##_##format, prefix##_storage_t)                                 \
  __ABI_LSP_PACKED_FLOATS(, prefix##x2_##format, prefix##x2_storage_t)                             \
  __ABI_LSP_PACKED_FLOATS(, prefix##x4_##format, prefix##x4_storage_t)
__ABI_LSP_EACH(__ABI_LSP_FP8, __hip_fp8, e4m3, e5m2, e4m3_fnuz, e5m2_fnuz)
