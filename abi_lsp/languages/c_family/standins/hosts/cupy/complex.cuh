#pragma once
#include "../complex_class.h"

__ABI_LSP_COMPLEX_CLASS(thrust, 2 * sizeof(T))
using thrust::complex;
