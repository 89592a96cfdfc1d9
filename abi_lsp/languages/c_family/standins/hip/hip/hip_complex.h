#pragma once
#include "hip_vector_types.h"
#include "../../common/complex.h"

__ABI_LSP_COMPLEX(hip)
