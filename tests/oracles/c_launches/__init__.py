"""Generated C and C++ launches, run on PoCL and on a stub of the CUDA driver."""
