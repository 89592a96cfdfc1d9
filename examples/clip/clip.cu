extern "C" __global__ void clip(float *values, float level) {
  values[threadIdx.x] = fminf(values[threadIdx.x], level);
}
