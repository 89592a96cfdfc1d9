"""C and C++ hosts of OpenCL kernels, from their text to the findings."""

import pytest

KERNELS = """
kernel void scale(global float *x, float a, int n) {}
kernel void fill(global float *x, long n) {}
kernel void tile(global float *x, local float *t) {}
kernel void step_4(global float *x, int n) {}
kernel void step_8(global float *x, int n) {}
kernel __attribute__((reqd_work_group_size(8, 8, 1))) void fixed(global float *x) {}
"""
VARIABLES = (
    "cl_program p; cl_command_queue q; cl_mem m; float f; double d; int i; long l; size_t g;\n"
)
C_HEAD = (
    "#include <CL/cl.h>\n#include <stdarg.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
    + VARIABLES
)
C_HEAD += "#define RUN(k) clEnqueueNDRangeKernel(q, k, 1, 0, &g, 0, 0, 0, 0)\n#define SET(k, n, v) clSetKernelArg(k, n, sizeof(v), &v)\n"
CXX_HEAD = "#include <CL/opencl.hpp>\ncl::Program p; cl::CommandQueue q; cl::Buffer m; float f; double d; int i; long l;\n"
SCALE = 'cl_kernel k = clCreateKernel(p, "scale", 0);'
FILL = 'cl_kernel k = clCreateKernel(p, "fill", 0);'
SHORT = "RUN(k)"

