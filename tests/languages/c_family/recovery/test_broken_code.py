"""clang recovers from errors by guessing. No guess may come out as an answer."""

import pytest

from tests.projects import offsets, passes, sizes

GUESSES = {
    "unknown type": "typedef Missing T;",
    "typedef of a typedef": "typedef Missing U; using T = U;",
    "unknown field type": "struct T { int a; Missing b; };",
    "field of a guessed typedef": "typedef Missing U; struct T { int a; U b; };",
    "nested": "struct U { Missing m; }; struct T { int a; U u[2]; };",
    "in an anonymous union": "struct U { Missing m; }; struct T { int a; union { U u; int b; }; };",
    "twice anonymous": "struct U { Missing m; }; struct T { int a; struct { union { U u; }; }; };",
    "anonymous in a template": "struct U { Missing m; }; template <class A> struct B { int a; union { A u; }; }; using T = B<U>;",
    "anonymous and dependent": "template <class A> struct B { int a; union { typename A::no u; }; }; using T = B<int>;",
    "field in a template": "struct U { Missing m; }; template <class A> struct B { int a; A u; }; using T = B<U>;",
    "broken base": "struct U { Missing m; }; struct T : U { int a; };",
    "broken base of a template": "struct U { Missing m; }; template <class A> struct B : A { int a; }; using T = B<U>;",
    "broken base in a pack": "struct U { Missing m; }; template <class... A> struct B : A... { int a; }; using T = B<U>;",
    "incomplete base of a template": "struct U; template <class A> struct B : A { int a; }; using T = B<U>;",
    "unknown base": "struct T : Missing { int a; };",
    "dropped field": "struct T { int a; float b c; double d; };",
    "fields from a macro": "struct T { int a; FIELDS(x, y); };",
    "unknown array size": "struct T { int a[N]; };",
    "size from a guessed enumerator": "enum { A = N, B }; struct T { int a[B + 2]; };",
    "size of a guessed type": "typedef Missing U; constexpr int n = sizeof(U); struct T { char a[n]; };",
    "guessed template argument": "typedef Missing U; template <class A> struct B { A a, b; }; using T = B<U>;",
    "error in an instantiation": "template <class A> struct B { typename A::no m; int n; }; using T = B<int>;",
    "unknown attribute macro": "typedef struct { char a; int b; } PACKED T;",
    "unknown alignment": "struct alignas(LINE) T { int a, b; };",
    "enum of an unknown type": "enum class T : Missing {};",
    "pragma that may apply": "#pragma ms_struct on\nstruct T { char a : 1; int b : 1; };",
    "incomplete": "struct T;",
    "attribute from a missing header": '#include "gone.h"\nstruct T { char a; int b; } PACKED;',
    "typedef chosen by a missing header": '#include "gone.h"\n#ifdef WIDE\ntypedef double T;\n#else\ntypedef float T;\n#endif',
    "field chosen by a missing header": '#include "gone.h"\nstruct T { int a, b;\n#if STATS\nint c;\n#endif\n};',
}  # fmt: skip


@pytest.mark.parametrize("declarations", GUESSES.values(), ids=GUESSES)
def test_a_guessed_type_is_unknown_and_so_is_every_later_offset(project, declarations):
    source = f"{declarations}\n__global__ void k(T *before, T value, int after) {{}}\n"
    functions = project.explain(source + "__global__ void other(int n) {}")
    kernel = functions["k"]
    assert passes(kernel)[1:] == ["unknown", "direct"]
    assert sizes(kernel)[1] is None
    assert offsets(kernel)[1:] == [None, None]
    assert kernel["llvm"] is None
    assert offsets(functions["other"]) == [0]
    assert ("info", "value") in project.check("unresolved-type", source)


@pytest.mark.parametrize(
    "declarations",
    [
        "struct T { int a, b; __device__ int f() { return undefined; } };",
        "struct T { int a, b; __device__ int f(Missing m); };",
        "#include <gone.h>\nstruct T { int a, b; };",
        "typedef Missing U; struct T { U *pointer; };",
    ],
)
def test_errors_that_cannot_change_a_layout_do_not_hide_it(project, declarations):
    kernel = project.explain(f"{declarations}\n__global__ void k(T value, int n) {{ oops(); }}")[
        "k"
    ]
    assert offsets(kernel) == [0, 8]


