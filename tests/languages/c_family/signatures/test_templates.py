import pytest

from tests.projects import offsets, passes

KERNEL = "template <class T, int N = 2> __global__ void $0fill(char tag, T value, T *out) {}\n"


def test_every_kind_of_instantiation_is_listed(project):
    functions = project.explain(
        KERNEL
        + """template __global__ void fill<short, 1>(char, short, short *);
        template <> __global__ void fill<char, 9>(char, char, char *) {}
        template <class T> void start(T *out) { hipLaunchKernelGGL(fill<T>, 1, 1, 0, 0, 0, *out, out); }
        void host(float *f, double *d) { fill<<<1, 1>>>(0, *f, f); start(d); }"""
    )
    assert {name: offsets(function) for name, function in functions.items()} == {
        "fill<short, 1>": [0, 2, 8],
        "fill<char, 9>": [0, 1, 8],
        "fill<float, 2>": [0, 4, 8],
        "fill<double, 2>": [0, 8, 16],
    }


def test_the_card_groups_instantiations_that_are_passed_alike(project):
    source = KERNEL + "void host() { fill<<<1, 1>>>(0, 1.f, (float *)0); fill<float, 7><<<1, 1>>>(0, 1, 0); fill<long><<<1, 1>>>(0, 1, 0); }"  # fmt: skip
    card = project.hover(source)
    assert "3 instantiations, passed in 2 ways" in card
    assert "`fill<float, 2>`, `fill<float, 7>`: 16 bytes" in card


def test_with_no_instantiation_the_rest_is_still_answered(project):
    kernel = project.explain(KERNEL)["fill"]
    assert passes(kernel) == ["direct", "unknown", "direct"]
    assert offsets(kernel) == [0, None, None]
    assert project.findings(KERNEL) == ()


def test_a_launch_shows_its_own_instantiation(project):
    source = (
        KERNEL.replace("$0", "")
        + """template <class T> void start(T *out) { $0fill<<<1, 1>>>(0, *out, out); }
        void host(float *f, double *d) { fill<<<1, 1>>>(0, *f, f); start(d); }"""
    )
    assert project.hover(source).startswith("kernel `fill<double, 2>`")


def test_a_closure_shows_its_captures(project):
    source = """template <class F> __global__ void each(F $0body) {}
    struct Solver { float step; void run(char flag, double *out) {
      each<<<1, 1>>>([=] __device__(int i) { if (flag) out[i] = step; }); } };"""
    rows = [line.split()[:3] for line in project.hover(source).splitlines()]
    assert [row for row in rows if row and row[0].isdigit()] == [
        ["0", "1", "flag"],
        ["1", "7", "(padding)"],
        ["8", "8", "out"],
        ["16", "8", "this"],
    ]


def test_kernels_made_by_macros_are_found(project):
    source = """#define MAKE(T) __global__ void fill_##T(char tag, T value) {}
    #define BOTH MAKE(short) MAKE(double)
    $0BOTH"""
    functions = project.explain(source)
    assert (offsets(functions["fill_short"]), offsets(functions["fill_double"])) == ([0, 2], [0, 8])
    assert "2 functions, passed in 2 ways" in project.hover(source)


def test_members_of_a_class_template(project):
    functions = project.explain("""template <class T> struct Box {
      __device__ T get(T fallback) { return fallback; }
      __device__ void unused(T, int) {} };
    __global__ void k(Box<double> box) { box.get(1); }""")
    assert functions["get"]["qualified_name"] == "Box<double>::get"
    assert functions["get"]["call"]["vgprs"] == 4
    assert passes(functions["unused"]) == ["direct", "unknown", "direct"]


def test_a_file_with_an_alias_template_has_cards(project):
    source = "template <class T> using Same = T;\n__global__ void $0k(Same<int> n) {}"
    assert "4 bytes of arguments" in project.hover(source)


@pytest.mark.parametrize(
    ("name", "capture", "callee", "is_reported"),
    [
        ("k.cu", "[=] __device__", "each", True),
        ("k.hip", "[this]", "each", True),
        ("k.hip", "[&]", "Queue().submit", True),
        ("k.hip", "[*this]", "each", False),
        ("k.hip", "[this]", "on_host", False),
    ],
)
def test_a_lambda_that_a_header_launches(project, name, capture, callee, is_reported):
    header = """
        template <class F> __global__ void run(F f) { f(); }
        template <class F> void each(F f) { run<<<1, 1>>>(f); }
        template <class F> void on_host(F f) { f(); }
        struct Queue { template <class F> void submit(const F &f) { each(f); } };
    """
    project.write("each.h", header)
    source = f"""#include "each.h"
        struct Sim {{ float *data; void step() {{ {callee}({capture} () {{ *data = 1; }}); }} }};
    """
    assert project.check("this-capture", source, name) == [("warning", "[")] * is_reported