# The source, the text of each finding, and how many launches are not checked.
C_CASES = {
    "right": (f"void go() {{ {SCALE} SET(k, 0, m); SET(k, 1, f); SET(k, 2, i); RUN(k); }}", [], 0),
    "kinds": (f"void go() {{ {SCALE} SET(k, 0, l); SET(k, 1, i); SET(k, 2, m); RUN(k); }}", ["l", "i", "m"], 0),
    "size": (f"void go() {{ {FILL} SET(k, 0, m); clSetKernelArg(k, 1, sizeof(int), &l); RUN(k); }}", ["&l"], 0),
    "low half": (f"void go() {{ {SCALE} SET(k, 0, m); SET(k, 1, f); clSetKernelArg(k, 2, sizeof(cl_int), (void *)&g); RUN(k); }}", [], 0),
    "short": (f"void go() {{ {SCALE} SET(k, 0, m); SET(k, 1, f); RUN(k); }}", [SHORT], 0),
    "spare": (f"void go() {{ {FILL} SET(k, 0, m); SET(k, 1, l); SET(k, 2, i); RUN(k); }}", ["i"], 0),
    "escaped": (f"void rest(cl_kernel); void go() {{ {SCALE} SET(k, 0, m); rest(k); RUN(k); }}", [], 0),
    "local": ('void go() { cl_kernel k = clCreateKernel(p, "tile", 0); clSetKernelArg(k, 0, 64, NULL); SET(k, 1, m); RUN(k); }', ["NULL", "m"], 0),
    "local of any size": ('void go() { cl_kernel k = clCreateKernel(p, "tile", 0); clSetKernelArg(k, 0, sizeof m, NULL); clSetKernelArg(k, 1, g * 4, NULL); RUN(k); }', [], 0),
    "shared memory": (f"void go(float *s) {{ {FILL} clSetKernelArgSVMPointer(k, 0, s); clSetKernelArgSVMPointer(k, 1, s + 1); RUN(k); }}", ["s + 1"], 0),
    "counter": (f"void go() {{ {SCALE} int n = 0; SET(k, n++, m); SET(k, n++, f); SET(k, n++, d); RUN(k); }}", ["d"], 0),
    "counter in a branch": (f"void go(int c) {{ {SCALE} int n = 0; SET(k, n++, m); if (c) SET(k, n++, f); SET(k, n++, i); RUN(k); }}", [], 0),
    "counter in a loop": (f"void go(int c) {{ {SCALE} int n = 0; SET(k, n++, m); while (c--) n++; SET(k, n, i); RUN(k); }}", [], 0),
    "counter after a jump": (f"void go(int c) {{ {SCALE} int n = 1; SET(k, 0, m); again: if (c--) {{ n++; goto again; }} SET(k, n, i); RUN(k); }}", [], 0),
    "counter in lost code": (f"void go() {{ {SCALE} int n = 1; SET(k, 0, m); Missing *x = new Missing(n++); SET(k, n, i); RUN(k); }}", [], 0),
    "reused": (f'void go() {{ {FILL} SET(k, 0, m); SET(k, 1, l); RUN(k); k = clCreateKernel(p, "step_4", 0); SET(k, 0, m); SET(k, 1, i); RUN(k); }}', [], 0),
    "global": ('static cl_kernel k; void a() { k = clCreateKernel(p, "fill", 0); } void b() { SET(k, 0, m); } void c() { SET(k, 1, i); RUN(k); }', ["i"], 0),
    "set elsewhere": ('static cl_kernel k; void a() { k = clCreateKernel(p, "fill", 0); SET(k, 1, l); } void c() { SET(k, 0, m); RUN(k); }', [], 0),
    "fields": ('typedef struct { cl_kernel a, b[2]; } S; void c(S *s) { SET(s->a, 0, m); SET(s->a, 1, l); RUN(s->a); SET(s->b[1], 0, m); SET(s->b[1], 1, l); RUN(s->b[1]); } void a(S *s) { s->a = clCreateKernel(p, "fill", 0); s->b[0] = s->a; s->b[1] = clCreateKernel(p, "step_4", 0); }', ["l"], 0),
    "out": ('static void get(const char *name, cl_kernel *out) { *out = clCreateKernel(p, name, 0); } void go() { cl_kernel k, j; get("fill", &k); get("step_4", &j); SET(k, 0, m); SET(j, 0, m); SET(k, 1, l); SET(j, 1, l); RUN(k); RUN(j); }', ["l"], 0),
    "heap": ('static cl_kernel *ks; static const char *names[] = {"fill", "step_4"}; void a() { ks = malloc(2 * sizeof *ks); for (int n = 0; n < 2; n++) ks[n] = clCreateKernel(p, names[n], 0); } void go() { SET(ks[1], 0, m); SET(ks[1], 1, l); RUN(ks[1]); }', ["l"], 0),
    "either": ('void go(int c) { cl_kernel k = clCreateKernel(p, c ? "fill" : "step_4", 0); SET(k, 0, m); if (c) SET(k, 1, l); else SET(k, 1, i); RUN(k); }', [], 0),
    "for one of its kernels": ('static void run(const char *name) { cl_kernel k = clCreateKernel(p, name, 0); SET(k, 0, m); if (strcmp(name, "fixed")) SET(k, 1, l); RUN(k); } void go() { run("fixed"); run("fill"); }', [], 0),
    "for none of its kernels": ('static void run(cl_kernel k) { SET(k, 0, m); if (i) SET(k, 1, f); RUN(k); } void go() { run(clCreateKernel(p, "step_4", 0)); run(clCreateKernel(p, "fill", 0)); }', ["f"], 0),
    "no local size": ('void go() { cl_kernel k = clCreateKernel(p, "fixed", 0); SET(k, 0, m); RUN(k); }', [], 0),
    "for one turn": ('void go() { const char *names[] = {"fixed", "fill"}; for (int n = 0; n < 2; n++) { cl_kernel k = clCreateKernel(p, names[n], 0); SET(k, 0, m); if (strcmp(names[n], "fixed")) SET(k, 1, l); RUN(k); } }', [], 0),
    "neither": ('void go(int c) { cl_kernel k = clCreateKernel(p, c ? "fill" : "step_4", 0); SET(k, 0, m); SET(k, 1, f); RUN(k); }', ["f"], 0),
    "format": ('void go(int c) { char name[32]; snprintf(name, sizeof name, "step_%d", c); cl_kernel k = clCreateKernel(p, name, 0); SET(k, 0, m); SET(k, 1, f); RUN(k); }', ["f"], 0),
    "pointers": (f"void go() {{ {SCALE} void *v[] = {{&m, &f, &d}}; size_t s[] = {{sizeof m, sizeof f, sizeof d}}; for (int n = 0; n < 3; n++) clSetKernelArg(k, n, s[n], v[n]); RUN(k); }}", ["&d"], 0),
    "wrappers": (f"static void set(cl_kernel k, int n, size_t s, void *v) {{ clSetKernelArg(k, n, s, v); }} static void run(cl_kernel k) {{ RUN(k); }} void go() {{ {FILL} set(k, 0, sizeof m, &m); set(k, 1, sizeof i, &i); run(k); }}", ["&i"], 0),
    "variadic": (f"static void set(cl_kernel k, int count, ...) {{ va_list a; va_start(a, count); for (int n = 0; n < count; n++) {{ size_t s = va_arg(a, size_t); clSetKernelArg(k, n, s, va_arg(a, void *)); }} va_end(a); }} void go() {{ {FILL} set(k, 2, sizeof m, &m, sizeof i, &i); RUN(k); }}", ["&i"], 0),
    "table": (f"struct {{ cl_int (*p_clSetKernelArg)(cl_kernel, cl_uint, size_t, const void *); }} *t; void go() {{ {FILL} SET(k, 0, m); (t->p_clSetKernelArg)(k, 1, 4, &i); RUN(k); }}", ["&i"], 0),
    "guessed type": (f'#include "gone.h"\ntypedef gone_t real; real r; void go() {{ {SCALE} SET(k, 0, m); SET(k, 1, r); SET(k, 2, i); RUN(k); }}', [], 0),
    "unknown macro": (f'#include "gone.h"\nvoid go() {{ {FILL} CHECK(SET(k, 0, m)); CHECK(SET(k, 1, i), GONE); CHECK(RUN(k)); }}', ["i"], 0),
    "constant condition": (f"void go() {{ {SCALE} SET(k, 0, m); if (sizeof(f) == 8) SET(k, 1, d); else SET(k, 1, f); SET(k, 2, i); RUN(k); }}", [], 0),
    "work-group": ('void go() { cl_kernel k = clCreateKernel(p, "fixed", 0); size_t a[] = {8, 8}, b[] = {16, 16}; SET(k, 0, m); clEnqueueNDRangeKernel(q, k, 2, 0, b, a, 0, 0, 0); clEnqueueNDRangeKernel(q, k, 2, 0, a, b, 0, 0, 0); }', ["b"], 0),
    "parameter": ("void go(cl_kernel k) { SET(k, 0, m); RUN(k); }", [], 1),
    "overwritten": (f"void other(cl_kernel *); void go() {{ {FILL} other(&k); SET(k, 1, i); RUN(k); }}", [], 1),
    "no such name": ('char *load(const char *); void go() { FILE *in = fopen("dir/k.cl", "r"); char *s = malloc(999); fread(s, 1, 999, in); s[998] = 0; p = clCreateProgramWithSource(0, 1, (const char **)&s, 0, 0); clBuildProgram(p, 0, 0, 0, 0, 0); cl_kernel k = clCreateKernel(p, "fil", 0); if (!k) exit(1); SET(k, 0, m); RUN(k); }', ["fil"], 1),
}  # fmt: skip

