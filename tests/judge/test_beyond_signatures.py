"""What the cards say besides signatures, compared with clang and ptxas."""

import re

import pytest

from abi_lsp.languages.c_family import STANDINS
from tests.oracles import listings, tools
from tests.oracles.compilers import CompilerCrashed, Configuration, ask, ask_ptxas, run
from tests.projects import offsets

CLANGS = ["clang-22", "clang-23"]
TRIPLES = ["amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda", "spirv64-amd-amdhsa", "spirv64"]


def compiled(compiler, triple, path, *flags):
    command = [tools.require(compiler), "-cc1", "-triple", triple, "-w", "-O0", "-o", "-", *flags]
    if path.suffix != ".cl":
        dialect = "cuda" if "nvptx" in triple else "hip"
        command += ["-x", dialect, "-fcuda-is-device", "-aux-triple", "x86_64-unknown-linux-gnu"]
        command += ["-include", STANDINS / dialect / "abi_lsp_prelude.h"]
    return run([*command, *["-emit-llvm"] * ("-S" not in flags), path])


@pytest.mark.parametrize("compiler", CLANGS)
@pytest.mark.parametrize("triple", TRIPLES)
def test_address_spaces_of_variables(project, compiler, triple):
    source = """
    __device__ int on_device; __constant__ int fixed; __shared__ int tile;
    __device__ const int table[2] = {1, 2};
    __device__ int f(int i) { int own = i; return on_device + fixed + tile + table[own]; }"""
    module = compiled(compiler, triple, project.write("all.hip", source))
    for name in ("on_device", "fixed", "tile", "table"):
        space = re.search(rf"^@\w*{name} = .*?(addrspace\(\d\))", module, re.MULTILINE)[1]
        marked = source.replace(f"int {name}", f"int $0{name}")
        assert space in project.hover(marked, targets=[triple], compiler=compiler)
    if "spirv" in triple:
        assert re.search(r"%own = alloca i32, align 4\n", module)
        local = project.hover(source.replace("int own", "int $0own"), targets=[triple])
        assert "private addrspace(0)" in local


@pytest.mark.parametrize("compiler", CLANGS)
@pytest.mark.parametrize("triple", ["amdgcn-amd-amdhsa", "spirv64", "spir", "spirv64-amd-amdhsa"])
@pytest.mark.parametrize("space", ["global", "local", "constant", "private", "generic"])
def test_null_pointers(project, compiler, triple, space):
    source = f"{space} int *f({space} int *$0p) {{ return 0; }}"
    path = project.write("null.cl", source.replace("$0", ""))
    returned = re.search(r"ret (.*)", compiled(compiler, triple, path, "-cl-std=CL2.0"))[1]
    card = project.hover(source, "k.cl", targets=[triple], flags=["-cl-std=CL2.0"])
    assert ("addrspacecast" in returned) == bool(re.search("all bits set|a cast", card))


@pytest.mark.parametrize("compiler", CLANGS)
@pytest.mark.parametrize("flags", [[], ["--gpu-max-threads-per-block=512"]])
def test_max_work_group_size(project, compiler, flags):
    source = """
    namespace tuned { constexpr int warps = 3;
    __global__ __launch_bounds__(warps * 64, 2) void bounded() {} }
    __global__ __attribute__((amdgpu_flat_work_group_size(32, 128))) void flat() {}
    __global__ __attribute__((launch_bounds(256))) void raw() {}
    template <int N> __global__ __launch_bounds__(N + 1) void sized() {}
    template __global__ void sized<63>();
    __global__ void plain() {}"""
    module = compiled(compiler, "spirv64-amd-amdhsa", project.write("k.hip", source), *flags)
    functions = project.functions(source, targets=["amdgcnspirv"], compiler=compiler, flags=flags)
    assert len(functions) == 5
    for function in functions:
        node = re.search(rf"@{function['symbol']}\(.*!max_work_group_size (!\d+)", module)[1]
        expected = re.search(rf"^{node} = !{{i32 (\d+), i32 1, i32 1}}", module, re.MULTILINE)[1]
        assert function["max_work_group_size"] == int(expected)
    card = project.hover(source.replace("raw", "$0raw"), targets=["amdgcnspirv"], compiler=compiler)
    assert "ignores the `launch_bounds`" in " ".join(card.split())


@pytest.mark.parametrize("compiler", CLANGS)
def test_ptx_alignment_of_functions_private_to_a_file(project, compiler):
    source = """
    struct S { int a, b, c; };
    static __device__ __attribute__((noinline)) S called(S s) { return s; }
    static __device__ S taken(S s) { return s; }
    __device__ S (*pointer)(S) = taken;
    __global__ void k(S *s) { *s = called(*s); }"""
    ptx = compiled(compiler, "nvptx64-nvidia-cuda", project.write("k.cu", source), "-S")
    expected = listings.ptx_parameters(ptx)
    for function in project.functions(source, "k.cu", compiler=compiler)[:2]:
        assert [p["ptx"] for p in function["params"]] == expected[function["symbol"]]["ptx"]
        assert function["return"]["ptx"] == expected[function["symbol"]]["ptx_result"]


