import json

import pytest

from abi_lsp.analysis.pipeline import Analysis
from tests.oracles import tools
from tests.projects import offsets, sizes

KERNEL = "__global__ void k(REAL r) {}"


def database(project, name, file, **command):
    entry = {"directory": str(project.root), "file": file, **command}
    project.write(name, json.dumps([entry]))


@pytest.mark.parametrize(
    "place", [".", "build", "build/debug", "cmake-build-release", "out/build/x64"]
)
def test_the_database_is_found_and_names_targets_and_compiler(project, place):
    command = "nvcc -DREAL=double -arch=sm_90 -c src/deep/k.cu"
    database(project, f"{place}/compile_commands.json", "src/deep/k.cu", command=command)
    (kernel,) = project.functions(KERNEL, "src/deep/k.cu")
    assert (sizes(kernel), kernel["processor"], kernel["compiler"]) == ([8], "sm_90", "nvcc")


def test_a_new_file_borrows_a_neighbours_command(project):
    arguments = ["hipcc", "-DREAL=short", "--offload-arch=gfx1100", "old.hip"]
    database(project, "compile_commands.json", "old.hip", arguments=arguments)
    (kernel,) = project.functions(KERNEL, "new.hip")
    assert (sizes(kernel), kernel["processor"]) == ([2], "gfx1100")


def test_the_command_line_beats_the_file_which_beats_the_build(project):
    project.write("compile_flags.txt", "-DREAL=char\r\n--offload-arch=gfx908\r\n")
    assert [(sizes(f), f["processor"]) for f in project.functions(KERNEL)] == [([1], "gfx908")]
    project.write("abi-lsp.toml", 'targets = ["gfx90a"]\n[path-flags]\n"*.hip" = ["-DREAL=short"]')
    assert [(sizes(f), f["processor"]) for f in project.functions(KERNEL)] == [([2], "gfx90a")]
    given = project.functions(KERNEL, targets=["gfx950"], flags=["-DREAL=int"])
    assert [(sizes(f), f["processor"]) for f in given] == [([4], "gfx950")]


def test_a_bad_setting_is_named_and_the_rest_applies(project):
    settings = 'targets = ["gfx9a0"]\nflag = []\nflags = ["-DREAL=long"]\n'
    settings += '[rules]\nkernel-byref = "error"\nregister-budgte = "off"'
    project.write("abi-lsp.toml", b"\xef\xbb\xbf" + settings.encode())
    report = Analysis(project.job("struct S { REAL a, b; }; __global__ void k(S s) {}")).report()
    assert [problem.partition("abi-lsp.toml: ")[2] for problem in report.problems] == [
        "`targets`: unknown target `gfx9a0`; did you mean `gfx950`?",
        "unknown setting `flag`; did you mean `flags`?",
        "`rules`: unknown rule `register-budgte`; did you mean `register-budget`?",
    ]
    assert ("kernel-byref", "error") in [(f.rule, f.severity.value) for f in report.findings]


@pytest.mark.parametrize("name", ["abi-lsp.toml", "compile_commands.json"])
def test_a_broken_file_is_reported_and_does_not_stop_the_answers(project, name):
    project.write(name, "[{")
    report = Analysis(project.job("__global__ void k(int n) {}")).report()
    assert name in report.problems[0]
    assert report.functions[0].buffer_size == 4


def test_headers_are_found_by_searching_nearest_first(project):
    project.write("common/include/lib/real.h", '#include "width.h"\ntypedef WIDTH Real;')
    project.write("common/detail/width.h", "#define WIDTH double")
    project.write("far/away/width.h", "#define WIDTH char")
    source = "#include <lib/real.h>\n__global__ void k(Real r) {}"
    assert sizes(project.explain(source, "app/k.hip")["k"]) == [8]


def test_headers_that_are_equally_near_are_not_guessed_between(project):
    project.write("single/real.h", "typedef float Real;")
    project.write("double/real.h", "typedef double Real;")
    source = '#include "real.h"\n__global__ void k(Real r) {}'
    assert sizes(project.explain(source, "app/k.hip")["k"]) == [None]