KERNEL = 'cl::Kernel k(p, "scale");'
ENQUEUE = "q.enqueueNDRangeKernel(k, cl::NullRange, cl::NDRange(64));"
CXX_CASES = {
    "override": ('struct A { virtual void more(cl_kernel) {} void go() { cl_kernel k = clCreateKernel(p(), "fill", 0); clSetKernelArg(k, 0, sizeof m, &m); more(k); clEnqueueTask(q(), k, 0, 0, 0); } };', [], 0),
    "standard function": ('#include <functional>\nvoid go(std::function<void(cl::Kernel &)> more) { cl::Kernel k(p, "fill"); k.setArg(0, m); more(k); q.enqueueTask(k); }', [], 1),
    "right": (f"void go() {{ {KERNEL} k.setArg(0, m); k.setArg(1, 2.f); k.setArg(2, sizeof i, &i); {ENQUEUE} }}", [], 0),
    "literals": (f"void go(std::vector<int> v) {{ {KERNEL} k.setArg(0, cl::Local(8)); k.setArg(1, 2.0); k.setArg(2, v.size()); {ENQUEUE} }}", ["cl::Local(8)", "2.0", "v.size()"], 0),
    "converted": (f"void go() {{ {KERNEL} k.setArg(0, m()); k.setArg<float>(1, d); k.setArg(2, (int)l); {ENQUEUE} }}", [], 0),
    "functor": ('void go() { cl::KernelFunctor<cl::Buffer, double, int> k(p, "scale"); k(cl::EnqueueArgs(q, cl::NDRange(64)), m, f, l); }', ["f"], 0),
    "functor's status": ('void go() { auto k = cl::KernelFunctor<cl::Buffer &, long>(cl::Kernel(p, "fill")); cl_int e; k(cl::EnqueueArgs(q, cl::NDRange(64)), m, i, e); }', [], 0),
    "member": ('struct S { cl::Kernel k; S() : k(p, "fill") {} void go() { k.setArg(0, m); k.setArg(1, i); ' + ENQUEUE + " } };", ["i"], 0),
    "fold": ("template <class... A> void set(cl::Kernel &k, A... a) { int n = 0; (k.setArg(n++, a), ...); } " + f"void go() {{ {KERNEL} set(k, m, d, i); {ENQUEUE} }}", ["d"], 0),
    "recursion": ("void set(cl::Kernel &, int) {} template <class T, class... A> void set(cl::Kernel &k, int n, const T &t, A &&...a) { k.setArg(n, t); set(k, n + 1, std::forward<A>(a)...); } " + f"void go() {{ {KERNEL} set(k, 0, m, f, l); {ENQUEUE} }}", ["l"], 0),
    "class": ('struct K { cl::Kernel k; int n = 0; K(const std::string &s) { k = cl::Kernel(p, s.c_str()); } template <class T> K &arg(T t) { k.setArg(n++, t); return *this; } void run() { ' + ENQUEUE + ' } }; void go() { K a("fill"), b("step_4"); a.arg(m).arg(l).run(); b.arg(m).arg(2L).run(); }', ["2L"], 0),
    "lambda": (f"void go() {{ {KERNEL} int n = 0; auto set = [&](auto v) {{ k.setArg(n++, v); }}; set(m); set(f); set(d); {ENQUEUE} }}", ["d"], 0),
    "callback": (f"void twice(std::function<void()>); void go() {{ {KERNEL} k.setArg(0, m); k.setArg(1, f); twice([&] {{ k.setArg(2, d); {ENQUEUE} }}); }}", ["d"], 0),
    "map": ('#include <map>\nstatic std::map<std::string, cl::Kernel> ks; void a() { for (auto n : {"fill", "step_4"}) ks[n] = cl::Kernel(p, n); } void go() { auto &k = ks["step_4"]; k.setArg(0, m); k.setArg(1, l); ' + ENQUEUE + " }", ["l"], 0),
    "emplaced": ('void go() { std::vector<cl::Kernel> ks; ks.emplace_back(p, "fill"); auto j = std::make_unique<cl::Kernel>(p, "fill"); ks[0].setArg(1, i); j->setArg(1, d); }', ["i", "d"], 0),
    "overload set": (f"void two(int), two(long); template <class T> void any(T); void go() {{ {KERNEL} k.setArg(0, m); any(&two); gone(&two, &cl::Kernel::setArg); }}", [], 0),
    "call with an error": (f"void go() {{ {KERNEL} k.setArg(0, m); k.setArg(1, d); k.setArg(2, p * 2, nullptr); {ENQUEUE} }}", ["d"], 0),
    "null and held buffers": ('struct Held { cl_mem m; }; void go(Held h) { cl::Kernel k(p, "fill"); k.setArg(0, NULL); k.setArg(0, sizeof h, &h); k.setArg(0, 0); }', ["0"], 0),
    "changed source": ('void go() { std::string s = "kernel void own(float t) {}"; s.replace(16, 5, "double"); cl::Kernel k(cl::Program(s, true), "own"); k.setArg(0, d); }', [], 1),
    "pairs": ('void go(cl_mem b) { std::vector<std::pair<size_t, const void *>> a; a.push_back(std::make_pair(sizeof b, (void *)&b)); a.push_back({sizeof i, &i}); cl::Kernel k(p, "fill"); for (size_t n = 0; n < a.size(); n++) k.setArg(n, a[n].first, a[n].second); }', ["&i"], 0),
    "joined name": ('void go(int n) { cl::Kernel k(p, (std::string("step_") + std::to_string(n)).c_str()); k.setArg(0, m); k.setArg(1, l); ' + ENQUEUE + " }", ["l"], 0),
    "options": ('void go() { cl::Program p("kernel void own(global float *x, T t) {}"); p.build("-D T=double"); cl::Kernel k(p, "own"); k.setArg(0, m); k.setArg(1, f); ' + ENQUEUE + " }", ["f"], 0),
}  # fmt: skip


