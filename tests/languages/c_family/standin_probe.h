// Functions whose LLVM signatures show how a type is passed. Included after the headers under test.
#define DEVICE __attribute__((device))
#define KERNEL __attribute__((global))

template <class T> struct Alone { T value; };
template <class T> struct Between { char before; T value; char after; };
// A derived class reuses the tail padding of a base only if that is no POD.
template <class T> struct AfterPadding : Between<T> { char last; };
template <class T, bool = __is_class(T)> struct Derived : T { char last; };
template <class T> struct Derived<T, false> {};
// On Windows, packing leaves an alignment alone if it is written out.
#pragma pack(push, 1)
template <class T> struct Packed { char before; T value; };
#pragma pack(pop)

template <class T> KERNEL void probe_kernel(char, T) {}
template <class T> DEVICE T probe_function(T) { __builtin_trap(); }
// AMD passes a struct by address once its estimate of the registers runs out, which shows here how
// many it counts for T.
struct Three { int a, b, c; };
template <class T> struct Counted { T value; int a, b, c; };
template <class T, class... Lead>
DEVICE void probe_budget(Lead..., Counted<T>, Three, Three, Three, Three) {}
template <class T, int size, int align, bool standard_layout> DEVICE void probe_layout() {}

#define PASS(...)                                                                                  \
  template KERNEL void probe_kernel<__VA_ARGS__>(char, __VA_ARGS__);                               \
  template DEVICE __VA_ARGS__ probe_function<__VA_ARGS__>(__VA_ARGS__);                            \
  template DEVICE void                                                                             \
  probe_layout<__VA_ARGS__, sizeof(__VA_ARGS__), alignof(__VA_ARGS__),                             \
      __is_standard_layout(__VA_ARGS__)>();
#define BUDGET(T, ...)                                                                             \
  template DEVICE void probe_budget<T, ##__VA_ARGS__>(__VA_ARGS__ __VA_OPT__(,) Counted<T>,        \
      Three, Three, Three, Three);
#define BY_VALUE(T)                                                                                \
  PASS(T) PASS(Alone<T>) PASS(Between<T>) PASS(AfterPadding<T>) PASS(Derived<T>) PASS(Packed<T>)   \
  BUDGET(T) BUDGET(T, int) BUDGET(T, int, int)
// A function for each name, since two names may be one type.
#define NAME(id, ...) DEVICE void probe_name_##id(__VA_ARGS__ *) {}
#define ENUM(id, T) DEVICE void probe_enum_##id(__underlying_type(T)) {}
#define CONSTANT(id, name) DEVICE long long probe_value_##id() { return (long long)(name); }
