"""Kernels behind unknown macros, in switched-off code, or lost to an error."""

import pytest

from tests.oracles import tools
from tests.projects import offsets

PARAMETERS = "(char c, double d)"
AFTER = "\n__global__ void after(int n) {}"


@pytest.mark.parametrize(
    "head",
    [
        "__global__ void BOUNDS(256) k@",
        "__global__ BOUNDS(256, kMin) void k@",
        "BOUNDS(256)\n__global__ void k@",
        "static __global__ void A(1) B((2), f(3))\nk@",
        'extern "C" __global__ void __cluster_size__(2) k@',
        "__global__ void k@ ATTRIBUTE(3)",
        "__global__ void BARE k@",
        "#define GLOBAL __global__\nGLOBAL void BOUNDS(1) k@",
        "template <class T, int N = (1 > 0)> __global__ void BOUNDS(N) k(char c, T d)",
        "MY_KERNEL(256) void k@",
    ],
)
def test_an_unknown_macro_with_arguments_does_not_hide_a_kernel(project, head):
    launch = "\nvoid start() { k<<<1, 1>>>('c', 1.0); }"
    kernel, after = project.functions(
        head.replace("@", PARAMETERS) + " {}" + AFTER + launch, "k.cu"
    )
    assert (kernel["name"][0], kernel["kind"], offsets(kernel)) == ("k", "kernel", [0, 8])
    assert (kernel["symbol"], after["symbol"]) == (None, "_Z5afteri")


@pytest.mark.parametrize("head", ["kernel SIZE(64) void", "SIZE(64, 1) kernel void"])
def test_nor_in_opencl(project, head):
    (kernel,) = project.functions(f"{head} k{PARAMETERS} {{}}", "k.cl")
    assert (kernel["name"], kernel["kind"], offsets(kernel)) == ("k", "kernel", [0, 8])


def test_a_name_from_an_unknown_macro_is_shown_as_written(project):
    (kernel,) = project.functions(f"__global__ void NAME(scale, f32){PARAMETERS} {{}}")
    assert (kernel["name"], kernel["symbol"], offsets(kernel)) == ("NAME(scale, f32)", None, [0, 8])


@pytest.mark.parametrize("parameters", ["ARGS(a, b)", "ARGS(), int n"])
def test_parameters_from_an_unknown_macro_are_unknown(project, parameters):
    kernel, _ = project.functions(f"__global__ void k({parameters}) {{}}{AFTER}")
    assert (kernel["name"], kernel["buffer"]["size"]) == ("k", None)
    assert "`ARGS` is an unknown macro" in kernel["params"][0]["why"]


def test_the_block_size_is_unknown_after_an_unknown_macro(project):
    text = f"__global__ void BOUNDS(256) k() {{}}{AFTER}"
    functions = project.functions(text, targets=["amdgcnspirv"])
    assert [each["max_work_group_size"] for each in functions] == [None, 1024]


@pytest.mark.parametrize("head", ["KERNEL_FQ SIZE(64) void k", "KERNEL(k)"])
def test_what_may_be_a_kernel_is_not_called_a_device_function(project, head):
    report = project.report(f"{head}(int n) {{}}\nkernel void after() {{}}", "k.cl")
    assert [each.signature.name for each in report.functions] == ["after"]
    assert report.gaps


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('#include "gone.h"\n#include <lost.h>', "could not find `gone.h`, `lost.h`"),
        ("DEFINE_KERNELS(float)", "`DEFINE_KERNELS` is an unknown macro"),
        ("void f() { launch(1); }", "use of undeclared identifier `launch`"),
        ('#include "broken.h"', "unknown type name `Missing`, in `broken.h`"),
        ("__device__ void f() { if (1) { intrinsic(1); } }", None),
        ("#define CALL(f) f(1)\n__global__ void f() { CALL(intrinsic); }", None),
        ("__global__ void f(Missing m) {}", None),
        ("", None),
    ],
)
def test_the_list_says_when_it_may_be_partial(project, text, reason):
    project.write("broken.h", "Missing m;")
    assert [gap.reason for gap in project.report(text + AFTER).gaps] == [reason] * bool(reason)


@pytest.mark.parametrize("has_sdk", [False, True])
def test_what_nvcc_declares_unasked_makes_no_list_partial(project, has_sdk):
    text = """__global__ void k(int n) {}
    void f(unsigned a, long b) { fprintf(stderr, "%u", min(a, a) + umax(a, 1) + llmin(b, b)); }
    #include <algorithm>
    using namespace std;
    int g(int a) { return max(a, 1) + max({1, 2}); }
    inline float min(float a, float b) { return a; }"""
    sdk = str(tools.require("cuda-headers").parent) if has_sdk else "none"
    assert project.report(text, "k.cu", sdk=sdk).gaps == ()


def test_code_for_nvrtc_may_take_the_c_librarys_names(project):
    report = project.report("__constant__ float time; __global__ void k(float4 v) {}", "k.cu")
    assert (report.gaps, report.functions[0].buffer_size) == ((), 16)


