// Force-include this to parse the libc++ that comes with libclang on top of this folder. It turns
// off what needs an operating system, so that the C headers here can stay small.
#pragma once
#pragma clang system_header

#include <__config_site>
#undef _LIBCPP_HAS_THREADS
#define _LIBCPP_HAS_THREADS 0
#undef _LIBCPP_HAS_WIDE_CHARACTERS
#define _LIBCPP_HAS_WIDE_CHARACTERS 0
#undef _LIBCPP_HAS_TERMINAL
#define _LIBCPP_HAS_TERMINAL 0
#define _LIBCPP_PROVIDES_DEFAULT_RUNE_TABLE
#define _LIBCPP_NO_VCRUNTIME
#undef _LIBCPP_PSTL_BACKEND_STD_THREAD
#define _LIBCPP_PSTL_BACKEND_SERIAL

// One C library serves every host.
#include <__config>
#undef _LIBCPP_MSVCRT
#undef _LIBCPP_MSVCRT_LIKE
#undef _LIBCPP_WIN32API
#undef _LIBCPP_HAS_OPEN_WITH_WCHAR
#define _LIBCPP_HAS_OPEN_WITH_WCHAR 0
