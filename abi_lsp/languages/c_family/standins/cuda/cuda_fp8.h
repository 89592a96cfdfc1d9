#pragma once
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__
#include "cuda_bf16.h"
#include "device_types.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned int __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

#define __ABI_LSP_PACKED(prefix, format)                                                           \
  __ABI_LSP_PACKED_FLOATS(__align__(sizeof(prefix##_storage_t)),                                   \
                          prefix##_##format, prefix##_storage_t)
#define __ABI_LSP_FORMAT(prefix, format)                                                           \
  __ABI_LSP_PACKED(prefix, format) __ABI_LSP_PACKED(prefix##x2, format)                            \
  __ABI_LSP_PACKED(prefix##x4, format)
__ABI_LSP_EACH(__ABI_LSP_FORMAT, __nv_fp8, e4m3, e5m2, e8m0)

#define __ABI_LSP_NARROW_TO(format)                                                                \
  __ABI_LSP_HD __nv_fp8_storage_t __nv_cvt_float_to_##format(float, ...),                          \
      __nv_cvt_double_to_##format(double, ...), __nv_cvt_halfraw_to_##format(__half_raw, ...),     \
      __nv_cvt_bfloat16raw_to_##format(__nv_bfloat16_raw, ...);                                    \
  __ABI_LSP_HD __half_raw __nv_cvt_##format##_to_halfraw(__nv_fp8_storage_t, ...);
__ABI_LSP_NARROW_TO(fp8)
__ABI_LSP_NARROW_TO(e8m0)
__ABI_LSP_HD __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t);
