"""Broken, odd and hostile D."""

import random
import time

import pytest

from tests.projects import offsets

BEFORE = "@kernel() void before(int a) {}\n"
AFTER = "\nstruct P { long x; }\n@kernel()\nvoid after(byte a, P p) {}\n"


@pytest.mark.parametrize(
    "broken",
    [
        "void f(int a, Foo b { int x = ; }",
        "void f() {\n    if (x) {\n}",
        "void f() { g( }",
        "void f(int a,",
        "struct Q { int a int b; }",
        "struct Q {\n    int a;",
        "import std.",
        "alias X = ;",
        "}",
        'enum s = "never closed;',
        "/* never closed",
        "enum c = ';",
    ],
)
def test_a_syntax_error_hides_no_other_function(module, broken):
    functions = module.explain(BEFORE + broken + AFTER)
    assert functions["before"]["kind"] == functions["after"]["kind"] == "kernel"
    assert offsets(functions["after"]) == [0, 8]


def test_a_missing_brace_inside_a_block_keeps_the_block(module):
    source = "extern (C) {\n    void f() {\n        if (x) {\n    }\n    void g(int a) {}\n}"
    assert module.explain(source)["g"]["symbol"] == "g"


@pytest.mark.parametrize("broken", ["struct S { int a int b; }", "struct S {\n  int a;\n"])
def test_a_broken_struct_is_unknown(module, broken):
    assert "syntax error" in module.parameter(broken, "S")["why"]


def test_brackets_in_literals_and_comments_are_not_structure(module):
    source = r"""enum a = "}\";", b = `{`, c = r"\", d = '{', e = q"(})", f = q{ { } }, g = '\'';
        /+ /+ } +/ { +/ // {
        enum h = q"END
{ "
END";"""
    assert offsets(module.explain(source + AFTER)["after"]) == [0, 8]


def test_large_tables_and_strings_cost_little(module):
    table = f'static immutable t = [{"1, " * 50_000}]; enum h = x"{"AB " * 50_000}";'
    source = f"struct S {{ {table} enum code = q{{a}} ~ q{{b}}; long x; }}"
    assert module.parameter(source, "S")["size"] == 8


def test_encodings_and_line_ends_change_nothing(project):
    clean = b"@compute module k; import ldc.dcompute; // note\n" + (BEFORE + AFTER).encode()

    def answers(text):
        return [
            (f["name"], f["line"], f["llvm"], f["buffer"]) for f in project.functions(text, "k.d")
        ]

    for text in (
        b"\xef\xbb\xbf" + clean,
        clean.replace(b"\n", b"\r\n"),
        clean.replace(b" ", b"\t"),
        clean.replace(b"note", "größe".encode("latin-1")),
        clean.replace(b"byte a", "byte /* → */ a".encode()),
        clean + b"__EOF__\nvoid ignored() {}",
    ):
        assert answers(text) == answers(clean)


def chain(link, count=3000):
    return "".join(link.format(n=n, previous=n - 1) for n in range(1, count + 1))


HOSTILE = {
    "contains itself": "struct S { S[1] s; }",
    "alias cycle": "alias S = T; alias T = S;",
    "constant cycle": "enum a = b, b = a; alias S = int[a];",
    "enum cycle": "enum S : T { a } enum T : S { a }",
    "own size": "struct S { byte[S.sizeof] a; }",
    "endless template": "struct R(int n) { R!(n + 1) a; } alias S = R!0;",
    "branching template": "enum f(long n) = f!(2 * n) + f!(2 * n + 1); alias S = int[f!1];",
    "huge array": "alias S = long[1L << 60];",
    "huge power": "alias S = int[9 ^^ 9 ^^ 9 ^^ 9];",
    "huge literal": f"alias S = int[{'9' * 10_000}];",
    "division by zero": "alias S = int[1 / 0];",
    "parentheses": f"alias S = int[{'(' * 5000}1{')' * 5000}];",
    "long sum": f"alias S = int[{'1 + ' * 5000}1];",
    "structs": "struct S0 {}" + chain("struct S{n} {{ S{previous} a; }}") + "alias S = S3000;",
    "aliases": "alias S0 = int;" + chain("alias S{n} = S{previous}[1];") + "alias S = S3000;",
    "braces": "struct S {" + "struct {" * 3000 + "int x;" + "}" * 3001,
    "else chain": "version (A) int x; else " * 3000 + "alias S = int;",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_types_get_a_quick_unknown(module, name):
    started = time.process_time()
    assert module.parameter(HOSTILE[name], "S")["pass"] == "unknown"
    assert time.process_time() - started < 3


def test_a_type_that_doubles_at_each_level_takes_linear_time(module):
    source = "struct Two(A) { A* a; A* b; } alias T0 = int;"
    source += chain("alias T{n} = Two!(Two!T{previous}*);", 10)
    source += "union U0 { int a; }" + chain("union U{n} {{ U{previous} a, b; }}", 30)
    assert module.parameter(source, "T10")["size"] == 16
    assert module.parameter(source, "U30")["size"] == 4


def test_damaged_text_never_raises(module):
    source = """import core.simd : float4; enum E : ubyte { a = 1 << 2, b } version (X) {} else:
        align(8) struct S(T, int n = 2) { T[n] a; union { int b; float4 c; } this(ref S o) {} }
        @kernel([1, 2, 3]) void k(in S!(const(int)*, E.b) s, ref int[] r) { f!int(cast(int) -1); }
        static if (is(E == int) && !true) alias A = typeof(null); extern (C) auto f(T)(T t) => t;"""
    chance = random.Random(0)
    for _ in range(200):
        start = chance.randrange(len(source))
        damaged = source[:start] + source[start + chance.randint(1, 12) :]
        assert "before" in module.explain(BEFORE + damaged)
        module.hinted(BEFORE + damaged)
