"""A fix accounts for every use in the project, or is refused with the place of the one it cannot."""

import json
import os

import pytest

from abi_lsp.resources import limits

HEADER = "#pragma once\nstruct Body { float a; double b; float c; };\n"
KERNEL = '#include "body.h"\n__global__ void k(Body $0b) {}\n'
INCLUDE = '#include "body.h"\n'
USE, FIXED = "Body x{1, 2, 3};\n", "Body x{2, 1, 3};\n"


def reorder(project, files, kernel="k.cu", **settings):
    for name, text in {"body.h": HEADER, **files}.items():
        project.write(name, text)
    return project.fix("Reorder", KERNEL, kernel, **settings).refusal


def database(project, *commands):
    entries = [
        {"directory": str(project.root), "file": each.split()[-1], "command": each}
        for each in commands
    ]
    return json.dumps(entries)


@pytest.mark.parametrize(
    ("name", "start", "others"),
    [
        (".hidden/u.cpp", INCLUDE, {}),
        ("vendor/u.cpp", INCLUDE, {"vendor/.git/HEAD": "", "vendor/compile_flags.txt": "-I.."}),
        ("u.cpp", '#define H "body.h"\n#include H\n', {}),
        ("u.cpp", '#include "all.def"\n', {"all.def": INCLUDE}),
        ("part.txt", "", {"u.cpp": INCLUDE + '#include "part.txt"\n'}),
        ("b.txt", "", {"u.cpp": '#define P "a.txt"\n#include P', "a.txt": INCLUDE + '#include "b.txt"'}),
        ("u.txt", INCLUDE, {}),
        ("u.mm", INCLUDE, {}),
        ("unused.hpp", INCLUDE, {}),
        ("u.cpp", "// caf\xe9\n" + INCLUDE, {}),
        ("u.cpp", "#include <cuda_runtime.h>\n" + INCLUDE + "float4 f;", {}),
    ],
)  # fmt: skip
def test_a_user_is_found_however_it_gets_the_header(project, name, start, others):
    assert not reorder(project, {name: (start + USE).encode("latin-1"), **others})
    assert (project.root / name).read_bytes() == (start + FIXED).encode("latin-1")


def test_users_through_links_and_flags(project):
    (project.root / "other.h").symlink_to("body.h")
    files = {"a.cpp": '#include "other.h"\n' + USE, "b.cpp": "void f() { take({1, 2, 3}); }"}
    files["all.h"] = INCLUDE + "void take(Body);"
    files["out/x/compile_commands.json"] = database(project, "g++ -include all.h -c b.cpp")
    assert not reorder(project, files)
    assert project.read("a.cpp").endswith(FIXED)
    assert "take({2, 1, 3})" in project.read("b.cpp")


def test_each_command_and_each_side_is_parsed(project):
    sides = f"{INCLUDE}#ifdef MACRO\n{USE}#else\n{USE}#endif\n"
    files = {"u.cpp": sides, "v.cu": sides.replace("MACRO", "__CUDA_ARCH__")}
    files["compile_commands.json"] = database(project, "g++ -c u.cpp", "g++ -DMACRO -c u.cpp")
    assert not reorder(project, files)
    assert project.read("u.cpp").count(FIXED) == project.read("v.cu").count(FIXED) == 2


def test_prose_binaries_and_namesakes_are_no_obstacle(project):
    files = {"README.md": INCLUDE + USE, "notes.txt": USE, "a.out": b"\0Body", "NEWS": USE}
    files["other.cpp"] = 'struct Body { int n; } x{1}; // Body\nauto s = "a Body";'
    files["other.cpp"] += "\nauto y = missing(Body{2});\n#if 0\nBody z{3};\n#endif"
    assert not reorder(project, files)
    assert project.read("README.md") == INCLUDE + USE