@pytest.mark.parametrize("name", C_CASES)
def test_c_host(project, name):
    source, marked, unchecked = C_CASES[name]
    project.write("dir/k.cl", KERNELS)
    assert project.launch_faults(C_HEAD + source, "host.c") == (marked, unchecked)


@pytest.mark.parametrize("name", CXX_CASES)
def test_cxx_host(project, name):
    source, marked, unchecked = CXX_CASES[name]
    project.write("k.cl", KERNELS)
    assert project.launch_faults(CXX_HEAD + source, "host.cpp") == (marked, unchecked)


def test_wrappers_and_handles_of_other_files(project):
    project.write("k.cl", KERNELS)
    project.write(
        "gpu.h",
        "#include <CL/cl.h>\nstruct Gpu { cl_kernel fill; };\nvoid put(cl_kernel, int, size_t, void *), start(cl_kernel);",
    )
    project.write(
        "gpu.c",
        '#include "gpu.h"\nvoid put(cl_kernel k, int n, size_t s, void *v) { clSetKernelArg(k, n, s, v); }\nvoid start(cl_kernel k) { clEnqueueTask(0, k, 0, 0, 0); }',
    )
    project.write(
        "setup.c",
        '#include "gpu.h"\nvoid setup(struct Gpu *g, cl_program p) { g->fill = clCreateKernel(p, "fill", 0); }',
    )
    host = '#include "gpu.h"\nvoid run_kernel(struct Gpu *g, cl_mem m, int n) { put(g->fill, 0, sizeof m, &m); put(g->fill, 1, sizeof n, &n); start(g->fill); }'
    assert project.launch_faults(host, "host.c") == (["&n"], 0)
    assert not project.report(None, "gpu.c").launches


