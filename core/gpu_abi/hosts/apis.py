"""The launch APIs. A library that converts its caller's values has a module of its own too."""

from gpu_abi.model.launches import Api, Transport

TYPED = Api("typed", "a typed launch", Transport.TYPED)
RUNTIME = Api("runtime", "the runtime API", Transport.POINTERS, demands_exact_size=True)
DRIVER = Api("driver", "the driver API", Transport.POINTERS)
PACKED_BUFFER = Api("packed-buffer", "a packed buffer", Transport.PACKED)
OPENCL = Api("opencl", "OpenCL", Transport.SIZED)
CUPY = Api("cupy", "CuPy", Transport.POINTERS)
CUDA_CORE = Api("cuda-core", "cuda.core", Transport.POINTERS)
PYCUDA = Api("pycuda", "PyCUDA", Transport.PACKED)
PYOPENCL = Api("pyopencl", "PyOpenCL", Transport.SIZED)
CUDARC = Api("cudarc", "cudarc", Transport.POINTERS)
CUST = Api("cust", "cust", Transport.POINTERS)
CUDA_OXIDE = Api("cuda-oxide", "cuda-oxide", Transport.POINTERS)
OCL = Api("ocl", "ocl", Transport.SIZED)
OPENCL3 = Api("opencl3", "opencl3", Transport.SIZED)

# Those that a wrapper in the settings may stand for.
APIS = {
    api.name: api
    for api in (DRIVER, OPENCL, CUPY, CUDA_CORE, PYCUDA, PYOPENCL, CUDARC, CUST, OCL, OPENCL3)
}
