// OpenCL's scalar and vector types on the host. A vector of three is one of four.
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#define CL_VERSION_1_0 1
#if CL_TARGET_OPENCL_VERSION >= 110
#define CL_VERSION_1_1 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 120
#define CL_VERSION_1_2 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 200
#define CL_VERSION_2_0 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 210
#define CL_VERSION_2_1 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 220
#define CL_VERSION_2_2 1
#endif
#if CL_TARGET_OPENCL_VERSION >= 300
#define CL_VERSION_3_0 1
#endif
#define CL_API_ENTRY
#define CL_API_CALL
#define CL_CALLBACK

#define _CL_VECTOR(name, count, names)                                                             \
  typedef union {                                                                                  \
    name s[count] __attribute__((aligned(count * sizeof(name))));                                  \
    names(name)                                                                                    \
  } name##count;
#define _CL_TWO(T) struct { T x, y; }; struct { T s0, s1; };
#define _CL_FOUR(T) struct { T x, y, z, w; }; struct { T s0, s1, s2, s3; };
#define _CL_EIGHT(T) struct { T x, y, z, w; }; struct { T s0, s1, s2, s3, s4, s5, s6, s7; };
#define _CL_SIXTEEN(T)                                                                             \
  struct { T x, y, z, w; };                                                                        \
  struct { T s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sA, sB, sC, sD, sE, sF; };
#define _CL_TYPES(scalar, name)                                                                    \
  typedef scalar name;                                                                             \
  _CL_VECTOR(name, 2, _CL_TWO) _CL_VECTOR(name, 4, _CL_FOUR) _CL_VECTOR(name, 8, _CL_EIGHT)        \
  _CL_VECTOR(name, 16, _CL_SIXTEEN) typedef name##4 name##3;
_CL_TYPES(int8_t, cl_char) _CL_TYPES(uint8_t, cl_uchar) _CL_TYPES(int16_t, cl_short)
_CL_TYPES(uint16_t, cl_ushort) _CL_TYPES(int32_t, cl_int) _CL_TYPES(uint32_t, cl_uint)
_CL_TYPES(int64_t, cl_long) _CL_TYPES(uint64_t, cl_ulong) _CL_TYPES(uint16_t, cl_half)
_CL_TYPES(float, cl_float) _CL_TYPES(double, cl_double)

#define CL_INT_MAX 2147483647
#define CL_UINT_MAX 0xffffffffU
#define CL_FLT_MAX __FLT_MAX__
#define CL_FLT_EPSILON __FLT_EPSILON__
