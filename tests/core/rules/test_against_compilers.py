"""Rules that predict what an optimiser or a compiler's bug does, against the code it emits."""

import re

import pytest

from tests.fixes.compiling import assembly
from tests.oracles import tools
from tests.oracles.compilers import run

HELPERS = """
#ifndef __NVCC__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __noinline__ __attribute__((noinline))
#endif
struct T {
  float w[64], x;
  __device__ void set(int k) { w[k] = 1; }
  __device__ float &operator[](int k) { return w[k]; }
};
__device__ __noinline__ float pick(const T &t, int i) { return t.w[i]; }
__device__ __noinline__ void poke(float *w, int i) { w[i] = 1; }
__device__ __noinline__ float twice(const float &f) { return f * 2; }
__device__ __noinline__ float by_value(float f) { return f * 2; }
__device__ __noinline__ float only_x(const T &t) { return t.x; }
__device__ inline float forward(const T &t, int i) { return pick(t, i); }
__device__ inline void write(T &t, int i) { t.w[i] = 2; }
"""
BODIES = [
    "*o = t.w[i];",
    "t.w[j] = 1; *o = t.w[i];",
    "int k = j + 1; t.w[k] = 1; *o = t.w[i];",
    "for (int k = 0; k < j; ++k) t.w[k] = o[k]; *o = t.w[i];",
    "int k = 0; while (k < j) t.w[k++] += 1; *o = t.w[i];",
    "t.set(j); *o = t.w[i];",
    "t[j] = 1; *o = t.w[i];",
    "float *p = t.w; p[j] = 1; *o = t.w[i];",
    "T &r = t; r.w[j] = 1; *o = t.w[i];",
    "*(t.w + j) = 1; *o = t.w[i];",
    "write(t, j); *o = t.w[i];",
    "*o = pick(t, i);",
    "*o = forward(t, i);",
    "poke(t.w, j); *o = t.w[i];",
    "int k = 3; t.w[k] = 1; *o = t.w[3] + t.w[4];",
    "int k; for (k = 0; k < 4; ++k) t.w[k] += 1; *o = t.w[2];",
    "int k = 0; while (k < 4) { t.w[k] += 1; ++k; } *o = t.w[2];",
    "if (j) for (int k = 0; k < 4; ++k) { const int m = 2 * k; t.w[m] += 1; } *o = t.w[2];",
    "write(t, 2); *o = t.w[2];",
    "float *p = t.w; p = o; p[j] = 1;",
    "*o = by_value(t.x) + twice(t.x);",
    "*o = only_x(t);",
    "*o = sizeof(pick(t, i));",
    "if constexpr (sizeof(T) == 1) t.w[j] = 1; *o = t.w[i];",
    "auto f = [&](int k) { t.w[k] += 1; }; f(1); *o = t.w[1];",
]


def clang(path, processor):
    command = [tools.require("clang-23"), "--no-default-config", "-nogpuinc", "-nogpulib", "-w"]
    return run([*command, f"--offload-arch={processor}", "--cuda-device-only", "-O3", "-S", path, "-o-"])  # fmt: skip


def entries(ptx):
    return dict(re.findall(r"(?s)\.entry k(\d+)(.*?)\n\}\n", ptx))


def reported(project, rule, name, **settings):
    return {marked[1:] for _, marked in project.check(rule, None, name, **settings)}


@pytest.mark.parametrize(
    ("name", "compiler"), [("k.cu", "nvcc"), ("k.cu", "clang-23"), ("k.hip", "clang-23")]
)
def test_a_local_copy_is_reported_where_the_compiler_makes_one(project, name, compiler):
    kernels = (
        f'extern "C" __global__ void k{n}(T t{n}, int i, int j, float *o) {{ '
        + re.sub(r"\bt\b", f"t{n}", body)
        + "}\n"
        for n, body in enumerate(BODIES)
    )
    path = project.write(name, HELPERS + "".join(kernels))
    if name == "k.hip":
        scratch = r"\.name:\s+k(\d+)\s+\.private_segment_fixed_size: [1-9]"
        copied = set(re.findall(scratch, clang(path, "gfx942")))
    else:
        ptx = assembly(path) if compiler == "nvcc" else clang(path, "sm_80")
        copied = {number for number, body in entries(ptx).items() if "__local_depot" in body}
    assert len(copied) > 8
    assert reported(project, "param-local-copy", name, compiler=compiler) == copied


def test_a_loop_bound_that_is_a_template_argument_forces_no_copy(project):
    source = "template <int N> __global__ void k(T t) { for (int k = 0; k < N; ++k) t.w[k] += 1; }"
    assert project.check("param-local-copy", HELPERS + source, "k.cu") == []


@pytest.mark.parametrize(("name", "index"), [("k.cu", "threadIdx.x"), ("k.hip", "blockIdx.x")])
def test_a_threads_index_is_known_only_at_run_time(project, name, index):
    body = f"int i = {index}; t.w[i]++; *o = t.w[i / 2];"
    source = f"struct T {{ float w[64], x; }}; __global__ void k(T t, float *o) {{ {body} }}"
    assert project.check("param-local-copy", source, name) == [("warning", "t")]


RINGS = """
#define EMPTY [[no_unique_address]]
struct P {}; struct B { int *s; };
struct Ring { int *s; EMPTY P p; };
struct Padded { int *s; int n; EMPTY P p; };
struct First { EMPTY P p; int *s; };
struct Middle { int *s; EMPTY P p; int *u; };
struct Byte { char c; EMPTY P p; };
struct Word { int n; EMPTY P p; };
struct Holder { Ring ring; };
struct Heir : Ring {};
struct Added : B { EMPTY P p; };
"""
JOBS = [
    *(f"{{ {ring} r; int t; }}" for ring in re.findall(r"(?m)^struct (\w\w+)", RINGS)),
    "{ Word r; long long t; }",
    "{ Ring r[2]; int t; }",
    "{ Ring r; alignas(32) int t; }",
    "{ int t; Ring r; }",
    ": Ring { int t; }",
]


def test_the_layout_hazard_is_reported_where_nvcc_loads_from_the_wrong_offset(project):
    kernels = (
        f'struct J{n} {job}; extern "C" __global__ void k{n}(J{n} j{n}, long long *o) '
        f"{{ o[0] = j{n}.t; o[1] = __builtin_offsetof(J{n}, t); }}\n"
        for n, job in enumerate(JOBS)
    )
    wrong = set()
    for number, body in entries(assembly(project.write("k.cu", RINGS + "".join(kernels)))).items():
        loaded = re.search(r"param_0(?:\+(\d+))?\];", body)[1] or "0"
        if loaded != re.search(r"mov\.u64\s+%rd\d+, (\d+);", body)[1]:
            wrong.add(number)
    assert 5 < len(wrong) < len(JOBS)
    assert reported(project, "nvcc-layout-hazard", "k.cu", flags=["-std=c++20"]) == wrong
