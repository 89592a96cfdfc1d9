// HIP_TEMPLATE_KERNEL_LAUNCH makes hipLaunchKernelGGL a function. The runtime's header is read
// before the file can define that, so the choice is put off until each launch.
#pragma once
#pragma clang system_header
#ifdef hipLaunchKernelGGL
#undef hipLaunchKernelGGL
#define hipLaunchKernelGGL __ABI_LSP_CHOOSE_GGL(HIP_TEMPLATE_KERNEL_LAUNCH)
#define __ABI_LSP_CHOOSE_GGL(value) __ABI_LSP_PASTE_GGL(value)
#define __ABI_LSP_PASTE_GGL(value) __abi_lsp_ggl_##value
#define __abi_lsp_ggl_1 __abi_lsp_ggl_
#define __abi_lsp_ggl_0 __abi_lsp_ggl_
#ifdef hipLaunchKernelGGLInternal
#define __ABI_LSP_LAUNCH_GGL hipLaunchKernelGGLInternal
#endif
#define __abi_lsp_ggl_HIP_TEMPLATE_KERNEL_LAUNCH(kernel, ...) __ABI_LSP_LAUNCH_GGL((kernel), __VA_ARGS__)
template <class... Arguments, class Kernel = void (*)(Arguments...)>
void __abi_lsp_ggl_(Kernel, const dim3 &, const dim3 &, unsigned, hipStream_t, Arguments...) {}
#endif
