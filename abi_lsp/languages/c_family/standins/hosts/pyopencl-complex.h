#pragma once
#if PYOPENCL_COMPLEX_ENABLE_EXTENDED_ALIGNMENT
#define __ABI_LSP_PARTS 2
#else
#define __ABI_LSP_PARTS 1
#endif
#define __ABI_LSP_COMPLEX(T)                                                     \
  typedef union __attribute__((aligned(__ABI_LSP_PARTS * sizeof(T)))) {          \
    struct { T x, y; };                                                          \
    struct { T real, imag; };                                                    \
  } c##T##_t;

__ABI_LSP_COMPLEX(float)
#ifdef PYOPENCL_DEFINE_CDOUBLE
__ABI_LSP_COMPLEX(double)
#endif
