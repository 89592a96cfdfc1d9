"""Each of these has another size or alignment under nvcc 13.0 than under clang."""

import pytest

from tests.projects import passes

DIFFERENT = {
    "packed base": "struct B { float f[7]; }; struct __attribute__((packed)) T : B { int n; };",
    "aligned under a pragma": "#pragma pack(2)\nstruct T { short s __attribute__((aligned(16))); };",
    "lowered typedef": "typedef long L __attribute__((aligned(2))); struct T { int a; L b; int c; };",
    "template argument": "typedef short S __attribute__((aligned(1))); template <class A> union U { A a; }; typedef U<S> T;",
    "flexible array": "struct alignas(16) T { float f; short tail[]; };",
    "overlapping member": "struct E {}; struct T { int *p; [[no_unique_address]] E e; };",
    "virtual base": "struct B { float *p; }; struct alignas(16) V : virtual B {}; struct T : V { char c; };",
    "packed class": "struct C { double d = 0; }; struct __attribute__((packed)) T { C c; };",
    "base of a base": "struct A { long a; char c; A(A &&) = default; }; struct B : A {}; struct T : B { char d; };",
    "wide bit-field": "struct __attribute__((packed)) T { unsigned short n : 31; };",
    "long double": "struct T { char c; long double d[2]; };",
    "defaulted move": "struct B { long a; char c; B(B &&) = default; }; struct T : B { char d; };",
}  # fmt: skip


@pytest.mark.parametrize("declarations", DIFFERENT.values(), ids=DIFFERENT)
def test_unknown_for_nvcc_and_known_for_clang(project, declarations):
    source = f"{declarations}\n__global__ void k(T value) {{}}\n"
    assert passes(project.explain(source, "k.cu")["k"]) == ["unknown"]
    assert passes(project.explain(source, "k.cu", compiler="clang-23")["k"]) == ["byval"]


@pytest.mark.parametrize("declarations", DIFFERENT.values(), ids=DIFFERENT)
def test_a_record_whose_passing_is_unknown_has_no_offsets_on_any_card(project, declarations):
    held = f"{declarations}\nstruct Outer {{ char c; T t; }};"
    for kernel in ("k($0Outer o)", "k(Outer $0o)"):
        source = f"{held}\n__global__ void {kernel} {{}}"
        assert "offset  size" not in project.hover(source, "k.cu")
        assert "offset  size" in project.hover(source, "k.cu", compiler="clang-23")


def test_it_is_not_mirrored_through_a_pointer(project):
    project.write("t.h", DIFFERENT["overlapping member"])
    project.write("k.cu", '#include "t.h"\nstruct O { T t; }; __global__ void k(O *o) {}')
    done = project.run("mirror", "k.cu", "--sdk", "none", "--type", "T", "--lang", "c")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no_unique_address" in done.stderr


def test_rules_about_what_a_record_holds_need_no_layout(project):
    source = """
        struct Shape { __device__ virtual void draw() {} char tag; };
        struct Named { int id; };
        struct Label : Shape, Named {};
        struct Page { Label labels[2]; };
        __global__ void k(Page page) {}
    """
    assert passes(project.explain(source, "k.cu")["k"]) == ["unknown"]
    assert project.check("polymorphic-param", source, "k.cu") == [("error", "page")]


def test_ordinary_classes_stay_known(project):
    source = """
        struct Base { long a; char c; __device__ Base(int) {} };
        struct Derived : Base { char d; };
        struct __attribute__((packed)) Wire { char tag; int value; };
        struct Plain { int n; };
        struct Node : virtual Plain { int k; };
        __global__ void k(Derived derived, Wire wire, Node node) {}
    """
    assert passes(project.explain(source, "k.cu")["k"]) == ["byval"] * 3


def test_a_large_parameter_of_a_device_function_is_word_aligned(project):
    source = "struct T { char c[153]; }; struct S { char c[37]; }; __device__ void f(T t, S s) {}"
    parameters = project.explain(source, "k.cu")["f"]["params"]
    assert [p["ptx"] for p in parameters] == [".param .align 4 .b8[153]", ".param .align 1 .b8[37]"]
