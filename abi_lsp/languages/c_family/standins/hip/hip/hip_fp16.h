#pragma once
#include "hip_vector_types.h"
#include "hip_version.h"
#include "../../common/small_floats.h"

typedef _Float16 _Float16_2 __attribute__((ext_vector_type(2)));

struct __half_raw { union { _Float16 data; unsigned short x; }; };
struct __half {
  __ABI_LSP_NUMBER(__half, __half_raw)
protected:
  union { _Float16 data; unsigned short __x; };
};

#if HIP_VERSION_MAJOR >= 6
#define __ABI_LSP_HALVES(Half) union { struct { Half x, y; }; _Float16_2 data; };
#else
#define __ABI_LSP_HALVES(Half) union { _Float16_2 data; struct { unsigned short x, y; }; };
#endif
struct __half2_raw { __ABI_LSP_HALVES(__half_raw) };
struct __half2 {
  __ABI_LSP_HALVES(__half)
  __ABI_LSP_PAIR(__half2, __half, __half2_raw)
};

typedef __half half;
typedef __half2 half2;
__ABI_LSP_FLOAT16_FUNCTIONS(__half, __half2, half)
