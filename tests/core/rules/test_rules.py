"""Each rule on the kind of bug that it exists for, and on the working code that looks like it."""

import re

import pytest

from abi_lsp.analysis.bystanders import ENOUGH_FILES, bystanders_among
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.rules import RULES, rule
from tests.projects import offsets

SUFFIXES = {"hip": "hip", "cuda": "cu", "opencl": "cl", "rust": "rs", "d": "d", "python": "py"}
WINDOWS = {"hosts": ["x86_64-linux-gnu", "x86_64-pc-windows-msvc"]}
RELEASE = "__host__ __device__ void release(float *);"
TAPS = "struct Taps { float w[64], *p; }; __device__ __noinline__ float pick(const Taps &t), first(const float *w);"
PROBE = "struct P { int id;\n#ifdef __HIP_DEVICE_COMPILE__\ndouble c;\n#endif\nfloat g; };\n"
EACH = "template <class F> __global__ void each(F f) { f(); }\n"
BLEND = "__global__ void blend(float *out, float alpha, long long n) {}"


@pytest.mark.parametrize("name", RULES)
def test_the_documented_example_triggers_the_rule(project, name):
    documentation = rule(name).__doc__
    assert re.findall(r"^## (\w+)", documentation, re.MULTILINE) == ["Why", "Example", "Fix"]
    language, example = re.search(r"```(\w+)\n(.*?)```", documentation, re.DOTALL).groups()
    settings = dict(re.findall(r'`(compiler) = "(.*?)"`', example))
    if example.startswith("// ") and example.split()[1].endswith(".h"):
        parts = re.split(r"^// (\S+)\n", example, flags=re.MULTILINE)
        for file, text in zip(parts[1::2], parts[2::2], strict=True):
            project.write(file, text)
        assert [each["rule"] for each in project.run_json("check", ".")["diagnostics"]] == [name]
        return
    assert project.check(name, example, f"k.{SUFFIXES[language]}", **settings)
    job = project.job(None, f"k.{SUFFIXES[language]}", **settings)
    assert not bystanders_among(Snapshot(), job, [job.path] * ENOUGH_FILES)


def test_only_an_empty_destructor_is_advised_to_be_defaulted(project):
    bodies = ["{}", "noexcept { /* Nothing. */ }", "{\n#ifdef X\nfree(p);\n#endif\n}", ";"]
    source = "".join(
        f"struct S{n} {{ int *p; ~S{n}() {body} }}; __global__ void k(S{n} s) {{}}\n"
        for n, body in enumerate(bodies)
    )
    found = project.findings(source, "k.cu")
    assert ["`= default`" in each.message for each in found] == [True, True, False, False]


def launch(array, before=""):
    return f"{BLEND} void go(float *o, float f, double d, int i, long long n) {{ void *a[] = {array}; {before} cudaLaunchKernel((void *)blend, 1, 1, a, 0, 0); }}"


