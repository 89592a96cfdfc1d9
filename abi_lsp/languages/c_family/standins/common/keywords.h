// What CUDA and HIP compilers both know before the first line of a file.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
// __noinline__ is a keyword of clang. __cluster_dims__ has no bearing on arguments, and clang
// rejects it for older GPUs.
#define __cluster_dims__(...)

// For a type that lets code parse but is not laid out like the real one.
#define __ABI_LSP_UNMODELLED __attribute__((annotate("abi-lsp: layout not modelled")))
#define __ABI_LSP_HD __attribute__((host, device))

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#if !defined(NULL) && !defined(__cplusplus)
#define NULL ((void *)0)
#elif !defined(NULL)
#define NULL __null
#endif

// The parameters of a function that takes whatever it is given, in C too.
#if defined(__cplusplus) || __STDC_VERSION__ > 201710L
#define __ABI_LSP_ANY ...
#else
#define __ABI_LSP_ANY
#endif

// clang's wrapper of <new> calls these without declaring them.
#ifdef __cplusplus
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);
#endif
