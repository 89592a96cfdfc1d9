// Instantiates some of CUB's kernels, with iterators, functors and a struct as arguments.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

struct Scale {
  char mode;
  double factor;
  __host__ __device__ float operator()(int value) const { return value * factor; }
};

void run(void *scratch, size_t bytes, float *in, float *out, short *narrow, long *index) {
  auto scaled = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Scale{});
  cub::DeviceReduce::Sum(scratch, bytes, scaled, out, 100);
  cub::DeviceReduce::Max(scratch, bytes, narrow, narrow, 100);
  cub::DeviceReduce::ArgMin(scratch, bytes, in, out, index, 100);
  cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, 100);
}