@pytest.mark.parametrize(
    ("use", "fixed"),
    [
        ("void f(Body); void g() { f({1, 2, 3}); }", "f({2, 1, 3})"),
        ("Body get(); decltype(get()) y = {1, 2, 3};", "{2, 1, 3}"),
        ("#include <vector>\nvoid f(std::vector<Body> v) { v.push_back({1, 2, 3}); v.emplace_back(); v.resize(9); }", "{2, 1, 3}"),
        ("struct Outer : Body { Body two[2]; } o = {{1, 2, 3}, {{4, 5, 6}}};", "{{2, 1, 3}, {{5, 4, 6}}}"),
        ("template <class T> void f(T *) {} template void f<Body>(Body *); template <> void f<const Body>(const Body *) {}", ""),
        ("#include <stdlib.h>\n#include <string.h>\nvoid g(float *); void f(Body a, int n) { Body *p = (Body *)malloc(n * sizeof *p); memcpy(p, &a, sizeof(Body)); memset(p, 0, sizeof a); g(&p->a); free(p); }", ""),
        ("void f(Body x) {\n#ifdef DEBUG\nprint(x.a);\n#endif\n}", ""),
        ("struct Two { int n; Body b; }; void f(Two t) { auto [n, b] = t; }", ""),
        ("#include <map>\nvoid f(std::map<int, Body> m) { m[1] = {1, 2, 3}; for (auto &[key, value] : m) {} }", "{2, 1, 3}"),
        ("struct W { Body x{1, 2, 3}, y; W() : y{4, 5, 6} {} };", "x{2, 1, 3}, y; W() : y{5, 4, 6}"),
        ("#define PASTE(a, b) a##b\nPASTE(Bo, dy) x{1, 2, 3};", "{2, 1, 3}"),
        ("struct F { bool t(); }; template <class T> void g(T); void g(int); bool f(F x) { g(1); return (x.t)() && __builtin_expect(1, 1); }", ""),
        ('#ifdef X\nextern "C" {\n#endif\nBody x{1, 2, 3};\n#ifdef X\n}\nint f(int i, int j) { return i; }\n#endif\nBody y = {};', "{2, 1, 3}"),
        ("struct D { D(int, int); }; void f() { Body x{1, 2, 3}; D all[] = {{1, 2}, {3, 4}}; }", "{2, 1, 3}; D all[] = {{1, 2}"),
        ("Body g();\n#ifdef X\nvoid log(int n) {}\n#endif\nBody x{1, 2, 3};", "{2, 1, 3}"),
        ("constexpr int size = sizeof(Body); char raw[size];", ""),
    ],
)  # fmt: skip
def test_ordinary_uses(project, use, fixed):
    assert not reorder(project, {"u.cpp": INCLUDE + use})
    assert fixed in project.read("u.cpp")


