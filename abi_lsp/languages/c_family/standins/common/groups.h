// The contents of namespace cooperative_groups. Names and template parameters are the real ones,
// since they appear in symbols; layouts are not. The includer defines the two result types
// __ABI_LSP_LANE_MASK and __ABI_LSP_GRID_RANK.
#pragma once

class __ABI_LSP_UNMODELLED thread_group {
public:
  __device__ void sync() const;
  __device__ __ABI_LSP_GRID_RANK size() const, num_threads() const, thread_rank() const;
  __device__ bool is_valid() const;
};
class __ABI_LSP_UNMODELLED grid_group : public thread_group {
public:
  __device__ __ABI_LSP_GRID_RANK num_blocks() const, block_rank() const;
  __device__ dim3 group_dim() const, dim_blocks() const, block_index() const;
};
class __ABI_LSP_UNMODELLED thread_block : public thread_group {
public:
  static __device__ unsigned size(), num_threads(), thread_rank();
  static __device__ dim3 group_index(), thread_index(), group_dim(), dim_threads();
};

#define __ABI_LSP_WARP_MEMBERS                                                                     \
  __device__ unsigned thread_rank() const, meta_group_rank() const, meta_group_size() const;       \
  __device__ int any(int) const, all(int) const;                                                   \
  __device__ __ABI_LSP_LANE_MASK ballot(int) const;                                                \
  template <class T> __device__ __ABI_LSP_LANE_MASK match_any(T) const;                            \
  template <class T> __device__ T shfl(T, int) const;                                              \
  template <class T> __device__ T shfl_up(T, int) const;                                           \
  template <class T> __device__ T shfl_down(T, int) const;                                         \
  template <class T> __device__ T shfl_xor(T, int) const;
class __ABI_LSP_UNMODELLED coalesced_group : public thread_group {
public:
  __device__ unsigned size() const, num_threads() const;
  __ABI_LSP_WARP_MEMBERS
};
template <unsigned Size, class Parent = void>
class __ABI_LSP_UNMODELLED thread_block_tile : public thread_group {
public:
  template <class Other> __device__ thread_block_tile(const thread_block_tile<Size, Other> &);
  static __device__ constexpr unsigned size() { return Size; }
  static __device__ constexpr unsigned num_threads() { return Size; }
  __ABI_LSP_WARP_MEMBERS
};

__device__ grid_group this_grid();
__device__ thread_block this_thread_block();
__device__ coalesced_group coalesced_threads(), tiled_partition(const coalesced_group &, unsigned);
__device__ thread_group tiled_partition(const thread_group &, unsigned);
template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(const Parent &);
template <class Group> __device__ coalesced_group binary_partition(const Group &, bool);
template <class Group> __device__ void sync(const Group &);
