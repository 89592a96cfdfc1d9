// The driver API: its handles, tensor maps and launches.
#pragma once
#define __cuda_cuda_h__
#include "abi_lsp_prelude.h"
#include "../common/integers.h"

#ifndef CUDA_VERSION
#define CUDA_VERSION __ABI_LSP_CUDA_VERSION
#endif
#define CUDAAPI
#define CUDA_CB

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t, CUgraphConditionalHandle;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr, CUtexObject, CUsurfObject;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUlib_st *CUlibrary;
typedef struct CUfunc_st *CUfunction;
typedef struct CUkern_st *CUkernel;
typedef struct CUarray_st *CUarray;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraph_st *CUgraph;
typedef struct CUtensorMap_st { alignas(128) cuuint64_t opaque[16]; } CUtensorMap;

typedef enum cudaError_enum {
  CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_INITIALIZED,
  CUDA_ERROR_DEINITIALIZED, CUDA_ERROR_NOT_FOUND = 500, CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_NOT_SUPPORTED = 801, CUDA_ERROR_UNKNOWN = 999
} CUresult;

CUresult cuInit(...), cuGetErrorName(...), cuGetErrorString(...), cuDeviceGet(...),
    cuDeviceGetCount(...), cuDeviceGetName(...), cuDeviceGetAttribute(...), cuCtxCreate(...),
    cuCtxDestroy(...), cuCtxGetCurrent(...), cuCtxSetCurrent(...), cuCtxSynchronize(...),
    cuModuleLoad(...), cuModuleLoadData(...), cuModuleUnload(...), cuModuleGetFunction(...),
    cuMemAlloc(...), cuMemFree(...), cuMemcpyHtoD(...), cuMemcpyDtoH(...), cuStreamCreate(...),
    cuStreamDestroy(...), cuStreamSynchronize(...), cuTensorMapEncodeTiled(...);
CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra);

#define CU_LAUNCH_PARAM_END ((void *)0)
#define CU_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define CU_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)
