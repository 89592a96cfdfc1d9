#pragma once
#define HIP_INCLUDE_HIP_HIP_RUNTIME_API_H
#include "../abi_lsp_prelude.h"
#include "../../common/integers.h"
#include "hip_version.h"

struct dim3 {
  uint32_t x, y, z;
  __ABI_LSP_HD constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

enum hipError_t {
  hipSuccess, hipErrorInvalidValue, hipErrorOutOfMemory, hipErrorMemoryAllocation = 2,
  hipErrorNotInitialized, hipErrorInvalidConfiguration = 9, hipErrorNoDevice = 100,
  hipErrorInvalidDevice, hipErrorNotReady = 600, hipErrorPeerAccessAlreadyEnabled = 704,
  hipErrorLaunchFailure = 719, hipErrorNotSupported = 801, hipErrorUnknown = 999
};
enum hipSurfaceBoundaryMode { hipBoundaryModeZero, hipBoundaryModeTrap, hipBoundaryModeClamp };
enum hipDeviceAttribute_t {
  hipDeviceAttributeCooperativeLaunch = 10, hipDeviceAttributeComputeCapabilityMajor = 23,
  hipDeviceAttributeMaxGridDimX = 29, hipDeviceAttributeMaxThreadsPerBlock = 56,
  hipDeviceAttributeComputeCapabilityMinor = 61, hipDeviceAttributeMultiprocessorCount = 63,
  hipDeviceAttributeMaxSharedMemoryPerBlock = 74, hipDeviceAttributeWarpSize = 87
};

typedef int hipDevice_t;
typedef void *hipDeviceptr_t;
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
typedef struct ihipCtx_t *hipCtx_t;
typedef struct ihipModule_t *hipModule_t;
typedef struct ihipModuleSymbol_t *hipFunction_t;
typedef struct ihipMemPoolHandle_t *hipMemPool_t;
typedef struct ihipGraph *hipGraph_t;
typedef struct hipGraphNode *hipGraphNode_t;
typedef struct hipGraphExec *hipGraphExec_t;
typedef struct _hipGraphicsResource hipGraphicsResource, *hipGraphicsResource_t;
typedef struct __hip_texture *hipTextureObject_t;
typedef struct __hip_surface *hipSurfaceObject_t;

#define __ABI_LSP_API(name) hip##name
#define __ABI_LSP_API_MAKE(name) make_hip##name
#include "../../common/runtime_types.h"
#include "../../common/runtime_calls.h"
__ABI_LSP_CONFIGURE(__hipPushCallConfiguration)

// HIP 6 renames the struct with a macro, and so changes the symbols that mention it.
#if HIP_VERSION_MAJOR >= 6
#define hipDeviceProp_t hipDeviceProp_tR0600
#endif
struct __ABI_LSP_UNMODELLED hipDeviceProp_t {
  __ABI_LSP_DEVICE_PROPERTIES
  char gcnArchName[256];
  int asicRevision;
  size_t maxSharedMemoryPerMultiProcessor;
};

hipError_t hipInit(...), hipHostMalloc(...), hipHostFree(...), hipMemcpyWithStream(...),
    hipMemcpyHtoD(...), hipMemcpyDtoH(...), hipMemcpyDtoD(...), hipModuleLoad(...),
    hipModuleLoadData(...), hipModuleUnload(...), hipModuleGetFunction(...),
    hipModuleLoadDataEx(...), hipModuleLaunchCooperativeKernel(...), hipExtModuleLaunchKernel(...);
hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                 unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                 unsigned blockDimZ, unsigned sharedMemBytes, hipStream_t stream,
                                 void **kernelParams, void **extra);

#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)
#define HIP_LAUNCH_PARAM_END ((void *)3)
#define hipStreamPerThread ((hipStream_t)2)
#define hipStreamDefault 0
#define hipStreamNonBlocking 1
#define hipEventDefault 0
#define hipEventBlockingSync 1
#define hipEventDisableTiming 2
#define hipHostMallocDefault 0
#define hipHostMallocPortable 1
#define hipHostMallocMapped 2
#define hipHostRegisterDefault 0
#define hipMemAttachGlobal 1
