"""Each fix must compile, have the effect in its title, and leave nothing for a second run."""

import re

import pytest

from tests.fixes.compiling import assembly, check_pinning, compiled, kernel_sizes
from tests.oracles import listings, tools
from tests.oracles.compilers import LINUX, CompilerCrashed, run

R16 = "struct R { float a[15], b; };\n"
EACH = "template <class F> __global__ void each(F f) { f(); }\n"

PICK = "__device__ __noinline__ float pick(const R &r, int i) { return r.a[i]; }\n"
WINDOWS = ("-aux-triple", "x86_64-pc-windows-msvc", "-fms-extensions")


def in_memory(path):
    return sum(each["llvm"].count("addrspace(5) byref") for each in compiled(path).values())


def spilled(path):
    """The stack that calls take for their arguments."""
    stages = ("-global-isel", "-global-isel-abort=0", "-stop-after=irtranslator")
    listing = assembly(path, "-O0", *(word for each in stages for word in ("-mllvm", each)))
    return sum(call["stack_bytes"] for call in listings.amd_calls(listing).values()) > 0


def copies(path):
    return "__local_depot" in assembly(path)


def slots(path):
    return [kernel["slots"] for kernel in listings.kernel_slots(assembly(path)).values()]


def on_windows(path):
    return kernel_sizes(path, *WINDOWS)


def is_wider_on_host(path):
    assembly(path)
    host = ["-cc1", "-triple", LINUX, "-x", "c++", "-D__global__=", "-emit-llvm", "-o", "-"]
    return "x86_fp80" in run([tools.require("clang-23"), *host, path])


def loaded_from(path):
    return int(re.search(r"param_0\+(\d+)", assembly(path))[1]) == int(
        re.search(r"mov\.u32\s+%r\d+, (\d+);", assembly(path))[1]
    )


# The rule, the title, the file's suffix, the source, what it should then hold, and a measure of
# the real compiler's output with its value before and after. None if it does not compile.
CASES = [
    ("register-budget", "Reorder parameters: 64 → 0 bytes through memory", "hip", R16 + "__device__ float f(int, R); __device__ float f(int i, R $0r) { return r.b + i; } __global__ void k(R *r) { f(1 + 2, *r); }", "f(R, int); __device__ float f(R r, int i) { return r.b + i; } __global__ void k(R *r) { f(*r, 1 + 2); }", (in_memory, 1, 0)),
    ("register-budget", "Pass `r` by `const &`: 64 → 0 bytes through memory", "hip", R16 + "__device__ float f(int, R); __device__ float f(int i, R $0r) { return r.b; }", "f(int, const R &); __device__ float f(int i, const R &r)", (in_memory, 1, 0)),
    ("register-budget", "Pass `r` by `const &`", "hip", "template <class> struct W { float a[17]; }; __device__ void f(W<const int> $0r) {}", "f(const W<const int> &r)", (in_memory, 1, 0)),
    ("stack-spill", "Pass `c` by `const &`", "hip", "struct alignas(16) P { float x; char c; }; __device__ void f(P a, P b, P $0c) {}", "P b, const P &c)", (spilled, True, False)),
    ("stack-spill", "Pass `b` by `const &`", "hip", "struct alignas(16) P { float x; char c; }; __device__ void f(P a, P b, long i, long j, long $0k) {}", "P a, const P &b,", (spilled, True, False)),
    ("misplaced-param", "Move `v` first: offset 8 → 0", "hip", "__global__ void k(int n, __int128 $0v) {} void h() { k<<<1, 1>>>(1, 2); }", "k(__int128 v, int n) {} void h() { k<<<1, 1>>>(2, 1); }", (slots, [[[0, 4], [8, 16]]], [[[0, 16], [16, 4]]])),
    ("param-local-copy", "Add `const __grid_constant__`: 64 → 0 bytes copied by each thread", "cu", R16 + PICK + "__global__ void k(R $0r, int i, float *o) { *o = pick(r, i); }", "k(const __grid_constant__ R r,", (copies, True, False)),
    ("param-local-copy", "Add `const __grid_constant__`", "cu", R16 + PICK + "template <class> struct W : R {}; __global__ void k(W<const int> const $0r, int i, float *o) { *o = pick(r, i); }", "k(const __grid_constant__ W<const int> r,", (copies, True, False)),
    ("reference-param", "Pass `r` by value: 64 bytes in place of a host address", "cu", R16 + "__global__ void k(const R &$0r) {}", "k(const R r)", (kernel_sizes, [8], [64])),
    ("platform-layout", "Use `uint64_t`: 8 bytes on every host", "hip", "// Top\n__global__ void k(const unsigned long $0n) {}", "// Top\n#include <stdint.h>\n__global__ void k(const uint64_t n)", (on_windows, [4], [8])),
    ("platform-layout", "Use `int64_t`: 8 bytes on every host", "hip", "#include <stdint.h>\nstruct S { int a; long int b; }; __global__ void k(S $0s) {}", "{ int a; int64_t b; }", (on_windows, [8], [16])),
    ("forbidden-kernel-type", "Use `uchar`: 1 byte everywhere", "cl", "kernel void k(bool $0on) {}", "k(uchar on)", (kernel_sizes, None, [1])),
    ("forbidden-kernel-type", "Use `ulong`: 8 bytes everywhere", "cl", "typedef struct { size_t n; } S; kernel void k(S $0s) {}", "{ ulong n; }", (kernel_sizes, None, [8])),
    ("host-device-layout", "Use `double`: 8 bytes on both sides", "hip", "struct S { long double v; int n; }; __global__ void k(S $0s) {}", "{ double v;", (is_wider_on_host, True, False)),
    ("host-device-layout", "Use `double`", "hip", "__global__ void k(long double $0v) {}", "k(double v)", (is_wider_on_host, True, False)),
    ("this-capture", "Capture `*this`: a copy of the object in place of its address", "hip", EACH + "struct S { int n[5]; void h(); }; void S::h() { each<<<1, 1>>>($0[=] __device__ { return n[1]; }); }", "[=, *this]", (kernel_sizes, [8], [20])),
    ("this-capture", "Capture `*this`", "hip", EACH + "struct S { int n[5]; void h(int *p); }; void S::h(int *p) { each<<<1, 1>>>($0[x = p[0], this] __device__ { return n[x]; }); }", "[x = p[0], *this]", (kernel_sizes, [16], [24])),
    ("nontrivial-param", "Make the empty destructor `= default`: nothing runs", "hip", "struct S { int n; ~S() noexcept {} }; __global__ void k(S $0s) {} template <bool> __global__ void is(); template <> __global__ void is<__is_trivially_copyable(S)>() {}", "~S() noexcept = default;", (lambda path: any("Lb1" in name for name in compiled(path)), False, True)),
    ("nvcc-layout-hazard", "Remove `[[no_unique_address]]`: the member takes a byte, on both sides", "cu", "struct P {}; struct R { int *s; [[no_unique_address]] P p; }; struct J { R r; int t; }; __global__ void k(J $0j, int *o) { o[0] = j.t; o[1] = __builtin_offsetof(J, t); }", "{ int *s; P p; }", (loaded_from, False, True)),
    ("kernel-byref", "Suppress `kernel-byref` for this line", "hip", R16 + "  __global__ void k(R $0r) {}", "\n  // abi-lsp: ignore[kernel-byref]\n  __global__", (kernel_sizes, [64], [64])),
    ("kernel-byref", "Suppress `kernel-byref` for this file", "hip", R16 + "__global__ void k(R $0r) {}", "// abi-lsp: ignore-file[kernel-byref]\nstruct", (kernel_sizes, [64], [64])),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1])
