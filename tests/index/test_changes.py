"""What counts as a change for a host or a caller that was built before."""

import pytest

from abi_lsp.index.changes import changes_between
from abi_lsp.index.interfaces import interfaces_in

K = 'extern "C" __global__ void k'
EACH = "template <class F> __global__ void each(F f) {}\n"
MODE = "enum Mode { %s };" + K + "(Mode m) {}"
NODE = "struct Node { Node *next; %s };"


def struct(fields, parameter="S s"):
    return f"struct S {{ {fields} }}; {K}({parameter}) {{}}"


# Before, after, and the lines that are expected.
CASES = [
    (f"{K}(int a, float *b) {{}}", f"\n\ntypedef int N; {K}(N count, const float *data) {{ }}", []),
    (struct("int a; float b;"), f"struct T {{ int x; float y; }}; {K}(T t) {{}}", []),
    (struct("float x, y;"), "struct B { float x; };" + struct("B b; float y;"), []),
    (struct("int a, b;"), struct("int b, a;"), ["changed: `s.b` moved from offset 4 to 0; `s.a` moved from offset 0 to 4"]),
    (struct("int a, b;"), struct("int b, c;"), ["changed: `s.c` was added; `s.a` was removed; `s.b` moved from offset 4 to 0"]),
    (struct("int a;"), struct("float a;"), ["changed: `s.a` changed from int32 to float"]),
    (struct("int a;"), struct("float renamed;"), ["changed: `s.renamed` changed from int32 to float"]),
    (struct("char a; int c;"), struct("char a, b; int c;"), ["changed: `s.b` was added"]),
    (struct("int a : 3, b : 4;"), struct("int a : 4, b : 3;"), ["changed: `s.a` changed from 3 to 4 bits; `s.b` moved from bit 3 to 4; `s.b` changed from 4 to 3 bits"]),
    (struct("float *p;"), struct("double *p;"), ["changed: `s.p` changed from pointer to float to pointer to double"]),
    (struct("float *p;"), struct("void *p;"), []),
    (struct("short all[2];"), struct("short all[3];"), ["changed: `s.all` changed from 4 to 6 bytes; `s` changed from 4 to 6 bytes"]),
    (struct("int a;", "S *s"), struct("int a, b;", "S *s"), ["changed: `s->b` was added; `*s` changed from 4 to 8 bytes"]),
    (NODE % "int a, b;" + struct("Node *all;"), NODE % "int b, a;" + struct("Node *renamed;"), ["changed: `s.renamed->b` moved from offset 12 to 8; `s.renamed->a` moved from offset 8 to 12"]),
    (NODE % "int a;" + "struct S { Node *all; }; __constant__ S s;", NODE % "float a;" + "struct S { Node *all; }; __constant__ S s;", ["changed: `s.all->a` changed from int32 to float"]),
    (f"#include <cuda_fp16.h>\n{K}(__half h) {{}}", f"#include <cuda_bf16.h>\n{K}(__nv_bfloat16 h) {{}}", ["changed: `h` changed from __half to __nv_bfloat16"]),
    (MODE % "A, B", MODE % "B, A", ["changed: `m` had `A = 0` and has `A = 1`; `m` had `B = 1` and has `B = 0`"]),
    (MODE % "A, B", MODE % "First, B, C, A = First", []),
    (MODE % "A, B", MODE % "A, Second", []),
    (MODE % "A, B, C", MODE % "A, C = 2", ["changed: `m` had `B = 1`, which was removed"]),
    (MODE % "A = 0xffffffff", MODE % "A = 1", ["changed: `m` had `A = 4294967295` and has `A = 1`"]),
    (struct("enum { A = -1 } *e;"), struct("enum { A = -2 } *e;"), ["changed: `s.e` had `A = -1` and has `A = -2`"]),
    (struct("enum E { A } e[2], f : 2;"), struct("enum E { A = 1 } e[2], f : 2;"), ["changed: `s.e` had `A = 0` and has `A = 1`; `s.f` had `A = 0` and has `A = 1`"]),
    (struct("enum { A } e;"), struct("struct { enum { A = 1 } e; } in;"), ["changed: `s.in` changed from uint32 to struct"]),
    (f"{K}(int w, int h) {{}}", f"{K}(int h, int w) {{}}", ["changed: `h` moved from offset 4 to 0; `w` moved from offset 0 to 4"]),
    (f"{K}(int a, int c) {{}}", f"{K}(int a, int b, int c) {{}}", ["changed: `b` was added; `c` moved from offset 4 to 8"]),
    (f"{K}(int, int) {{}}", f"{K}(int) {{}}", ["changed: `#2` was removed"]),
    ("__global__ void k(float *p) {}", "__global__ void k(const float *p) {}", ["changed: its symbol was `_Z1kPf` and is `_Z1kPKf`"]),
    ("struct A { int n; }; __global__ void k(A a) {}", "struct B { int n; }; __global__ void k(B a) {}", ["renamed: its symbol was `_Z1k1A` and is `_Z1k1B`"]),
    (EACH + "struct A { int n; }; template __global__ void each(A);", EACH + "struct B { int n; }; template __global__ void each(B);", ["renamed: its symbol was `_Z4eachI1AEvT_` and is `_Z4eachI1BEvT_`"]),
    (EACH + "struct A { int n; }; template __global__ void each(A *);", EACH + "struct B { float n; }; template __global__ void each(B *);", ["changed: `f->n` changed from int32 to float"]),
    (EACH + "template __global__ void each(int);", EACH + "template __global__ void each(unsigned);", ["removed: ", "added: "]),
    ("template <class Tag> __global__ void k() {} template __global__ void k<struct A>();", "template <class Tag> __global__ void k() {} template __global__ void k<struct B>();", ["removed: ", "added: "]),
    ("__device__ void f(int m) {}", "__device__ void f(Missing m) {}", ["unknown: `m` is unknown now; `abi-lsp explain` says why"]),
    ("__global__ void a() {}", "__global__ void b() {}", ["removed: ", "added: "]),
    ("__global__ void k(int) {}", "__global__ void k(float) {} __global__ void k(int) {}", ["added: "]),
    ("__global__ void k(float) {} __global__ void k(int) {}", "__global__ void k(int) {}", ["removed: "]),
    (EACH + "void h(int n) { each<<<1, 1>>>([n] __device__ {}); }", EACH + "\n\nvoid h(int n) {  each<<<1, 1>>>([n] __device__ {}); }", []),
    ("__device__ int f(int n) { return n; }", "__device__ float f(int n) { return n; }", ["changed: `return` changed from int32 to float"]),
    ("__device__ void f(int n) {}", "static __device__ void f(int n) {}", ["changed: it is no longer exported, but internal"]),
    ("static __device__ void f(int n) {} inline __device__ void g() {} __device__ void h();", "static __device__ void f() {}", []),
    ("__constant__ float table[4];", "__constant__ int table[4];", ["changed: `table` changed from float to int32"]),
    ("__constant__ float gain; namespace n { __device__ int count; }", "__device__ float gain;", ["changed: it was `__constant__` and is `__device__`", "removed: "]),
    (f"{K}(int m) {{}}", f"{K}(Missing m) {{}}", ["unknown: `m` is unknown now; `abi-lsp explain` says why"]),
    (f"{K}(Missing m) {{}}", f"{K}(Missing m) {{}}", ["partly compared: `m` is unknown on both sides; `abi-lsp explain` says why"]),
]  # fmt: skip


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    """The JSON of every side of every case, from one run."""
    from tests.projects import Project

    project = Project(tmp_path_factory.mktemp("cases"))
    for number, case in enumerate(CASES):
        for side in (0, 1):
            project.write(f"{number}/{side}/k.cu", case[side])
    found = {}
    for each in interfaces_in(project.run_json("explain", ".")):
        number, side, _ = each.file.split("/")
        found.setdefault((int(number), int(side)), []).append(each._replace(defined_in="k.cu"))
    return found


@pytest.mark.parametrize("number", range(len(CASES)), ids=[case[1][-60:] for case in CASES])
def test_a_change(explained, number):
    changes = changes_between(explained[number, 0], explained[number, 1])
    assert [
        f"{change.status.value}: {'; '.join(detail.message for detail in change.details)}"
        for change in changes
        if change.status.value != "unchanged"
    ] == CASES[number][2]
