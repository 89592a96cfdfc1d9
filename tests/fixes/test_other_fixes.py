"""Each fix must compile, have the effect in its title, and leave nothing for a second run."""

import pytest

from tests.fixes.compiling import compiled

R16 = "struct R { float a[15], b; };\n"
EACH = "template <class F> __global__ void each(F f) { f(); }\n"

# The rule, the title, the file's suffix, the source, and what it should then hold.
CASES = [
    ("register-budget", "Reorder parameters: 64 → 0 bytes through memory", "hip", R16 + "__device__ float f(int, R); __device__ float f(int i, R $0r) { return r.b + i; } __global__ void k(R *r) { f(1 + 2, *r); }", "f(R, int); __device__ float f(R r, int i) { return r.b + i; } __global__ void k(R *r) { f(*r, 1 + 2); }"),
    ("register-budget", "Pass `r` by `const &`: 64 → 0 bytes through memory", "hip", R16 + "__device__ float f(int, R); __device__ float f(int i, R $0r) { return r.b; }", "f(int, const R &); __device__ float f(int i, const R &r)"),
    ("misplaced-param", "Move `v` first: offset 8 → 0", "hip", "__global__ void k(int n, __int128 $0v) {} void h() { k<<<1, 1>>>(1, 2); }", "k(__int128 v, int n) {} void h() { k<<<1, 1>>>(2, 1); }"),
    ("param-local-copy", "Add `const __grid_constant__`: 64 → 0 bytes copied by each thread", "cu", R16 + "__device__ __noinline__ void f(const R &); __global__ void k(R $0r) { f(r); }", "k(const __grid_constant__ R r)"),
    ("reference-param", "Pass `r` by value: 64 bytes in place of a host address", "cu", R16 + "__global__ void k(const R &$0r) {}", "k(const R r)"),
    ("platform-layout", "Use `uint64_t`: 8 bytes on every host", "hip", "// Top\n__global__ void k(const unsigned long $0n) {}", "// Top\n#include <stdint.h>\n__global__ void k(const uint64_t n)"),
    ("platform-layout", "Use `int64_t`: 8 bytes on every host", "hip", "#include <stdint.h>\nstruct S { int a; long int b; }; __global__ void k(S $0s) {}", "{ int a; int64_t b; }"),
    ("forbidden-kernel-type", "Use `uchar`: 1 byte everywhere", "cl", "kernel void k(bool $0on) {}", "k(uchar on)"),
    ("forbidden-kernel-type", "Use `ulong`: 8 bytes everywhere", "cl", "typedef struct { size_t n; } S; kernel void k(S $0s) {}", "{ ulong n; }"),
    ("host-device-layout", "Use `double`: 8 bytes on both sides", "hip", "struct S { long double v; int n; }; __global__ void k(S $0s) {}", "{ double v;"),
    ("this-capture", "Capture `*this`: a copy of the object in place of its address", "hip", EACH + "struct S { int n; void h() { each<<<1, 1>>>($0[=] __device__ { return n; }); } };", "[=, *this]"),
    ("nontrivial-param", "Make the empty destructor `= default`: nothing runs", "hip", "struct S { int n; ~S() {} }; __global__ void k(S $0s) {}", "~S() = default;"),
    ("nvcc-layout-hazard", "Remove `[[no_unique_address]]`: the member takes a byte, on both sides", "cu", "struct P {}; struct R { int *s; [[no_unique_address]] P p; }; struct J { R r; int t; }; __global__ void k(J $0j) {}", "{ int *s; P p; }"),
    ("kernel-byref", "Suppress `kernel-byref` for this line", "hip", R16 + "  __global__ void k(R $0r) {}", "\n  // abi-lsp: ignore[kernel-byref]\n  __global__"),
    ("kernel-byref", "Suppress `kernel-byref` for this file", "hip", R16 + "__global__ void k(R $0r) {}", "// abi-lsp: ignore-file[kernel-byref]\nstruct"),
    ("rust-repr", "Add `#[repr(C)]`: the fields stay in the order written", "rs", '#[derive(Clone)]\npub struct S { a: u8, b: u32 }\n#[no_mangle] pub extern "gpu-kernel" fn k($0s: S) {}', "#[repr(C)]\npub struct S"),
    ("bare-kernel", "Write `@kernel()`: the function becomes a kernel", "d", "@compute(CompileFor.deviceOnly) module k; import ldc.dcompute;\n@$0kernel void k(int n) {}", "@kernel() void"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("rule", "title", "suffix", "source", "expected"), CASES, ids=[c[1] for c in CASES]
)
def test_fix(project, rule, title, suffix, source, expected):
    name = f"k.{suffix}"
    assert project.fix(title, source, name).refusal == ""
    assert expected in project.read(name)
    assert project.check(rule, None, name) == []
    if suffix not in ("rs", "d"):
        signatures = compiled(project.root / name)
        is_cured = not any("addrspace(5) byref" in each["llvm"] for each in signatures.values())
        assert is_cured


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
