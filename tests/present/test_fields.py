"""What cards, the panel and JSON say of the inside of a kernel's structs."""

import pytest

from tests.present.test_byte_maps import map_at, runs

P = "struct P { bool a; double b; bool c; };\n"


def test_json_has_nested_fields_and_holes(project):
    text = (
        P
        + "struct Q { char tag; P one; P two[2]; unsigned low : 3; };\n__global__ void k(Q q, P *p) {}"
    )
    kernel = project.explain(text, "k.cu")["k"]
    q, p = kernel["params"]
    _, one, two, low = q["fields"]
    assert [(f["name"], f["type"], f["offset"], f["size"]) for f in one["fields"]] == [
        ("a", "bool", 0, 1), ("b", "double", 8, 8), ("c", "bool", 16, 1),
    ]  # fmt: skip
    assert (one["offset"], two["offset"], two["count"]) == (8, 32, 2)
    assert two["element"]["fields"] == p["pointee"]["fields"] == one["fields"]
    assert (low["offset"], low["bit_offset"], low["bits"]) == (80, 640, 3)
    assert [(hole["offset"], hole["size"]) for hole in q["holes"]] == [(1, 7), (81, 7)]
    assert (kernel["buffer"]["padding"], kernel["buffer"]["limit"]) == (7 + 3 * 14 + 7, 32764)


@pytest.mark.parametrize(
    ("definition", "padding"),
    [
        ("using S = P;", 14),
        ("union S { P p; int first; };", 11),
        ("struct B { B(); int x; char y; }; struct S : B { char z; };", 2),
        ("struct S { P grid[3][5]; };", 210),
        ("struct S { int a : 3; int : 0; int b : 9; };", 5),
        ("struct S { float4 v; };", 0),
    ],
)
def test_padding_is_counted_at_any_depth_and_once(project, definition, padding):
    kernel = project.explain(f"{P}{definition}\n__global__ void k(S s) {{}}")["k"]
    assert kernel["buffer"]["padding"] == padding


def test_a_struct_that_doubles_at_each_level_is_cut_short(project):
    levels = "".join(f"struct L{n + 1} {{ L{n} a, b; }};\n" for n in range(16))
    text = f"struct L0 {{ char c; }};\n{levels}__global__ void $0k(L16 tree) {{}}"
    assert len(project.hover(text).splitlines()) < 130
    assert project.explain(text)["k"]["params"][0]["fields"][1]["fields"] is None


def test_the_panel_draws_the_fields(project):
    found = map_at(project, P + "union U { int i; char c; };\n__global__ void $0k(U u, P p) {}")
    assert runs(found)["Argument buffer"] == [
        ("u", 0, 4), ("padding", 4, 4), ("p.a", 8, 1), ("padding", 9, 7), ("p.b", 16, 8),
        ("p.c", 24, 1), ("padding", 25, 7),
    ]  # fmt: skip
    assert [(e.label, e.depth) for e in found.entries[:4]] == [
        ("u", 0),
        ("i", 1),
        ("c", 1),
        ("p", 0),
    ]


def test_explain_groups_and_narrows(project):
    project.write("k.hip", """
        struct S {
        #ifdef __HIP__
          int a, b;
        #else
          int b, a;
        #endif
        };
        __global__ void first(int n) {}
        __global__ void second(int n) {}
        __global__ void swapped(S s) {}
        __device__ void helper(int n) {}""")  # fmt: skip
    shown = project.run("explain", "k.hip", "--kernels").stdout
    assert "The same layout:\n    `second` (k.hip:10)" in shown
    assert "helper" not in shown
    targets = ("--target", "gfx90a", "--target", "sm_90")
    shown = project.run("explain", "k.hip", "--kernels", "--differences", *targets).stdout
    assert "first" not in shown
    assert ["≠", "a", "+0", "4B", "+4", "4B"] in [line.split() for line in shown.splitlines()]
