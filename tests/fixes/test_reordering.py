import random

import pytest

from tests.fixes.compiling import compiled, kernel_sizes
from tests.projects import sizes

BODY = "struct $0Body { char tag; double mass; int id; };\n__global__ void k(Body b) {}\n"
CXX20 = {"flags": ["-std=c++20"]}


def test_comments_attributes_and_line_ends_move_with_their_fields(project):
    source = """struct $0Body {
  /// What it is.
  char tag;  // trailing
  __device__ int twice() const { return id * 2; }
  [[maybe_unused]] double mass = 1; /* kg */
  int id;
};
__global__ void k(Body b) {}
""".replace("\n", "\r\n")
    fix = project.fix("Reorder", source)
    assert (fix.title, fix.is_safe) == ("Reorder fields: 24 → 16 bytes", False)
    assert project.read().split("\r\n")[1:6] == [
        "  [[maybe_unused]] double mass = 1; /* kg */",
        "  __device__ int twice() const { return id * 2; }",
        "  int id;",
        "  /// What it is.",
        "  char tag;  // trailing",
    ]
    assert compiled(project.root / "k.hip")["_Z1k4Body"]["structs"] == [
        "<{ double, i32, i8, [3 x i8] }>"
    ]
    assert project.check("padding", None) == []


def test_initialisers_in_every_file_keep_their_meaning(project):
    project.write(
        "body.h", "#pragma once\ntypedef struct Body { char tag; double mass; int id; } Body;"
    )
    project.write(
        "host.c",
        '#include "body.h"\nBody a = {1, 2.0, 3}, b = {.id = 3, .tag = 1}, c = {0}, d = {1};',
    )
    project.write(
        "lib/more.cpp",
        '#include "../body.h"\nBody make() { return {1, 2.0}; }\nBody all[] = {{1, 2.0, 3}};',
    )
    source = '#include "body.h"\n__global__ void k(Body $0b) { b = Body{.tag = 1, .id = 3}; }'
    assert not project.fix("Reorder", source, **CXX20).refusal
    assert project.read("host.c").endswith(
        "a = {2.0, 3, 1}, b = {.id = 3, .tag = 1}, c = {0}, d = {0, 0, 1};"
    )
    assert project.read("lib/more.cpp").endswith(
        "return {2.0, {}, 1}; }\nBody all[] = {{2.0, 3, 1}};"
    )
    assert "Body{.id = 3, .tag = 1}" in project.read()
    compiled(project.root / "k.hip")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{/*tag=*/1, /*mass=*/2.0, 3 /* id */}", "{/*mass=*/2.0, 3 /* id */, /*tag=*/1}"),
        ("{\n  1, // tag\n  2.0,\n  3 // id\n}", "{\n  2.0,\n  3, // id\n  1 // tag\n}"),
        ("{\n  .tag = 1,  // tag\n  .id = 3,  // id\n}", "{\n  .id = 3,  // id\n  .tag = 1,  // tag\n}"),
        ("{1, 2.0, 3};  // all\n", "{2.0, 3, 1};  // all\n"),
    ],
)  # fmt: skip
def test_comments_in_an_initialiser_follow_their_values(project, before, after):
    assert not project.fix("Reorder", f"{BODY}Body b = {before};", **CXX20).refusal
    assert project.read().endswith(f"Body b = {after};")


def test_a_trailing_comment_of_several_lines_moves_whole(project):
    tag = "\tchar tag; // one\n\t          // two\n"
    rest = "\t// Heavy.\n\tdouble mass;\n\tint id;\n"
    assert not project.fix("Reorder", f"struct $0Body {{\n{tag}{rest}}};").refusal
    assert project.read() == f"struct Body {{\n{rest}{tag}}};"


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ("char a; alignas(16) float b; double c; char d;", "48 → 16"),
        ("char a; double b; int c __attribute__((aligned(8))); char d[7];", "32 → 24"),
        ("char a; int b __attribute__((packed)); double c; char d;", "24 → 16"),
    ],
)
def test_fields_with_an_alignment_of_their_own(project, fields, title):
    fix = project.fix("Reorder", f"struct $0S {{ {fields} }}; __global__ void k(S s) {{}}")
    assert fix.title == f"Reorder fields: {title} bytes"
    assert kernel_sizes(project.root / "k.hip") == [int(title.split()[-1])]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("char a, b; double c, d; int e;", "double c, d; int e; char a, b;"),
        ("char a, *b, c[2]; double d;", "char *b; double d; char a; char c[2];"),
        ("const char *const a, b = 1, *c; short d; double e; char f;", "const char *const a; const char *c; double e; short d; const char b = 1; char f;"),
        ("\r\n\t// Both.\r\n\tint a, *b; // two\r\n\tint c;\r\n", "\r\n\tint *b;\r\n\t// Both.\r\n\tint a; // two\r\n\tint c;\r\n"),
    ],
)  # fmt: skip
def test_a_shared_declaration_is_split_only_where_its_fields_part(project, before, after):
    assert not project.fix(
        "Reorder", f"struct $0S {{{before}}}; __global__ void k(S s) {{}}"
    ).refusal
    assert project.read().startswith(f"struct S {{{after}}};")