@pytest.mark.parametrize("type_", ["Missing *", "const ns::Missing &", "Missing<int, 2> *const "])
def test_a_pointer_to_an_unknown_type_is_still_a_pointer(project, type_):
    source = f"__global__ void k({type_}p, int n) {{}}"
    kernel = project.explain(source)["k"]
    assert offsets(kernel) == [0, 8]
    assert kernel["symbol"] is None
    assert project.check("unresolved-type", source) == []


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("k.hip", "__global__ void k(SPACE float *p, int n) {}"),
        ("k.cl", "kernel void k(SPACE float *p, int n) {}"),
        ("k.cl", "kernel void k(MORE global float *p, int n) {}"),
        ("k.cl", "kernel void k(ARGUMENTS(), int n) {}"),
    ],
)
def test_an_unknown_macro_may_change_a_pointer_or_add_parameters(project, name, source):
    assert set(offsets(project.explain(source, name)["k"])) == {None}


def test_parameters_from_a_macro_are_judged_one_by_one(project):
    source = """#define ARGUMENTS(T) int n, global const Missing *digests, local T *tile
    kernel void k(ARGUMENTS(Other)) {}"""
    assert offsets(project.explain(source, "k.cl")["k"]) == [0, 8, 16]


def test_an_unknown_result_hides_the_registers(project):
    function = project.explain("__device__ Missing f(int n) {}")["f"]
    assert function["return"]["pass"] == "unknown"
    assert function["call"]["vgprs"] is None


def test_a_function_that_may_be_a_kernel_is_not_called_a_device_function(project):
    assert project.explain("KERNEL void k(int n) {}\nvoid f() {}", "k.cl").keys() == {"f"}


@pytest.mark.parametrize(
    "unfinished",
    [
        "__global__ void typing(int n, ",
        "__global__ void typing(",
        "__global__ void typ",
        "__global__ void typing(int n) {\n  if (n) {\n    call(1,",
        '__global__ void typing(int n) {\n  printf("unclosed',
        "struct Typing {\n  int a;",
        "template <class",
        "__device__ int typing(int n) { return n; }}",
    ],
)
def test_half_typed_code_keeps_its_neighbours(project, unfinished):
    source = f"""struct S {{ int a; double b; }};
__global__ void before(char c, S s) {{}}
{unfinished}
__global__ void after(char c, S s) {{}}
"""
    functions = project.explain(source)
    assert offsets(functions["before"]) == offsets(functions["after"]) == [0, 8]
    assert functions["after"]["line"] == source.count("\n")


def test_no_prefix_of_a_file_gives_a_wrong_offset(project):
    whole = """struct S { char tag; double value; };
__global__ void k(char c, S s, float *out) { if (c) { *out = s.value; } }
"""
    tail = "\n__global__ void last(int n, S s) {}\n"
    for length in range(len(whole)):
        functions = project.explain(whole[:length] + tail)
        if "last" in functions and functions["last"]["buffer"]["size"] is not None:
            assert functions["last"]["buffer"]["size"] == 24, whole[:length]
        if "k" in functions:
            for offset, right in zip(offsets(functions["k"]), [0, 8, 24], strict=False):
                assert offset in (None, right), whole[:length]


def test_a_launch_with_a_guessed_type_does_not_instantiate(project):
    functions = project.explain("""typedef Missing Real;
    template <class T> __global__ void k(T value) {}
    template <class T> void launch(T value) { k<<<1, 1>>>(value); }
    void host(Real real) { launch(real); launch(1.0); }""")
    assert functions.keys() == {"k<double>"}


@pytest.mark.parametrize("type_", ["uint2", "float1", "__half2", "__hip_bfloat16"])
def test_a_missing_header_does_not_hide_the_sdks_types(project, type_):
    headers = "".join(f"#include <hip/hip_{name}.h>\n" for name in ("runtime", "fp16", "bf16"))
    kernel = f"__global__ void k({type_} value) {{}}"
    whole = project.explain(headers + kernel)["k"]
    broken = project.explain(f'{headers}#include "gone.h"\n{kernel}')["k"]
    assert sizes(broken) == sizes(whole) != [None]


@pytest.mark.parametrize("name", ["k.hip", "k.cu"])
@pytest.mark.parametrize(
    "head", ["API __global__ void", "__global__ API void", "stray\n__global__ void"]
)
def test_an_unknown_macro_does_not_hide_a_kernel(project, name, head):
    kernel = project.explain(f"{head} k(char c, double d) {{}}", name)["k"]
    assert (kernel["kind"], offsets(kernel), kernel["symbol"]) == ("kernel", [0, 8], None)


@pytest.mark.parametrize(
    "declarations",
    ["using f::T;", "using f::U; typedef const U T;", "using f::U; struct T { U cells[2]; };"],
)
def test_a_guess_behind_a_using_declaration_is_unknown(project, declarations):
    guesses = "namespace f { typedef Missing T; using U = T; }"
    function = project.explain(f"{guesses}\n{declarations}\n__device__ T k(T t, int n) {{}}")["k"]
    assert (sizes(function), function["return"]["size"]) == ([None, 4], None)
