// Kernels for lambdas in templates, whose symbols refer back to earlier parts.
template <class F> __global__ void each(F) {}
template <class F, class G> __global__ void both(F, G, F *, float *) {}
#define PLAIN [] __device__(int, float *) {}
#define GENERIC [] __device__(auto, auto *) {}
#define ALL { each<<<1, 1>>>(PLAIN); each<<<1, 1>>>(GENERIC); auto a = PLAIN; auto b = GENERIC; auto c = GENERIC; both<<<1, 1>>>(a, b, &a, 0); both<<<1, 1>>>(b, c, &b, 0); }
void free(float *, int) ALL
template <class T> void pointer(T *) ALL
template <class T, class U> void two(U, const T &) ALL
namespace space {
template <class T> void inside(T) ALL
struct Plain {
  template <class T> void member(T) ALL
  template <class T> void constant(T) const ALL
  void simple() ALL
};
template <class A> struct Box {
  void simple(A) ALL
  template <class T> void member(T, A) ALL
  template <class T> static void shared(T *) ALL
  struct Part { template <class T> void operator()(T) const ALL };
};
}
template <> struct space::Box<char> {
  template <class T> void member(T) ALL
  void simple() ALL
};
template <class A> struct space::Box<A *> { template <class T> void member(T, A) ALL };
template <> void pointer(char *) ALL
namespace space { enum class Mode { a }; template <class, Mode, int...> struct Policy { using type = int; }; }
template <class T, int N, class... Rest> void rich(space::Policy<T, space::Mode::a, N>, typename space::Policy<T, space::Mode::a>::type, void (*)(T), int space::Plain::*, const T (&)[2], Rest...) ALL
template <class T> void nested(T) { [] ALL(); }
void outer() { [] ALL(); }
void use(float *p) {
  pointer(p); two(1, 2.0); space::inside(p); nested(p);
  space::Plain plain; plain.member(1); plain.constant(1); plain.simple();
  space::Box<float> box; box.simple(1); box.member(1, 1); box.shared(p);
  space::Box<char>().member(1); space::Box<int *>().member(1, 1); rich<int, 3>({}, 0, 0, 0, {1, 2}, 1, p);
  space::Box<float>::Part()(1);
}
