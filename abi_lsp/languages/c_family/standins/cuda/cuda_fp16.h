#pragma once
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__
#include "vector_types.h"
#include "../common/small_floats.h"

__ABI_LSP_FLOAT16_TYPES(__half, __half2)
typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
__ABI_LSP_FLOAT16_FUNCTIONS(__half, __half2, half)
