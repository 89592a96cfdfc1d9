"""A fix changes all declarations, and is refused where code would silently mean something else."""

import pytest

from tests.fixes.compiling import assembly

TAPS = "struct T { float w[64]; MEMBERS };\n__device__ __noinline__ float pick(const T &t, int i) { return t.w[i]; }\n"
R16 = "struct R { float a[15], b; };\n"
EACH = "template <class F> __global__ void each(F f) { f(); }\n"


def filtering(statements, members="", before=""):
    kernel = f"__global__ void k(T $0t, int i, float *o) {{ *o = pick(t, i); {statements} }}"
    return TAPS.replace("MEMBERS", members) + before + kernel


def capturing(members, body, after=""):
    launch = f"auto f = $0[=] __device__ {{ {body} }}; {after} each<<<1, 1>>>(f);"
    return f"{EACH}struct S {{ int n, *p; {members} void h() {{ {launch} }} }};"


@pytest.mark.parametrize(
    ("title", "source", "reason"),
    [
        ("Add", filtering("o[1] = t.g();", "__device__ int g() { return 1; } __device__ int g() const { return 2; }"), "overload"),
        ("Add", filtering("o[1] = g(t.w);", before="__device__ int g(float *) { return 1; } __device__ int g(const float *) { return 2; }"), "overload"),
        ("Add", filtering("o[1] = g(t);", before="template <class U> __device__ int g(U &) { return __is_const(U); }"), "overload"),
        ("Add", filtering("auto &same = t;"), "another type"),
        ("Add", filtering("o[1] = __is_const(decltype(t));"), "constant"),
        ("Add", filtering("switch (int n = t.g(); n) { case 1: *o = 1; }", "__device__ int g() { return 1; } __device__ int g() const { return 2; }"), "does not show"),
        ("Add", filtering("g(t);", before="template <class U> __device__ void g(U &u) {\n#ifdef X\nu.w[0] = 1;\n#endif\n}"), "switched off"),
        ("Add", filtering("", "mutable int calls;"), "mutable"),
        ("Add", filtering("g(t);", before="__device__ void g(const T &t) { T *p = (T *)&t; }"), "cast"),
        ("Add", filtering("\n#ifdef X\nt.w[0] = 1;\n#endif\n"), "switched off"),
        ("Pass", R16 + "__global__ void k(R &$0r) { r.b = 1; }", "write"),
        ("Pass", R16 + "__global__ void k(const R &$0r) {} void h(R *d) { k<<<1, 1>>>(*d); }", "device memory"),
        ("Pass", "struct O { int *p; ~O(); }; __global__ void k(const O &$0o) {}", "runs code"),
        ("Pass", R16 + "__global__ void k(const R &$0r, float *o) { *o = 1; *o += r.b; } void h(R r) { k<<<1, 1>>>(r, &r.b); }", "another name"),
        ("Use", "struct S { wchar_t c; }; int f(S s) { const wchar_t &r = s.c; s.c = 1; return r; } __global__ void k(S $0s) {}", "a copy"),
        ("Use", "__global__ void k(long $0n) {} void *p = (void *)k;", "address"),
        ("Use", '__global__ void k(long $0n) {} auto name = "k";', "string"),
        ("Use", "struct S { long a, *p; }; __global__ void k(S $0s) {}", "shares"),
        ("Use", "struct S { wchar_t c; }; int f(wchar_t); int f(int); int g(S s) { return f(s.c); } __global__ void k(S $0s) {}", "overload"),
    ],
)  # fmt: skip
def test_refused_in_cuda(project, title, source, reason):
    assert reason in project.fix(title, source, "k.cu").refusal


@pytest.mark.parametrize(
    ("title", "source", "reason"),
    [
        ("Pass", R16 + "__device__ float f(R *o, R $0r) { o->b = 1; return r.b; } __global__ void k(R *p) { f(p, *p); }", "another name"),
        ("Pass", R16 + "__device__ float f(R *o, R $0r) { o->b = 1; return r.b; } __global__ void k(R x) { f(&x, x); }", "another name"),
        ("Reorder", R16 + "__device__ void f(int i, R $0r) {} __device__ void f(R, int);", "overloads"),
        ("Reorder", R16 + "__device__ void f(int i, R $0r) {} __device__ void g(int, R);\n#define BOTH(...) f(__VA_ARGS__); g(__VA_ARGS__)\n__global__ void k(R r) { BOTH(1, r); }", "macro"),
        ("Use", 'extern "C" int printf(const char *, ...); struct S { long double v; }; void f(S s) { printf("%Lf", s.v); } __global__ void k(S $0s) {}', "variadic"),
        ("Use", "struct S { long double v; }; double f(S s) { return s.v / 3 * 3; } __global__ void k(S $0s) {}", "computed"),
        ("Use", "struct S { long double v; }; int f(S s) { return sizeof(s.v); } __global__ void k(S $0s) {}", "constant"),
        ("Make the empty", "struct S { int n; ~S() {} }; bool f() { return __is_trivially_copyable(S); } __global__ void k(S $0s) {}", "constant"),
        ("Capture", capturing("~S();", "*p = n;"), "run code"),
        ("Capture", capturing("", "*p = n;", "n = 2;"), "may change"),
        ("Capture", capturing("", "n = 1;"), "may change"),
    ],
)  # fmt: skip
def test_refused_in_hip(project, title, source, reason):
    assert reason in project.fix(title, source).refusal


