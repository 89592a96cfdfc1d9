"""A seeded slice of the judge's full run, and the constructs that its generator does not write."""

import re

import pytest

from gpu_abi.lowering.ldc import dcompute as ldc
from tests.oracles import judge, tools
from tests.oracles.compilers import Configuration, ask, generate
from tests.oracles.d import family
from tests.oracles.predictions import predict

CUDA = Configuration("ldc-1.42", "d", "sm_80")
OPENCL = Configuration("ldc-1.42", "d", "spirv64")
HEADER = "@compute(CompileFor.deviceOnly) module program; import ldc.dcompute;\n"
SOURCES = {
    "labels": """
        pure: nothrow: @nogc: @safe:
        struct S { int x; int get() const { return x; } static int make() @trusted { return 1; } }
        void marked(S s) {}
        extern (C) { void c_name(S s) {} extern (D) void d_name(S s) {} }
        @kernel():
        void first(int a) {}
        void second(GlobalPointer!S a) {}""",
    "special members": """
        struct S {
            long x;
            this(int a) { x = a; }
            this(int a, int b) const { x = a; }
            ~this() nothrow {}
            this(this) {}
            @property ref long value() { return x; }
            const int before() { return 1; }
            static struct Inner { int y; void set(int v) shared {} }
        }
        const struct Fixed { int y; int get() { return y; } }""",
    "kernel marks": """
        enum wide = kernel([64, 1, 1]);
        @wide void named(int a) {}
        @(kernel()) void parenthesised(int a) {}
        @(ldc.dcompute.kernel([8, 8, 1])) void qualified(int a) {}
        void trailing(int a) @kernel() {}
        @kernel void bare(int a) {}""",
    "own pointer": """
        struct Pointer(T) { T* address; }
        struct Wrapper { GlobalPointer!float inner; alias inner this; }
        alias Floats = const(GlobalPointer!float);
        @kernel() void k(Pointer!int own, Wrapper wrapped, Floats aliased) {}""",
    "templates": """
        enum Mode : ubyte { fast, exact = 7, last }
        template Scalar(Mode mode) {
            static if (mode == Mode.fast) alias Scalar = float; else alias Scalar = double;
        }
        template Space(T) { struct Cell { T value; } enum count = T.sizeof * 2; }
        struct Node(T : long, Mode mode = Mode.last, bool on = true, long n = -3) {
            T value; Node* next; Node!(int)* other;
        }
        enum twice(int n) = 2 * n;
        alias Renamed = Node;
        void f(Scalar!(Mode.fast) a, Scalar!(Mode.exact) b, Space!short.Cell[Space!int.count] c) {}
        void g(Renamed!short a, ubyte[twice!3] b, typeof(Node!byte.value) c) {}""",
    "constants": """
        enum { zero, one, ten = 10, eleven }
        enum uint wrapped = -1;
        enum next = later + 1, later = 'a' - 90;
        struct S { enum n = 3; byte[n] a; auto b = 1L; const c = 2; }
        void f(byte[eleven] a, byte[wrapped >> 29] b, byte[next] c, byte[2 ^^ 3] d, S e) {}
        void g(byte[1 || 1 && 0] a, byte[S.n + S.a.length] b, byte[int(5)] c) {}""",
    "names beyond ASCII": "struct Größe { int x; } void maß(Größe a, Größe b) {}",
}


CONFIGURATIONS = [
    *family.CONFIGURATIONS,
    Configuration("ldc-1.42", "d", "spirv32", "armv7-unknown-linux-gnueabihf"),
    Configuration("ldc-1.42", "d", "spirv32", "i686-pc-windows-msvc"),
    Configuration("ldc-1.42", "d", "sm_80", "x86_64-unknown-linux-musl"),
]


@pytest.mark.parametrize("configuration", CONFIGURATIONS, ids=str)
def test_random_signatures_match_the_compiler(configuration):
    program = generate(configuration, CONFIGURATIONS.index(configuration), 150)
    verdict = judge.judge(configuration, program)
    assert verdict.mismatches == {}
    assert verdict.tally["checked llvm"] > 100
    assert verdict.tally["checked layout"] > 100


def test_a_wrong_threshold_is_found(monkeypatch):
    tools.require(CUDA.compiler)
    monkeypatch.setattr(ldc, "BYVAL_THRESHOLD", 32)
    assert judge.judge(CUDA, generate(CUDA, 0, 100)).mismatches


@pytest.mark.parametrize("name", SOURCES)
def test_written_declarations_match_the_compiler(name):
    source = HEADER + SOURCES[name]
    answers = [facts["llvm"] for facts in ask(OPENCL, source).values()]
    predicted = [facts.get("llvm") for _, facts in predict(OPENCL, source)]
    # The compiler adds functions of its own, such as `opAssign`.
    written = [each for each in answers if not re.search("opAssign|__field|__aggr", each)]
    assert sorted(predicted, key=str) == sorted(written)


def test_a_copy_constructor_that_the_compiler_overlooks_is_unknown():
    source = f"""{HEADER}
        struct Hard {{ int x; this(ref Hard other) {{}} }}
        struct Copied {{ int x; this(ref const Copied other) {{}} }}
        extern (C) void f(Copied value) {{}}"""
    holder = "struct Holder { Hard first; Copied second; }"
    for text, theirs, ours in ((source, "ptr", "pointer"), (source + holder, "%S", "unknown")):
        assert ask(OPENCL, text)["f"]["llvm"] == f"spir_func void @f({theirs})"
        assert predict(OPENCL, text)[-1][0].arguments[0].passing.name == ours


def test_a_struct_of_mixed_fields_between_a_pointer_and_a_flag(project):
    source = f"""{HEADER}
        struct Settings {{ ubyte kind; double gain; ushort taps; }}
        @kernel() void filter(GlobalPointer!float samples, Settings settings, bool invert) {{}}
        alias A1 = filter;"""
    function = project.explain(source, "program.d")["filter"]
    expected = ask(CUDA, source)[function["symbol"]]
    assert function["symbol"].startswith("_D7program6filter")
    assert [parameter["ptx"] for parameter in function["params"]] == expected["ptx"]
    assert [[s["offset"], s["size"]] for s in function["buffer"]["slots"]] == expected["slots"]
    assert expected["layout"][1] == [24, 8, 0, 8, 16]
    findings = project.findings(source, "program.d")
    assert {finding.severity.value for finding in findings} <= {"hint"}