# The rule, the file's suffix, the source, the expected findings, and any settings.
CASES = [
    ("host-device-layout", "cu", "struct P { int id;\n#ifdef __CUDA_ARCH__\ndouble c;\n#endif\nfloat g; }; struct Q { P p[2]; };\n__global__ void k(Q q, P *many, int *n) {}", ["error q", "warning many"]),
    ("host-device-layout", "hip", "struct S { char c; long double v; }; __global__ void k(S s, long double bare) {}", ["error s", "error bare"]),
    ("host-device-layout", "cu", "template <class F> __global__ void k(F f) {} void h(int a, int b) { k<<<1, 1>>>([=] __host__ __device__ {\n#ifdef __CUDA_ARCH__\nreturn a + b;\n#else\nreturn a;\n#endif\n}); }", ["error f"]),
    ("host-device-layout", "cu", "struct P {\n#ifdef __CUDA_ARCH__\nfloat *p;\n#else\nunsigned long long address;\n#endif\n}; __global__ void k(P p, float4 v) {}", []),
    ("host-device-layout", "rs", '#[repr(C)] pub struct W { a: u8, b: u128 } #[repr(C)] pub struct F { b: u128, c: u128 }\n#[no_mangle] pub extern "gpu-kernel" fn k(w: W, f: F) {}', ["error w"]),
    ("host-device-layout", "hip", "#include <array>\n#include <utility>\n" + PROBE + "struct D : P {}; union U { P p; }; __global__ void k(std::array<P, 2> a, D d, U u, std::pair<char, long double> l, std::array<int, 2> fine) {}", ["error a", "error d", "error u", "error l"]),
    ("host-device-layout", "hip", PROBE + EACH + "template <class T> void go(T x) { each<<<1, 1>>>([x] __device__ {}); } void h() { go(1); go(2.0); }", []),
    ("host-device-layout", "hip", PROBE + EACH + "template <class T> void go(T x) { each<<<1, 1>>>([x] __device__ {}); } void h() { go(1); go(P{}); go(2.0); }", ["error f"]),
    ("host-device-layout", "hip", PROBE + "#define BOTH __global__ void k(int) {} __global__ void k(double) {}\nBOTH", []),
    ("host-device-layout", "rs", '#[repr(C)] pub struct W { a: u8, b: u128 }\npub extern "gpu-kernel" fn k(all: &[W], one: *const W, two: [W; 2], bare: *const u128) {}', ["warning all", "warning one", "error two"]),
    ("platform-layout", "cu", "struct A {}; struct B {};\n#define FLAT\nstruct FLAT M : A, B { int n; }; struct\n#ifdef _MSC_VER\n__declspec(empty_bases)\n#endif\nD : A, B { int n; }; struct __align__(8) N : A, B { int n; }; template <class T> struct [[nodiscard]] S : A, B { T n; }; __global__ void k(M m, D d, N n, S<int> s) {}", ["hint n", "hint s"]),
    ("platform-layout", "hip", "#include <cstdint>\ntemplate <class T> struct Box { T v; }; template <class T> struct View { T *p; }; __global__ void k(Box<long> a, Box<int64_t> b, View<long> c, Box<long long> d) {} template <class T> __global__ void t(T e, Box<T> f) {} auto p = t<int64_t>;", ["hint a"]),
    ("this-capture", "hip", EACH + "void h(int x) { each<<<1, 1>>>([&x] __device__ { return x; }); }", ["warning ["]),
    ("this-capture", "hip", EACH + "struct S { int n; void h() { auto inner = [=] __device__ { return n; }; each<<<1, 1>>>([inner] __device__ { inner(); }); } };", ["warning ["]),
    ("nontrivial-param", "hip", "#include <vector>\n#include <utility>\n__global__ void k(std::vector<int> v, std::pair<int *, int> p, float4 f) {}", ["info v"]),
    ("nontrivial-param", "hip", "namespace lib { template <class T> struct Value { T v[3]; Value(const Value &); }; template <class T> struct Owner { T *p; ~Owner(); }; } struct Own { int n; Own(const Own &); }; __global__ void k(lib::Value<float> v, lib::Owner<int> o, Own w) {}", ["info o", "info w"]),
    ("padding", "hip", "#include <random>\n#include <ctime>\n#include <tuple>\n__global__ void k(std::normal_distribution<float> n, std::tuple<char, double, char> t, std::tm when) {}", []),
    ("launch-arg-mismatch", "cu", "struct B { int a, b; }; struct D : B { int c; }; struct E {}; __global__ void k(float4 v, B b, B c, int n, E e) {} void go(float *v, D d, B b, char *bytes, int n) { void *a[] = {&v[0], &d, &b.a, &bytes[4], &n}; cudaLaunchKernel((void *)k, 1, 1, a, 0, 0); }", []),
    ("launch-arg-mismatch", "cu", "struct S { bool on; int n[2]; }; __global__ void k(int a, float b, int c) {} void go(S s) { void *a[] = {&s.on, &s.n[1], &s}; cudaLaunchKernel((void *)k, 1, 1, &a[0], 0, 0); }", ["error &s.on", "error &s.n[1]", "error &s"]),
    ("launch-arg-mismatch", "hip", "template <class T> __global__ void k(T x, int n) {} template <class T> void go(T x, long n) { void *a[] = {&x, &n}; hipLaunchCooperativeKernel((void *)k<T>, 1, 1, a, 0, 0); } void h() { go(1, 1); }", ["error &n"]),
    ("launch-arg-mismatch", "cu", launch("{[1] = &f, [0] = &o, [2] = &n}"), []),
    ("launch-arg-mismatch", "cu", BLEND + "template <class... A> void go(A... x) { void *a[] = {&x...}; cudaLaunchKernel((void *)blend, 1, 1, a, 0, 0); }", []),
    ("misplaced-param", "rs", '#[repr(C)] pub struct F { b: u128, c: u128 } #[repr(C, packed)] pub struct P(u8, u128, u8);\npub extern "gpu-kernel" fn k(n: u32, f: F, m: u32, p: P) {}', ["warning f"]),
    ("rust-repr", "rs", 'pub enum Loose { A(u8, u32), B(u64) } #[repr(u8)] pub enum Fixed { A(u8, u32), B } pub enum Plain { A, B }\npub extern "gpu-kernel" fn k(t: (u8, u32), l: Loose, f: Fixed, p: Plain, o: Option<u32>, one: (u8,)) {}', ["warning t", "warning l"]),
    ("split-param", "rs", "use cuda_device::{cuda_module, kernel};\n#[cuda_module] mod typed { use super::*; #[kernel] pub fn k(generated: &[f32]) {} }\n#[kernel] pub fn l(by_hand: &[f32]) {}", ["hint by_hand"], {"targets": ["sm_80"]}),
    ("platform-layout", "hip", "#include <cstdint>\nstruct W { unsigned long first[2]; }; typedef long Own; __global__ void k(long a, W w, wchar_t c, int64_t d, size_t e, Own f, long *g) {}", ["hint a", "hint w", "hint c"]),
    ("platform-layout", "hip", "__global__ void k(long a) {} __device__ void f(long b) {}", ["warning a"], WINDOWS),
    ("platform-layout", "hip", "struct A {}; struct B {}; struct H : A, B { long long s; }; struct One : A { int s; }; struct Head { Head(); int n; char k; }; struct Row : Head { char f; }; struct Pod { int n; char k; }; struct After : Pod { char f; }; __global__ void k(H h, One one, Row r, After after) {}", ["hint h", "hint r"]),
    ("platform-layout", "cl", "kernel void k(long a) {}", []),
    ("reference-param", "cu", "typedef int &R; __global__ void k(const int &a, R b, int *c) {} __device__ void f(int &d) {}", ["warning a", "warning b"]),
    ("this-capture", "hip", "template <class F> __global__ void k(F f) {} struct S { int n; void h(int x) { k<<<1, 1>>>([=] __device__ { return n; }); k<<<1, 1>>>([*this] __device__ { return n; }); k<<<1, 1>>>([x] __device__ { return x; }); } };", ["warning ["]),
    ("this-capture", "hip", "template <class F> __global__ void k(F f) {} void h(int x) { k<<<1, 1>>>([&] __host__ __device__ { return x; }); }", ["warning ["]),
    ("this-capture", "cu", "template <class F> __global__ void k(F f) {} __global__ void parent(int x) { auto f = [&] { return x; }; (void)&k<decltype(f)>; }", []),
    ("polymorphic-param", "cu", "struct S { __device__ virtual void f(); }; struct N { S s[2]; }; struct C { int n; }; struct V : virtual C {}; __global__ void k(S a, N b, V c, S *d) {}", ["error a", "error b", "error c"]),
    ("nontrivial-param", "hip", RELEASE + "struct O { float *p; ~O() { release(p); } }; struct A { int n; A &operator=(const A &); ~A() = default; }; struct H { O o; }; __global__ void k(O o, A a, H h, O *p) {}", ["info o", "info h"]),
    ("param-space-limit", "cu", "template <int N> struct B { char b[N]; }; __global__ void f(char *o, B<4088> a) {} __global__ void g(char *o, B<4089> b) {} __global__ void h(char *o, B<32756> c) {} __global__ void i(char *o, B<32757> d) {}", ["info b", "info c", "error d"]),
    ("param-space-limit", "cu", "struct B { char b[4097]; }; __global__ void k(B b) {}", ["error b"], {"targets": ["sm_60"]}),
    ("param-space-limit", "hip", "struct B { char b[40000]; }; __global__ void k(B b) {}", ["info b"]),
    ("param-space-limit", "cl", "typedef struct { float k[512]; } C; typedef struct { float k[254]; } D; kernel void k(global float *o, C c) {} kernel void f(global float *o, D d) {}", ["info c"], {"targets": ["spirv64"]}),
    ("param-local-copy", "cu", TAPS + "__global__ void e(Taps a) { pick(a); } __global__ void p(const __grid_constant__ Taps b) { pick(b); } __global__ void w(Taps c, int j) { c.w[j] += 1; *c.p = c.w[j / 2]; } __global__ void d(Taps d) { first(d.w); }", ["warning a", "warning c", "warning d"]),
    ("param-local-copy", "cu", TAPS + "__global__ void k(Taps t, int i, float *o) { *o = t.w[i]; t.w[3] = 1; t.p[i] = 2; first(t.p); for (int j = 0; j < 4; ++j) t.w[j] = 0; }", []),
    ("param-local-copy", "hip", TAPS + "__global__ void e(Taps a) { pick(a); } __global__ void l(Taps b, int n) { for (int j = 0; j < n; ++j) b.w[j] = 0; *b.p = b.w[n]; }", ["warning a", "warning b"]),
    ("launch-arg-mismatch", "cu", launch("{&o, &d}"), ["error a", "error &d"]),
    ("launch-arg-mismatch", "cu", launch("{&o, (void *)&i, &d}"), ["error (void *)&i", "error &d"]),
    ("launch-arg-mismatch", "cu", launch("{&n, &f, o}"), []),
    ("launch-arg-mismatch", "cu", launch("{&o, &d, &n}", "a[1] = &f;"), []),
    ("misplaced-param", "hip", "struct W { long long t; __int128 v; }; struct __attribute__((packed)) P { double d; }; __global__ void s(int n, __int128 v) {} __global__ void m(int n, W w) {} __global__ void f(__int128 x, char c, P p) {}", ["warning v", "warning p"]),
    ("misplaced-param", "cu", "struct alignas(64) Map { char b[128]; }; __global__ void k(int n, __int128 v, Map map) {}", []),
    ("over-aligned-param", "cu", "struct alignas(128) D { int w; }; struct L { int t; D d; }; struct alignas(64) M { int w; }; __global__ void k(L l, M m, D *p) {}", ["hint l"]),
    ("over-aligned-param", "cu", "struct alignas(128) D { int w; }; __global__ void k(D d) {}", ["error d"], WINDOWS),
    ("over-aligned-param", "rs", '#[repr(C, align(32))] pub struct L { v: [u64; 4] }\n#[no_mangle] pub extern "gpu-kernel" fn k(l: L) {}', ["error l"], {"targets": ["sm_80"]}),
    ("nvcc-layout-hazard", "cu", "struct P {}; struct R { int *s; [[no_unique_address]] P p; }; struct J { R r; int t; }; __global__ void k(J j, R r) {}", ["warning j"]),
    ("nvcc-layout-hazard", "cu", "struct P {}; struct R { int *s; [[no_unique_address]] P p; }; struct J { R r; int t; }; __global__ void k(J j) {}", [], {"compiler": "clang-23"}),
    ("forbidden-kernel-type", "hip", "__global__ void k(bool on, bool *p) {}", ["error on"], {"targets": ["spirv64"]}),
    ("forbidden-kernel-type", "hip", "__global__ void k(bool on) {}", []),
    ("forbidden-kernel-type", "cu", "__global__ void k(bool on) {} __device__ void v(int n, ...) {}", ["error on", "error v"], {"targets": ["sm_13"]}),
    ("vector-layout", "cl", "typedef struct { float3 o; float t; } R; kernel void k(global const R *rays, float3 sun, local R *tile) {}", ["info rays"]),
    ("stack-spill", "hip", "struct alignas(16) P { float x; char c; }; __device__ void f(P a, P b, P c) {} __device__ __noinline__ void g(P d, P e, P h) {} __device__ __forceinline__ void i(P j, P k, P l) {}", ["info c", "warning h"]),
    ("indirect-return", "hip", "struct B { float c[17]; }; struct F { float c[16]; }; __device__ B big() {} __device__ F fits() {}", ["hint big"]),
    ("indirect-return", "hip", "struct B { float c[17]; }; __device__ B big() {}", [], {"targets": ["spirv64"]}),
    ("padding", "hip", "#include <utility>\nstruct A { char a; double d; char b; }; struct Unused { char a; double d; char b; }; struct Best { double d; char a; }; struct O { A a[2]; }; __global__ void k(O o, Best b, std::pair<char, double> p) {}", ["hint A"]),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_findings(project, case):
    name, suffix, source, expected, *settings = case
    found = project.check(name, source, f"k.{suffix}", **(settings[0] if settings else {}))
    assert [" ".join(finding) for finding in found] == expected


@pytest.mark.parametrize(("version", "count"), [("CL1.2", 5), ("CL2.0", 3), ("CL3.0", 3)])
def test_opencl_forbids_by_version(project, version, count):
    source = """typedef struct { int w; size_t pitch; } Plane; typedef struct { global float *p; } View;
    kernel void a(bool flip) {} kernel void b(size_t n) {} kernel void c(Plane p) {}
    kernel void d(View v) {} kernel void e(global float *global *rows) {}
    kernel void f(global bool *mask, global size_t *sizes, global Plane *planes) {}"""
    found = project.findings(
        source, "k.cl", flags=[f"-cl-std={version}"], rules={"kernel-byref": "off"}
    )
    assert [finding.rule for finding in found] == ["forbidden-kernel-type"] * count
    assert "`p.pitch`" in found[2].message


def test_a_message_gives_the_numbers_and_points_at_the_cause(project):
    source = "struct P { int id;\n#ifdef __CUDA_ARCH__\ndouble cache;\n#endif\nfloat g; }; __global__ void k(P p) {}"
    finding = project.findings(source, "k.cu")[-1]
    assert "8 bytes on the host and 24 on the device" in finding.message
    assert source[finding.related[0].span.start :].startswith("cache")


def test_one_unknown_type_does_not_flood_a_file(project):
    kernels = "".join(f"__global__ void k{n}(Mesh m) {{}}\n" for n in range(8))
    found = project.findings(kernels + "__global__ void l(Light light) {}")
    assert ["Mesh" in finding.message for finding in found] == [True] * 5 + [False]
    assert "3 more" in found[4].message


def test_a_closure_given_to_a_librarys_kernel(project):
    project.write("each.h", "template <class F> __global__ void each(F f) { f(); }")
    source = '#include "each.h"\nstruct S { int n; void h() { each<<<1, 1>>>([=] __device__ { n; }); } };'
    assert len(project.check("this-capture", source)) == 1


def test_an_empty_struct_takes_a_byte_in_a_kernel_and_no_register(project):
    source = """struct Nothing {}; struct Surface { unsigned id; Nothing extra; };
    __global__ void k(unsigned a, Nothing n, Surface s, unsigned b, unsigned *o) {}
    __device__ void f(unsigned a, Nothing n) {}"""
    amd, nvidia = project.explain(source), project.explain(source, "k.cu")
    assert offsets(amd["k"]) == [0, 4, 8, 16, 24]
    assert amd["f"]["params"][1]["pass"] == "ignore"
    assert nvidia["f"]["params"][1]["ptx"] == ".param .align 1 .b8[1]"


@pytest.mark.parametrize(
    ("comment", "remaining"),
    [
        ("// abi-lsp: ignore[kernel-byref, padding]\n", ["t"]),
        ("/* abi-lsp: ignore */\n", ["t"]),
        ("// abi-lsp: ignore[padding]\n", ["s", "t"]),
        ("// abi-lsp: ignore[kernel-byref]\n// abi-lsp: ignore[padding]\n", ["t"]),
        ("// Lines that end in a bare return.\r// abi-lsp: ignore\r", ["t"]),
        ("int x; // abi-lsp: ignore\n", ["s", "t"]),
        ("// abi-lsp: ignore-file[kernel-byref]\n\n", []),
    ],
)
def test_suppression(project, comment, remaining):
    source = f"struct S {{ int a, b; }};\n{comment}__global__ void k(S s) {{}}\n__global__ void l(S t) {{}}"
    assert [name for _, name in project.check("kernel-byref", source)] == remaining
