// The complex numbers of CuPy and PyCUDA. Only their layout matters; the rest keeps bodies quiet.
#pragma once
#define __ABI_LSP_COMPLEX_OPERATOR(op)                                           \
  template <class T, class U> __device__ complex<T> operator op(complex<T>, complex<U>); \
  template <class T, class U> __device__ complex<T> operator op(complex<T>, U);  \
  template <class T, class U> __device__ complex<T> operator op(U, complex<T>);  \
  template <class T, class U> __device__ complex<T> &operator op##=(complex<T> &, U);

#define __ABI_LSP_COMPLEX_CLASS(library, alignment)                              \
  extern "C++" {                                                                 \
  namespace library {                                                            \
  template <class T> struct alignas(alignment) complex {                         \
    typedef T value_type;                                                        \
    complex() = default;                                                         \
    __device__ complex(T, T = T());                                              \
    template <class U> __device__ complex(const complex<U> &);                   \
    __device__ T real() const;                                                   \
    __device__ T imag() const;                                                   \
    __device__ void real(T);                                                     \
    __device__ void imag(T);                                                     \
    __device__ complex operator-() const;                                        \
    T re, im;                                                                    \
  };                                                                             \
  __ABI_LSP_COMPLEX_OPERATOR(+) __ABI_LSP_COMPLEX_OPERATOR(-)                    \
  __ABI_LSP_COMPLEX_OPERATOR(*) __ABI_LSP_COMPLEX_OPERATOR(/)                    \
  template <class T> __device__ complex<T> conj(complex<T>);                     \
  template <class T> __device__ complex<T> exp(complex<T>);                      \
  template <class T> __device__ complex<T> sqrt(complex<T>);                     \
  template <class T> __device__ T real(complex<T>);                              \
  template <class T> __device__ T imag(complex<T>);                              \
  template <class T> __device__ T abs(complex<T>);                               \
  template <class T> __device__ T arg(complex<T>);                               \
  template <class T> __device__ T norm(complex<T>);                              \
  }                                                                              \
  }