def test_another_file_may_set_the_missing_argument(project):
    project.write("k.cl", KERNELS)
    project.write("gpu.h", "#include <CL/cl.h>\nstruct Gpu { cl_kernel k; };")
    host = (
        C_HEAD
        + '#include "gpu.h"\nvoid go(struct Gpu *s) { s->k = clCreateKernel(p, "fill", 0); SET(s->k, 0, m); RUN(s->k); }'
    )
    assert project.launch_faults(host, "host.c") == (["RUN(s->k)"], 0)
    project.write(
        "more.c",
        '#include "gpu.h"\nvoid more(struct Gpu *s, long n) { clSetKernelArg(s->k, 1, 8, &n); }',
    )
    assert project.launch_faults(host, "host.c") == ([], 0)


def test_declared_wrappers(project):
    project.write("k.cl", KERNELS)
    roles = {
        "find": ["_", "kernel"],
        "put": ["kernel", "index", "size", "value"],
        "start": ["kernel", "..."],
    }
    wrappers = [
        {"function": name, "api": "opencl", "parameters": each} for name, each in roles.items()
    ]
    host = 'int find(int, char *), put(int, int, int, void *), start(char *, ...); static int k; void a() { k = find(0, "fill"); } void b(int n, void *m) { put(k, 0, 8, &m); put(k, 1, 4, &n); } void c(void *m) { start("step_4", m, 1.5f); }'
    assert project.launch_faults(host, "host.c", wrappers=wrappers) == (["&n", "1.5f"], 0)


LOOK_UP_CASES = {
    "missing": ('k = clCreateKernel(p, "gone", &e); RUN(k);', ["gone"]),
    "one of two": ('sprintf(s, "%s_1", i ? "a" : "b"); k = clCreateKernel(p, s, &e); RUN(k);', ["b"]),
    "parts that go together": ('sprintf(s, "%s_%s", i ? "a" : "b", i ? "1" : "2"); k = clCreateKernel(p, s, &e); RUN(k);', []),
    "cut": ('snprintf(s, 4, "a_1_%s", "x"); clCreateKernel(p, s, &e); strncpy(s, "b_2_x", 3); k = clCreateKernel(p, s, &e); RUN(k);', []),
    "until one is missing": ('for (int n = 1; n < 4; n++) { sprintf(s, "a_%d", n); k = clCreateKernel(p, s, &e); if (e) break; RUN(k); }', []),
    "while it is there": ('while ((k = clCreateKernel(p, "gone", &e))) RUN(k);', []),
    "if it is there": ('(k = clCreateKernel(p, "gone", &e)) && RUN(k);', []),
    "switched on": ('clCreateKernel(p, "gone", &e); switch (e) { case 0: i = 1; } RUN(k);', []),
}  # fmt: skip


@pytest.mark.parametrize("name", LOOK_UP_CASES)
def test_look_ups_that_have_to_succeed(project, name):
    body, marked = LOOK_UP_CASES[name]
    start = 'const char *t = "kernel void a_1() {} kernel void b_2() {}"; p = clCreateProgramWithSource(0, 1, &t, 0, 0); clBuildProgram(p, 0, 0, "", 0, 0);'
    source = f"{C_HEAD}void go() {{ char s[9] = {{0}}; cl_kernel k; cl_int e; {start} {body} }}"
    assert project.launch_faults(source, "host.c")[0] == marked
