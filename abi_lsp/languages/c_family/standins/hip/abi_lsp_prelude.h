// What hipcc gives a file that includes nothing. It leaves the SDK's type names free.
#pragma once
#include "../common/keywords.h"

#define __managed__ __attribute__((managed))
#define __no_cluster__
#define __launch_bounds__(...) __ABI_LSP_BOUNDS(__VA_ARGS__, )
#define __ABI_LSP_BOUNDS(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
