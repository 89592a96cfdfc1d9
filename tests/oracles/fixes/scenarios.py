"""For each fix: a declaration that calls for it, ordinary uses, and uses that it could break.

A use is `declarations | statements`. `@` stands for a number that makes names unique, `$` for a
random value, and `show` prints a number.
"""

import re
from typing import NamedTuple


class Scenario(NamedTuple):
    header: str
    kernel: str  # The source that draws the finding. It includes the header.
    ordinary: list[str]
    hazards: list[str]
    suffix: str = ".cu"
    user_suffixes: tuple[str, ...] = (".cpp", ".cc", ".cu")


def reordering(chooser):
    small = ["char", "short", "int", "float"]
    types = [chooser.choice(small), chooser.choice(["double", "long long"]), chooser.choice(small)]
    types += chooser.choices([*small, "double"], k=chooser.choice([0, 0, 1]))
    names = ["tag", "mass", "id", "more"][: len(types)]
    fields = " ".join(f"{t} {n};" for t, n in zip(types, names, strict=True))
    member, start = chooser.choice(
        [("", "")] * 12
        + [
            ("int twice() const { return 2 * id; }", ""),
            ("int last = id;", ""),
            ("Id one; Wide two;", "inline int next; struct Id { char v = ++next; }; struct Wide { double v = ++next; };"),
            ("Id one; Wide two;", "struct Id { char v; ~Id() { show(1); } }; struct Wide { double v; ~Wide() { show(2); } };"),
        ]
    )  # fmt: skip
    definition = chooser.choice(["struct Body { % };", "typedef struct Body { % } Body;"])
    shown = "".join(f"show(b.{name}); " for name in names + ["last"] * ("last" in member))
    shown += "show(b.one.v); show(b.two.v);" * ("next" in start)
    header = f"""{start}
{definition.replace("%", f"{fields} {member}")}
inline void print(const Body &b) {{ {shown}}}
inline Body some() {{ Body b{{}}; b.tag = 1; b.mass = 2; b.id = 3; return b; }}
"""
    rest = ", r" * (len(names) - 3) + ", s" * member.startswith("int last")
    rest += ", u, v" * bool(start)
    return Scenario(
        header,
        "__global__ void k(Body b) {}",
        [
            "| Body x{$, $, $}; print(x);",
            "| Body x = {$, $}; print(x);",
            "| print({$, $, $});",
            "| print(Body{.tag = $, .mass = $});",
            "| decltype(some()) x = {$}; print(x);",
            "| auto x = some(); x = {$, $, $}; print(x);",
            "| Body all[] = {{$, $, $}, {$, $}}; print(all[0]); print(all[1]);",
            "| Body *p = new Body{$, $, $}; print(*p); delete p;",
            "using A@ = Body; | A@ x{$, $, $}; print(x);",
            "#define M@ Body\n | M@ x{$, $, $}; print(x);",
            "struct H@ { int n; Body b; }; | H@ h{$, {$, $, $}}; print(h.b);",
            "struct D@ : Body { int n; }; | D@ d{{$, $, $}, $}; print(d);",
            "Body f@(Body b = {$, $, $}) { print(b); return {$, $, $}; } | print(f@());",
            "template <class T> struct V@ { T v; void push(const T &t) { v = t; } }; | V@<Body> v; v.push({$, $, $}); print(v.v);",
            "template <int N> void f@() { print({N, $, $}); } | f@<$>();",
            "| Body x = some(), y; __builtin_memcpy(&y, &x, sizeof x); print(y);",
            "|\n#ifdef __CUDA_ARCH__\nprint({$, $, $});\n#endif\n",
        ],
        [
            "| Body x($, $, $); print(x);",
            f"| auto [o, p, q{rest}] = some(); show(o); show(q);",
            f"template <class T> void f@(T t) {{ auto [o, p, q{rest}] = t; show(o); }} | f@(some());",
            "template <class T, class... A> T f@(A... a) { return T(a...); } | print(f@<Body>($, $, $));",
            "template <class T> T f@() { return {$, $, $}; } | print(f@<Body>());",
            "template <class T> T v@{$, $, $}; | print(v@<Body>);",
            "template <class T> struct H@ { T t{$, $, $}; }; | print(H@<decltype(some())>().t);",
            "template <class T> void f@(T t = {$, $, $}) { print(t); } | f@<Body>();",
            "#include <new>\ntemplate <class T, class... A> void f@(T *p, A... a) { new (p) T(a...); } | auto x = some(); f@(&x, $, $, $); print(x);",
            "| Body all[] = {$, $, $}; print(all[0]);",
            "struct H@ { Body b; }; | H@ h{$, $, $}; print(h.b);",
            "#define L@ $, $, $\n | Body x{L@}; print(x);",
            "#define F@(m) {$, m, $}\n | print(F@($));",
            "| char n = 0; Body x{n++, n++, n++}; print(x);",
            f"| auto x = some(); show(*reinterpret_cast<{types[0]} *>(&x));",
            f"| auto x = some(); void *v = &x; show(*({types[0]} *)v);",
            f"union U@ {{ U@() : b(some()) {{}} ~U@() {{}} Body b; {types[0]} first; }}; | show(U@().first);",
            f"struct T@ {{ {types[0]} x; {types[1]} y; }}; | T@ t; auto x = some(); __builtin_memcpy(&t, &x, sizeof t); show(t.x);",
            "| show(__builtin_offsetof(Body, mass));",
            "| auto x = some(); show(*(char *)(&x.mass + 1));",
            "template <class T> void f@(T t) {\n#ifdef OTHER\nprint(T{$, $, $});\n#endif\n} | f@(some());",
            "| Body x = {\n#ifdef OTHER\n$, $, $\n#endif\n}; print(x);",
            "| static Body x\n#ifdef OTHER\n= {$, $, $}\n#endif\n; print(x);",
            "| Body all[2] = {{$, $, $},\n#ifdef OTHER\n{$, $, $},\n#endif\n}; print(all[1]);",
            "| print(\n#ifdef OTHER\n{$, $, $}\n#else\n{$, $, $}\n#endif\n);",
            "template <class T> struct W@ { T v; void f() {\n#ifdef OTHER\nv = {$, $, $};\n#endif\n} }; | W@<Body> w{}; w.f(); print(w.v);",
            "#ifdef OTHER\n#define I@ {$, $, $}\n#else\n#define I@ {}\n#endif\n| Body x = I@; print(x);",
            "#ifdef OTHER\n#define I@ {$, $, $}\n#else\n#define I@ some()\n#endif\n| Body x = I@; print(x);",
            "|\n#ifdef OTHER\nprint({$, $, $});\n#endif\n",
            "| auto x = some();\n#ifdef OTHER\nx = {$, $, $};\n#endif\nprint(x);",
            "#ifdef OTHER\n#define G@ some()\n#endif\n|\n#ifdef OTHER\nshow((G@ = {$, $, $}).tag);\n#endif\n",
        ],
    )  # fmt: skip


