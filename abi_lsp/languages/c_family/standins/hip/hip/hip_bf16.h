// As in HIP 6.2; 5.2 has no such header.
#pragma once
#include "hip_vector_types.h"
#include "../../common/small_floats.h"

__ABI_LSP_FLOAT16_TYPES(__hip_bfloat16, __hip_bfloat162)
__ABI_LSP_FLOAT16_FUNCTIONS(__hip_bfloat16, __hip_bfloat162, bfloat16)
