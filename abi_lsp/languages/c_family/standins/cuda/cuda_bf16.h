#pragma once
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__
#include "cuda_fp16.h"

__ABI_LSP_FLOAT16_TYPES(__nv_bfloat16, __nv_bfloat162)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
__ABI_LSP_FLOAT16_FUNCTIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)