def test_a_header_gets_the_dialect_flags_and_context_of_its_includer(project):
    command = "hipcc -DCOUNT=3 --offload-arch=gfx90a main.cpp"
    database(project, "compile_commands.json", "main.cpp", command=command)
    project.write(
        "main.cpp", '#include <cstdint>\ntypedef int16_t Real;\n#include "outer.h"\nint x;'
    )
    project.write("outer.h", '#pragma once\nnamespace lib {\n#include "kernels.inl"\n}')
    source = "struct Row { Real cells[COUNT]; };\n__global__ void k(Row row) {}"
    (kernel,) = project.functions(source, "kernels.inl")
    assert (kernel["qualified_name"], kernel["processor"], sizes(kernel)) == (
        "lib::k",
        "gfx90a",
        [6],
    )


def test_a_headers_template_is_instantiated_by_its_includer(project):
    project.write("main.cu", '#include "k.cuh"\nvoid host() { k<<<1, 1>>>(1.0); }')
    source = "#pragma once\ntemplate <class T> __global__ void k(T value) {}"
    assert project.explain(source, "k.cuh").keys() == {"k<double>"}


def test_a_header_of_structs_has_cards_if_gpu_code_includes_it(project):
    project.write("main.cl", '#include "ray.h"\nkernel void k(Ray ray) {}')
    assert "32 bytes" in project.hover("typedef struct { float3 at; float t; } $0Ray;", "ray.h")


def test_headers_that_include_each_other(project):
    project.write("b.h", '#pragma once\n#include "a.h"\nstruct B { int x, y; };')
    source = '#ifndef A\n#define A\n#include "b.h"\n__global__ void k(char c, B b) {}\n#endif'
    assert offsets(project.explain(source, "a.h")["k"]) == [0, 4]


def test_keywords_behind_the_projects_macros(project):
    project.write(
        "config.h", "#include <hip/hip_runtime.h>\n#define G __global__\n#define MY_KERNEL G"
    )
    (kernel,) = project.functions('#include "config.h"\nMY_KERNEL void k(int n) {}', "k.cpp")
    assert kernel["target"] == "amdgcn-amd-amdhsa"


def test_headers_that_only_the_host_program_switches_on(project):
    project.write("vendor.h", "#define ENTRY kernel\ntypedef ulong u64;")
    source = "#ifdef STATIC\n#include PATH(DIR/vendor.h)\n#endif\nENTRY void k(char c, u64 n) {}"
    assert offsets(project.explain(source, "k.cl")["k"]) == [0, 8]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.cpp", '// __global__ void k();\nconst char *s = "__device__"; struct S { int a; };'),
        ("a.cpp", "MY_API void f(int kernel);"),
        ("a.cl", ";; Lisp\n(defun kernel (x) x)"),
    ],
)
def test_other_code_shows_nothing(project, name, source):
    project.write("abi-lsp.toml", 'targets = ["gfx90a"]')
    assert Analysis(project.job(source, name)).report().language is None


def test_a_real_sdk_is_used_if_it_works_and_else_the_stand_ins(project):
    source = "__global__ void k(cudaDeviceProp properties) {}"
    real = Analysis(project.job(source, "k.cu", sdk=str(tools.require("cuda-headers"))))
    assert real.diagnosis().uses_sdk == (True,)
    assert real.report().functions[0].is_complete
    project.write("broken/include/cuda_runtime.h", "#error not this one")
    broken = Analysis(project.job("__global__ void k(dim3 d) {}", "k.cu", sdk="broken"))
    assert broken.diagnosis().uses_sdk == (False,)
    assert broken.report().functions[0].buffer_size == 12


def test_a_target_that_a_language_lacks_leaves_its_files_their_own(project):
    project.write("abi-lsp.toml", 'targets = ["spir"]')
    kernels = [
        project.explain("__global__ void k(int n) {}", "k.hip")["k"],
        project.explain("kernel void k(int n) {}", "k.cl")["k"],
    ]
    assert [kernel["target"].partition("-")[0] for kernel in kernels] == ["amdgcn", "spir"]


def test_nvcc_defines_a_macro_for_relocatable_code(project):
    source = "#ifdef __CUDACC_RDC__\n__global__ void k(int n) {}\n#endif\n"
    assert list(project.explain(source, "k.cu", flags=["-rdc=true"])) == ["k"]
    assert list(project.explain(source, "k.cu")) == []
