#pragma once
#define __CUDA_FP6_H__
#include "cuda_fp8.h"

typedef unsigned char __nv_fp6_storage_t;
typedef unsigned short __nv_fp6x2_storage_t;
typedef unsigned int __nv_fp6x4_storage_t;
__ABI_LSP_EACH(__ABI_LSP_FORMAT, __nv_fp6, e2m3, e3m2)
enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 };
__ABI_LSP_NARROW_TO(fp6)
