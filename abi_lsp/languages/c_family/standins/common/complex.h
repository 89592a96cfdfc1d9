// Complex numbers are vectors of two in both SDKs. `p` is the prefix: cu or hip.
#pragma once

#define __ABI_LSP_COMPLEX_FUNCTIONS(p, C, T, f)                                                    \
  __ABI_LSP_HD T p##Creal##f(C), p##Cimag##f(C), p##Cabs##f(C);                                    \
  __ABI_LSP_HD C make_##C(T, T), p##Conj##f(C), p##Cadd##f(C, C), p##Csub##f(C, C),                \
      p##Cmul##f(C, C), p##Cdiv##f(C, C), p##Cfma##f(C, C, C);
#define __ABI_LSP_COMPLEX(p)                                                                       \
  typedef float2 p##FloatComplex;                                                                  \
  typedef double2 p##DoubleComplex;                                                                \
  typedef p##FloatComplex p##Complex;                                                              \
  __ABI_LSP_COMPLEX_FUNCTIONS(p, p##FloatComplex, float, f)                                        \
  __ABI_LSP_COMPLEX_FUNCTIONS(p, p##DoubleComplex, double, )                                       \
  __ABI_LSP_HD p##Complex make_##p##Complex(float, float),                                         \
      p##ComplexDoubleToFloat(p##DoubleComplex);                                                   \
  __ABI_LSP_HD p##DoubleComplex p##ComplexFloatToDouble(p##Complex);