@pytest.mark.parametrize(("other", "is_partial"), [("// <<<", False), ("#define GO(k) k<<<1, 1>>>()", True)])  # fmt: skip
def test_an_error_in_a_library_that_launches_nothing_hides_no_kernel(project, other, is_partial):
    project.write("lib/math.h", "template <class T> T angle(T x) { using ::arg; return arg(x); }")
    project.write("lib/other.h", other)
    project.write("lib/all.h", '#include "math.h"\n#include "other.h"')
    assert bool(project.report('#include "lib/all.h"' + AFTER, "k.cu").gaps) == is_partial


def test_an_unknown_macro_in_a_header_does_not_hide_its_kernel_from_the_includer(project):
    project.write("k.cuh", "template <class T> __global__ void BOUNDS(256) k(char c, T d) {}")
    text = '#include "k.cuh"\nvoid start() { k<<<1, 1>>>(1, 1.0); }'
    for _ in range(3):  # The third parse starts from a precompiled header.
        (kernel,) = project.functions(text, "k.cu")
        assert (kernel["name"], kernel["line"], offsets(kernel)) == ("k<double>", 2, [0, 8])
        assert kernel["symbol"] is None


def test_nvcc_emits_what_a_function_for_both_sides_launches_through_a_host_template(project):
    project.write("k.cuh", "template <class T> __global__ void k(T t) {}")
    text = '#include "k.cuh"\ntemplate <class T> void go(T t) { k<<<1, 1>>>(t); }\n'
    text += "__host__ __device__ void both(short n) { go(n); }"
    symbols = [each["symbol"] for each in project.functions(text, "k.cu")]
    assert symbols == ["_Z4boths", "_Z1kIsEvT_"]


SWITCHED = """#define GLOBAL __global__
#ifdef OUT_T // A comment.
template <class T> __global__ void __launch_bounds__(64) convert(OUT_T *o, T n) { void (*p)(); }
__global__ void declared(int);
__device__ void helper() {}
#  if 1
GLOBAL void nested() {}
#  endif
__global__ void both() {}
#elif VERSION >= 2
__global__ void newer() {}
#else
__global__ void both() {}
#endif
#if 1
#else
__global__ void never() {}
#endif
"""


def test_a_kernel_in_switched_off_code_is_named_with_its_condition(project):
    assert [(each.name, each.condition) for each in project.report(SWITCHED).switched_off] == [
        ("convert", "#ifdef OUT_T"),
        ("nested", "#ifdef OUT_T"),
        ("newer", "#ifdef OUT_T … #elif VERSION >= 2"),
        ("never", "#if 1 … #else"),
    ]


def test_it_is_shown_by_explain_and_on_hover(project):
    text = "#ifdef OUT_T\nkernel void con$0vert(global OUT_T *o) {}\n#endif\nkernel void other() {}"
    assert "switched off by `#ifdef OUT_T`" in project.hover(text, "k.cl")
    project.write("k.cl", text.replace("$0", ""))
    for words in ([], ["--function", "convert"]):
        assert (
            "`convert` · switched off by `#ifdef OUT_T`"
            in project.run("explain", "k.cl", *words).stdout
        )
    assert project.run_json("explain", "k.cl")["switched_off"] == [
        {"name": "convert", "file": "k.cl", "line": 2, "column": 13, "condition": "#ifdef OUT_T"}
    ]


def test_one_that_some_target_compiles_is_not_switched_off(project):
    text = "#ifdef __gfx942__\n__global__ void k() {}\n#endif"
    assert project.report(text, targets=["gfx90a"]).switched_off
    assert not project.report(text, targets=["gfx90a", "gfx942"]).switched_off


def test_check_counts_both_as_skipped(project):
    project.write("k.cl", '#include "gone.h"\n#ifdef X\nkernel void k() {}\n#endif')
    skipped = project.run_json("check", "k.cl")["coverage"]["skipped"]
    assert [(each["line"], each["reason"]) for each in skipped] == [
        (1, "there may be more kernels: could not find `gone.h`"),
        (3, "a kernel is switched off by `#ifdef X`"),
    ]


def test_a_kernel_in_capitals_is_told_from_the_macro_after_it(project):
    (kernel,) = project.functions(f"__global__ void SAXPY{PARAMETERS} ATTRIBUTE(x) {{}}")
    assert (kernel["name"], offsets(kernel)) == ("SAXPY", [0, 8])


def test_a_wrapper_with_its_kernels_name_is_no_kernel(project):
    text = "__global__ void k(int n) {}\nEXPORTED_AS(1) void k() { k<<<1, 1>>>(1); }"
    assert [len(each["params"]) for each in project.functions(text)] == [1]


def test_line_ends_and_marks_change_nothing(project):
    text = SWITCHED.replace(">= 2", "\\\n  >= 2") + f"__global__ void A(1,\n2) k{PARAMETERS} {{}}"
    answers = []
    for source in (
        text.encode(),
        b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() + b"// \xe9",
    ):
        report = project.report(source)
        names = [each.signature.name for each in report.functions]
        answers.append((names, [(each.name, each.condition) for each in report.switched_off]))
    assert answers[0] == answers[1]
    assert answers[0][0] == ["both", "k"]
