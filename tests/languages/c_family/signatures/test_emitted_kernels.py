"""The kernels that a file has emitted from other files, and the line at which each is shown."""

import re
import subprocess

import pytest

from abi_lsp.analysis.pipeline import Analysis
from tests.oracles import tools

LIBRARY = """#pragma once
namespace lib {
template <class D> __global__ void entry(D driver) {}
template <class F> struct For {
  F functor;
  int n;
  void run() const { entry<For><<<1, n>>>(*this); }
  void operator()() const { run(); }
};
template <class F> void each(int n, F f) { For<F>{f, n}.run(); }
template <class T> struct Buffer { T *p; ~Buffer() { each(1, p); } };
template <class T> struct Holder { Buffer<T> buffer; Holder() {} };
template <class T> struct Task { virtual void go() { each(1, T()); } };
template <class T> struct Table { static void (*const slot)(T); };
template <class T> void (*const Table<T>::slot)(T) = entry<T>;
template <class F> void call(F f) { f(1.0); }
}
"""
EVERY_WAY = """#include "lib.cuh"
#include "plain.cuh"
void direct() { lib::entry<<<1, 1>>>('c'); }
void through_calls() { lib::each(1, 2); }
void through_operator(lib::For<float> job) { job(); }
void *address = (void *)lib::entry<short>;
void through_destructor() { lib::Holder<long> holder; }
void through_virtual() { lib::Task<bool> task; }
void *through_table() { return (void *)lib::Table<unsigned>::slot; }
template <class T> void mine(T value) { lib::each(1, value); }
void through_own_template() { mine(3u); }
void through_lambda() { lib::call([](auto x) { lib::each(1, x); }); }
template __global__ void lib::entry<float>(float);
template __global__ void lib::entry<double>(double);
template struct lib::For<char>;
#define MAKE(T) template void lib::each<T>(int, T);
#define MAKE_BOTH(T) MAKE(T *) MAKE(T **)
MAKE_BOTH(float)
MAKE_BOTH(short)
extern template __global__ void lib::entry<long>(long);
void elsewhere() { lib::entry<<<1, 1>>>(1L); declared<<<1, 1>>>(1); }
struct Member { int n = (lib::each(1, 1LL), 0); } member;
"""
PLAIN = """__global__ void plain(int) {}
namespace outer { static __global__ void hidden(int) {} }
__global__ void declared(int);
"""


def shown(project, text, name="k.cu", **settings):
    kernels = (f for f in project.functions(text, name, **settings) if f["kind"] == "kernel")
    return sorted((f["line"], f["name"].replace("lib::", "")) for f in kernels)


@pytest.fixture(autouse=True)
def library(project):
    project.write("lib.cuh", LIBRARY)
    project.write("plain.cuh", PLAIN)


def test_each_kernel_is_shown_at_the_line_that_causes_it(project):
    assert shown(project, EVERY_WAY) == [
        (2, "hidden"),
        (2, "plain"),
        (3, "entry<char>"),
        (4, "entry<For<int>>"),
        (5, "entry<For<float>>"),
        (6, "entry<short>"),
        (7, "entry<For<long *>>"),
        (8, "entry<For<bool>>"),
        (9, "entry<unsigned int>"),
        (11, "entry<For<unsigned int>>"),
        (12, "entry<For<double>>"),
        (13, "entry<float>"),
        (14, "entry<double>"),
        (15, "entry<For<char>>"),
        (18, "entry<For<float **>>"),
        (18, "entry<For<float *>>"),
        (19, "entry<For<short **>>"),
        (19, "entry<For<short *>>"),
        (22, "entry<For<long long>>"),
    ]


def emitted_by_nvcc(project):
    nvcc = tools.require("nvcc")
    command = [nvcc, "-ccbin", nvcc.with_name("g++"), "-ptx", "k.cu", "-o", "k.ptx"]
    subprocess.run(command, cwd=project.root, check=True)
    return set(re.findall(r"\.entry (\w+)", project.read("k.ptx")))


