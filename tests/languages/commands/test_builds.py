"""What a command line does to the answers. `tests/judge/test_commands.py` asks real compilers."""

import json

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.c_family.parse import parsing
from abi_lsp.languages.reading import FrontEndError
from gpu_abi.model.targets import AMD_PROCESSORS, NVIDIA_SMS, find_target
from tests.oracles import tools
from tests.oracles.commands.check import run
from tests.projects import sizes

HIP = "clang-23 -x hip --offload-arch=gfx90a"
PADDED = "struct S { char c; double d; };\n__global__ void k(S s, float *p) {}"


def when(condition):
    """A kernel whose argument has 8 bytes if the condition holds, and else 4."""
    return f"struct S {{ int a;\n#if {condition}\nint b;\n#endif\n}};\n__global__ void k(S s) {{}}"


def built(project, *commands, name="k.cu"):
    entries = [{"directory": str(project.root), "file": name, "command": c} for c in commands]
    project.write("compile_commands.json", json.dumps(entries))
    return project


def answers(project, source, **settings):
    found = project.functions(source, "k.cu", **settings)
    return [(each["processor"], each["build"], *sizes(each)) for each in found]


def problems(project, source, **settings):
    return "\n".join(Analysis(project.job(source, "k.cu", **settings)).report().problems)


@pytest.mark.parametrize(
    ("command", "source"),
    [
        (f"{HIP} -Xarch_device -DX", when("defined(X)")),
        (f"{HIP} -Xarch_host -DX", when("defined(X)")),
        ("nvcc -Xcompiler -fpack-struct=1", PADDED),
        ("nvcc.exe -Xcompiler=/Zp1", PADDED),
    ],
)
def test_a_flag_for_one_side_is_a_mismatch(project, command, source):
    assert len(built(project, command).check("host-device-layout", source, "k.cu")) == 1


def test_every_entry_of_a_file_is_answered_and_equal_answers_are_shown_once(project):
    built(project, "nvcc -arch=sm_80 -g", "nvcc -arch=sm_80 -O3", "nvcc -arch=sm_80 -g -DX", HIP)
    assert answers(project, when("defined(X)")) == [
        ("sm_80", None, 4),
        ("sm_80", "-DX", 8),
        ("gfx90a", None, 4),
    ]


def test_a_chosen_target_takes_the_flags_of_its_own_build(project):
    built(project, "nvcc -gencode arch=compute_75,code=sm_86", f"{HIP} -DX")
    source = when("defined(X) || __CUDA_ARCH__ >= 800")
    assert answers(project, source, targets=["sm_86", "gfx1100"]) == [
        ("sm_86", None, 4),
        ("gfx1100", None, 8),
    ]


def test_flags_for_each_target_reach_its_host_pass_too(project):
    project.write("abi-lsp.toml", 'targets = ["sm_90", "gfx90a"]\n[target-flags]\n"gfx*" = ["-DX"]')
    assert answers(project, when("defined(X)")) == [("sm_90", None, 4), ("gfx90a", None, 8)]
    assert not project.check("host-device-layout", None, "k.cu")


def test_an_unknown_gpu_is_named_and_costs_no_other(project):
    built(project, f"{HIP} --offload-arch=gfx9999")
    assert answers(project, PADDED) == [("gfx90a", None, 16, 8)]
    assert "unknown GPU `gfx9999`" in problems(project, PADDED)
    with pytest.raises(FrontEndError, match="unknown GPU `sm_999`"):
        answers(built(project, "nvcc -arch=sm_999"), PADDED)


def test_a_target_that_fails_costs_no_other(project):
    built(project, f"{HIP},gfx942 -Xarch_gfx942 -std=c++99")
    assert answers(project, PADDED) == [("gfx90a", None, 16, 8)]
    assert "no answer for gfx942" in problems(project, PADDED)


def test_native_asks_for_a_target_until_one_is_named(project):
    built(project, "/none/cuda-13.0/bin/nvcc -arch=native")
    assert answers(project, PADDED) == [("sm_75", None, 16, 8)]
    assert "name it in `targets`" in problems(project, PADDED)
    assert not problems(project, PADDED, targets=["sm_90"])