def test_fix(project, case):
    rule, title, suffix, source, expected, (measure, before, after) = case
    name = f"k.{suffix}"
    path = project.write(name, source.replace("$0", ""))
    if before is None:
        with pytest.raises(CompilerCrashed, match="kernel parameter"):
            measure(path)
    else:
        assert measure(path) == before
    assert project.fix(title, source, name).refusal == ""
    assert expected in project.read(name)
    assert measure(path) == after
    assert project.check(rule, None, name) == []


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("hip", "class $0S { char a; int b; };"),
        ("cl", "typedef struct { char a; int b; } $0S;"),
    ],
)  # fmt: skip
def test_a_pinned_layout_compiles_until_it_changes(project, suffix, source):
    check_pinning(project, f"k.{suffix}", source)


def test_a_reference_to_an_array_is_not_made_a_pointer(project):
    assert "array" in project.fix("Pass", "__global__ void k(int (&$0all)[3]) {}").refusal


@pytest.mark.parametrize(
    ("title", "rest", "reason"),
    [
        ("Reorder", "{ return 0; } __device__ auto p = f;", "address is taken"),
        (
            "Reorder",
            "{ return 0; } __device__ R g(); __device__ void h(int n) { f(n++, g()); }",
            "evaluated",
        ),
        (
            "Reorder",
            "{ return 0; } template <class T> __device__ void h(T t) { f(1, t); }",
            "not known yet",
        ),
        ("Pass", "{ r.b = 1; return r.b; }", "no longer compile"),
    ],
)
def test_parameter_changes_are_refused_where_they_would_break_code(project, title, rest, reason):
    assert reason in project.fix(title, f"{R16}__device__ float f(int i, R $0r) {rest}").refusal


def test_a_declaration_in_another_file_follows(project):
    project.write("r.h", R16)
    project.write(
        "other.hip",
        '#include "r.h"\n__device__ void f(int, R);\n__global__ void k(R r) { f(1, r); }',
    )
    assert not project.fix("Reorder", '#include "r.h"\n__device__ void f(int i, R $0r) {}').refusal
    assert "f(R, int);\n__global__ void k(R r) { f(r, 1); }" in project.read("other.hip")


def test_explicit_padding_and_pinning_keep_the_layout(project):
    source = "struct $0S {\n  char c;\n  int n;\n  short s;\n};\nconstexpr S s = {1, 2, 3};\nstatic_assert(s.n == 2 && s.s == 3);\n__global__ void k(S) {}"
    assert not project.fix("Pin the layout", source).refusal
    pinned = project.read().replace("struct S", "struct $0S")
    assert project.fix("Make the padding explicit: 5 bytes", pinned).refusal == ""
    assert "  char c;\n  char padding0[3];\n" in project.read()
    assert "static_assert(__builtin_offsetof(S, s) == 8" in project.read()
    compiled(project.root / "k.hip")
    remaining = project.fixes(project.read().replace("struct S", "struct $0S"))
    assert not [title for title in remaining if title.startswith(("Pin", "Make"))]
