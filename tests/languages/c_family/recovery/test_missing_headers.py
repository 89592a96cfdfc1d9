"""A header that is missing may define macros. What they would decide is unknown."""

import pytest

from tests.projects import sizes

KERNEL = "\n__global__ void k(real x, int n) {}\n"


def either(test, one, other):
    return f"{test}\n{one}\n#else\n{other}\n#endif\n"


TYPEDEF = either("#ifdef USE_DOUBLE", "typedef double real;", "typedef float real;")
MACRO = either("#ifdef USE_DOUBLE", "#define REAL double", "#define REAL float")
TWO_NAMESPACES = "namespace d { typedef double real; }\nnamespace f { typedef float real; }\n"
UNDECIDED = {
    "typedef": TYPEDEF,
    "value": either("#if BITS == 64", "typedef double real;", "typedef float real;"),
    "underscore": TYPEDEF.replace("USE", "_USE"),
    "elif": "#if 0\n#elif defined USE_DOUBLE\ntypedef double real;\n#else\ntypedef float real;\n#endif",
    "macro": MACRO + "typedef REAL real;",
    "macro as the type": MACRO + "#define real REAL",
    "macro in a field": MACRO + "struct real { REAL a; };",
    "default": "#ifndef N\n#define N 1\n#endif\nstruct real { int a[N]; };",
    "constant": "#ifndef N\n#define N 4\n#endif\nconst int n = N; struct real { int a[n]; };",
    "derived": "#ifdef FAST\n#define USE_DOUBLE\n#endif\n#define OTHER\n" + TYPEDEF.replace("#ifdef", "#ifndef"),
    "through a macro": "#define P PRECISION\n" + either("#if P == 2", "typedef double real;", "typedef float real;"),
    "switched-off definition": "#if 0\n#define USE_DOUBLE\n#endif\n" + TYPEDEF,
    "field": "struct real { int a;\n#ifdef DEBUG_FIELDS\nint b;\n#endif\n};",
    "empty macro": either("#ifdef STATS", "#define MORE int b;", "#define MORE") + "struct real { int a; MORE };",
    "attribute": either("#ifdef TIGHT", "#define P __attribute__((packed))", "#define P") + "struct real { char c; int a; } P;",
    "pragma": "#ifdef TIGHT\n#pragma pack(1)\n#endif\nstruct real { char c; int a; };",
    "include": either("#ifdef USE_DOUBLE", '#include "double.h"', '#include "float.h"'),
    "reserved name": TYPEDEF.replace("USE_DOUBLE", "__USE_DOUBLE__"),
    "using": TWO_NAMESPACES + either("#ifdef USE_DOUBLE", "using namespace d;", "using namespace f;"),
    "using a name": TWO_NAMESPACES + either("#ifdef USE_DOUBLE", "using d::real;", "using f::real;"),
    "namespace alias": TWO_NAMESPACES + either("#ifdef USE_DOUBLE", "namespace p = d;", "namespace p = f;") + "typedef p::real real;",
    "specialisation": "template <class> struct V { float x; };\n#ifdef WIDE\ntemplate <> struct V<int> { double x; };\n#endif\ntypedef V<int> real;",
    "trailing attribute": "struct real { char c; int a; }\n#ifdef TIGHT\n__attribute__((packed))\n#endif\n;",
    "after a typedef": either("#ifdef WIDE", "#define A __attribute__((aligned(16)))", "#define A") + "typedef float real A;",
    "pragma operator": either("#ifdef TIGHT", '#define BEGIN _Pragma("pack(1)")', "#define BEGIN") + "BEGIN\nstruct real { char c; int a; };",
    "packing header": "#ifdef TIGHT\n#include <pshpack1.h>\n#endif\nstruct real { char c; int a; };",
    "virtual": either("#ifdef DYNAMIC", "#define V virtual", "#define V") + "struct real { int a; __device__ V void f() {} };",
    "guarded definition": "#ifndef HAS_REAL\n#define HAS_REAL\ntypedef float real;\n#endif",
    "default argument": MACRO + "template <class T = REAL> struct V;\ntemplate <class T> struct V { T x; };\ntypedef V<> real;",
    "in a header": '#include "choice.h"',
}  # fmt: skip


@pytest.fixture
def project(project):
    project.write("double.h", "typedef double real;")
    project.write("float.h", "typedef float real;")
    project.write("choice.h", f"#ifndef CHOICE_H\n#define CHOICE_H\n{TYPEDEF}#endif\n")
    return project


@pytest.mark.parametrize("declarations", UNDECIDED.values(), ids=UNDECIDED)
def test_what_its_macros_decide_is_unknown(project, declarations):
    for _ in range(3):  # Whole, then from a precompiled header.
        function = project.explain(f"#include <lib/precision.h>\n{declarations}{KERNEL}")["k"]
        assert sizes(function) == [None, 4]
        assert "lib/precision.h" in function["params"][0]["why"]


