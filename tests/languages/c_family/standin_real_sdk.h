// Lets clang read the real SDK headers with no toolkit around them.
#ifdef __HIP__
#define __AMDGCN_WAVEFRONT_SIZE 64
// The wrapper would want a header of Microsoft's for functions that the probe does not use.
#pragma push_macro("_MSC_VER")
#undef _MSC_VER
#include <__clang_hip_runtime_wrapper.h>
#pragma pop_macro("_MSC_VER")
#include <hip/hip_version.h>
#if HIP_VERSION_MAJOR < 7
// HIP 5.2 counts on clang to declare these, which it no longer does.
extern "C" __device__ double __ocml_floor_f64(double), __ocml_rint_f64(double),
    __ocml_ceil_f64(double);
// It has its own declarations of the half functions, for compilers with no wrapper.
#pragma push_macro("__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__")
#include <hip/amd_detail/host_defines.h>
#undef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
#include <hip/amd_detail/hip_fp16_math_fwd.h>
#pragma pop_macro("__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__")
extern "C" __device__ float __ockl_fdot2(...);
#ifdef _LIBCPP_VERSION
namespace std { template <class> struct __numeric_type; }
#endif
#endif
#elif defined(__x86_64__) && defined(__linux__) && __cplusplus == 201703L
#include <__clang_cuda_runtime_wrapper.h>
#else
// Without the wrapper there are no intrinsics. The host's function bodies need none.
#undef __CUDA_ARCH__
#include <cmath>
#include <cstdlib>
#include <cstring>
#endif
