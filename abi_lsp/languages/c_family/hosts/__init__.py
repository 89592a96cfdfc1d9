"""The host's side of C and C++ code: kernels in strings, look-ups and launches."""
