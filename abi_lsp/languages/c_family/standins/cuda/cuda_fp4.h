#pragma once
#define __CUDA_FP4_H__
#include "cuda_fp6.h"

typedef unsigned char __nv_fp4_storage_t, __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp4x4_storage_t;
__ABI_LSP_FORMAT(__nv_fp4, e2m1)
enum __nv_fp4_interpretation_t { __NV_E2M1 };
__ABI_LSP_NARROW_TO(fp4)
