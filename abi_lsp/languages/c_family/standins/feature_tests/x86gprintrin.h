// clang's header of this name needs __has_extension, which the modelled compiler does not have.
#pragma push_macro("__has_extension")
#undef __has_extension
#define __has_extension(name) 1
#include_next <x86gprintrin.h>
#pragma pop_macro("__has_extension")
