#pragma once
#include "cuda_bf16.h"

namespace nvcuda {
namespace wmma {
struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
namespace precision { struct tf32; }
enum layout_t { mem_row_major, mem_col_major };

template <class T> __ABI_LSP_HD T __element(T *);
__ABI_LSP_HD float __element(precision::tf32 *);
template <class Use, int m, int n, int k, class T, class Layout = void>
class __ABI_LSP_UNMODELLED fragment {
public:
  // No constants, so that they cannot size an array wrongly.
  int num_elements, num_storage_elements;
  decltype(__element((T *)0)) x[1];
};

#define __ABI_LSP_ON_FRAGMENTS(result, name)                                                       \
  template <class... A> __device__ result name(A &&...) __ABI_LSP_BODY
__ABI_LSP_EACH(__ABI_LSP_ON_FRAGMENTS, void, fill_fragment, load_matrix_sync,
    store_matrix_sync, mma_sync)
__device__ float __float_to_tf32(float);
}
}