def test_ordinary_gpu_code(project):
    use = """__constant__ Body on;
    __global__ void all(Body *p) { atomicAdd(&p->a, 1.f); p[1] = p[0]; }
    void f(Body *h, int n) { Body *d; cudaMalloc((void **)&d, n * sizeof(Body));
      cudaMemcpy(d, h, n * sizeof(Body), cudaMemcpyHostToDevice); all<<<1, 1>>>(d);
      void *arguments[] = {h}; cudaFree(d); cudaMemcpyToSymbol(on, h, sizeof on); }"""
    assert not reorder(project, {"u.cu": INCLUDE + use})


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        ("#include <vector>\nvoid f(std::vector<Body> v) { v.emplace_back(1, 2, 3); }", "u.cpp has a library"),
        ("#include <memory>\nauto p = std::make_unique<Body>(1);", "by position"),
        ("template <class T, class... A> T make(A... a) { return T(a...); } auto x = make<Body>(1, 2, 3);", "parentheses"),
        ("template <class T, class... A> T make(A... a) { return {a...}; } auto x = make<Body>(1.f, 2., 3.f);", "template|macro"),
        ("template <class T> struct Z { static inline T z{1, 2, 3}; }; auto x = Z<Body>::z;", "template"),
        ("template <class T> void f(T t = {1, 2, 3}); void g() { f<Body>(); }", "template|not known"),
        ("template <class T> float f(T t) { auto [x, y, z] = t; return x; } float y = f(Body());", "structured binding"),
        ("auto f = [](auto t) { auto [x, y, z] = t; return x; }; float y = f(Body());", "structured binding"),
        ("float f(Body *p) { return *reinterpret_cast<float *>(p); }", "another type"),
        ("float f(Body x) { return (float &)x; }", "another type"),
        ("float f(Body x) { void *v = &x; return *(float *)v; }", "another type"),
        ("float f(char *raw) { return ((Body *)raw)->a; }", "another type"),
        ("#include <string.h>\nvoid f(Body x, float *out) { memcpy(out, &x, sizeof x); }", "another type"),
        ("#include <string.h>\nvoid f(Body x, Body y) { memcpy(&y, &x, 16); }", "another type"),
        ("#include <stdio.h>\nvoid f(Body x) { fwrite(&x, sizeof x, 1, stdout); }", "another type"),
        ("struct T { double x[3]; }; T f(Body x) { return __builtin_bit_cast(T, x); }", "another type"),
        ("float f(Body x) { return (&x.a)[4]; }", "neighbours"),
        ("union U { Body b; float first; };", "union"),
        ("int f() { return sizeof(Body) == 24; }", "constant"),
        ("int f(char (*)[24]); int f(...); int g() { return f((char (*)[sizeof(Body)])0); }", "overload|variadic"),
        ("void f(Body);\n#ifdef X\nvoid g() { f({1, 2, 3}); }\n#endif", "switched off"),
        ("Body f() {\n#ifdef X\nreturn {1, 2, 3};\n#endif\nreturn {}; }", "switched off"),
        ("void f(Body x) {\n#ifdef X\nauto [i, j, l] = x;\n#endif\n}", "switched off"),
        ("template <class T> void f(T *p) {\n#ifdef X\nT t{1, 2, 3};\n#endif\n} void g(Body x) { f(&x); }", "switched off"),
        ("constexpr int g(Body x) { return x.a; } struct alignas(g({8, 2, 4})) Q {};", "does not show"),
        ("constexpr int g(Body x) { return x.a; } template <int N> int v = N * g({1, 2, 3});", "does not show"),
        ("#define CHECK(x)\nbool g(Body); void f() { CHECK(g({1})); }", "does not show"),
        ("template <class T> Body g(T t) { return Body(t, t, t); }", "parentheses"),
        ("template <class T> void g(T t) { Body x(t, t, t); }", "parentheses"),
        ("Body x = {\n#ifdef X\n1, 2, 3\n#endif\n};", "conditional"),
        ("Body x\n#ifdef X\n= {1, 2, 3}\n#endif\n;", "switched off"),
        ("Body all[] = {{1, 2, 3},\n#ifdef X\n{4, 5, 6},\n#endif\n};", "switched off"),
        ("void f(Body); void g() { f(\n#ifdef X\n{4, 5, 6}\n#else\n{1, 2, 3}\n#endif\n); }", "switched off"),
        ("template <class T> struct W { T v; void f() {\n#ifdef X\nv = {4, 5, 6};\n#endif\n} }; W<Body> w;", "switched off"),
        ("#ifndef INIT\n#define INIT {}\n#endif\nBody x = INIT;", "macro"),
        ("#ifdef X\n#define INIT {1, 2, 3}\n#else\n#define INIT Body()\n#endif\nBody x = INIT;", "macro"),
        ("#define B Body\nB x;\n#if 0\nB y{1, 2, 3};\n#endif", "switched off"),
        ("void f(Body, int); void g() { f({1, 2, 3}, missing); }", "error|not known"),
        ("#define TWO(...) Body x __VA_ARGS__; int y[] __VA_ARGS__;\nTWO({1, 2, 3})", "several meanings"),
    ],
)  # fmt: skip
def test_uses_that_are_refused(project, use, reason):
    refusal = reorder(project, {"u.cpp": INCLUDE + use})
    assert any(each in refusal for each in reason.split("|")), refusal
    assert project.read("body.h") == HEADER


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"u.cpp": USE}, "(u.cpp:1)"),
        ({"u.cpp": (INCLUDE + USE).encode("utf-16")}, "u.cpp may use it"),
        ({"u.cpp": "struct Body { float x; double y; float z; };"}, "second definition (u.cpp:1)"),
        ({"u.cl": "\ntypedef struct { float a; double b; float c; } Twin;"}, "its fields (u.cl:2)"),
        ({"u.cpp": 'auto s = "struct T {\\n"\n"float a;\\n"\n"double b; float c; };";'}, "its fields (u.cpp:1)"),
        ({"u.cpp": 'auto s = R"(Body x{1, 2, 3};)";'}, "in a string (u.cpp:1)"),
        ({"host.py": "t = dtype([('a', 'f4'), ('b', 'f8'), ('c', 'f4')])"}, "its fields (host.py:1)"),
        ({"u.cpp": INCLUDE + 'void take(Body); void f() {\n#ifdef X\n#include "x.inc"\n#endif\n}', "x.inc": "take({1, 2, 3});"}, "(x.inc:1)"),
        ({"u.cu": INCLUDE + "__constant__ Body on; void f(float *p) { cudaMemcpyToSymbol(on, p, sizeof on); }"}, "another type (u.cu:2)"),
        ({"u.cpp": INCLUDE + "#include <bit>\nstruct T { double x[3]; }; T f(Body x) { return std::bit_cast<T>(x); }"}, "another type"),
        ({"g.h": "template <class T> void f(T t) {\n#ifdef X\nt = {4, 5, 6};\n#endif\n}", "u.cpp": f'#include "g.h"\n{INCLUDE}void g() {{ f(Body()); }}'}, "(g.h:2)"),
        ({"g.h": "template <class T> float f(T t) { return *(float *)&t; }", "u.cpp": f'#include "g.h"\n{INCLUDE}float x = f(Body());'}, "another type (g.h:1)"),
        ({"t.h": INCLUDE + "using T = Body;", "u.cpp": '#ifdef X\n#include "t.h"\n#else\nstruct T { int i[3]; };\n#endif\nT x{1, 2, 3};'}, "may declare `T` (u.cpp:1)"),
        ({"host.py": "class Body(Structure): pass"}, "(host.py:1)"),
        ({"all.h": INCLUDE + "void take(Body);", "Makefile": "FLAGS = -include all.h", "u.cpp": "void f() { take({1, 2, 3}); }"}, "(u.cpp:1)"),
        ({"alt.h": "struct Body { int i, j, l; };", "u.cpp": f'#ifdef ALT\n#include "alt.h"\n#else\n{INCLUDE}#endif\n{USE}'}, "second definition (alt.h:1)"),
        ({"abi-lsp.toml": 'exclude = ["vendor/"]', "vendor/abi-lsp.toml": "", "vendor/u.cpp": '#include "../body.h"\n' + USE}, "u.cpp is excluded"),
    ],
)  # fmt: skip
def test_files_that_stand_in_the_way(project, files, reason):
    assert reason in reorder(project, files)


