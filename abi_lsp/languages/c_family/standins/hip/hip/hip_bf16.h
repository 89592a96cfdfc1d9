// HIP 5.2 has no such header.
#pragma once
#include "hip_vector_types.h"
#include "../../common/small_floats.h"

#if HIP_VERSION_MAJOR >= 7
typedef struct __align__(2) { unsigned short x; } __hip_bfloat16_raw;
typedef struct __align__(4) { unsigned short x, y; } __hip_bfloat162_raw;
typedef __bf16 __bf16_2 __attribute__((ext_vector_type(2)));
struct __align__(2) __hip_bfloat16 {
  __ABI_LSP_NUMBER(__hip_bfloat16, __hip_bfloat16_raw)
protected:
  union { unsigned short __x; __bf16 __x_bf16; };
};
struct __align__(4) __hip_bfloat162 {
  union { struct { __hip_bfloat16 x, y; }; __bf16_2 __xy_bf162; };
  __ABI_LSP_PAIR(__hip_bfloat162, __hip_bfloat16, __hip_bfloat162_raw)
  __ABI_LSP_COPIED_BY_HAND(__hip_bfloat162)
};
#else
__ABI_LSP_FLOAT16_TYPES(__hip_bfloat16, __hip_bfloat162)
#endif
__ABI_LSP_FLOAT16_FUNCTIONS(__hip_bfloat16, __hip_bfloat162, bfloat16)
