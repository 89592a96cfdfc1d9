// Kernels take pointers to these states, and for that the names are enough.
#pragma once
#include "cuda_runtime.h"

#define __ABI_LSP_STATE(prefix, name)                                                              \
  typedef struct __ABI_LSP_UNMODELLED prefix##name {} prefix##name##_t;
__ABI_LSP_EACH(__ABI_LSP_STATE, curandState, XORWOW, Philox4_32_10, MRG32k3a, Mtgp32, Sobol32,
               Sobol64, ScrambledSobol32, ScrambledSobol64)
typedef curandStateXORWOW curandState, curandState_t;

__device__ void curand_init(...);
__device__ unsigned curand(void *);
__device__ uint4 curand4(void *);
__device__ float curand_uniform(void *), curand_normal(void *);
__device__ float2 curand_normal2(void *);
__device__ float4 curand_uniform4(void *), curand_normal4(void *);
__device__ double curand_uniform_double(void *), curand_normal_double(void *);
