"""Findings about the kernels of other files."""

import pytest

LIBRARY = """#pragma once
namespace lib {
struct Loose { char a; double b; char c; long id; };
template <class F> __global__ void first(F f, Loose loose, long count) {}
template <class F> __global__ void second(F body) {}
template <class F> void each(F f) { first<<<1, 1>>>(f, {}, 1); second<<<1, 1>>>(f); }
}
"""
START = "#include <lib/lib.h>\n"
VIRTUAL = START + "struct F { __device__ virtual void g() {} };\nvoid f() { lib::each(F()); }"
FLAGS = ["-Iinclude"]


@pytest.fixture(autouse=True)
def library(project):
    project.write("include/lib/lib.h", LIBRARY)


def found(project, text, name="k.hip"):
    findings = project.findings(text, name, flags=FLAGS)
    return [(each.rule, text[each.span.start : each.span.end]) for each in findings]


def test_the_librarys_own_parameters_get_no_advice(project):
    assert found(project, START + "struct F { int a, b; };\nvoid f() { lib::each(F()); }") == []


@pytest.mark.parametrize(
    ("members", "rule", "marked"),
    [
        ("__device__ virtual void g() {}", "polymorphic-param", "each"),
        ("int *p; ~F() {}", "nontrivial-param", "each"),
        ("long n;", "platform-layout", "each"),
        ("alignas(128) int n;", "over-aligned-param", "each"),
        ("int a;\n#ifdef __HIP_DEVICE_COMPILE__\nint b;\n#endif\n", "host-device-layout", "each"),
        ("char a; double b; char c;", "padding", "F"),
    ],
)
@pytest.mark.parametrize("is_in_header", [False, True])
def test_the_users_type_is_reported_once(project, members, rule, marked, is_in_header):
    definition = f"struct F {{ {members} }};\n"
    if is_in_header:
        project.write("include/mine/f.h", definition)
        definition, marked = "#include <mine/f.h>\n", "each"
    text = f"{START}{definition}void f() {{ lib::each(F()); lib::each(F()); }}"
    assert found(project, text) == [(rule, marked)]


def test_the_kernel_is_a_related_place(project):
    (finding,) = project.findings(VIRTUAL, flags=FLAGS)
    path, start, end = finding.related[-1].span
    assert (path, LIBRARY[start:end]) == (str(project.root / "include/lib/lib.h"), "f")


def test_a_comment_on_either_side_suppresses_it(project):
    assert found(project, VIRTUAL + " // abi-lsp: ignore[polymorphic-param]") == []
    project.write("include/lib/lib.h", "// abi-lsp: ignore-file[polymorphic-param]\n" + LIBRARY)
    assert found(project, VIRTUAL) == []


def test_a_fix_changes_the_users_type_and_never_the_kernel(project):
    text = START + "struct Own { int *p; ~Own() {} };\nvoid g() { lib::$0each(Own()); }"
    (title,) = (each for each in project.fixes(text, flags=FLAGS) if "default" in each)
    assert not project.fix(title, text, flags=FLAGS).refusal
    assert "~Own() = default;" in project.read()
    assert project.read("include/lib/lib.h") == LIBRARY
    project.write("h.h", "__global__ void k(const int &n) {}")
    offered = project.fixes('#include "h.h"\nvoid f() { $0k<<<1, 1>>>(1); }')
    assert {title.split()[0] for title in offered} == {"Suppress"}


def test_a_plain_kernel_in_a_header_is_reported_once_in_a_run(project):
    project.write("h.cuh", "static __global__ void k(const int &n) {}")
    for name in ("a.cu", "b.cu"):
        project.write(name, '#include "h.cuh"')
    for paths, place in ((["a.cu", "b.cu", "h.cuh"], "h.cuh"), (["a.cu", "b.cu"], "a.cu")):
        assert [each["file"] for each in project.run_json("check", *paths)["diagnostics"]] == [
            place
        ]


def test_advice_about_a_headers_type_is_given_once_in_a_run(project):
    project.write("t.h", "struct T { char a; double b; char c; };")
    for name in ("a.cu", "b.cu"):
        project.write(name, START + '#include "t.h"\nvoid f() { lib::each(T()); }')
    found = project.run_json("check", "a.cu", "b.cu", "--", *FLAGS)["diagnostics"]
    assert [(each["file"], each["rule"]) for each in found] == [("a.cu", "padding")]


def test_an_excluded_header_stays_quiet_but_for_what_the_user_passes_it(project):
    project.write("abi-lsp.toml", 'exclude = ["include"]')
    project.write("include/big.h", "struct B { char c[40000]; };\n__global__ void k(B b) {}")
    assert found(project, VIRTUAL + "\n#include <big.h>", "k.cu") == [("polymorphic-param", "each")]


def test_a_link_to_the_folder_changes_nothing(project):
    project.write("real/h.cuh", "__global__ void k(const int &n) {}")
    (project.root / "link").symlink_to("real")
    assert found(project, '#include "h.cuh"', "link/k.cu") == [
        ("reference-param", '#include "h.cuh"')
    ]


def test_what_an_includer_causes_is_not_repeated_in_the_header(project):
    project.write("k.cu", VIRTUAL)
    found = project.run_json("check", ".", "--", *FLAGS)["diagnostics"]
    assert [each["file"] for each in found if each["rule"] == "polymorphic-param"] == ["k.cu"]