def test_they_are_those_that_nvcc_emits(project):
    assert {f["symbol"] for f in project.functions(EVERY_WAY, "k.cu")} == emitted_by_nvcc(project)


def test_so_are_thrusts_and_they_get_no_finding(project):
    text = """#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
int sum(int *p, int n) { return thrust::reduce(thrust::device, p, p + n); }"""
    sdk = tools.require("cuda-headers")
    report = project.report(text, "k.cu", sdk=str(sdk), targets=["sm_75"])
    assert {f.signature.symbol for f in report.functions} == emitted_by_nvcc(project)
    assert {text[slice(*f.signature.place[1:])] for f in report.functions} == {"reduce"}
    assert (report.findings, report.gaps) == ((), ())


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("k.cu", PLAIN),
        ("k.cu", "#define K(n) __global__ void n##_k(int) {}\nK(a) K(b)"),
        ("k.cu", '#include "lib.cuh"\ntemplate __global__ void lib::entry(int);'),
        ("k.hip", '#define N a\n#include "n.h"\n#undef N\n#define N b\n#include "n.h"'),
        ("k.cl", "kernel void included(int n) {}"),
    ],
)
def test_a_precompiled_header_hides_none(project, name, header):
    project.write("n.h", "namespace N { __global__ void k(int) {} }")
    project.write("first.h", header)
    job = project.job('#include "first.h"\n', name)
    plain = Analysis(job._replace(is_plain=True)).report().functions
    assert plain
    for _ in range(3):
        assert Analysis(job).report().functions == plain


def test_json_says_where_it_is_defined(project):
    project.write(
        "k.cu", '#include "lib.cuh"\n__global__ void k() {}\nvoid f() { lib::each(1, 2); }'
    )
    own, emitted = project.run_json("explain", "k.cu")["functions"]
    assert own["defined_in"] is None
    assert (emitted["file"], emitted["line"], emitted["column"]) == ("k.cu", 3, 17)
    assert emitted["defined_in"] == {"file": "lib.cuh", "line": 3, "column": 36}


@pytest.mark.parametrize("call", ["job.r$0un()", "j$0ob()", "lib::ea$0ch(1, 2.0)"])
def test_hovering_a_call_shows_what_it_launches(project, call):
    text = f'#include "lib.cuh"\nvoid f(lib::For<double> job) {{ job.run(); {call}; }}'
    card = project.hover(text, "k.cu")
    assert "entry<lib::For<double>>" in card
    assert "16 bytes of arguments" in card
    assert "lib.cuh" in card


def test_a_header_shows_only_what_its_own_code_uses(project):
    project.write("k.cu", '#include "plain.cuh"\n#include "h.cuh"\nvoid g() { lib::each(1, 1.0); }')
    text = '#include "lib.cuh"\ninline void f() { lib::each(1, 2); }'
    assert shown(project, text, "h.cuh") == [(2, "entry<For<int>>")]


@pytest.mark.parametrize(
    "use",
    [
        "void f(T x) { lib::each(1, x); }",
        "void f(lib::For<T> job) { job.run(); }",
        "void *p = (void *)lib::entry<T>;",
        "template void lib::each<T>(int, T);",
    ],
)
def test_no_instantiation_is_made_of_a_guessed_type(project, use):
    start = '#include "lib.cuh"\n#include "gone.h"\ntypedef Missing T;\n'
    text = f"{start}{use}\nvoid g() {{ lib::each(1, 1.0); }}"
    assert shown(project, text) == [(5, "entry<For<double>>")]


@pytest.mark.parametrize("header", ["link.h", "plain.cuh", "new.h"])
def test_nor_does_it_hide_those_of_a_link_or_an_unsaved_buffer(project, header):
    (project.root / "link.h").symlink_to("plain.cuh")
    text = b"\n\n__global__ void unsaved(int) {}"
    unsaved = {str(project.root / name): text for name in ("plain.cuh", "new.h")}
    job = project.job(f'#include "{header}"\n')._replace(unsaved=unsaved)
    for _ in range(3):
        assert [f.signature.name for f in Analysis(job).report().functions] == ["unsaved"]
