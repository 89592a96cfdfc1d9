"""What is listed, marked and hovered in a D module."""

import re

import pytest

from abi_lsp.analysis.pipeline import Analysis
from tests.oracles import tools
from tests.oracles.compilers import run
from tests.projects import offsets, passes

SAXPY = "@kernel() void saxpy(GlobalPointer!float y, float a, size_t n) {}"


def test_bare_kernel_is_a_device_function_and_an_error(module):
    source = "@kernel void k(int a) {}\n@kernel:\nvoid b(int a) {}\nvoid c(int a) {}"
    assert {each["kind"] for each in module.functions(source)} == {"device"}
    assert module.check("bare-kernel", source) == [("error", "@kernel")] * 2


def test_bare_kernel_is_right_for_the_older_compiler(module):
    source = "@kernel void k(int a) {}"
    assert module.explain(source, compiler="ldc-1.30")["k"]["kind"] == "kernel"
    assert module.check("bare-kernel", source, compiler="ldc-1.30") == []


def test_someone_elses_kernel_attribute_means_nothing(module):
    source = "enum kernel = 1; @kernel void k(int a) {}"
    assert module.explain(source)["k"]["kind"] == "device"
    assert module.findings(source) == ()


def test_working_code_is_quiet(module):
    assert module.findings(SAXPY + "T twice(T)(T x) { return 2 * x; }") == ()


def test_a_kernel_that_takes_a_struct_with_a_destructor_gets_its_address(module):
    source = "struct S { int x; ~this() {} } @kernel() void k(S owner) {}"
    assert passes(module.explain(source)["k"]) == ["pointer"]
    assert module.check("passed-as-pointer", source) == [("error", "owner")]


def test_vulkan_has_a_wrapper_and_an_argument_struct(module):
    source = """struct Big { float[32] a; }
        @kernel([8, 4, 1]) extern (C) void k(bool on, GlobalPointer!int p, Big big, short s) {}"""
    function = module.explain(source, targets=["spirv-vulkan"])["k"]
    assert function["llvm"].startswith("spir_func void @k(i1 zeroext, ptr addrspace(1), ptr byval")
    assert [slot["size"] for slot in function["buffer"]["slots"]] == [1, 8, 8, 2]
    assert offsets(function) == [0, 8, 16, 24]
    assert function["params"][2]["binding"] == "set 0, binding 0: its address, as i64"
    notes = " ".join(function["notes"])
    assert all(part in notes for part in ("unreleased", "`k_kernel`", "`k_args`", "8 × 4 × 1"))


def test_vulkan_offsets_are_those_of_llvm_23(module, project):
    source = """struct S { ubyte a; __vector(float[4]) v; } struct Wide { __vector(double[2])[2] v; }
        @kernel() void k(int a, __vector(float[4]) v, byte b, S s, __vector(float[3]) w, int c,
                         Wide wide, __vector(ubyte[4]) x, __vector(short[2]) y) {}"""
    kernel = module.explain(source, targets=["spirv-vulkan"])["k"]
    buffer = 'target("spirv.VulkanBuffer", %args, 12, 1)'
    text = f"""%k.S = type {{ i8, [15 x i8], <4 x float> }}
        %k.Wide = type {{ [2 x <2 x double>] }}
        %args = type {{ {kernel["llvm"].partition("(")[2][:-1]} }}
        @name = private constant [2 x i8] c"a\\00"
        define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {{
          %h = call {buffer} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
          %p = call ptr addrspace(11) @llvm.spv.resource.getpointer({buffer} %h, i32 0)
          store i32 1, ptr addrspace(11) %p
          ret void
        }}""".replace(" signext", "")
    triple = "spirv1.6-unknown-vulkan1.3-compute"
    listing = run(
        [
            tools.require("clang-23"),
            "-cc1",
            "-triple",
            triple,
            "-S",
            "-w",
            "-o",
            "-",
            project.write("k.ll", text),
        ]
    )
    (name,) = re.findall(r"OpMemberDecorate (%\d+) 8 ", listing)
    assert offsets(kernel) == [int(at) for at in re.findall(rf"{name} \d+ Offset (\d+)", listing)]


def test_a_32_bit_host_and_its_device_disagree(module):
    source = "struct S { int a; long b; } @kernel() void k(S s) {}"
    host = ["x86_64-unknown-linux-gnu"]
    assert "differently" in module.explain(source, targets=["spirv32"], hosts=host)["k"]["notes"][0]


def test_a_32_bit_host_has_only_32_bit_targets(module):
    source = "version (ARM) alias T = long[2]; else alias T = byte;"
    host = ["armv7-unknown-linux-gnueabihf"]
    assert module.parameter(source, "T", targets=["spirv32"], hosts=host)["size"] == 16
    assert "32-bit host" in module.parameter(source, "ref T", targets=["sm_80"], hosts=host)["why"]


def test_versions_for_each_target(module):
    source = "version (Wide) alias T = long; else alias T = int; @kernel() void k(T t) {}"
    flags = {"target-flags": {"sm_90": ["-DWide"], "spirv*": ["-d-version", "Other,Wide"]}}
    kernels = module.functions(source, targets=["sm_80", "sm_90", "spirv64"], **flags)
    assert [each["params"][0]["size"] for each in kernels] == [4, 8, 8]


