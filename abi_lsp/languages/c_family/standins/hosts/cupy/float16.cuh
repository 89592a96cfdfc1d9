#pragma once
#include <cuda_fp16.h>

class float16 {
  half data;

public:
  float16() = default;
  __device__ float16(float);
  __device__ operator float() const;
};
