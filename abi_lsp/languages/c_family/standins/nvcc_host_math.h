// The functions that nvcc gives the host too, and clang's wrapper of the SDK only the device.
#pragma once
#pragma clang system_header

// As templates with an empty pack, they lose to the file's own and to the standard library's.
#define __ABI_LSP_ON_HOST(name)                                                                    \
  template <class A, class B, class... None, class = char[__is_scalar(A) && __is_scalar(B) ? 1 : -1]> \
  decltype(A() + B())(name)(A, B, None...) { __builtin_trap(); }
__ABI_LSP_ON_HOST(min) __ABI_LSP_ON_HOST(max)
#define __ABI_LSP_TYPED_ON_HOST(T, prefix)                                                         \
  template <int = 0> T prefix##min(T, T);                                                          \
  template <int = 0> T prefix##max(T, T);
__ABI_LSP_TYPED_ON_HOST(unsigned, u)
__ABI_LSP_TYPED_ON_HOST(long long, ll)
__ABI_LSP_TYPED_ON_HOST(unsigned long long, ull)
