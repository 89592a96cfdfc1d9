// Calls of the runtime API that differ only in their prefix. Only launches say anything about
// kernel arguments, so the others take whatever they are given, which is also quickest to parse.
#pragma once
#include "traits.h"

#define __API __ABI_LSP_API
#define __CALL(name) __ABI_LSP_API(name)(...)
__ABI_LSP_HD __API(Error_t) __CALL(GetLastError), __CALL(PeekAtLastError), __CALL(GetDevice),
    __CALL(GetDeviceCount), __CALL(GetDeviceProperties), __CALL(SetDevice), __CALL(SetDeviceFlags),
    __CALL(DriverGetVersion), __CALL(RuntimeGetVersion), __CALL(DeviceSynchronize),
    __CALL(DeviceReset), __CALL(DeviceGetAttribute), __CALL(DeviceGetLimit), __CALL(DeviceSetLimit),
    __CALL(DeviceCanAccessPeer), __CALL(DeviceEnablePeerAccess), __CALL(DeviceDisablePeerAccess),
    __CALL(MallocAsync), __CALL(MallocManaged),
    __CALL(MallocPitch), __CALL(Malloc3D), __CALL(MallocArray), __CALL(Malloc3DArray),
    __CALL(HostAlloc), __CALL(HostRegister), __CALL(HostUnregister), __CALL(HostGetDevicePointer),
    __CALL(FreeAsync), __CALL(FreeArray), __CALL(MemGetInfo),
    __CALL(MemAdvise), __CALL(MemPrefetchAsync), __CALL(Memcpy), __CALL(MemcpyAsync),
    __CALL(Memcpy2D), __CALL(Memcpy2DAsync), __CALL(Memcpy2DToArray), __CALL(Memcpy3D),
    __CALL(MemcpyToArray), __CALL(MemcpyPeer), __CALL(MemcpyPeerAsync), __CALL(Memset),
    __CALL(MemsetAsync), __CALL(Memset2D), __CALL(StreamCreate), __CALL(StreamCreateWithFlags),
    __CALL(StreamCreateWithPriority), __CALL(StreamDestroy), __CALL(StreamQuery),
    __CALL(StreamSynchronize), __CALL(StreamWaitEvent), __CALL(StreamAddCallback),
    __CALL(StreamAttachMemAsync), __CALL(StreamBeginCapture), __CALL(StreamEndCapture),
    __CALL(EventCreate), __CALL(EventCreateWithFlags), __CALL(EventDestroy), __CALL(EventRecord),
    __CALL(EventQuery), __CALL(EventSynchronize), __CALL(EventElapsedTime), __CALL(GraphCreate),
    __CALL(GraphDestroy), __CALL(GraphInstantiate), __CALL(GraphLaunch), __CALL(GraphExecDestroy),
    __CALL(GraphGetNodes), __CALL(GraphAddKernelNode), __CALL(GraphAddMemcpyNode),
    __CALL(GraphKernelNodeSetParams), __CALL(GraphExecKernelNodeSetParams),
    __CALL(GraphAddMemsetNode), __CALL(CreateTextureObject), __CALL(DestroyTextureObject),
    __CALL(CreateSurfaceObject), __CALL(DestroySurfaceObject), __CALL(GraphicsMapResources),
    __CALL(GraphicsUnmapResources), __CALL(GraphicsUnregisterResource),
    __CALL(GraphicsResourceGetMappedPointer), __CALL(LaunchHostFunc);
__ABI_LSP_HD const char *__CALL(GetErrorString), *__CALL(GetErrorName);
#undef __CALL

// Thrust takes these as template arguments.
template <class T> __ABI_LSP_HD __API(Error_t) __API(Malloc)(T **, size_t);
template <class T> __API(Error_t) __API(MallocHost)(T **, size_t);
template <class T> __API(Error_t) __API(MallocHost)(T **, size_t, unsigned);
__ABI_LSP_HD __API(Error_t) __API(Free)(void *), __API(FreeHost)(void *);

// These take a kernel, which only a template resolves and instantiates, or a device variable.
#define __ABI_LSP_FORWARD(result, name)                                                            \
  template <class... A> __ABI_LSP_HD result __ABI_LSP_API(name)(A &&...) __ABI_LSP_BODY
__ABI_LSP_EACH(__ABI_LSP_FORWARD, __API(Error_t), MemcpyToSymbol, MemcpyToSymbolAsync,
               MemcpyFromSymbol, MemcpyFromSymbolAsync, GetSymbolAddress, GetSymbolSize)
__ABI_LSP_EACH(__ABI_LSP_FORWARD, __API(Error_t), FuncGetAttributes, FuncSetAttribute,
               FuncSetCacheConfig, OccupancyMaxPotentialBlockSize,
               OccupancyMaxActiveBlocksPerMultiprocessor)

#define __ABI_LSP_LAUNCH(result, name)                                                             \
  result __ABI_LSP_API(name)(const void *func, dim3 gridDim, dim3 blockDim, void **args,           \
                             size_t sharedMem = 0, __ABI_LSP_API(Stream_t) stream = 0);            \
  template <class T>                                                                               \
  result __ABI_LSP_API(name)(T *func, dim3 gridDim, dim3 blockDim, void **args,                    \
                             size_t sharedMem = 0, __ABI_LSP_API(Stream_t) stream = 0) __ABI_LSP_BODY
__ABI_LSP_EACH(__ABI_LSP_LAUNCH, __API(Error_t), LaunchKernel, LaunchCooperativeKernel)

// clang turns <<<...>>> into a call of one of these, by the SDK version that it assumes.
#define __ABI_LSP_CONFIGURE(name)                                                                  \
  extern "C" __ABI_LSP_HD __ABI_LSP_API(Error_t)                                                   \
      name(dim3 gridDim, dim3 blockDim, size_t sharedMem = 0, __ABI_LSP_API(Stream_t) stream = 0);
__ABI_LSP_CONFIGURE(__API(ConfigureCall))

template <class T = void> __API(ChannelFormatDesc) __API(CreateChannelDesc)(...);
__API(PitchedPtr) __ABI_LSP_API_MAKE(PitchedPtr)(void *, size_t, size_t, size_t);
__API(Extent) __ABI_LSP_API_MAKE(Extent)(size_t, size_t, size_t);
__API(Pos) __ABI_LSP_API_MAKE(Pos)(size_t, size_t, size_t);
#undef __API