LONG = """__global__ void $0k(int n, float *x, char c, double *y, int m, long z) {}
void launch(float *x) { k<<<1, 1>>>(1, x, 'c', nullptr, /* m */ 2, 3); }"""


def test_a_long_parameter_list_is_reordered_with_its_launches(project):
    assert project.check("padding", LONG) == [("hint", "k")]
    assert project.fix("Reorder", LONG).title == "Reorder parameters: 48 → 33 bytes"
    assert "k(float *x, double *y, long z, int n, int m, char c)" in project.read()
    assert "(x, nullptr, 3, 1, /* m */ 2, 'c')" in project.read()
    assert project.check("padding", None) == []


@pytest.mark.parametrize(
    "source", ['extern "C" ' + LONG, "__global__ void $0k(int n, float *x, int m) {}"]
)
def test_other_kernels_get_the_action_but_no_hint(project, source):
    assert project.check("padding", source) == []
    assert not project.fix("Reorder", source).refusal


@pytest.mark.parametrize(
    ("launch", "reason"),
    [
        ("void f(void **a) { hipLaunchKernel((const void *)k, 1, 1, a, 0, 0); }", "address is taken"),
        ("template <class... A> void f(A... a) { k<<<1, 1>>>(a..., 1); }", "parameter pack"),
    ],
)  # fmt: skip
def test_a_launch_that_hides_its_arguments_keeps_the_order(project, launch, reason):
    assert reason in project.fix("Reorder", LONG + launch).refusal


@pytest.mark.parametrize(("on_host", "is_refused"), [("char", False), ("int", True)])
def test_padding_is_made_explicit_only_if_every_pass_has_the_same_holes(
    project, on_host, is_refused
):
    source = f"""#ifdef __HIP_DEVICE_COMPILE__
    typedef char T;
    #else
    typedef {on_host} T;
    #endif
    struct $0S {{ T a; double b, c; const int &r; }}; __global__ void k(S s) {{}}"""
    assert ("not the same" in project.fix("Make the padding", source).refusal) == is_refused


def test_an_error_that_hides_no_list_is_no_obstacle(project):
    rest = "void f(Unknown u) { for (auto x : u) { missing(x); } Body b = {1, 2.0, 3}; }"
    assert not project.fix("Reorder", BODY + rest).refusal
    assert "{2.0, 3, 1}" in project.read()


