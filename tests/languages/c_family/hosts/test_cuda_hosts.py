"""C and C++ hosts of CUDA and HIP kernels, from their text to the findings."""

import pytest

from abi_lsp.languages.c_family.hosts.calls import Calls

KERNELS = """
struct Pair { int n; double *v; };
extern "C" __global__ void scale(float *x, float a, int n) {}
extern "C" __global__ void twice(int n, double *v) {}
extern "C" __global__ void paired(Pair p) {}
"""
HEAD = "#include <cuda.h>\n#include <string.h>\nCUmodule m; CUdeviceptr x; float f; double d; int i; long l;\n"
HEAD += "#define RUN(k, a, extra) cuLaunchKernel(k, 1, 1, 1, 1, 1, 1, 0, 0, a, extra)\n"
HEAD += "#define PACKED(k, b) size_t size = sizeof b; void *e[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &b, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, 0}; RUN(k, 0, e)\n"
SCALE, TWICE, PAIRED = (
    f'CUfunction k; cuModuleGetFunction(&k, m, "{name}");' for name in ("scale", "twice", "paired")
)

# The source, the text of each finding, and how many launches are not checked.
DRIVER_CASES = {
    "right": (f"void go() {{ {SCALE} void *a[] = {{&x, &f, &l, NULL}}; RUN(k, a, 0); }}", [], 0),
    "wrong": (f"void go() {{ {SCALE} void *a[] = {{&i, &d, (void *)&f}}; RUN(k, &a[0], 0); }}", ["&i", "&d", "(void *)&f"], 0),
    "by index": (f"void go() {{ {SCALE} void *a[8]; int n = 0; a[n++] = &x; a[n++] = &d; a[n++] = &i; RUN(k, a, 0); }}", ["&d"], 0),
    "patched": (f"void go() {{ {SCALE} void *a[] = {{&x, &d, &i}}; a[1] = &f; RUN(k, a, 0); }}", [], 0),
    "patched in a loop": (f"void go() {{ {SCALE} void *a[] = {{&x, &d, &i}}; for (int n = i; n < l; n++) a[n] = &f; RUN(k, a, 0); }}", [], 0),
    "patched elsewhere": (f"void fix(void **); void go() {{ {SCALE} void *a[] = {{&x, &d}}; fix(a); RUN(k, a, 0); }}", [], 1),
    "field": ('typedef struct { CUfunction k; void *a[4]; float f; } S; void a(S *s) { cuModuleGetFunction(&s->k, m, "scale"); s->a[0] = &x; s->a[1] = &s->f; s->a[2] = &s->f; } void go(S *s) { RUN(s->k, s->a, 0); }', ["&s->f"], 0),
    "wrapper": ('static void run(const char *name, void **a) { CUfunction k; cuModuleGetFunction(&k, m, name); RUN(k, a, 0); } void go() { void *a[] = {&i, &x}, *b[] = {&x, &i, &i}; run("twice", a); run("scale", b); }', ["&i"], 0),
    "node": (f"void go() {{ {SCALE} void *a[] = {{&x, &d, &i}}; CUDA_KERNEL_NODE_PARAMS p; memset(&p, 0, sizeof p); p.func = k; p.kernelParams = a; cuGraphAddKernelNode(0, 0, 0, 0, &p); }}", ["&d"], 0),
    "configuration": (f"void go() {{ {SCALE} void *a[] = {{&x, &f, &i}}; CUlaunchConfig c = {{0}}; c.blockDimX = 64; c.blockDimY = 32; cuLaunchKernelEx(&c, k, a, 0); }}", ["&c"], 0),
    "bytes": (f"void go() {{ {TWICE} char b[64]; int at = 0; *(int *)(b + at) = i; at += sizeof i; *(CUdeviceptr *)&b[at] = x; PACKED(k, b); }}", ["x"], 0),
    "aligned bytes": (f"void go() {{ {TWICE} char b[64], *at = b; memcpy(at, &i, sizeof i); at += (sizeof i + 7) & ~7; memcpy(at, &x, sizeof x); PACKED(k, b); }}", [], 0),
    "struct": (f"void go() {{ {TWICE} struct {{ int n, pad; void *v; }} b; PACKED(k, b); }}", [], 0),
    "struct for a struct": (f"void go() {{ {PAIRED} struct {{ int n; void *v; }} b; PACKED(k, b); }}", [], 0),
    "wrong struct": (f"void go() {{ {SCALE} struct {{ void *x; int a, n; }} b; PACKED(k, b); }}", ["a"], 0),
    "short struct": (f"void go() {{ {SCALE} struct {{ void *x; float a; }} b; PACKED(k, b); }}", ["b"], 0),
    "unfinished call": (f'#include <nvrtc.h>\nvoid go() {{ nvrtcProgram p; nvrtcCreateProgram(&p, "", 0, 1); {SCALE} RUN(k, 0, 0); }}', ["RUN(k, 0, 0)"], 0),
    "slots": (f"void go() {{ {SCALE} long s[2]; memcpy(&s[0], &f, 4); void *a[] = {{&x, &s[0], &i}}; RUN(k, a, 0); void *t; *(float *)&t = f; a[1] = &t; RUN(k, a, 0); }}", [], 0),
    "copied": (f"void go() {{ {SCALE} long s; memcpy(&s, &l, 8); void *a[] = {{&x, &s, &i}}; RUN(k, a, 0); }}", ["&s"], 0),
    "struct of pointers": (f"void go() {{ {SCALE} struct {{ void *a, *b, *c; }} s = {{&x, &f, &i}}; RUN(k, (void **)&s, 0); RUN(k, &s.a, 0); }}", [], 2),
    "by name": ('static void run(const char *name) { CUfunction k; cuModuleGetFunction(&k, m, name); if (!strcmp(name, "twice")) { void *a[] = {&i, &x}; RUN(k, a, 0); return; } void *b[] = {&x, &f, &i}; RUN(k, b, 0); } void go() { run("twice"); run("scale"); }', [], 2),
    "legacy": (f"void go() {{ {SCALE} cuLaunchGrid(k, 1, 1); }}", [], 1),
}  # fmt: skip
CXX_CASES = {
    "vector": (f"#include <vector>\nvoid go() {{ {SCALE} std::vector<void *> a = {{&x}}; a.push_back(&d); a.push_back(&i); RUN(k, a.data(), 0); }}", ["&d"], 0),
    "optional element": (f"#include <vector>\nvoid go() {{ {SCALE} std::vector<void *> a{{&x}}; if (i) a.push_back(&f); a.push_back(&i); RUN(k, &a[0], 0); }}", [], 0),
    "array": (f"#include <array>\nvoid go() {{ {SCALE} std::array<void *, 3> a = {{&x, &d, &i}}; RUN(k, a.data(), 0); }}", ["&d"], 0),
    "slot": (f"void go() {{ {SCALE} long s; reinterpret_cast<float &>(s) = f; void *a[] = {{&x, &s, &i}}; RUN(k, a, 0); }}", [], 0),
    "base": (f"struct B {{ void *x; }}; struct D : B {{ float a; int n; }}; void go() {{ {SCALE} D b; PACKED(k, b); }}", [], 1),
    "pack": ("template <class... A> void run(CUfunction k, A... v) { void *a[] = {&v...}; RUN(k, a, 0); } " + f"void go() {{ {SCALE} run(k, x, 1.f, 2); run(k, x, 1.5, 2); }}", ["1.5"], 0),
    "compiled": ('#include <nvrtc.h>\n#include <vector>\nvoid go() { nvrtcProgram p; const char *h = "typedef double U;", *n = "u.h", *o[] = {"-DN=float"}, *name; nvrtcCreateProgram(&p, "#include \\"u.h\\"\\ntemplate <class T> __global__ void t(T t, U u, N n) {}", 0, 1, &h, &n); nvrtcAddNameExpression(p, "t<int>"); nvrtcCompileProgram(p, 1, o); std::vector<char> ptx(9); nvrtcGetPTX(p, ptx.data()); nvrtcGetLoweredName(p, "t<int>", &name); cuModuleLoadData(&m, ptx.data()); CUfunction k; cuModuleGetFunction(&k, m, name); void *a[] = {&f, &i, &d}; RUN(k, a, 0); }', ["&f", "&i", "&d"], 0),
}  # fmt: skip

