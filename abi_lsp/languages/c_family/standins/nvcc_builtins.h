// What nvcc knows without a header, and libraries use once they take the compiler for nvcc.
#pragma once
#pragma clang system_header

// Libraries ask these only to refuse what nvcc cannot do with such a lambda.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

#ifdef __CUDACC_DEVICE_ATOMIC_BUILTINS__
enum __nv_memory_order {
  __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST,
};
enum __nv_thread_scope {
  __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM,
};
#define __ABI_LSP_ATOMIC(Result, name) \
  template <class T, class... Rest> __attribute__((host, device)) Result __nv_atomic_##name(T *, Rest...) { __builtin_trap(); }
#define __ABI_LSP_UPDATE(name) __ABI_LSP_ATOMIC(void, name) __ABI_LSP_ATOMIC(T, fetch_##name)
__ABI_LSP_UPDATE(add) __ABI_LSP_UPDATE(sub) __ABI_LSP_UPDATE(min) __ABI_LSP_UPDATE(max)
__ABI_LSP_UPDATE(and) __ABI_LSP_UPDATE(or) __ABI_LSP_UPDATE(xor)
__ABI_LSP_ATOMIC(void, load) __ABI_LSP_ATOMIC(T, load_n)
__ABI_LSP_ATOMIC(void, store) __ABI_LSP_ATOMIC(void, store_n)
__ABI_LSP_ATOMIC(void, exchange) __ABI_LSP_ATOMIC(T, exchange_n)
__ABI_LSP_ATOMIC(bool, compare_exchange) __ABI_LSP_ATOMIC(bool, compare_exchange_n)
__attribute__((host, device)) void __nv_atomic_thread_fence(int, int = __NV_THREAD_SCOPE_SYSTEM);
#endif