@pytest.mark.parametrize("sm", ["sm_75", "sm_86", "sm_90", "sm_100"])
@pytest.mark.parametrize("size", [1, 4224, 4225, 20000])
def test_offsets_around_the_size_at_which_the_buffer_moves(project, sm, size):
    source = f"""struct alignas(128) Map {{ char bytes[128]; }}; struct Rest {{ char b[{size}]; }};
    extern "C" __global__ void k(Map map, Rest rest) {{}}"""
    flags = ["-S", "-target-cpu", sm, "-target-feature", "+ptx88"]
    ptx = compiled("clang-23", "nvptx64-nvidia-cuda", project.write("k.cu", source), *flags)
    slots = ask_ptxas(ptx, sm, project.root)["k"]["slots"]
    assert offsets(project.explain(source, "k.cu", targets=[sm])["k"]) == [at for at, _ in slots]


def assemble_legacy(project, function):
    """ptxas still reads PTX for sm_13, though it compiles it for a current GPU."""
    is_kernel = function["kind"] == "kernel"
    declared = ", ".join(f"{p['ptx']} {p['name']}" for p in function["params"])
    text = f".version 1.4\n.target sm_13\n.{'entry' if is_kernel else 'func'} f({declared}) {{ ret; }}\n"
    path = project.write("legacy.ptx", text + ".entry other { ret; }\n")
    run([tools.require("nvcc").with_name("ptxas"), "-arch=sm_75", path, "-o", f"{path}.cubin"])
    return listings.kernel_slots(path.with_suffix(".ptx.cubin").read_bytes())


def test_legacy_kernels_assemble_to_the_predicted_offsets(project):
    source = "__global__ void f(char a, double b, short c, float d, long long e) {}"
    kernel = project.explain(source, "k.cu", targets=["sm_13"])["f"]
    assert offsets(kernel) == [at for at, _ in assemble_legacy(project, kernel)["f"]["slots"]]
    assert "old back end's source" in kernel["notes"][0]


def test_legacy_kernels_have_no_8_bit_parameter(project):
    source = "__global__ void f(char a, char b, short c, int d, float e) {}"
    kernel = project.explain(source, "k.cu", targets=["sm_13"])["f"]
    assert [p["ptx"].split()[1] for p in kernel["params"]] == [".b16"] * 3 + [".b32"] * 2
    assembled = [at for at, _ in assemble_legacy(project, kernel)["f"]["slots"]]
    assert offsets(kernel) == assembled == [0, 2, 4, 8, 12]


def test_legacy_device_functions_take_registers_and_no_parameter_space(project):
    source = "__device__ void f(bool a, short b, int c, double d) {}"
    legacy = project.explain(source, "k.cu", targets=["sm_13"])["f"]
    assert [p["ptx"] for p in legacy["params"]] == [
        ".reg .pred",
        ".reg .b16",
        ".reg .b32",
        ".reg .b64",
    ]
    assemble_legacy(project, legacy)
    with pytest.raises(CompilerCrashed, match="illegal state space"):
        assemble_legacy(project, project.explain(source, "k.cu", targets=["sm_20"])["f"])


def test_legacy_ptx_refuses_predicates_in_kernels_and_variadics(project):
    source = "__global__ void k(int n, bool on, int m) {}\n__device__ void v(int n, ...) {}"
    functions = project.explain(source, "k.cu", targets=["sm_13"])
    assert offsets(functions["k"]) == [0, None, None]
    assert "predicate" in functions["k"]["params"][1]["why"]
    assert "variadic" in functions["v"]["params"][0]["why"]


def test_names_of_llvm_structs(project):
    source = """
    typedef struct { long a, b; } Aliased; typedef struct Tag { long a, b; } Other;
    namespace outer { inline namespace v1 { class In { long a, b; }; } typedef union { long a[2]; } U; }
    namespace { struct Hidden { long a, b; }; }
    template <class T> struct Box { T a, b; struct Part { T a, b; }; };
    extern "C" { struct Plain { struct Inner { long a, b; }; }; }
    using Later = struct { long a, b; };
    extern "C" __global__ void k(Aliased, Other, outer::In, outer::U, Box<long>, Box<long>::Part, Plain::Inner, Later) {}
    __global__ void hidden(Hidden) {}"""
    module = compiled("clang-23", TRIPLES[0], project.write("all.hip", source))
    theirs = re.findall(r"byref\((.*?)\) align", module)
    ours = " ".join(function["llvm"] for function in project.functions(source, targets=["gfx942"]))
    assert re.findall(r"byref\((.*?)\) align", ours) == theirs
    assert len(theirs) == 9


def test_nvcc_sees_the_host_s_max_align_t(project):
    source = """#include <cstddef>
    #include <type_traits>
    struct Arena { alignas(std::max_align_t) char bytes[40]; };
    struct Sized { char bytes[sizeof(long double) + sizeof(std::max_align_t)]; };
    __global__ void k(char, Arena, Sized, std::aligned_storage<20>::type) {}"""
    configuration = Configuration("nvcc", "nvcc", "sm_80")
    (theirs,) = ask(configuration, source).values()
    (kernel,) = project.functions(source, "k.cu", targets=["sm_80"])
    assert [[slot["offset"], slot["size"]] for slot in kernel["buffer"]["slots"]] == theirs["slots"]
    assert project.check("host-device-layout", source, "k.cu") == []
    assert len(project.check("host-device-layout", source, "k.hip")) == 2
