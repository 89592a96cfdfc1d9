"""Which kernels a name may mean, and when it surely means none."""

import subprocess
import sys

import pytest

K = 'extern "C" __global__ void '
KNOWN = 'import cupy\nmodule = cupy.RawModule(code=open("k.cu").read())\n'
UNKNOWN = "import cupy\nimport elsewhere\nmodule = cupy.RawModule(code=elsewhere.text())\n"


@pytest.mark.parametrize(
    ("source", "is_reported"),
    [
        (K + "other() {}", True),
        (K + "other() {}\n// " + K + "add_f32() {}", True),
        ("__global__ void add_f32() {}", True),
        ("#include <cuda_fp16.h>\n#include <cstdint>\n" + K + "other() {}", True),
        (f"#define OP(T) {K} add_##T() {{}}\nOP(f64)", True),
        (f"#define OP(T) {K} add_##T() {{}}\nOP(f64)\n#ifdef MORE\nOP(f32)\n#endif", False),
        (f"{K}other() {{}}\n#if __CUDA_ARCH__ < 500\n{K}add_f32() {{}}\n#endif", False),
        ('#include "generated.h"\n' + K + "other() {}", False),
        ("#define NAME <generated.h>\n#include NAME\n" + K + "other() {}", False),
        ('#include "more.cuh"\n' + K + "other() {}", False),
        ("", False),
    ],
)
def test_a_name_is_unknown_only_if_no_build_has_it(project, source, is_reported):
    project.write("k.cu", source)
    project.write("lib/more.cuh", K + "add_f32() {}")
    found = project.check("unknown-kernel", KNOWN + 'module.get_function("add_f32")', "run.py")
    assert found == [("error", "add_f32")] * is_reported


def test_a_near_miss_is_corrected_but_not_a_missing_sibling(project):
    project.write(
        "k.cu", "".join(f"{K}{name}() {{}}" for name in ("normalise", "add_f32", "add_f64"))
    )
    project.fix("Change the name", KNOWN + 'module.get_function("norm$0alize")', "run.py")
    assert project.read("run.py").endswith('("normalise")')
    titles = project.fixes(KNOWN + 'module.get_function("add_$0f16")', "run.py")
    assert titles
    assert not any(title.startswith("Change") for title in titles)


LAUNCH = 'module.get_function("k")((1,), (1,), (0.5,))'
FLOAT, DOUBLE = K + "k(float a) {}", K + "k(double a) {}"


@pytest.mark.parametrize(
    ("files", "is_reported"),
    [
        ({"gpu/a.cu": FLOAT}, True),
        ({"gpu/a.cu": FLOAT, "gpu/b.cu": FLOAT}, True),
        ({"gpu/a.cu": FLOAT, "gpu/b.cu": DOUBLE}, False),
        ({"app/a.cu": FLOAT, "gpu/b.cu": DOUBLE}, True),
        ({"gpu/a.cu": FLOAT, "gpu/b.cu": f"#ifdef WIDE\n{DOUBLE}\n#endif"}, False),
        ({"app/a.cu": f"#ifdef WIDE\n{DOUBLE}\n#endif", "gpu/b.cu": FLOAT}, False),
        ({"gpu/a.cu": FLOAT, "gpu/b.cu": '#include "absent.h"\nKERNEL void k(double a) {}'}, False),
        (
            {"gpu/a.cu": FLOAT, "gpu/b.cu": '#include "absent.h"\nvoid go() { k<<<1, 1>>>(1); }'},
            True,
        ),
        ({"app/a.cl": "kernel void k(float a) {}"}, False),
        ({"app/a.cu": f"#ifndef R\n#define R float\n#endif\n{K}k(R a) {{}}"}, False),
        (
            {
                "app/a.cu": f"#ifndef R\n#define R float\n#endif\n{K}k(R a) {{}}",
                "compile_flags.txt": "-O2",
            },
            True,
        ),
        ({"app/a.cu": f"#if __CUDA_ARCH__ >= 900\n{FLOAT}\n#endif"}, True),
    ],
)
def test_without_a_module_every_nearest_definition_has_to_be_harmed(project, files, is_reported):
    for name, text in files.items():
        project.write(name, text)
    assert bool(project.check("launch-arg-mismatch", UNKNOWN + LAUNCH, "app/run.py")) == is_reported


