// Instantiates some of rocPRIM's kernels, with iterators, functors and a struct as arguments.
#include <hip/hip_runtime.h>
#include <chrono>
#include <iostream>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/device/device_transform.hpp>
#include <rocprim/iterator/counting_iterator.hpp>
#include <rocprim/iterator/transform_iterator.hpp>

struct Scale {
  char mode;
  double factor;
  __host__ __device__ float operator()(int value) const { return value * factor; }
};

void run(void *scratch, size_t bytes, float *in, float *out, short *narrow) {
  auto scaled = rocprim::make_transform_iterator(rocprim::counting_iterator<int>(0), Scale{});
  rocprim::reduce(scratch, bytes, scaled, out, 0.f, 100, rocprim::plus<float>());
  rocprim::reduce(scratch, bytes, narrow, narrow, short(0), 100, rocprim::maximum<short>());
  rocprim::inclusive_scan(scratch, bytes, in, out, 100, rocprim::plus<float>());
  rocprim::transform(in, out, 100, [bytes, in] __device__(float x) { return x + bytes + *in; });
}