@pytest.mark.parametrize("triple", ["amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"])
def test_every_gpu_of_clang_is_known(triple):
    listed = run([tools.require("clang-23"), f"--target={triple}", "--print-supported-cpus"], None)
    names = [line.strip() for line in listed.splitlines() if line.startswith("\t")]
    assert len(names) > 30
    assert [name for name in names if not find_target(name)] in ([], ["generic", "generic-hsa"])


def test_every_known_gpu_is_answered(project):
    names = [*AMD_PROCESSORS, *(f"sm_{sm}" for sm in NVIDIA_SMS), "sm_100f", "sm_107a"]
    found = project.functions("__global__ void k(int n) {}", "k.cu", targets=names)
    assert [(each["processor"], sizes(each)) for each in found] == [(name, [4]) for name in names]


@pytest.mark.parametrize("flag", ["-fcuda-short-ptr", "-fvendor-magic", "-mms-bitfields", "@gone"])
def test_an_unmodelled_flag_makes_structs_unknown_and_is_named(project, flag):
    built(project, f"{HIP} {flag}")
    assert answers(project, PADDED) == [("gfx90a", None, None, 8)]
    (finding,) = project.findings(PADDED, "k.cu")
    assert flag.lstrip("@") in finding.message


def test_a_flag_can_be_declared_harmless(project):
    built(project, f"{HIP} -fvendor-magic")
    assert answers(project, PADDED, **{"ignored-flags": ["-fvendor-*"]})[0][2] == 16


@pytest.mark.parametrize(
    ("flag", "condition", "size"),
    [
        ("-fblocks", "defined(__BLOCKS__)", None),
        ("-fblocks", "defined(__OPTIMIZE__)", 4),
        ("-march=cpu-of-tomorrow", "defined(__AVX2__)", None),
        ("-march=cpu-of-tomorrow -U__AVX2__", "defined(__AVX2__)", 4),
    ],
)
def test_a_flag_that_is_not_applied_costs_only_what_it_could_change(project, flag, condition, size):
    assert answers(built(project, f"{HIP} {flag}"), when(condition))[0][2] == size


@pytest.mark.parametrize(
    ("compiler", "condition", "size"),
    [
        ("g++-11", "__GNUC__ == 11 && !defined(__clang__)", 8),
        ("g++-11", "__GNUC_MINOR__ > 2", None),
        ("g++-11", "VERSION >= 40600", 8),
        ("g++-11", "VERSION >= 110200", None),
        ("g++-11", "AT_LEAST(4, 6)", 8),
        ("g++-11", "AT_LEAST(11, 2)", None),
        ("g++", "__GNUC__ >= 4 && defined(__GNUC__)", 8),
        ("g++", "__GNUC__ >= 12", None),
        ("g++", "defined(__INTEL_COMPILER) && __GNUC__ >= 12", 4),
        ("g++", "__CUDA_ARCH__ >= 500 && __GNUC__ >= 12", None),
        ("g++-14", "defined(__has_feature) && __has_feature(cxx_lambdas)", 8),
        ("g++-14", "__has_extension(c_atomic)", None),
        ("g++", "defined(__has_feature)", None),
        ("g++", "defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 13", None),
        ("g++", "defined(__APPLE__) && defined(__has_feature)", 4),
        ("g++", "defined(__DECCXX) || defined(_MSC_FULL_VER) || defined(__LITTLE_ENDIAN__)", 4),
        ("g++", "defined(__DEC64_MAX__)", None),
        ("x86_64-conda-linux-gnu-c++", "__GNUC__ >= 4 && !defined(__clang__)", 8),
        ("g++-11", "__has_attribute(ext_vector_type)", None),
        ("g++-11", "__has_attribute(aligned)", 8),
        ("g++-11", "__cplusplus > 201103 || (__GLIBCXX__ > 20150422 && __GNUC__ < 5)", 8),
        ("g++-11", "__cplusplus > 201103 && (__tune_k8__ || __GNUC__ < 5)", None),
        ("clang++-17", "__clang_major__ == 17 && !defined(__CUDA__)", 8),
        ("mpicxx", "defined(__clang__)", None),
    ],
)
def test_a_host_compiler_that_is_not_here(project, compiler, condition, size):
    macros = (
        "#define VERSION (__GNUC__ * 10000 + __GNUC_MINOR__ * 100 + __GNUC_PATCHLEVEL__)\n"
        "#define AT_LEAST(a, b) (__GNUC__ > a || (__GNUC__ == a && __GNUC_MINOR__ >= b))\n"
    )
    built(project, f"nvcc -arch=sm_80 -ccbin /none/{compiler}")
    assert answers(project, macros + when(condition))[0][2] == size


