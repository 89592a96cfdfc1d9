#pragma once
#include "hip_runtime.h"

#define __ABI_LSP_LANE_MASK unsigned long long
#define __ABI_LSP_GRID_RANK unsigned
namespace cooperative_groups {
#include "../../common/groups.h"
}