COUNTER = "inline int next; struct Id { int v; Id() : v(++next) {} };"


@pytest.mark.parametrize(
    ("types", "is_refused"),
    [
        (COUNTER + "struct Wide { long long v; Wide() : v(next) {} };", True),
        ("struct Id { int v; ~Id(); }; struct Wide { double v; ~Wide(); };", True),
        ("int n(); struct Id { int v = n(); }; struct Wide { double v = n(); };", True),
        (COUNTER + "typedef double Wide;", False),
        ("struct Id { int v; Id() { v = 1; } }; struct Wide { double v; Wide() : v(2) {} };", False),
    ],
)  # fmt: skip
def test_members_whose_order_of_construction_matters(project, types, is_refused):
    refusal = reorder(project, {"body.h": types + "struct Body { Id a; Wide b; Id c; };"})
    assert "evaluated" in refusal if is_refused else not refusal


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nothing_outside_the_project_is_written(project, link):
    outside = project.write("../outside/body.h", HEADER)
    link(outside, project.root / "body.h")
    assert "outside the project" in project.fix("Reorder", KERNEL, "k.cu").refusal


def test_a_linked_folder_is_searched_but_not_written(project):
    project.write("../outside/u.cpp", f'#include "{project.root}/body.h"\n{USE}')
    (project.root / "more").symlink_to("../outside")
    assert "u.cpp is outside the project" in reorder(project, {})


def test_too_many_users_are_refused_before_any_parse(project, monkeypatch):
    monkeypatch.setattr(limits, "SURVEYED_FILES", 2)
    assert "more than 2 files" in reorder(project, {"a.cpp": INCLUDE, "b.cpp": INCLUDE})


def test_a_folder_with_a_build_file_is_searched_without_a_repository(project):
    (project.root / ".git").rmdir()
    project.write("CMakeLists.txt", "")
    project.write("gpu/body.h", HEADER)
    project.write("host/u.cpp", '#include "../gpu/body.h"\n' + USE)
    assert "u.cpp is outside the project" in project.fix("Reorder", KERNEL, "gpu/k.cu").refusal


def test_a_field_that_points_to_a_function(project):
    header = "struct Body { bool a; void (*b)(int, int); char c[3]; };"
    assert not reorder(project, {"body.h": header, "u.cpp": INCLUDE + 'Body x{true, 0, "ab"};'})
    assert project.read("u.cpp").endswith('{0, true, "ab"};')


def test_an_earlier_header_may_use_the_same_words(project):
    earlier = "int other;\n#ifdef X\nint shared = 1;\n#endif\n"
    user = f'#include "earlier.h"\n{INCLUDE}struct W {{ Body shared; }};'
    assert not reorder(project, {"earlier.h": earlier, "u.cpp": user})
