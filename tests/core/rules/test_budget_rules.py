import pytest

TYPES = "struct R16 { float a[15], b; }; struct R17 { float a[17]; }; struct One { double d; };\n"


def budget(project, source, **settings):
    return project.check("register-budget", TYPES + source, **settings)


def test_only_what_exceeds_the_budget_is_reported(project):
    source = """__device__ void fits(R16 a, int n, One one) {}
    __device__ void large(R17 b) {}
    __device__ void pushed(int n, R16 c) {}
    __device__ __forceinline__ void inlined(R17 d) {}
    __global__ void kernel(R17 e) { large(e); }"""
    assert budget(project, source) == [("info", "b"), ("info", "c")]
    assert budget(project, source, targets=["sm_90"]) == []


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("__device__ __noinline__ void f(R17 s) {}", []),
        ("__device__ __attribute__((noinline)) void f(R17); __device__ void f(R17 s) {}", []),
        ("__device__ void f(R17 s) {} __device__ auto pointer = f;", []),
        ("__device__ void f(R17 s) {} __global__ void k(void (**p)(R17)) { *p = &f; }", []),
        ("__device__ void g(R17 &); __device__ void f(R17 s) { g(s); } __device__ void g(R17 &s) { f(s); }", []),
        ("template <class T> __device__ __noinline__ void f(T s) {} __global__ void k() { f(R17{}); }", []),
        ("NEVER __device__ void f(R17 s) {}", ["-DNEVER=[[gnu::noinline]]"]),
        ("struct B { __device__ virtual void f(R17 s) {} };", []),
        ("__device__ void f(R17 s) {}", ["-fgpu-rdc"]),
    ],
)  # fmt: skip
def test_it_is_a_warning_where_the_call_must_stay(project, source, flags):
    assert budget(project, source, flags=flags) == [("warning", "s")]


def test_relocatable_code_does_not_keep_a_static_function(project):
    assert budget(project, "static __device__ void f(R17 s) {}", flags=["-fgpu-rdc"]) == [
        ("info", "s")
    ]


def test_kernel_byref_spares_single_elements(project):
    source = TYPES + "__global__ void k(One one, R16 many, R16 *pointer) {}"
    assert project.check("kernel-byref", source) == [("hint", "many")]
    assert project.check("kernel-byref", source, targets=["sm_90"]) == []
