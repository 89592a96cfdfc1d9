#pragma once
#include "vector_types.h"
#include "../common/complex.h"

__ABI_LSP_COMPLEX(cu)
