#include <hip/hip_runtime.h>

struct Body {
  bool fixed;
  double mass;
  float drag;
};

struct Transform {
  float rows[3][4];
};

__device__ Transform blend(Transform left, Transform right, float t) {
  Transform mixed;
  for (int row = 0; row < 3; ++row)
    for (int column = 0; column < 4; ++column)
      mixed.rows[row][column] = left.rows[row][column] * (1 - t) + right.rows[row][column] * t;
  return mixed;
}

__global__ void integrate(float *out, bool wrap, Body body, int n) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < n && !body.fixed)
    out[wrap ? index % 64 : index] *= body.drag / body.mass;
}
