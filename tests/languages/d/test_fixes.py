import pytest

from tests.fixes.compiling import D, assembly, check_pinning, kernel_sizes


def test_a_bare_kernel_attribute_is_called(project):
    path = project.write("k.d", D + "@kernel void k(int n) {}")
    assert ".entry" not in assembly(path)
    assert not project.fix("Write `@kernel()`", D + "@$0kernel void k(int n) {}", "k.d").refusal
    assert ".entry" in assembly(path)
    assert project.check("bare-kernel", None, "k.d") == []


def test_pinning(project):
    check_pinning(project, "k.d", D + "struct $0S { ubyte a; uint b; } @kernel() void k(S s) {}")


D_BODY = (
    D
    + """struct $0Body { ubyte tag; double mass; int id; }
struct Outer { Body held; }
@kernel() void k(Body b, GlobalPointer!Body all) { Body c = {id: 1, tag: 2}; b = Body(id: 3); }
"""
)


def test_d(project):
    assert not project.fix("Reorder", D_BODY, "k.d").refusal
    assert "{ double mass; int id; ubyte tag; }" in project.read("k.d")
    assert kernel_sizes(project.root / "k.d") == [16, 8]
    assert project.check("padding", None, "k.d") == []


@pytest.mark.parametrize(
    "use",
    [
        "auto b = Body(1, 2, 3);",
        "Body b = {tag: 1, 2};",
        "Outer o = {{1, 2, 3}};",
        "Outer o = {held: {1, 2, 3}};",
        "Body[2] all = [1: {1, 2, 3}];",
        "T make(T)() { return T(1, 2, 3); } auto b = make!Body();",
        "Body a; auto b = typeof(a)(1, 2, 3);",
        "static assert(Body.mass.offsetof == 8);",
    ],
)
def test_d_is_refused_where_positions_may_matter(project, use):
    project.write("host.d", f"import k; {use}")
    assert "host.d:1" in project.fix("Reorder", D_BODY, "k.d").refusal
