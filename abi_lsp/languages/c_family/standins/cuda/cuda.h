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
typedef struct CUlinkState_st *CUlinkState;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUtensorMap_st { __align__(128) cuuint64_t opaque[16]; } CUtensorMap;

typedef enum cudaError_enum {
  CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_INITIALIZED,
  CUDA_ERROR_DEINITIALIZED, CUDA_ERROR_NOT_FOUND = 500, CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_NOT_SUPPORTED = 801, CUDA_ERROR_UNKNOWN = 999
} CUresult;

// They change between releases, and hold only what says how a kernel is launched.
#define __ABI_LSP_SHAPE                                                                            \
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes
typedef struct __ABI_LSP_UNMODELLED CUlaunchConfig_st {
  __ABI_LSP_SHAPE;
  CUstream hStream;
  struct CUlaunchAttribute_st *attrs;
  unsigned numAttrs;
} CUlaunchConfig;
typedef struct __ABI_LSP_UNMODELLED CUDA_KERNEL_NODE_PARAMS_v2_st {
  CUfunction func;
  __ABI_LSP_SHAPE;
  void **kernelParams, **extra;
} CUDA_KERNEL_NODE_PARAMS;

#define __CALL(name) cu##name(__ABI_LSP_ANY)
CUresult __CALL(Init), __CALL(GetErrorName), __CALL(GetErrorString), __CALL(DeviceGet),
    __CALL(DeviceGetCount), __CALL(DeviceGetName), __CALL(DeviceGetAttribute), __CALL(CtxCreate),
    __CALL(CtxDestroy), __CALL(CtxGetCurrent), __CALL(CtxSetCurrent), __CALL(CtxSynchronize),
    __CALL(ModuleLoad), __CALL(ModuleLoadData), __CALL(ModuleLoadDataEx),
    __CALL(ModuleLoadFatBinary), __CALL(ModuleUnload), __CALL(ModuleGetFunction),
    __CALL(ModuleGetGlobal), __CALL(LibraryLoadData), __CALL(LibraryLoadFromFile),
    __CALL(LibraryGetKernel), __CALL(KernelGetFunction), __CALL(MemAlloc), __CALL(MemFree),
    __CALL(MemcpyHtoD), __CALL(MemcpyDtoH), __CALL(StreamCreate), __CALL(StreamDestroy),
    __CALL(StreamSynchronize), __CALL(TensorMapEncodeTiled), __CALL(LaunchCooperativeKernel),
    __CALL(LaunchKernelEx), __CALL(GraphAddKernelNode), __CALL(GraphKernelNodeSetParams),
    __CALL(GraphExecKernelNodeSetParams);
#undef __CALL
CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra);

#define CU_LAUNCH_PARAM_END ((void *)0)
#define CU_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define CU_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)