USE = "__global__ void use(float *p) { *p = 0; } "
TYPED_CASES = {
    "block": (USE + "void go(float *p) { dim3 b(64, 32); use<<<1, b>>>(p); b.y = 16; use<<<dim3(1, 70000), b>>>(p); }", ["b", "dim3(1, 70000)"], 0),
    "guarded block": (USE + "void go(float *p, int most) { int n = 2048; if (n > most) return; use<<<1, n>>>(p); }", [], 0),
    "guarded constant": (USE + "bool fits(int); void go(float *p, int most) { if (2048 <= most) use<<<1, 2048>>>(p); dim3 b(32, 32, 3); if (b.x * b.y * b.z <= most) use<<<1, b>>>(p); if (fits(4096)) use<<<1, 4096>>>(p); if (most > 0) use<<<1, 1025>>>(p); }", ["1025"], 0),
    "block in unknown code": ('#include "gone.h"\n' + USE + "void go(float *p) { dim3 b(64, 64); clamp(b); use<<<1, b>>>(p); } template <class T> void run(T t, float *p) { dim3 b(64, 64); int n = 2048, m = n; t.fit(b); t >> n; T u(m); use<<<1, b>>>(p); use<<<1, n>>>(p); use<<<1, m>>>(p); }", [], 0),
    "block under another name": (USE + "struct S { int a, b; }; void go(float *p) { S s = {2048, 1}; auto &[a, b] = s; a = 2; use<<<1, s.a>>>(p); int n; if (n = 2048; true) n = 2; use<<<1, n>>>(p); }", [], 0),
    "bound for each GPU": ("#if __CUDA_ARCH__ >= 900\n#define MOST 1024\n#else\n#define MOST 256\n#endif\n__global__ void __launch_bounds__(MOST) k() {} void go(int major) { if (major >= 9) k<<<1, 1024>>>(); }", [], 0),
    "designators in a template": (USE + "template <class T> void go(float *p) { T t = {.n = 1}; struct S { int n; } s = {.n = 1}; use<<<1, s.n>>>(p); }", [], 0),
    "long sum": (USE + "void go(float *p, int n) { use<<<1, " + "n + " * 1500 + "1>>>(p); }", [], 1),
    "bound": ("template <int N> __global__ void __launch_bounds__(2 * N) k() {} void go() { k<64><<<1, 128>>>(); k<32><<<1, 128>>>(); }", ["128"], 0),
    "one size": (USE + "template <int N> void run(float *p) { use<<<1, N>>>(p); } void go(float *p) { run<2048>(p); }", ["N"], 0),
    "table of sizes": (USE + "template <int N> struct R { static void run(float *p) { use<<<1, N>>>(p); } }; template <int N> void run(float *p) { use<<<1, N>>>(p); } void go(float *p, int n) { n ? run<2048>(p) : run<64>(p); n ? R<2048>::run(p) : R<64>::run(p); }", [], 0),
    "caller's block": (USE + "void run(float *p, int n) { if (n <= 1024) use<<<1, n>>>(p); else use<<<n, 1>>>(p); } void go(float *p) { run(p, 4096); }", [], 0),
    "heap": ("#include <cstdlib>\n#include <vector>\n" + USE + "void go() { float *a = (float *)malloc(8), *b = new float[2], c; std::vector<float> v(2); use<<<1, 1>>>(a); use<<<1, 1>>>(b + 1); use<<<1, 1>>>(&c); use<<<1, 1>>>(v.data()); }", ["a", "b + 1", "&c", "v.data()"], 0),
    "replaced": (USE + "void go(bool c, float *d) { float h[2], *a = h, *b = c ? h : d; cudaMalloc(&a, 8); use<<<1, 1>>>(a); use<<<1, 1>>>(b); }", [], 0),
    "registered": (USE + "void go() { float h[2]; cudaHostRegister(h, 8, 0); use<<<1, 1>>>(h); }", [], 0),
    "seen elsewhere": (USE + "void pin(void *); void go() { float h[2]; pin(h); use<<<1, 1>>>(h); }", [], 0),
    "global": (USE + "void *g; void set() { cudaMalloc(&g, 8); } void a(float *d) { g = new float; use<<<1, 1>>>(d); } void b() { use<<<1, 1>>>((float *)g); }", [], 0),
    "no symbol": ("float h[2]; void go(float *p) { float *d; cudaMalloc(&d, 8); cudaMemcpyToSymbol(d, p, 8); cudaMemcpyToSymbol(h, p, 8); const void *s = p; cudaMemcpyToSymbol(s, p, 8); }", ["d", "h"], 0),
    "unused member": ("struct V { float *host, *device; }; __global__ void k(V v) { *v.device = 0; } void go(float *d) { float h[2]; k<<<1, 1>>>(V{h, d}); k<<<1, 1>>>(V{d, h}); }", ["V{d, h}"], 0),
    "variable": (USE + "void go(float *p, int n) { auto k = use; k<<<1, 1>>>(p); void *a[] = {&n}; cudaLaunchKernel((void *)k, 1, 1, a); }", ["&n"], 0),
    "extended": (USE + "void go(float *p) { cudaLaunchConfig_t c = {}; c.blockDim = dim3(2000); cudaLaunchKernelEx(&c, use, p); }", ["&c"], 0),
    "host's pass": ("#ifdef __CUDA_ARCH__\ntypedef int N;\n#else\ntypedef long N;\n#endif\n__global__ void k(long n) {} void go(N n) { void *a[] = {&n}; cudaLaunchKernel((void *)k, 1, 1, a); }", [], 0),
    "lost": (USE + "void go(float *p) { use<<<1, 1>>>(p + gone(.); }", [], 1),
    "symbols": ('__constant__ float w[4]; __device__ int n; void go(float *p) { cudaMemcpyToSymbol(w, p, sizeof w); cudaMemcpyToSymbol(w, p, 12, 8); cudaMemcpyFromSymbol(p, &n, 4); cudaMemcpyToSymbol((const void *)&n, p, 4); cudaMemcpyToSymbol("w", p, 4); cudaMemcpyToSymbol(w, p, 20); }', ["12", "&n", '"w"', "20"], 0),
    "symbol's layout": ("struct P { int a;\n#ifdef __CUDA_ARCH__\ndouble c;\n#endif\n}; __constant__ P p, unused; void up(P x) { cudaMemcpyToSymbol(p, &x, sizeof x); }", ["p"], 0),
}  # fmt: skip


