// Types of the runtime API that differ only in their prefix. The includer defines __ABI_LSP_API to
// add it, and has declared dim3.
#pragma once
#include "keywords.h"

#define __API __ABI_LSP_API
enum __API(MemcpyKind) {
  __API(MemcpyHostToHost), __API(MemcpyHostToDevice), __API(MemcpyDeviceToHost),
  __API(MemcpyDeviceToDevice), __API(MemcpyDefault)
};
enum __API(ChannelFormatKind) {
  __API(ChannelFormatKindSigned), __API(ChannelFormatKindUnsigned), __API(ChannelFormatKindFloat),
  __API(ChannelFormatKindNone)
};
enum __API(ResourceType) {
  __API(ResourceTypeArray), __API(ResourceTypeMipmappedArray), __API(ResourceTypeLinear),
  __API(ResourceTypePitch2D)
};
enum __API(TextureAddressMode) {
  __API(AddressModeWrap), __API(AddressModeClamp), __API(AddressModeMirror),
  __API(AddressModeBorder)
};
enum __API(TextureFilterMode) { __API(FilterModePoint), __API(FilterModeLinear) };
enum __API(TextureReadMode) { __API(ReadModeElementType), __API(ReadModeNormalizedFloat) };
enum __API(ComputeMode) {
  __API(ComputeModeDefault), __API(ComputeModeExclusive), __API(ComputeModeProhibited),
  __API(ComputeModeExclusiveProcess)
};
enum __API(StreamCaptureMode) {
  __API(StreamCaptureModeGlobal), __API(StreamCaptureModeThreadLocal),
  __API(StreamCaptureModeRelaxed)
};
enum __API(FuncAttribute) {
  __API(FuncAttributeMaxDynamicSharedMemorySize) = 8,
  __API(FuncAttributePreferredSharedMemoryCarveout)
};

typedef struct __API(Array) *__API(Array_t);
typedef const struct __API(Array) *__API(Array_const_t);
typedef struct __API(MipmappedArray) *__API(MipmappedArray_t);
typedef void (*__API(HostFn_t))(void *);

struct __API(PitchedPtr) { void *ptr; size_t pitch, xsize, ysize; };
struct __API(Extent) { size_t width, height, depth; };
struct __API(Pos) { size_t x, y, z; };
struct __API(ChannelFormatDesc) { int x, y, z, w; __API(ChannelFormatKind) f; };

// Host code fills these in. They change between releases, and hold only their commonest fields.
struct __ABI_LSP_UNMODELLED __API(ResourceDesc) {
  __API(ResourceType) resType;
  struct __ABI_LSP_UNMODELLED {
    struct __ABI_LSP_UNMODELLED {
      __API(Array_t) array;
      __API(MipmappedArray_t) mipmap;
      void *devPtr;
      __API(ChannelFormatDesc) desc;
      size_t sizeInBytes, width, height, pitchInBytes;
    } array, mipmap, linear, pitch2D;
  } res;
};
struct __ABI_LSP_UNMODELLED __API(TextureDesc) {
  __API(TextureAddressMode) addressMode[3];
  __API(TextureFilterMode) filterMode, mipmapFilterMode;
  __API(TextureReadMode) readMode;
  int sRGB, normalizedCoords;
  float borderColor[4], minMipmapLevelClamp, maxMipmapLevelClamp;
};
struct __ABI_LSP_UNMODELLED __API(Memcpy3DParms) {
  __API(Array_t) srcArray, dstArray;
  __API(Pos) srcPos, dstPos;
  __API(PitchedPtr) srcPtr, dstPtr;
  __API(Extent) extent;
  __API(MemcpyKind) kind;
};
struct __ABI_LSP_UNMODELLED __API(FuncAttributes) {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};
struct __ABI_LSP_UNMODELLED __API(KernelNodeParams) {
#ifdef HIP_INCLUDE_HIP_HIP_RUNTIME_API_H
  dim3 blockDim;
  void **extra, *func;
  dim3 gridDim;
  void **kernelParams;
  unsigned sharedMemBytes;
#else
  void *func;
  dim3 gridDim, blockDim;
  unsigned sharedMemBytes;
  void **kernelParams, **extra;
#endif
};
struct __ABI_LSP_UNMODELLED __API(MemsetParams) {
  void *dst;
  size_t pitch, width, height;
  unsigned value, elementSize;
};
#define __ABI_LSP_DEVICE_PROPERTIES                                                                \
  char name[256];                                                                                  \
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin,                 \
      sharedMemPerMultiprocessor, memPitch, textureAlignment;                                      \
  int major, minor, multiProcessorCount, warpSize, regsPerBlock, maxThreadsPerBlock,               \
      maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3], clockRate, memoryClockRate,   \
      memoryBusWidth, l2CacheSize, computeMode, integrated, canMapHostMemory, concurrentKernels,   \
      managedMemory, concurrentManagedAccess, unifiedAddressing, cooperativeLaunch,                \
      asyncEngineCount, ECCEnabled, pciBusID, pciDeviceID, pciDomainID;
#undef __API