def shared_declarations(chooser):
    small, other = chooser.choices(["char", "short", "int", "unsigned char", "Small"], k=2)
    start = chooser.choice([f"{small} a, b;", f"{small} a, *b;", f"{small} *a, b;", f"{small} a, b[1];", f"const {small} *const a, b;", "Star a, b;", "STAR a, b;", "STAR a, *b;", f"{small} a /* one */, *b;", f"{small} a, (*b)();", f"{small} a = 5, *b{{}};"])  # fmt: skip
    middle = chooser.choice(["double c;", "double c, d;", "long long c, *d; // two\n"])
    end = chooser.choice([f"{other} e, f;", f"{other} e, *g, f;", f"{other} f, e;"])
    names = [name for name in "abcdefg" if re.search(rf"\b{name}\b", start + middle + end)]
    sizes = "".join(f"show(sizeof b.{name}); " for name in names)
    header = f"""typedef short Small; typedef char *Star;
#define STAR char *
struct Body {{ char tag; {middle} {start} {end} }};
inline void print(const Body &b) {{ {sizes}show(b.tag); show(b.c); show(b.e); show(b.f); }}
"""
    ordinary = ["| Body x{$, $}; x.e = $; print(x);", "| print(Body{.tag = $, .c = $, .f = $});"]
    return Scenario(header, "__global__ void k(Body b) {}", ordinary, ["| print(Body($, $));"])


