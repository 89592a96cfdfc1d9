#pragma once
#include "vector_types.h"

// The types are nvcc's. clang gives each variable a class of its own.
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
constexpr int warpSize = 32;
