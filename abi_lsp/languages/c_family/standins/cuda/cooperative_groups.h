#pragma once
#include "cuda_runtime.h"

#define __ABI_LSP_LANE_MASK unsigned
#define __ABI_LSP_GRID_RANK unsigned long long
namespace cooperative_groups {
inline namespace __v1 {
#include "../common/groups.h"

class __ABI_LSP_UNMODELLED cluster_group : public thread_group {
public:
  static __device__ unsigned size(), num_threads(), thread_rank(), num_blocks(), block_rank();
  static __device__ dim3 dim_blocks(), block_index();
  template <class T> static __device__ T *map_shared_rank(T *, int);
};
template <unsigned MaxBlockSize = 1024> struct __ABI_LSP_UNMODELLED block_tile_memory {};

__device__ cluster_group this_cluster();
template <unsigned N> __device__ thread_block this_thread_block(block_tile_memory<N> &);
__device__ thread_block_tile<1> this_thread();
template <class Group, class T> __device__ coalesced_group labeled_partition(const Group &, T);
template <class... A> __device__ void memcpy_async(const A &...);
template <class Group> __device__ void wait(const Group &);

#define __ABI_LSP_FUNCTOR(result, name)                                                            \
  template <class T> struct name { __device__ result operator()(T, T) const; };
__ABI_LSP_EACH(__ABI_LSP_FUNCTOR, T, plus, less, greater, bit_and, bit_or, bit_xor)
#define __ABI_LSP_COLLECTIVE(result, name)                                                         \
  template <class Group, class T, class... Op> __device__ result name(const Group &, T, Op...) __ABI_LSP_BODY
__ABI_LSP_EACH(__ABI_LSP_COLLECTIVE, T, reduce, inclusive_scan, exclusive_scan)
}
}