def long_parameter_list(chooser):
    types = [
        chooser.choice(each) for each in [("char", "short", "int"), ("double", "long long")] * 3
    ]
    listed = ", ".join(f"{each} p{index}" for index, each in enumerate(types))
    head, total = (
        f"__global__ void f({listed}, int *o)",
        " + ".join(f"p{n} * {n + 1}" for n in range(6)),
    )
    launch = "f<<<1, 1>>>($, $, $, $, $, $, &o);"

    def use(statements, before=""):
        return f"{before} | int o = 0; {statements} show(o);"

    return Scenario(
        f"{head};\n",
        f"{head} {{ *o = {total}; }}",
        [use(launch), use(launch, f"{head};"), use(launch, f"__global__ void f({', '.join(types)}, int *);")],
        [
            use("L@($, $);", "#define L@(a, b) f<<<1, 1>>>(a, b, a, b, a, b, &o)\n"),
            use("t@(&o, $, $, $, $, $, $);", "template <class... A> void t@(int *o, A... a) { f<<<1, 1>>>(a..., o); }"),
            use("int n = 1; f<<<1, 1>>>(n++, n++, $, $, $, $, &o);"),
            use(f"\n#ifdef OTHER\n{launch}\n#endif\n"),
            use("auto p = f; p<<<1, 1>>>($, $, $, $, $, $, &o);"),
            use("f<<<1, 1>>>(TWO@, $, $, $, $, &o);", "#define TWO@ $, $\n"),
        ],
        user_suffixes=(".cu",),
    )  # fmt: skip


def grid_constant(chooser):
    before, statements = chooser.choice(
        [("", "")] * 5
        + [
            ("", "T copy = t; copy.w[0] = 5; o += copy.w[0];"),
            ("", "o += t.g();"),
            ("__device__ int h(T &) { return 1; } __device__ int h(const T &) { return 2; }", "o += h(t);"),
            ("__device__ int h(float *) { return 1; } __device__ int h(const float *) { return 2; }", "o += h(t.w);"),
            ("template <class U> __device__ int h(U &) { return __is_same(U, T); }", "o += h(t);"),
            ("template <class U> __device__ int h(U &u) {\n#ifdef OTHER\nreturn u.g();\n#endif\nreturn 0; }", "o += h(t);"),
            ("", "o += __is_same(decltype(t), T);"),
            ("", "auto &same = t; o += same.g();"),
            ("", "o += [=]() mutable { return t.g(); }();"),
            ("", "\n#ifdef OTHER\no += t.g();\n#endif\n"),
        ]
    )  # fmt: skip
    head, call = chooser.choice([("", "k"), ("template <int N> ", "k<2>")])
    header = f"""struct T {{ float w[64]; __device__ int g() {{ return 1; }} __device__ int g() const {{ return 2; }} }};
{head}__global__ void k(T, int, float *);
"""
    kernel = f"""__device__ __noinline__ float pick(const T &t, int i) {{ return t.w[i]; }}
{before}
{head}__global__ void k(T t, int i, float *out) {{ float o = pick(t, i); {statements} *out = o; }}
{"template __global__ void k<2>(T, int, float *);" * bool(head)}"""
    launch = f"float o; {call}<<<1, 1>>>(T{{{{$, $}}}}, 1, &o); show(o);"
    ordinary = [f"| {launch}", f"| void (*p)(T, int, float *) = {call}; show(!p);"]
    return Scenario(header, kernel, ordinary, ordinary, user_suffixes=(".cu",))


def field_type(chooser):
    old, suffix = chooser.choice(
        [("long", ".cu"), ("unsigned long", ".cu"), ("wchar_t", ".cu"), ("long double", ".hip")]
    )
    declarators = chooser.choice(["v", "v", "v, w", "v, *p", "v, w[2]"])
    return Scenario(
        f"struct S {{ {old} {declarators}; }};\ninline S some() {{ return {{7}}; }}\n",
        "__global__ void k(S s) {}",
        ["| S s{$}; show(s.v);", "| auto s = some(); s.v = $; show(s.v);", "| show(some().v);"],
        [
            f"int f@({old}) {{ return 1; }} int f@(int) {{ return 2; }} int f@(double) {{ return 3; }} | show(f@(some().v));",
            f"| auto x = some().v; show(__is_same(decltype(x), {old}));",
            f"| auto s = some(); {old} *p = &s.v; show(*p);",
            f"| auto s = some(); const {old} &r = s.v; s.v = $; show(r);",
            "| show(sizeof(some().v));",
            "| auto s = some(); s.v = 1 + 0x1p-60L; show(s.v > 1);",
            "| auto s = some(); s.v += 0x1p-60L; show(s.v > 7);",
            f'| printf("%{"Lg" if "double" in old else "d"} ", some().v);',
            f"|\n#ifdef OTHER\nshow(__is_same(decltype(some().v), {old}));\n#endif\n",
        ],
        suffix,
        (".cpp", suffix),
    )  # fmt: skip


