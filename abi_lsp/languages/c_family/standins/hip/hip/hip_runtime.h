#pragma once
#define HIP_INCLUDE_HIP_HIP_RUNTIME_H
#include "hip_runtime_api.h"
#include "hip_vector_types.h"
#include "../../common/c_library.h"
#include "../../common/intrinsics.h"

typedef unsigned char uchar;
typedef unsigned long long ullong;

extern const __device__ dim3 threadIdx, blockIdx, blockDim, gridDim;
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

// Code sizes arrays by these, and clang no longer defines the macro. SPIR-V leaves the width to the
// driver, so there it is no constant and such an array is an error.
#if !defined(__AMDGCN_WAVEFRONT_SIZE) && !defined(__SPIRV__)
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__) || defined(__GFX13__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
#ifdef __AMDGCN_WAVEFRONT_SIZE
constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;
#else
extern const __device__ int warpSize;
#endif

__device__ unsigned __lane_id(), __popc(unsigned), __popcll(unsigned long long), __ffs(int),
    __ffsll(long long);
__device__ unsigned long long __ballot(int), __ballot_sync(unsigned long long, int), __activemask();
__device__ long long wall_clock64();
__ABI_LSP_GENERIC T unsafeAtomicAdd(T *, __abi_lsp::same<T>, Rest...);

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
// The parentheses come first, to protect the commas that HIP_KERNEL_NAME expands to.
#define hipLaunchKernelGGL(kernel, ...) __ABI_LSP_LAUNCH_GGL((kernel), __VA_ARGS__)
#define __ABI_LSP_LAUNCH_GGL(kernel, grid, block, bytes, stream, ...)                              \
  do {                                                                                             \
    kernel<<<(grid), (block), (bytes), (stream)>>>(__VA_ARGS__);                                   \
  } while (0)
