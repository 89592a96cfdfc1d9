"""`check` says what it has covered, and never calls clean what it has not read."""

import pytest

LAUNCHES = """
__global__ void k(float *out, int n) {}
__global__ void vague(Missing m, int n) {}
template <class T> __global__ void each(T x) {}
template <class T> __global__ void unused(T x) {}
template <class T> void go(T x) { each<<<1, 1>>>(x); }
#define START(n) k<<<1, 1>>>(0, n)
void host(float *out, int n, void **given, void (*chosen)(int)) {
  k<<<dim3(1), 1>>>(out, n);
  START(1);
  go(1), go(2.0);
  void *all[] = {&out, &n};
  cudaLaunchKernel((void *)k, 1, 1, all, 0, 0);
  cudaLaunchKernel((void *)k, 1, 1, given, 0, 0);
  cuLaunchKernel(undeclared, 1, 1, 1, 1, 1, 1, 0, 0, given, 0);
  undeclared<<<1, 1>>>(n);
#if 0
  k<<<1, 1>>>(out, n);
#endif
  // k<<<1, 1>>>(out, n);
}
"""


def test_kernels_and_launches_are_counted(project):
    project.write("k.cu", LAUNCHES)
    project.write(
        "host.c", "void run(void) {\n  clEnqueueNDRangeKernel(q, k, 1, 0, &n, 0, 0, 0, 0);\n}"
    )
    project.write("run.py", "import triton\n@triton.jit\ndef k(x): pass")
    project.write("setup.py", "import setuptools")
    project.write("blur.comp", "void main() {}")
    coverage = project.run_json("check", ".")["coverage"]
    skipped = [(each["file"], each["line"]) for each in coverage.pop("skipped")]
    assert coverage == {
        "kernels": 5, "kernels_answered": 3, "launches": 9, "launches_checked": 4,
        "arguments": 9, "arguments_checked": 7,
    }  # fmt: skip
    lines = [("k.cu", line) for line in (3, 5, 14, 15, 15, 16)]
    assert skipped == [("blur.comp", 1), ("host.c", 2), *lines, ("run.py", 2)]
    assert "Covered 3 of 5 kernels, 4 of 9 launches and 7 of" in project.run("check", ".").stdout


def test_a_headers_kernel_counts_once(project):
    project.write("k.cuh", "__global__ void k(int n) {}")
    for name in "ab":
        project.write(f"{name}.cu", '#include "k.cuh"\nvoid go() { k<<<1, 1>>>(1); }')
    done = project.run("check", ".", "--target", "sm_90", "--target", "gfx90a")
    assert done.stdout.endswith(
        "Covered 1 of 1 kernels, 2 of 2 launches and 2 of 2 launch arguments.\n"
    )


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("k.cpp", "#include <sycl/sycl.hpp>\n#define __device__\nvoid f(sycl::queue q) {}", "SYCL"),
        ("k.hpp", "void f(sycl::queue q);", "SYCL"),
        ("k.metal", "kernel void k(device float *out) {}", "a Metal shader"),
    ],
)
def test_a_named_file_that_cannot_be_read_is_not_clean(project, name, text, kind):
    project.write(name, text)
    done = project.run("check", name, "--target", "sm_90")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{name}: it is {kind}, which abi-lsp cannot read" in done.stderr


def test_code_that_is_also_for_sycl_is_read(project):
    text = "#ifdef USE_SYCL\n#include <sycl/sycl.hpp>\n#endif\n__device__ int f(int n);"
    assert list(project.explain(text, "k.hpp")) == ["f"]


def test_the_time_limit_is_a_setting(project):
    project.write("abi-lsp.toml", "time-limit = 1")
    doubling = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40))
    project.write("k.cu", f"#define A0\n{doubling}A40")
    done = project.run("check", "k.cu", "--format", "json")
    assert done.returncode == 2
    assert "stopped after 1 seconds; `time-limit` allows more" in done.stdout


def test_an_excluded_file_is_no_error_whatever_it_is_written_in(project):
    project.write("abi-lsp.toml", 'exclude = ["k.cpp"]')
    project.write("k.cpp", "#include <sycl/sycl.hpp>")
    assert project.run("check", "k.cpp").returncode == 0