@pytest.mark.parametrize(
    "kernels",
    [
        either("#ifdef USE_DOUBLE", "__global__ void k(double x) {}", "__global__ void k(float x) {}"),
        either("#ifdef TIMED", "#define TIMER long *t,", "#define TIMER") + "__global__ void k(TIMER float x) {}",
    ],
)  # fmt: skip
def test_it_may_choose_other_parameters(project, kernels):
    assert set(sizes(project.explain(f"#include <lib.h>\n{kernels}")["k"])) == {None}


@pytest.mark.parametrize(
    "source",
    [
        TYPEDEF + "#include <lib.h>",
        "#include <lib.h>\n#define SINGLE\n" + either("#ifndef SINGLE", "typedef double real;", "typedef float real;"),
        "#include <lib.h>\n#undef USE_DOUBLE\n" + TYPEDEF,
        "#include <lib.h>\n" + TYPEDEF.replace("USE_DOUBLE", "_WIN32"),
        "#include <lib.h>\nstruct real { int a; };\n#ifdef TRACE\nvoid dump(struct real r) { real copy = r; }\n#endif",
        "#include <lib.h>\n" + MACRO + "typedef float real;",
        "#include <lib.h>\n#ifdef X\n#pragma pack(push, 1)\n#endif\nstruct A { char c; };\n#ifdef X\n#pragma pack(pop)\n#endif\nstruct real { int a; };",
        *(f"#include {header}\n{TYPEDEF}" for header in (
            "<cudnn.h>", '"cublas_v2.h"', "<mpi.h>", "<windows.h>", "<thrust/sort.h>", "<cuda/barrier>", "<cuda/atomic>",
            "<rocblas/rocblas.h>", "<GL/glew.h>", "<sys/none.h>", "<mdspan_of_tomorrow>", "<hip/hip_ext.h>",
        )),
    ],
)  # fmt: skip
def test_what_it_cannot_decide_is_answered(project, source):
    assert sizes(project.explain(source + KERNEL)["k"]) == [4, 4]


def test_a_pointer_stays_one_whatever_it_points_to(project):
    source = f"#include <lib.h>\n{MACRO}__global__ void k(const REAL *x) {{}}"
    function = project.explain(source)["k"]
    assert (sizes(function), function["symbol"]) == ([8], None)


@pytest.mark.parametrize("alias", ["typedef NAME T;", "using T = NAME;"])
def test_a_missing_type_behind_a_macro_makes_no_instantiation(project, alias):
    kernel = "template <class U> __global__ void k(U u) {}\nvoid f(T t) { k<<<1, 1>>>(t); }"
    assert list(project.explain(f"#define NAME Missing\n{alias}\n{kernel}")) == ["k"]


@pytest.mark.parametrize(
    ("use", "name"),
    [
        ("template __global__ void k<real>(real);", "k"),
        ("template __global__ void k<REAL>(REAL);", "k"),
        ("void f(real r) { k<<<1, 1>>>(r); }", "k"),
        ("void f() { k<REAL><<<1, 1>>>(0); }", "k"),
        ("void f() { k<<<sizeof(REAL), sizeof(real)>>>(1); }", "k<int>"),
    ],
)
def test_an_instantiation_that_it_decides_is_not_listed(project, use, name):
    kernel = "template <class T> __global__ void k(T t) {}"
    assert list(project.explain(f"#include <lib.h>\n{TYPEDEF}{MACRO}{kernel}\n{use}")) == [name]


def test_an_undef_before_it_settles_nothing(project):
    assert sizes(
        project.explain(f"#undef USE_DOUBLE\n#include <lib.h>\n{TYPEDEF}{KERNEL}")["k"]
    ) == [None, 4]


def test_a_header_without_a_guard_is_read_again_after_it(project):
    project.write("bare.h", TYPEDEF)
    source = 'namespace first {\n#include "bare.h"\n}\n#include <lib.h>\n#include "bare.h"'
    assert sizes(project.explain(source + KERNEL)["k"]) == [None, 4]


def test_an_include_guard_after_it_is_trusted(project):
    project.write("guarded.h", "#ifndef GUARD\n#define GUARD\ntypedef float real;\n#endif")
    source = '#include "gone.h"\n#include "guarded.h"'
    assert sizes(project.explain(source + KERNEL)["k"]) == [4, 4]


def test_a_flag_settles_it(project):
    source = f"#include <lib.h>\n{TYPEDEF}{KERNEL}"
    assert sizes(project.explain(source, flags=["-DUSE_DOUBLE"])["k"]) == [8, 4]


@pytest.mark.parametrize(
    ("header", "macro"), [("<mpi.h>", "MPI_VERSION"), ('"cuda_utils.h"', "USE_DOUBLE")]
)
def test_a_well_known_header_still_defines_its_own_macros(project, header, macro):
    source = f"#include {header}\n{TYPEDEF.replace('USE_DOUBLE', macro)}{KERNEL}"
    assert sizes(project.explain(source, flags=["--sysroot", "none"])["k"]) == [None, 4]