def parameter_type(chooser):
    old = chooser.choice(["long", "wchar_t", "long double"])
    return Scenario(
        f"__global__ void k({old}, double *);\n",
        f"__global__ void k({old} n, double *o) {{ *o = n; }}",
        [
            "| double o; k<<<1, 1>>>($, &o); show(o);",
            f"struct F@ {{ friend __global__ void k({old} n, double *); }}; | show($);",
            f"| extern __global__ void k({old}, double *); double o; k<<<1, 1>>>($, &o); show(o);",
        ],
        [
            f"| void (*p)({old}, double *) = k; show(!p);",
            f"| show(__is_same(decltype(&k), void (*)({old}, double *)));",
            "static __global__ void k(int, double *o) { *o = 0; } | double o; k<<<1, 1>>>(L'a', &o); show(o);" * (old == "wchar_t") or "|",
            f"#ifdef OTHER\n__global__ void k({old}, double *);\n#endif\n | double o; k<<<1, 1>>>($, &o); show(o);",
        ],
        ".hip",
        (".hip",),
    )  # fmt: skip


def forbidden_type(chooser):
    body = chooser.choice(
        ["*o = on ? 1 : 2;", "*o = on + 1;", "on = 4; *o = on;", "on += 2; *o = on;"]
    )
    argument = chooser.choice(["", "true", "2", "256"])
    call = f"k({argument}, o);" * bool(argument)
    kernel = (
        f"kernel void k(bool on, global int *o) {{ {body} }}\nvoid run(global int *o) {{ {call} }}"
    )
    use = "void run(int *); | int o = 0; run(&o); show(o);"
    return Scenario("", kernel, [use], [use], ".cl", (".cpp",))


def parameter_order(chooser):
    if chooser.random() < 0.5:
        head, launch, wide, value = (
            "__global__ void f(int n, __int128 v, int *o)",
            "<<<1, 1>>>",
            "",
            "$",
        )
        body, attribute = "*o = 100 * n + v;", ""
    else:
        head, launch, wide = "__device__ void f(int n, R v, int *o)", "", "struct R { int a[16]; };"
        body, attribute, value = "*o = n; *o = 100 * n + v.a[0];", "__device__", "R{{$}}"

    def use(statements, before=""):
        return (
            f"{before} {attribute} int g@() {{ int o = 0; {statements} return o; }} | show(g@());"
        )

    return Scenario(
        f"{wide}\n{head};\n",
        f"{head} {{ {body} }}",
        [use(f"f{launch}($, {value}, &o);"), use(f"f{launch}(o + $, {value}, &o);", f"{head};")],
        [
            use(f"C@($, {value}, &o);", f"#define C@(a, b, c) f{launch}(a, b, c), o += a\n"),
            use(f"t@($, {value}, &o);", f"template <class A, class B> {attribute} void t@(A a, B b, int *o) {{ f{launch}(a, b, o); }}"),
            use(f"int n = 1; f{launch}(n++, {value.replace('$', 'n++')}, &o);"),
            use(f"\n#ifdef OTHER\nf{launch}($, {value}, &o);\n#endif\n"),
            use(f"f{launch}(\n#ifdef OTHER\n$, {value}\n#else\n$, {value}\n#endif\n, &o);"),
            use("R r{{$}}; auto p = f; p($, r, &o);" if wide else "auto p = f; o = !p;"),
            use("R r{{$}}; f(1, r, r.a); o = r.a[0];" if wide else ""),
        ],
        ".hip",
        (".hip",),
    )  # fmt: skip


