import json

import pytest

from abi_lsp.languages.reading import FrontEndError
from tests.projects import offsets, passes, sizes

SOURCE = """// Größe
#include <hip/hip_runtime.h>
struct Body { bool fixed; double mass; };
__global__ void\tk(char é, Body body) {}
"""


@pytest.mark.parametrize(
    "saved",
    [
        SOURCE.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + SOURCE.encode(),
        SOURCE.encode().replace("Größe".encode(), "Größe".encode("latin-1")),
        SOURCE.rstrip().encode(),
    ],
    ids=["CRLF", "BOM", "Latin-1", "no last newline"],
)
def test_a_file_as_people_save_it(project, saved):
    assert project.functions(saved) == project.functions(SOURCE)


def test_utf_16_is_refused_by_name(project):
    with pytest.raises(FrontEndError, match="UTF-16"):
        project.functions(SOURCE.encode("utf-16"))


def test_only_device_code_written_in_the_file_is_listed_and_only_once(project):
    project.write("other.h", "__device__ void elsewhere(int);")
    functions = project.functions("""#include "other.h"
    __global__ void k(int declared);
    void host(int); constexpr int helper() { return 1; }
    namespace a { extern "C" __host__ __device__ void both(int); }
    __global__ void k(int defined) {}""")
    assert [(f["qualified_name"], f["kind"]) for f in functions] == [
        ("a::both", "device"),
        ("k", "kernel"),
    ]
    assert functions[1]["params"][0]["name"] == "defined"


def test_vector_types_need_no_include_but_yield_to_the_files_own(project):
    kernel = "__global__ void k(char c, float4 v) {}"
    assert offsets(project.explain(kernel)["k"]) == [0, 16]
    assert offsets(project.explain("struct float4 { float x, y, z, w; };\n" + kernel)["k"]) == [
        0,
        4,
    ]
    own = "typedef float float4 __attribute__((ext_vector_type(4)));\n"
    assert passes(project.explain(own + kernel)["k"]) == ["direct", "direct"]


def test_float3_differs_between_opencl_and_hip(project):
    assert sizes(project.explain("__global__ void k(float3 v) {}")["k"]) == [12]
    assert sizes(project.explain("kernel void k(float3 v) {}", "k.cl")["k"]) == [16]


def test_hip_for_nvidia_uses_cudas_types(project):
    source = "#include <hip/hip_runtime.h>\n__global__ void k(char c, float4 v, hipStream_t s) {}"
    kernel = project.explain(source, targets=["sm_90"])["k"]
    assert offsets(kernel) == [0, 16, 32]
    assert kernel["symbol"] == "_Z1kc6float4P11CUstream_st"


def test_the_host_decides_long_and_the_layout_of_bases(project):
    source = """struct A {}; struct B {}; struct Handle : A, B { long long slot; };
    __global__ void k(long n, Handle h) {}"""
    assert sizes(project.explain(source, hosts=["x86_64-linux-gnu"])["k"]) == [8, 8]
    assert sizes(project.explain(source, hosts=["x86_64-pc-windows-msvc"])["k"]) == [4, 16]


def test_standard_types_without_the_hosts_library_are_not_guessed(project):
    source = """#include <array>\n#include <tuple>\n#include <cstdint>
    __global__ void k(std::int64_t n, std::array<short, 3> a, std::tuple<char, int> t) {}"""
    kernel = project.explain(source, hosts=["x86_64-pc-windows-msvc"])["k"]
    assert sizes(kernel) == [8, 6, None]


def test_a_stand_in_that_is_only_a_name_has_no_layout(project):
    source = "#include <curand_kernel.h>\n__global__ void k(curandState *p, curandState s) {}"
    assert sizes(project.explain(source, "k.cu")["k"]) == [8, None]


def test_plain_c_is_read_only_when_it_is_for_a_gpu(project):
    source = "struct P { char a, b; }; short f(struct P p) { return p.a; }"
    assert project.functions(source, "f.c") == []
    function = project.explain(source, "f.c", flags=["--target=amdgcn-amd-amdhsa"])["f"]
    assert function["llvm"] == "signext i16 @f(i16)"


def test_a_changed_header_is_read_again(project):
    source = '#include "types.h"\n__global__ void k(Real r) {}'
    assert sizes(project.explain(source)["k"]) == [None]
    for spelling, size in (("float ", 4), ("double", 8)):
        project.write("types.h", f"typedef {spelling} Real;")
        assert sizes(project.explain(source)["k"]) == [size]


@pytest.mark.parametrize(
    "use",
    [
        "__device__ void f(Big a, Big b) { f(a, b); }",
        "__device__ void f(Big a, Big b) {}\n__device__ auto pointer = f;",
        "__device__ void g();\n__device__ void f(Big a, Big b) { g(); }\n__device__ void g() { f({}, {}); }",
        "#define TAKEN &f\n__device__ void f(Big a, Big b) {}\n__device__ auto pointer = TAKEN;",
    ],
)  # fmt: skip
def test_a_call_that_has_to_stay_is_found(project, use):
    source = f"struct Big {{ int cells[12]; }};\n{use}\n"
    assert project.check("register-budget", source) == [("warning", "b")]


def test_a_function_is_shown_at_its_definition(project):
    source = (
        "__global__ void k(int);\n__global__ void k(int n) // a; b\n{}\n__global__ void k(int);"
    )
    assert project.explain(source)["k"]["line"] == 2


@pytest.mark.parametrize(
    ("command", "passing"),
    [
        ("hipcc", "direct"),
        ("hipcc -DHIP_VERSION_MAJOR=6", "byref"),
        ("/nowhere/rocm-6.2.0/bin/hipcc", "byref"),
        ("/nowhere/rocm-7.0.1/bin/hipcc", "direct"),
        ("clang++ --rocm-path=/nowhere/rocm-5.7", "byref"),
        ("hipcc -isystem /nowhere/rocm-6.4.1/include", "byref"),
    ],
)
def test_stand_ins_follow_the_rocm_that_the_command_names(project, command, passing):
    entry = {"directory": str(project.root), "file": "k.hip", "command": f"{command} -c k.hip"}
    project.write("compile_commands.json", json.dumps([entry]))
    (kernel,) = project.functions("__global__ void k(float1 v) {}")
    assert kernel["params"][0]["pass"] == passing


def test_a_file_can_make_hips_launch_macro_a_function(project):
    source = """#define HIP_TEMPLATE_KERNEL_LAUNCH
    #include <hip/hip_runtime.h>
    template <int A, int B, class T> __global__ void k(T) {}
    void f() { hipLaunchKernelGGL(k<1, 2>, dim3(1), dim3(1), 0, hipStreamDefault, 1.0); }"""
    assert list(project.explain(source)) == ["k<1, 2, double>"]
