"""Kernels in the strings of C and C++ files."""

import pytest

HEAD = "#include <CL/cl.h>\n#include <cstdio>\n#include <sstream>\n#include <string>\n"
BUILD = "void build(const char **s, int n, const char *o) { clBuildProgram(clCreateProgramWithSource(0, n, s, 0, 0), 0, 0, o, 0, 0); }\n"

# Each has a kernel `k` whose parameter `wide` takes 8 bytes.
SOURCES = {
    "plain": 'const char *s = "__kernel void k(int n, long wide) {}";',
    "escapes": r'const char *s = "kernel\tvoid k(int\x20n,\t/* \"é\" \\ */\n\154ong wide) {}";',
    "adjacent": 'const char *s = "kernel void k(" /* , */ "int n,"\r\n  " long wide) {}";',
    "spliced": 'const char *s = "kernel void k(int n, \\\r\n long wide) {}";',
    "raw": 'const char *s = R"x(\r\n#define A ")"\r\nextern "C" __global__ void k(int n,\r\n long wide) {})x";',
    "macros": '#define TYPE "long"\n#define SOURCE "kernel void k(int n, " TYPE \\\n " wide) {}"\nconst char *s = SOURCE;',
    "stringified": "#define CODE(...) #__VA_ARGS__\nconst char *s = CODE(\n  __kernel void k(__global int *n,\n    long wide) { n[0] = 1; }\n);",
    "fragments": 'const char *s[] = {"kernel void k(int n,", "long wide)", "{}"};',
    "given fragments": HEAD + BUILD + 'void go() { const char *s[] = {"typedef T U;", "kernel void k(int n, U wide) {}"}; build(s, 2, "-DT=long"); }',
    "added": HEAD + 'std::string go(std::string body) { std::string s = "kernel void k(int n, "; s += "long wide) {" + body + "}"; return s; }',
    "streamed": HEAD + 'std::string go(int m) { std::ostringstream s; s << "kernel void k(int n, " << "long wide) { n = " << m << "; }" << std::endl; return s.str(); }',
    "printed": HEAD + 'void go(char *s, int m) { snprintf(s, 99, "kernel void k(int n, %s wide) { n %%= %d; }", "long", m); }',
}  # fmt: skip


@pytest.mark.parametrize("name", SOURCES)
def test_a_kernel_is_listed_with_its_places(project, name):
    (function,) = project.report(SOURCES[name], "host.cpp").functions
    wide, text = function.signature.parameters[1], SOURCES[name].encode()
    assert (function.signature.name, wide.type.size) == ("k", 8)
    assert text[wide.span.start : wide.span.end] == b"wide"


@pytest.mark.parametrize("suffix", ["cl", "opencl"])
def test_a_file_that_is_one_string(project, suffix):
    assert list(project.explain('// k\nR"(\nkernel void k(long n) {}\n)"', f"k.{suffix}")) == ["k"]
    host = f'#include <CL/opencl.hpp>\nconst char *s =\n#include "k.{suffix}"\n;\nvoid go() {{ cl::Kernel(cl::Program(s, true), "k").setArg(0, 1); }}'
    assert project.launch_faults(host, "host.cpp") == (["1"], 0)


def test_a_file_that_is_one_macro_s_argument(project):
    text = "CODE(\n// {\n\\n#define T long\n\\n\nkernel void k(\nT n) {}\n)"
    assert project.explain(text, "k.cl")["k"]["params"][0]["size"] == 8


def test_a_hole_makes_unknown_what_depends_on_it(project):
    source = (
        HEAD
        + 'std::string go(std::string t) { return "kernel void k(" + t + " x) {} kernel void j(int n) {}"; }'
    )
    found = project.explain(source, "host.cpp")
    assert [found[name]["params"][0]["size"] for name in "kj"] == [None, 4]


@pytest.mark.parametrize(
    "text", ['"the kernel void of meaning"', '"__global__"', '"__global__ void k(int);"']
)
def test_other_strings_are_no_kernels(project, text):
    assert not project.report(f"const char *s = {text};", "host.c").has_gpu_code
