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


@pytest.mark.parametrize(
    "use",
    [
        "import std.stdio; void f(Body b) { writeln(b); }",
        "import std.conv; string f(Outer o) { return o.held.to!string; }",
        "import std.algorithm; void f(Body[] all) { all.each!(b => b.tupleof[0]++); }",
        "import std.traits; alias First = Fields!Body[0];",
        "int[Body] counts;",
        'void f(Body[string] all) { if (auto p = "a" in all) writeln(*p); }',
        "struct H { Body opIndex(int i) { return Body.init; } } void f(H h) { writeln(h[0]); }",
        "struct H { int opApply(int delegate(Body) d) => 0; } void f(H h) { foreach (x; h) g(x); }",
        "Body f() out (result) { writeln(result); } do { return Body.init; }",
        "auto f(Body b) { return [b: 1]; }",
        "extern (C) void fill(Body* b);",
        'void f(Body b) { mixin(import("more.txt")); }',
        "mixin Helpers!();",
        "static assert(Outer.sizeof == 24);",
        "struct Twin { ubyte tag; double mass; int id; }",
        "void f(Body b) { auto p = &b.tag; }",
        "void f(Body b) { b.id = ; }",
        "struct Any { this(T)(T x) {} Body kept; } Any f(Body b) { return Any(b); }",
    ],
)
def test_a_use_that_is_not_accounted_for_is_refused(project, use):
    project.write("host.d", f"import k; {use}")
    assert "host.d:1" in project.fix("Reorder", D_BODY, "k.d").refusal


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ("Guard!ubyte a; Guard!long b; ubyte c;", "destroyed in another order"),
        ("Guard!ubyte a; long b; Guard!ubyte c;", ""),
        ("ubyte a; private: long b; ubyte c;", "attributes"),
        ("ubyte a; long b; ubyte c, d;", "shares its declaration"),
        ("ubyte a; long b; ubyte c; version (Windows) int d;", "conditional"),
        ("ubyte a; long b; union { ubyte c; byte d; }", "unnamed"),
        ("ubyte a; long b; ubyte c; void clear() { this.tupleof[0] = 0; }", "tupleof"),
        ("ubyte a; long b; ubyte c; static make() { return typeof(this)(1, 2); }", "position"),
        ("ubyte a; long b; ubyte c; this(ref S s) {} static make() { return S(1, 2); }", "position"),
        ("ubyte a; long b; auto c = true; this(int n) { b = n; } static make() { return S(1); }", ""),
        ("ubyte a; long b; ubyte c; long sum() const { return a + this.b; }", ""),
    ],
)  # fmt: skip
def test_what_the_declaration_allows(project, members, reason):
    source = f"{D}struct Guard(T) {{ T x; ~this() {{}} }} struct $0S {{ {members} }}"
    refusal = project.fix("Reorder", source, "k.d").refusal
    assert reason in refusal and bool(reason) == bool(refusal)


def test_an_ordinary_host_program_does_not_stand_in_the_way(project):
    project.write("build/k.d", "k.o: k.d Body.h\n")
    project.write("tools/other.d", 'mixin("int x;"); void f(int[] b) { writeln(b.tupleof); }')
    project.write(
        "host.d",
        """import k, std.stdio, std.math, dcompute.driver.cuda;
        double energy(const Body[] bodies) {
            double sum = 0;
            foreach (i, ref b; bodies) sum += sqrt(b.mass) * bodies[i].id;
            return sum;
        }
        void main() {
            auto bodies = new Body[128];
            foreach (i; 0 .. bodies.length) bodies[i] = Body(id: cast(int) i, mass: 1.0);
            Buffer!(Body) buffer = Buffer!(Body)(bodies[]);
            scope (exit) buffer.release();
            buffer.copy!(Copy.hostToDevice);
            queue.enqueue!(k)([128, 1, 1], [1, 1, 1])(bodies[0], buffer);
            writeln("energy ", energy(bodies), bodies[0].mass, 128 * Body.sizeof);
        }""",
    )
    assert project.fix("Reorder", D_BODY, "k.d").refusal == ""
