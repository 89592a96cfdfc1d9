// The keywords of nvcc. The SDK's type names are left free.
#pragma once
#include "../common/keywords.h"

#if !defined(__CUDACC__) && !defined(__ABI_LSP_HOST_FILE)
#define __CUDACC__ 1
#endif

#ifndef __ABI_LSP_CUDA_VERSION
#define __ABI_LSP_CUDA_VERSION 13000
#endif

// clang, unlike nvcc, includes <cuda.h> in every file; CCCL takes the release from this macro then.
#if !defined(__NVCC__) && !defined(CUDA_VERSION)
#define CUDA_VERSION __ABI_LSP_CUDA_VERSION
#endif

// clang knows managed variables only in HIP.
#define __managed__ __device__ __attribute__((annotate("managed")))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __builtin_align__(n) __align__(n)
#define __block_size__(...)
#define __maxnreg__(n)
#define __local_maxnreg__(n)
#define __inline_hint__
#define __nv_pure__
#define __device_builtin__