def test_templates_are_listed_by_instance_or_else_as_written(module):
    source = """
        @kernel() void fill(T)(GlobalPointer!T to, T value) {}
        void unused(T)(T value, int n) {}
        struct Box(T) { T held; T get() { return held; } }
        alias fillBytes = fill!ubyte;
        void caller(Box!short box) { fill!double(GlobalPointer!double.init, 0); }"""
    functions = {each["qualified_name"]: each for each in module.functions(source)}
    assert list(functions) == [
        *("fill!(ubyte)", "fill!(double)", "unused", "Box!(short).get", "caller")
    ]
    assert functions["fill!(double)"]["buffer"]["size"] == 16
    assert passes(functions["unused"]) == ["unknown", "direct"]
    assert module.findings(source) == ()


def test_intrinsics_and_disabled_functions_are_not_listed(module):
    source = """pragma(LDC_intrinsic, "llvm.nvvm.barrier0") void barrier();
        @disable void gone(); static this() {} unittest { void inner() {} } void kept();"""
    assert list(module.explain(source)) == ["kept"]


@pytest.mark.parametrize(
    ("declarations", "cause"),
    [
        ('struct S { mixin("int x;"); }', "string mixin"),
        ("struct S { mixin Fields!(); }", "template mixin"),
        ("struct S { static foreach (i; 0 .. 2) { int x; } }", "static foreach"),
        ("struct S { int[count()] x; }", "compile-time evaluation"),
        ("struct S { static if (__traits(compiles, 1)) int x; }", "static if"),
        ("struct S { debug int x; }", "`debug`"),
        ("struct S { version (D_BetterC) int x; }", "D_BetterC"),
        ("struct S { int x : 3; }", "bit-fields"),
        ("struct S { real x; }", "`real`"),
        ("struct S { __vector(float[3]) x; }", "vector"),
        ("struct S;", "without a body"),
        ("class S {}", "classes"),
        ("alias S = int[string];", "associative"),
        ("import std.typecons; alias S = Tuple!(int, int);", "std.typecons"),
        ("import meshes;", "`meshes` was not found"),
        ('mixin("struct S {}");', "string mixin"),
        ("struct P(T : T*) { T x; } alias S = P!(int*);", "deduced"),
        ("struct P(T) if (true) {} struct P(T) if (false) {} alias S = P!int;", "choosing"),
    ],
)
def test_what_cannot_be_worked_out_is_unknown_with_its_cause(module, declarations, cause):
    value = module.parameter(declarations, "S")
    assert (value["pass"], value["size"]) == ("unknown", None)
    assert cause in value["why"]
    assert module.parameter(declarations, "GlobalPointer!S")["size"] == 8


def test_an_inferred_result_is_unknown_unless_nothing_is_returned(module):
    functions = module.explain("auto some(int a) { return a; } auto none(int a) { return; }")
    assert functions["some"]["return"]["pass"] == "unknown"
    assert functions["some"]["return"]["size"] is None
    assert functions["none"]["return"] is None


def test_versions_come_from_the_module_the_host_and_the_flags(module):
    source = """version (Wide) version = Big;
        version (Big) alias T = long; else version (Windows) alias T = short; else alias T = byte;"""
    linux, windows = ["x86_64-unknown-linux-gnu"], ["x86_64-pc-windows-msvc"]
    assert module.parameter(source, "T", hosts=linux)["size"] == 1
    assert module.parameter(source, "T", hosts=windows)["size"] == 2
    assert module.parameter(source, "T", flags=["-DWide"])["size"] == 8


def test_functions_under_an_undecided_condition_are_listed_once(module):
    source = "static if (is(T == enum)) { void a() {} } else { void b() {} }"
    assert [each["name"] for each in module.functions(source)] == ["a", "b"]


def test_a_condition_with_a_colon_covers_the_rest(module):
    source = "void a() {} version (LDC): void b() {} version (Other) extern (C): void c() {}"
    assert list(module.explain(source)) == ["a", "b"]


def test_hovers(module):
    source = """struct Body { bool alive; double mass; }
        float weigh(Body body_) { return 0; }
        @kernel() void step(GlobalPointer!Body all, int n) { weigh(all[n]); }"""

    def card(text):
        return module.hover(source.replace(text, "$0" + text))

    assert card("step").startswith("kernel `step`")
    assert card("weigh(all").startswith("device function `weigh`")
    assert "4 bytes at offset 8" in card("n) {")
    for text in ("Body {", "Body body_", "Body all", "mass"):
        assert "16 bytes, aligned to 8, 7 bytes of padding" in card(text)


def test_a_local_name_hides_a_function(module):
    assert module.hover("void f() {} void g(void function() f) { $0f(); }") is None
    assert module.hover("void f() {} void g() { void f(int) {} $0f(1); }") is None


def test_inlay_hints(module):
    hinted = module.hinted("struct S { bool a; long b; } @kernel() void k(int n, S s) {}")
    assert "bool a;«+7 bytes padding»" in hinted
    assert "int n«@0», S s«@8»" in hinted


def test_kernels_that_are_switched_off_are_named(module):
    source = """version (Fancy) { @kernel() void a() {} void helper() {} } else @kernel() void on() {}
        version (LDC) {} else { @kernel(): void b(T)(T t) {} }
        static if (1 > 2) void c() @kernel() {}
        mixin("");
        version (none):
        @kernel() void d() {}"""
    job = module.job(source)
    report = Analysis(job).report()
    found = [(job.text[slice(*k.span[1:])], k.condition) for k in report.switched_off]
    assert found == [
        (b"a", "version (Fancy)"),
        (b"b", "version (LDC) else"),
        (b"c", "static if (1 > 2)"),
        (b"d", "version (none)"),
    ]
    assert [gap.reason for gap in report.gaps] == ["a string mixin may declare kernels"]