@pytest.mark.parametrize(
    ("title", "name", "source", "expected"),
    [
        ("Add", "k.cu", filtering("float x = t.w[0] + t.g(); T copy = t;", "__device__ int g() const { return 1; }") + " void *p = (void *)k;", "const __grid_constant__ T t"),
        ("Use", "k.cu", "struct S { long a, b[2]; }; __global__ void k(S $0s) {}", "int64_t a, b[2];"),
        ("Use", "k.cu", "#ifndef K\n#define K\n#define _GNU_SOURCE 1\n// Top.\n__global__ void k(long const int $0n) {}\n#endif", "1\n#include <stdint.h>\n// Top.\n__global__ void k(const int64_t n)"),
        ("Use", "k.cu", "__global__ void k(long $0n) {} class C { friend __global__ void k(long); }; void h() { extern __global__ void k(long); }", "k(int64_t); }; void h() { extern __global__ void k(int64_t)"),
        ("Use", "k.hip", "struct S { long double v; }; void f(S &s, double d) { s.v = d; s = {1.5}; } __global__ void k(S $0s, double *o) { *o = s.v * 2; }", "{ double v; }"),
        ("Use", "k.cl", "kernel void k(bool $0on, global int *o) { if (on) *o = on + 1; }", "k(uchar on"),
        ("Pass", "k.hip", R16 + "__device__ void f(float *o, R $0r) { *o = r.b; } __global__ void k(R x, float *o) { x.b = 1; f(o, x); f(o, R{}); }", "const R &r"),
        ("Pass", "k.cu", R16 + "__global__ void k(R &$0r, float *o) { *o = r.a[1]; } void h(R r) { k<<<1, 1>>>(r, 0); }", "k(R r,"),
        ("Pass", "k.hip", "struct R { float a[17]; }; struct C { __device__ float f(R $0r) { return r.a[0]; } }; __global__ void k(C c, R *r) { c.f(*r); }", "f(const R &r)"),
        ("Move", "k.hip", "__global__ void k(int n, __int128 $0v) {} void h() { hipLaunchKernelGGL(k, 1, 1, 0, 0, 5, 6); }", "0, 0, 6, 5)"),
        ("Capture", "k.hip", capturing("", "p[1] = n;"), "[=, *this]"),
    ],
)  # fmt: skip
def test_applied(project, title, name, source, expected):
    assert not project.fix(title, source, name).refusal
    assert expected in project.read(name)
    assembly(project.root / name)


def test_instantiations_and_specialisations_follow(project):
    project.write("k.cuh", TAPS.replace("MEMBERS", "") + "template <int N> __global__ void k(T, long, float *);\nextern template __global__ void k<2>(T, long, float *);\n")  # fmt: skip
    source = """#include "k.cuh"
    template <int N> __global__ void k(T $1t, long $2i, float *o) { *o = N * pick(t, i); }
    template __global__ void k<2>(T t, long i, float *);
    template <> __global__ void k<3>(T t, long i, float *o) {}"""
    assert not project.fix("Add", source.replace("$1", "$0").replace("$2", ""), "k.cu").refusal
    assert not project.fix(
        "Use", project.read("k.cu").replace("long i", "long $0i", 1), "k.cu"
    ).refusal
    text = project.read("k.cuh") + project.read("k.cu")
    assert (text.count("(const __grid_constant__ T"), text.count("int64_t")) == (5, 5)
    assembly(project.root / "k.cu")


def test_a_function_of_another_program_is_left_alone(project):
    other = project.write("other/k.cu", "__global__ void k(long n) {}")
    assert not project.fix("Use", "__global__ void k(long $0n) {}", "k.cu").refusal
    assert other.read_text() == "__global__ void k(long n) {}"
    project.write("main.cu", "__global__ void k(long);")
    assert "(main.cu:1)" in project.fix("Use", "__global__ void k(long $0n) {}", "k.cu").refusal


def test_grid_constant_needs_every_target_to_have_it(project):
    fix = project.fix("Add", filtering(""), "k.cu", targets=["sm_80", "sm_60"])
    assert "sm_60" in fix.refusal
