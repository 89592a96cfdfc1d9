// Everyday code that must compile on the stand-ins, as CUDA and as HIP.
#ifdef __HIP__
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#define API(name) hip##name
#else
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#define API(name) cuda##name
#endif
#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <math.h>

#define HAS_TYPE(T, ...) static_assert(__is_same(decltype(__VA_ARGS__), T), #__VA_ARGS__)

// Files often supply these themselves.
__device__ double atomicAdd(double *, double);
inline __host__ __device__ float2 operator+(float2 a, float2 b) { return make_float2(a.x, b.y); }
template <class T> __host__ __device__ T max(T a, T b) { return a < b ? b : a; }

__constant__ float table[4];
__managed__ int counter;
struct __align__(16) Aligned { float3 position; };

__device__ __noinline__ float slow(float x) { return expf(x) + std::sqrt(x) + pow(2, 3) + sqrt(2); }
__host__ __device__ __forceinline__ float both(float x) {
  printf("%d", abs(int(x)));
  return fabs(x) + std::floor(x) + fminf(x, 1) + std::exp(1.) + std::pow(x, 2);
}

template <class T, int n>
__global__ void __launch_bounds__(256, 2) pair(T *__restrict__ out, T in) {
  __shared__ T tile[n];
  tile[threadIdx.x] = in;
  __syncthreads();
  atomicAdd(out, __shfl_down_sync(~0u, tile[0], warpSize / 2));
  assert(out);
  printf("%d\n", min(blockIdx.x, 1) + max(1, 2) + isnan(1.f) + std::isnan(1.) + abs(-1));
}

__global__ void __launch_bounds__(64) plain(half h, half2 two, float4 v) {
  namespace cg = cooperative_groups;
  cg::thread_block_tile<32> tile = cg::tiled_partition<32>(cg::this_thread_block());
  h = h * h + __float2half(tile.shfl_down(v.x, 1) + both(v.y) + slow(v.z));
  two += __hmul2(two, two);
  float2 sum = __half22float2(two) + float2{1, 2};
  HAS_TYPE(float, sqrt(sum.x));
  HAS_TYPE(double, sqrt(1.));
  HAS_TYPE(unsigned, min(1, 1u));
  HAS_TYPE(half, h + h);
  HAS_TYPE(int, __shfl_xor_sync(~0u, short(), 1));
}

void launch(float *out, void **args, API(Stream_t) stream) {
  enum { unnamed = 1 };
  API(Malloc)(&out, sizeof(float));
  API(MemcpyToSymbol)(table, out, sizeof table);
  pair<float, 4><<<1, dim3(2, 2), 0, stream>>>(out, 1);
  pair<float, 8><<<1, 2>>>(out, 1);
  API(LaunchKernel)((const void *)plain, 1, 2, args, 0, stream);
  API(LaunchCooperativeKernel)(pair<int, 2>, 1, 2, args, 0, stream);
  API(FuncSetAttribute)(pair<int, 3>, API(FuncAttributeMaxDynamicSharedMemorySize), unnamed);
  decltype(&free) release = free;
#ifdef __HIP__
  hipLaunchKernelGGL(HIP_KERNEL_NAME(pair<float, 2>), 1, 2, 0, stream, out, 1);
#endif
}

#ifdef __HIP__
__global__ void dynamic(int3 a) {
  HIP_DYNAMIC_SHARED(float, memory)
  a += 2 * a - int3(1) + a * int3(1, 2, 3);
  memory[hipThreadIdx_x] = a.z;
}
#else
__global__ void __cluster_dims__(2) __maxnreg__(32) constant(const __grid_constant__ Aligned a) {}
#endif
