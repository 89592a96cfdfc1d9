#pragma once
#include "complex_class.h"

__ABI_LSP_COMPLEX_CLASS(pycuda, T)
