#pragma once
#define __CUDA_RUNTIME_API_H__
#include "driver_types.h"
#include "../common/runtime_calls.h"

#define CUDART_VERSION __ABI_LSP_CUDA_VERSION
#define CUDARTAPI
#define CUDART_CB

__ABI_LSP_CONFIGURE(__cudaPushCallConfiguration)
// What clang calls for a launch from device code.
extern "C" __device__ cudaError_t cudaLaunchDevice(void *func, void *parameterBuffer, dim3 gridDim,
                                                   dim3 blockDim, unsigned sharedMem, cudaStream_t);
extern "C" __device__ void *cudaGetParameterBuffer(size_t alignment, size_t size);

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments &&...args) __ABI_LSP_BODY
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args);
__device__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned),
    cudaGridDependencySynchronize(), cudaTriggerProgrammaticLaunchCompletion();
