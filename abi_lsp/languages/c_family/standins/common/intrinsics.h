// Device functions that CUDA and HIP spell alike.
#pragma once
#include "traits.h"

__device__ void __syncthreads(), __syncwarp(unsigned long long = ~0ull), __threadfence(),
    __threadfence_block(), __threadfence_system(), __trap(), __nanosleep(unsigned),
    __sincosf(float, float *, float *);
__device__ int __syncthreads_count(int), __syncthreads_and(int), __syncthreads_or(int), __all(int),
    __any(int), __all_sync(unsigned long long, int), __any_sync(unsigned long long, int),
    __clz(int), __clzll(long long), __mul24(int, int), __mulhi(int, int), __float_as_int(float),
    __float2int_rn(float), __float2int_rz(float), __float2int_rd(float), __float2int_ru(float),
    __double2int_rn(double), __double2hiint(double), __double2loint(double);
__device__ unsigned __brev(unsigned), __umul24(unsigned, unsigned), __umulhi(unsigned, unsigned),
    __byte_perm(unsigned, unsigned, unsigned), __funnelshift_l(unsigned, unsigned, unsigned),
    __funnelshift_r(unsigned, unsigned, unsigned), __sad(int, int, unsigned),
    __usad(unsigned, unsigned, unsigned), __float_as_uint(float), __float2uint_rn(float),
    __float2uint_rz(float);
__device__ long long clock64(), __double_as_longlong(double), __mul64hi(long long, long long);
__device__ unsigned long long __brevll(unsigned long long),
    __umul64hi(unsigned long long, unsigned long long);
__device__ float __int_as_float(int), __uint_as_float(unsigned), __int2float_rn(int),
    __uint2float_rn(unsigned), __double2float_rn(double), __expf(float), __exp10f(float),
    __logf(float), __log2f(float), __log10f(float), __sinf(float), __cosf(float), __tanf(float),
    __powf(float, float), __saturatef(float), __fdividef(float, float), __frcp_rn(float),
    __fsqrt_rn(float), __frsqrt_rn(float), __fadd_rn(float, float), __fsub_rn(float, float),
    __fmul_rn(float, float), __fdiv_rn(float, float), __fmaf_rn(float, float, float);
__device__ double __longlong_as_double(long long), __hiloint2double(int, int),
    __dadd_rn(double, double), __dmul_rn(double, double), __fma_rn(double, double, double);

// The pack lets the file's own templates of the same name win.
#define __ABI_LSP_GENERIC template <class T, class... Rest> __device__
#define __ABI_LSP_ATOMIC(scope, name)                                                              \
  __ABI_LSP_GENERIC T atomic##name##scope(T *, __abi_lsp::same<T>, Rest...);
#define __ABI_LSP_ATOMICS(scope)                                                                   \
  __ABI_LSP_EACH(__ABI_LSP_ATOMIC, scope, Add, Sub, Exch, Min, Max, Inc, Dec, CAS)                 \
  __ABI_LSP_EACH(__ABI_LSP_ATOMIC, scope, And, Or, Xor)
__ABI_LSP_ATOMICS()
__ABI_LSP_ATOMICS(_system)

namespace __abi_lsp {
// Shuffles have no overloads for types narrower than int.
template <class T, bool = __is_integral(T)> struct shuffled { typedef T type; };
template <class T> struct shuffled<T, true> { typedef decltype(+T()) type; };
}
#define __ABI_LSP_SHUFFLE(result, name)                                                            \
  __ABI_LSP_GENERIC result name(T, int, Rest...);                                                  \
  __ABI_LSP_GENERIC result name##_sync(unsigned long long, T, int, Rest...);
__ABI_LSP_EACH(__ABI_LSP_SHUFFLE, typename __abi_lsp::shuffled<T>::type, __shfl, __shfl_up,
               __shfl_down, __shfl_xor)
__ABI_LSP_GENERIC T __ldg(const T *, Rest...);

// Both the form that returns a texel and the one that stores it through a pointer.
#define __ABI_LSP_FETCH(result, name)                                                              \
  template <class T = void, class... A> __device__ result name(A...);
__ABI_LSP_EACH(__ABI_LSP_FETCH, T, tex1Dfetch, tex1D, tex2D, tex3D, tex2DLod, tex1DLayered,
               tex2DLayered, texCubemap)
__ABI_LSP_EACH(__ABI_LSP_FETCH, T, surf1Dread, surf2Dread, surf3Dread, surf1Dwrite, surf2Dwrite,
               surf3Dwrite)
