#undef assert
#define assert(...) ((void)sizeof(!(__VA_ARGS__)))
