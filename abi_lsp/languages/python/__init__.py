"""Python hosts: kernels in strings, and launches through CuPy, PyCUDA, PyOpenCL and cuda.core."""
