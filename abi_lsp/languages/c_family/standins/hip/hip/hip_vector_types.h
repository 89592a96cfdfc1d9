#pragma once
#include "../abi_lsp_prelude.h"
#include "hip_version.h"
#include "../../common/traits.h"
#include "../../common/vectors.h"

// The base class, and before HIP 7 its union, decide the LLVM type, and so the registers that a
// vector takes.
template <class T, unsigned n> struct HIP_vector_base;
#if HIP_VERSION_MAJOR >= 7
#define __ABI_LSP_VECTOR_BASE(n, alignment, ...)                                                   \
  template <class T> struct alignment HIP_vector_base<T, n> {                                      \
    T __VA_ARGS__;                                                                                 \
  };
#define __ABI_LSP_LANES(...) {__VA_ARGS__}
__ABI_LSP_VECTOR_BASE(1, , x)
__ABI_LSP_VECTOR_BASE(2, alignas(2 * sizeof(T)), x, y)
__ABI_LSP_VECTOR_BASE(3, , x, y, z)
__ABI_LSP_VECTOR_BASE(4, alignas(4 * sizeof(T)), x, y, z, w)
#else
#define __ABI_LSP_VECTOR_BASE(n, ...)                                                              \
  template <class T> struct HIP_vector_base<T, n> {                                                \
    typedef T Native_vec_ __attribute__((ext_vector_type(n)));                                     \
    union { Native_vec_ data; struct { T __VA_ARGS__; }; };                                        \
  };
#define __ABI_LSP_LANES(...) {{{__VA_ARGS__}}}
__ABI_LSP_VECTOR_BASE(1, x)
__ABI_LSP_VECTOR_BASE(2, x, y)
__ABI_LSP_VECTOR_BASE(4, x, y, z, w)
// A native vector of three would be as large as one of four.
template <class T> struct HIP_vector_base<T, 3> {
  struct Native_vec_ { T d[3]; };
  union { Native_vec_ data; struct { T x, y, z; }; };
};
#endif

template <class T, unsigned n> struct HIP_vector_type : HIP_vector_base<T, n> {
  typedef T value_type;
  HIP_vector_type() = default;
  template <class U, __abi_lsp::when<__is_convertible_to(U, T)> = 0>
  __ABI_LSP_HD explicit HIP_vector_type(U all);
  template <class... U, __abi_lsp::when<(n > 1 && sizeof...(U) == n)> = 0>
  __ABI_LSP_HD constexpr HIP_vector_type(U... each)
      : HIP_vector_base<T, n> __ABI_LSP_LANES(T(each)...) {}
  __ABI_LSP_HD HIP_vector_type operator-() const, operator~() const;
};

#define __ABI_LSP_ON_VECTORS(...) template <class T, unsigned n, __VA_ARGS__> __ABI_LSP_HD
#define __ABI_LSP_VECTOR_OPERATOR(V, op)                                                           \
  __ABI_LSP_ON_VECTORS(class U) V<T, n> operator op(const V<T, n> &, const U &);                   \
  __ABI_LSP_ON_VECTORS(class U, __abi_lsp::when<__is_convertible_to(U, T)> = 0)                    \
  V<T, n> operator op(U, const V<T, n> &);                                                         \
  __ABI_LSP_ON_VECTORS(class U) V<T, n> &operator op##=(V<T, n> &, const U &);
__ABI_LSP_EACH(__ABI_LSP_VECTOR_OPERATOR, HIP_vector_type, +, -, *, /, &, |, ^)
__ABI_LSP_ON_VECTORS(class U) bool operator==(const HIP_vector_type<T, n> &, const U &);
__ABI_LSP_ON_VECTORS(class U) bool operator!=(const HIP_vector_type<T, n> &, const U &);

#define __ABI_LSP_VECTORS(name, T)                                                                 \
  using name##1 = HIP_vector_type<T, 1>; using name##2 = HIP_vector_type<T, 2>;                    \
  using name##3 = HIP_vector_type<T, 3>; using name##4 = HIP_vector_type<T, 4>;                    \
  __ABI_LSP_MAKERS(name, T)
__ABI_LSP_NARROW_ELEMENTS(__ABI_LSP_VECTORS, char)
__ABI_LSP_WIDE_ELEMENTS(__ABI_LSP_VECTORS)