def const_reference(chooser):
    members = chooser.choice(["", "", "", "__device__ int g() { return 1; }", "mutable int calls;"])
    body = "*o = 1; " + ("v.calls++; " if "calls" in members else "") + "*o = v.a[0] + v.g();"
    head = "__device__ void f(R v, int *o)"

    def use(statements):
        return f"__device__ int g@() {{ int o = 0; R r{{{{$}}}}; {statements} return o; }} | show(g@());"

    return Scenario(
        f"struct R {{ int a[20]; {members} __device__ int g() const {{ return 2; }} }};\n{head};\n",
        f"{head} {{ {body} }}",
        [use("f(r, &o);"), use("f(R{{$}}, &o);"), use("r.a[0] = $; f(r, &o);")],
        [
            use("f(r, r.a); o = r.a[0];"),
            use("R *p = &r; f(*p, &p->a[0]); o = r.a[0];"),
            use("R &same = r; f(r, same.a); o = r.a[0];"),
            use("f(r, &o); o = r.calls;" if "calls" in members else ""),
        ],
        ".hip",
        (".hip",),
    )


def by_value(chooser):
    members, const, body = chooser.choice(
        [("", "const", ""), ("", "", "")] * 2
        + [
            ("", "", "r.n = 9;"),
            ("", "", "int *p = &r.n; *p = 9;"),
            ("__device__ void set() { n = 9; }", "", "r.set();"),
            ("", "const", "const_cast<R &>(r).n = 9;"),
            ("~R() { show(n); }", "const", ""),
            ("", "const", "*o = 5;"),
        ]
    )
    head = f"__global__ void k({const} R &r, int *o)"
    return Scenario(
        f"struct R {{ int n; {members} }};\n{head};\n",
        f"{head} {{ {body} *o = r.n; }}",
        ["| R r{$}; int o; k<<<1, 1>>>(r, &o); show(o); show(r.n);"],
        ["| R r{$}; k<<<1, 1>>>(r, &r.n); show(r.n);"],
        user_suffixes=(".cu",),
    )


def destructor(_):
    return Scenario(
        "struct S { int n; ~S() {} };\n",
        "__global__ void k(S s) {}",
        ["| S s{$}; S t = s; show(t.n);", "struct H@ { S s; }; | show(H@{{$}}.s.n);"],
        [
            "| show(__is_trivially_copyable(S));",
            "template <class T> constexpr bool v@ = __is_trivially_copyable(T); | show(v@<S>);",
            "template <class T> struct I@ { enum { value = __is_trivially_copyable(T) }; }; | show(I@<S>::value);",
            "template <class T> int f@() { if constexpr (__has_trivial_destructor(T)) return 1; return 2; } | show(f@<S>());",
        ],
    )  # fmt: skip


def this_capture(chooser):
    members, body, after = chooser.choice(
        [("", "", "")] * 4
        + [
            ("", "", "n = 9;"),
            ("void set() { n = 9; }", "", "set();"),
            ("", "n = 9;", ""),
            ("mutable int m;", "m = 9;", ""),
            ("~S() { show(n); }", "", ""),
            ("__device__ int g() { return 1; } __device__ int g() const { return 2; }", "p[1] = g();", ""),
            ("", "", "*p = 9;"),
        ]
    )  # fmt: skip
    kernel = f"""template <class F> __global__ void each(F f) {{ f(); }}
void S::h() {{ auto f = [=, this] __device__ {{ {body} *p += n; }}; {after} each<<<1, 1>>>(f); }}"""
    return Scenario(
        f"struct S {{ int n, *p; {members} void h(); }};\n",
        kernel,
        ["| int o[2] = {}; S s{$, o}; s.h(); show(o[0] + o[1]); show(s.n);"],
        ["| S s{$}; int o[2] = {}; s.p = o; s.h(); show(o[0]);"],
        ".hip",
        (".hip",),
    )


def overlap(_):
    return Scenario(
        "struct P {}; struct R { int *s; [[no_unique_address]] P p; }; struct J { R r; int t; };\n",
        "__global__ void k(J j) {}",
        ["| J j{{}, $}; show(j.t);"],
        ["| J j[2] = {{{}, $}}; show(((int *)j)[2]);", "| show(sizeof(R) == 8);"],
    )


SCENARIOS = [reordering] * 8 + [grid_constant, field_type, parameter_order] * 2
SCENARIOS += [parameter_type, forbidden_type, const_reference, by_value]
SCENARIOS += [destructor, this_capture, overlap]
SCENARIOS += [shared_declarations, long_parameter_list] * 2