def test_a_constructors_list_follows(project):
    source = BODY.replace("};", "Body(int n) : tag(1), mass{2.0}, id((n)) {} };")
    assert not project.fix("Reorder", source).refusal
    assert ": mass{2.0}, id((n)), tag(1) {}" in project.read()
    compiled(project.root / "k.hip")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (BODY + "void f(Body b) { auto [x, y, z] = b; }", "structured binding"),
        (BODY + "void f(Body *all) { for (auto &[x, y, z] : {*all}) {} }", "."),
        (BODY + "Body all[2] = {1, 2.0, 3, 4, 5.0, 6};", "inner braces"),
        (BODY + "struct Outer { Body b; int n; } o = {1, 2.0, 3, 4};", "inner braces"),
        (BODY + "#define VALUES 1, 2.0, 3\nBody b = {VALUES};", "macro"),
        (BODY + "#define MAKE(m) Body{1, m, 3}\nBody b = MAKE(2.0);", "macro"),
        (BODY + "int next(); Body b = {(char)next(), 1.0 * next(), 3};", "evaluated"),
        (BODY + "Body b(1, 2.0, 3);", "parentheses"),
        (BODY + "#include <vector>\nvoid f(std::vector<Body> &v) { v.emplace_back(1, 2.0, 3); }", "."),
        (BODY + "#ifdef OTHER\nBody b = {1, 2.0, 3};\n#endif", "switched off"),
        (BODY + "template <class T> Body f(T t) { Body b = {t, 2.0, 3}; return b; }", "not known yet"),
        (BODY + "template <class T> T f() { return {1, 2, 3}; } struct O { int a, b, c; }; auto x = f<Body>(); auto y = f<O>();", "in a template"),
        (BODY + "void f() { for (auto x : missing) { Body b{1, 2.0, 3}; } }", "error"),
        (BODY + "void f() { Body b = {1, 2.0, 3\n", "unfinished"),
        (BODY + "typedef Body Alias; template <class T> Alias f(T t) { return {t, 2.0, 3}; }", "not known yet"),
        (BODY + "template <class T> struct Holder { T held{1, 2, 3}; }; Holder<Body> h;", "in a template"),
        (BODY + "template <class T> T first{1, 2, 3}; Body b = first<Body>;", "in a template"),
        (BODY + "#define UNUSED Body{1, 2.0, 3}\n", "macro"),
        (BODY + "struct Outer { Body b; };\n#if 0\nOuter o = {{1, 2.0, 3}};\n#endif", "switched off"),
        ("int next();" + BODY.replace("tag;", "tag = next();").replace("mass;", "mass = next();"), "evaluated"),
        (BODY.replace("int id;", "int id = tag;"), "reads another field"),
        (BODY.replace("};", "Body() : tag(1), mass(tag), id(0) {} };"), "from another"),
        ("#include <compare>\n" + BODY.replace("};", "auto operator<=>(const Body &) const = default; };"), "<=>"),
        (BODY.replace("int id;", "private: int id;"), "access"),
        (BODY.replace("char tag;", "char tag /* one */, *name;"), "too intricate to split"),
        (BODY.replace("char tag;", "char tag, (*call)();"), "too intricate to split"),
        (BODY.replace("char tag;", "[[maybe_unused]] char tag, *name;"), "too intricate to split"),
        ("#define TEXT char *\n" + BODY.replace("char tag;", "TEXT name, tag;"), "too intricate to split"),
        (BODY.replace("int id;", "\n#if 1\nint id;\n#endif\n"), "conditional"),
        (BODY + "static_assert(__builtin_offsetof(Body, mass) == 8);", "offsetof"),
        (BODY + "static_assert(sizeof(Body) == 24);", "no longer compile"),
    ],
)  # fmt: skip
def test_what_cannot_be_rewritten_is_refused_with_the_reason(project, source, reason):
    fix = project.fix("Reorder", source, **CXX20)
    assert reason in fix.refusal or (reason == "." and fix.refusal)
    assert project.read() == source.replace("$0", "")


TYPES = ["char", "short", "int", "long long", "float", "double"]


@pytest.mark.parametrize("seed", range(24))
def test_random_structs_keep_every_value(project, seed):
    """Real clang evaluates each field of each object, before and after."""
    chooser, is_c = random.Random(seed), seed % 3 == 0
    types = ["char", "double", "char", *chooser.choices(TYPES, k=chooser.randint(0, 4))]
    lengths = [chooser.choice([0, 0, 0, 2]) for _ in types]
    fields = "".join(
        f"\n  {t} f{i}{f'[{n}]' * bool(n)}; // {i}"
        for i, (t, n) in enumerate(zip(types, lengths, strict=True))
    )
    lines = [
        f"typedef struct $0S {{{fields}\n}} S;",
        "kernel void k(S s) {}" if is_c else "__global__ void k(S s) {}",
    ]
    for number in range(8):
        is_designated = chooser.random() < 0.4
        given = (
            sorted(chooser.sample(range(len(types)), 2))
            if is_designated
            else range(chooser.randint(1, len(types)))
        )
        values = {index: chooser.randint(1, 99) for index in given}
        items = [
            f".f{i} = " * is_designated + (f"{{0, {v}}}" if lengths[i] else str(v))
            for i, v in values.items()
        ]
        whole = f"{{{chooser.choice([', ', ',  ', ',' + chr(10)]).join(items)}}}"
        suffix, value, name = chooser.choice(
            [("", whole, ""), ("[2]", f"{{{whole}, {whole}}}", "[1]")]
        )
        lines.append(f"{'constant' if is_c else 'constexpr'} S o{number}{suffix} = {value};")
        for index, length in enumerate(lengths):
            claim = f"o{number}{name}.f{index}{'[1]' * bool(length)} == {values.get(index, 0)}"
            lines.append(f"enum {{ e{number}_{index} = 1 / ({claim}) }};")
    name, settings = ("k.cl", {}) if is_c else ("k.hip", CXX20)
    source = "\n".join(lines)
    compiled(project.write(name, source.replace("$0", "")))
    fix = project.fix("Reorder", source, name, **settings)
    assert not fix.refusal
    compiled(project.root / name)
    assert fix.title.endswith(f" {sizes(project.explain(None, name, **settings)['k'])[0]} bytes")
    assert project.check("padding", None, name, **settings) == []
