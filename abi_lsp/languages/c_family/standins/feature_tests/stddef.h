// clang's header of this name needs __has_feature, which the modelled compiler does not have.
#pragma push_macro("__has_feature")
#undef __has_feature
#define __has_feature(name) 0
#include_next <stddef.h>
#pragma pop_macro("__has_feature")