def test_a_string_with_a_run_time_name_is_no_candidate_for_another_module(project):
    other = f"def make(name): return cupy.RawKernel('{K}' + name + '(float a) {{}}', name)\n"
    assert not project.check("launch-arg-mismatch", UNKNOWN + other + LAUNCH, "run.py")


def test_coverage_gives_the_reason_and_the_cache_follows_the_kernel(project):
    project.write("run.py", KNOWN + LAUNCH + "\n" + LAUNCH.replace('"k"', '"hidden"'))
    hidden = f"\n#ifdef MORE\n{K}hidden(int n) {{}}\n#endif"
    for kernel, rules in ((DOUBLE, []), (FLOAT, ["launch-arg-mismatch"]), (DOUBLE, [])):
        project.write("k.cu", kernel + hidden)
        document = project.run_json("check", "run.py")
        assert [each["rule"] for each in document["diagnostics"]] == rules
    coverage = document["coverage"]
    assert (coverage["launches"], coverage["launches_checked"]) == (2, 1)
    assert [(s["line"], s["reason"]) for s in coverage["skipped"]] == [
        (4, "its kernel is switched off by `#ifdef MORE`")
    ]


BODY = "struct $0Body { char tag; double mass; char last; };\n" + K + "step_f32(Body *all) {}\n"


@pytest.mark.parametrize(("name", "is_refused"), [('"step_" + "f32"', True), ('"idle"', False)])
def test_a_struct_is_not_reordered_under_a_host_that_launches_by_name(project, name, is_refused):
    project.write(
        "run.py", KNOWN + f"def go(data): module.get_function({name})((1,), (1,), (data,))"
    )
    fix = project.fix("Reorder fields", BODY + K + "idle(int *p) {}", "k.cu")
    assert ("would still pass the old layout (run.py:3)" in fix.refusal) == is_refused
    assert bool(fix.edits) != is_refused


def test_a_report_is_not_kept_for_a_wider_project(project):
    (project.root / ".git").rmdir()
    project.write("gpu/k.cu", FLOAT)
    launch = 'CUfunction f; cuModuleGetFunction(&f, m, "k"); void *a[] = {&d}; cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, 0, a, 0);'
    project.write("app/run.cu", f"#include <cuda.h>\nvoid go(CUmodule m, double d) {{ {launch} }}")
    narrow = subprocess.run(
        [sys.executable, "-m", "abi_lsp", "check", "--sdk", "none", "."],
        cwd=project.root / "app",
        capture_output=True,
    )
    assert (narrow.returncode, project.run("check", ".").returncode) == (0, 1)


@pytest.mark.parametrize(("host", "marked"), [("i686-linux-gnu", ["&n"]), ("x86_64-linux-gnu", [])])
def test_a_handle_is_as_wide_as_the_hosts_pointers(project, host, marked):
    project.write("k.cl", "kernel void k(global float *m, ulong n) {}")
    calls = "clSetKernelArg(k, 0, sizeof m, &m); clSetKernelArg(k, 1, sizeof n, &n);"
    text = f'#include <CL/cl.h>\nvoid go(cl_program p, cl_mem m, size_t n) {{ cl_kernel k = clCreateKernel(p, "k", 0); {calls} }}'
    found = project.check("launch-arg-mismatch", text, "run.c", hosts=[host])
    assert found == [("error", each) for each in marked]


def test_doctor_counts_a_hosts_launches(project):
    project.write("k.cu", DOUBLE)
    project.write(
        "run.py",
        KNOWN + LAUNCH + "\n" + LAUNCH.replace('"k"', "input()").replace("(0.5,)", "input()"),
    )
    assert "launches   2, 1 checked" in project.run("doctor", "run.py").stdout