def test_gcc_before_14_has_no_feature_tests(project):
    """clang's own headers use them all the same, and so does the bundled libc++."""
    source = "#include <stddef.h>\n" + when("defined(__has_feature) || defined(__has_extension)")
    built(project, "nvcc -ccbin /none/g++-13")
    project.write("root/usr/include/c++/v1/cstddef", "")
    project.write("root/usr/include/stdio.h", "")
    root = ["--sysroot=root", "-stdlib=libc++"]
    assert answers(project, source, flags=root)[0][2] == 4
    assert not project.report(source, "k.cu", flags=root).gaps
    assert answers(project, source, flags=["--sysroot=none"])[0][2] is None


@pytest.mark.parametrize(
    ("directives", "size"),
    [
        ("#ifdef __APPLE__\n#ifdef __PIC__\n#define WIDE\n#endif\n#endif", 4),
        ("#ifdef __NVCC__\n#elif __PIC__\n#define WIDE\n#endif", 4),
        ("#ifdef __APPLE__\n#elif __PIC__\n#define WIDE\n#endif", None),
        ("#ifdef __NVCC__\n#ifdef __PIC__\n#define WIDE\n#endif\n#endif", None),
        ("#if __PIE__ > 9\n#ifdef __PIC__\n#endif\n#define WIDE\n#endif", None),
        ("#ifdef AGAIN\n#ifdef __PIC__\n#define WIDE\n#endif\n#endif\n#define AGAIN", None),
    ],
)
def test_a_condition_that_is_never_tested_costs_nothing(project, directives, size):
    project.write("config.h", directives)
    source = '#include "config.h"\n' * (1 + ("AGAIN" in directives)) + when("defined(WIDE)")
    for _ in range(3):  # The third parse starts from a precompiled header.
        assert answers(built(project, "nvcc"), source)[0][2] == size
        source += "\n"


def test_headers_of_another_release_do_not_tell_the_builds(project):
    sdk = str(tools.require("cuda-headers").parent)
    built(project, "/none/cuda-11.8/bin/nvcc")
    assert answers(project, when("CUDART_VERSION >= 12000"), sdk=sdk)[0][2] is None
    assert answers(project, when("CUDART_VERSION >= 11000"), sdk=sdk)[0][2] == 8


def test_gcc_13_and_glibcs_float_types(project):
    assert not built(project, "nvcc -ccbin g++-13").report("#include <cmath>", "k.cu").gaps


def test_nvcc_includes_the_c_library(project):
    sdk = str(tools.require("cuda-headers").parent)
    assert not project.report('void f() { fputs("", stderr); }', "k.cu", sdk=sdk).gaps


def test_a_macro_of_one_letter_does_not_reach_the_stand_ins(project):
    source = "struct S { char c[B]; };\n__global__ void k(S s) {}"
    assert answers(built(project, "nvcc -DA -DB=16"), source)[0][2] == 16
    assert not project.report(source, "k.cu").gaps


def test_the_bundled_library_stands_in_for_a_missing_libcxx(project):
    source = "#include <array>\n__global__ void k(std::array<int, 3> a) {}"
    assert answers(built(project, f"{HIP} -stdlib=libc++"), source)[0][2] == 12