@pytest.mark.parametrize("suffix", ["c", "cpp"])
@pytest.mark.parametrize("name", DRIVER_CASES)
def test_driver_api(project, name, suffix):
    source, marked, unchecked = DRIVER_CASES[name]
    project.write("k.cu", KERNELS)
    assert project.launch_faults(HEAD + source, f"host.{suffix}") == (marked, unchecked)


@pytest.mark.parametrize("name", CXX_CASES)
def test_driver_api_from_cxx(project, name):
    source, marked, unchecked = CXX_CASES[name]
    project.write("k.cu", KERNELS)
    assert project.launch_faults(HEAD + source, "host.cpp") == (marked, unchecked)


@pytest.mark.parametrize("name", TYPED_CASES)
def test_runtime_api(project, name):
    source, marked, unchecked = TYPED_CASES[name]
    assert project.launch_faults(source, "k.cu") == (marked, unchecked)


def test_an_unforeseen_tree_leaves_the_launch_unchecked(project, monkeypatch):
    monkeypatch.setattr(Calls, "call", lambda _, node: node.operands[99])
    source = USE + "void go(float *p) { use<<<1, 2048>>>(p); }"
    assert project.launch_faults(source, "k.cu") == ([], 1)


def test_hip(project):
    source = "#include <hip/hip_runtime.h>\n__global__ void __launch_bounds__(64) k(float *p) { *p = 0; } void go() { float h[2]; hipLaunchKernelGGL(k, dim3(1), dim3(128), 0, 0, h); }"
    marked, unchecked = project.launch_faults(source, "k.hip")
    assert (len(marked), marked[-1], unchecked) == (2, "h", 0)


def test_the_name_of_a_built_file_leads_to_its_source(project):
    project.write("a/one.cu", 'extern "C" __global__ void k(float a) {}')
    project.write("a/two.cu", 'extern "C" __global__ void k(int n) {}')
    source = 'void go() { cuModuleLoad(&m, "out/two.ptx"); CUfunction k; cuModuleGetFunction(&k, m, "k"); void *a[] = {&f}; RUN(k, a, 0); }'
    assert project.launch_faults(HEAD + source, "host.c") == (["&f"], 0)
