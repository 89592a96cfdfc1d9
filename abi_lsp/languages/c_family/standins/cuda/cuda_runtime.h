#pragma once
#define __CUDA_RUNTIME_H__
#include "cuda_runtime_api.h"
#include "device_launch_parameters.h"
#include "vector_functions.h"
#include "../common/c_library.h"
#include "../common/intrinsics.h"

__device__ int __popc(unsigned), __popcll(unsigned long long), __ffs(int), __ffsll(long long),
    __dp4a(int, int, int);
__device__ unsigned __ballot(int), __ballot_sync(unsigned, int), __activemask(),
    __isGlobal(const void *), __isShared(const void *), __isLocal(const void *),
    __isConstant(const void *), __isGridConstant(const void *), __vmins2(unsigned, unsigned), __vmaxs2(unsigned, unsigned),
    __vminu2(unsigned, unsigned), __vmaxu2(unsigned, unsigned);
__device__ size_t __cvta_generic_to_shared(const void *), __cvta_generic_to_global(const void *);
__device__ void *__cvta_shared_to_generic(size_t), *__cvta_global_to_generic(size_t);
#define __ABI_LSP_TYPED_EXTREME(T, name) __ABI_LSP_WEAK T name(T, T);
__ABI_LSP_EACH(__ABI_LSP_TYPED_EXTREME, unsigned, umin, umax)
__ABI_LSP_EACH(__ABI_LSP_TYPED_EXTREME, long long, llmin, llmax)
__ABI_LSP_EACH(__ABI_LSP_TYPED_EXTREME, unsigned long long, ullmin, ullmax)
__ABI_LSP_ATOMICS(_block)
#define __ABI_LSP_LOAD(result, name) __ABI_LSP_GENERIC result name(const T *, Rest...);
__ABI_LSP_EACH(__ABI_LSP_LOAD, T, __ldca, __ldcg, __ldcs, __ldcv)
__ABI_LSP_EACH(__ABI_LSP_LOAD, void, __stcg, __stcs, __stwb, __stwt)
#define __ABI_LSP_ACROSS_WARP(result, name) template <class T> __device__ result name(unsigned, T);
__ABI_LSP_EACH(__ABI_LSP_ACROSS_WARP, T, __reduce_add_sync, __reduce_min_sync, __reduce_max_sync,
               __reduce_and_sync, __reduce_or_sync, __reduce_xor_sync)
__ABI_LSP_ACROSS_WARP(unsigned, __match_any_sync)