@pytest.mark.parametrize(("folder", "size"), [("cuda-12.4", 8), ("cuda-13.1", 4), ("cuda", None)])
def test_the_version_of_an_nvcc_that_is_not_here(project, folder, size):
    built(project, f"/none/{folder}/bin/nvcc -arch=sm_80")
    assert answers(project, when("__CUDACC_VER_MAJOR__ == 12"))[0][2] == size
    assert answers(project, when("CUDART_VERSION < 13000"))[0][2] == size
    assert answers(project, when("CUDART_VERSION >= 9000"))[0][2] == 8
    whole = "__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_BUILD__"
    assert answers(project, when(f"{whole} < 13000"))[0][2] == size
    assert answers(project, when("__CUDACC_VER_BUILD__ == 88"))[0][2] is None


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("x86_64-alpine-linux-musl", [8, 4, 8]),
        ("aarch64-linux-gnu", [8, 8, 8]),
        ("i386-pc-linux-gnu", [4, 4, 4]),
        ("arm-linux-gnueabihf", [4, 4, 4]),
    ],
)
def test_hosts(project, host, expected):
    """The widths of `int_fast32_t` are those of musl's and glibc's own `stdint.h`."""
    source = "#include <stdint.h>\n__global__ void k(long a, int_fast32_t b, void *p) {}"
    assert list(answers(project, source, hosts=[host], compiler="clang-23")[0][2:]) == expected


GUARDED = "#ifdef USE_HIP\n#include <hip/hip_runtime.h>\n#endif\n"


@pytest.mark.parametrize("name", ["k.cu", "k.cpp"])
@pytest.mark.parametrize(
    ("start", "flags", "processor"),
    [
        (GUARDED, [], "sm_80"),
        (GUARDED, ["-DUSE_HIP"], "gfx942"),
        (f'#include "config.h"\n{GUARDED}', [], "gfx942"),
        ("#if 0\n#include <hip/hip_runtime.h>\nhipError_t e;\n#endif\n", [], "sm_80"),
        ('#ifdef USE_HIP\n#include "hip.h"\n#endif\n', [], "sm_80"),
        ("#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n#endif\n", [], "sm_80"),
        (
            "#ifdef NV\n#include <cuda.h>\n#else\n#include <hip/hip_runtime.h>\n#endif\n",
            [],
            "gfx942",
        ),
    ],
)
def test_the_dialect_comes_from_the_includes_that_are_on(project, name, start, flags, processor):
    project.write("config.h", "#define USE_HIP 1")
    project.write("hip.h", "#include <hip/hip_runtime.h>")
    (kernel,) = project.functions(start + "__global__ void k() {}", name, flags=flags)
    assert kernel["processor"] == processor


def test_a_file_whose_kernels_only_hipcc_sees_is_hip(project):
    source = "#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n__global__ void k() {}\n#endif"
    assert project.functions(source, "k.h")[0]["processor"] == "gfx942"


def test_under_nvcc_its_atomic_builtins_parse(project):
    source = """namespace { struct Local { int n; }; }
    __global__ void k(int *p, Local *a, Local *b) {
      __nv_atomic_load(a, b, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
      *p = __nv_atomic_fetch_add(p, 1, __NV_ATOMIC_RELAXED);
    }"""
    assert Analysis(project.job(source, "k.cu")).diagnosis().errors == ()


def test_such_a_macro_in_a_library_costs_no_second_parse(project, monkeypatch):
    project.write("lib/loops.h", "#define UNROLL #pragma unroll\n")
    project.write("lib/all.h", '#include "loops.h"')
    source = "#include <all.h>\n__global__ void k() {\nUNROLL\nfor (int i = 0; i < 4; i++) {} }"
    parses, parse_once = [], parsing.parse_once
    monkeypatch.setattr(parsing, "parse_once", lambda *a: parses.append(a) or parse_once(*a))
    assert Analysis(project.job(source, "k.cu", flags=["-Ilib"])).diagnosis().errors == ()
    assert len(parses) == 1


@pytest.mark.parametrize("place", ["k.cu", "loops.h"])
def test_under_nvcc_a_macro_may_stand_for_a_pragma(project, place):
    definition = "#define UNROLL \\\n #pragma unroll 4 // A comment.\n"
    project.write("loops.h", "#pragma once\n" + definition * (place == "loops.h"))
    source = '#include "loops.h"\n' + definition * (place == "k.cu")
    source += "template <class T> __global__ void k(T t) {}\n"
    source += "void f() {\nUNROLL\nfor (int i = 0; i < 4; i++) k<<<1, 1>>>(1.0); }"
    for _ in range(3):  # The third parse starts from a precompiled header.
        analysis = Analysis(project.job(source, "k.cu"))
        assert analysis.diagnosis().errors == ()
        assert [each.signature.name for each in analysis.report().functions] == ["k<double>"]
