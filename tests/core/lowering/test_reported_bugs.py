"""The numbers behind bugs that people have reported. Each was read from the compiler's output.

The diagnostics for the same bugs are in `test_rules.py`.
"""

import pytest

from tests.projects import offsets, passes, sizes

WINDOWS = {"hosts": ["x86_64-pc-windows-msvc"]}
NVIDIA = {"targets": ["sm_80"]}
OLD_RUST = {"compiler": "rustc-1.95"}
LONGS = "struct Span { unsigned long from; int n; }; __global__ void k(float *p, unsigned long at, Span s) {}"
BASES = """struct X {}; struct Y {}; struct Key : X, Y { long long id; };
struct Top { Top() = default; Top(int); int n; char c; }; struct Line : Top { char d; };
__global__ void k(Key key, Line line) {}"""
WIDE = "__global__ void k(int n, __int128 wide) {}"
ALIGNED = "struct alignas(128) Map { long long w[16]; }; struct Job { int n; Map map; }; __global__ void k(int n, Job job, int *p) {}"
MIXED = "__global__ void k(int a, float *b, char c, double d, short e) {}"
RAY = (
    "typedef struct { float3 from, to; float reach; } Ray; kernel void k(Ray ray, float3 light) {}"
)
CURVE = "typedef struct { float y[512]; } Table; kernel void k(global float *p, Table table) {}"
SETTINGS = "{ mode: u8, scale: f64, count: u16 }"


def rust(parameters, types=""):
    return f'{types} extern "gpu-kernel" fn k({parameters}) {{}}'


# The file's suffix, the source, the settings, then each argument's offset and size.
BUFFERS = [
    ("hip", LONGS, {}, [0, 8, 16], [8, 8, 16]),
    ("hip", LONGS, WINDOWS, [0, 8, 12], [8, 4, 8]),
    ("hip", BASES, {}, [0, 8], [8, 8]),
    ("hip", BASES, WINDOWS, [0, 16], [16, 12]),
    ("hip", WIDE, {}, [0, 8], [4, 16]),
    ("hip", WIDE, {"compiler": "clang-22"}, [0, 8], [4, 16]),
    ("cu", WIDE, {}, [0, 16], [4, 16]),
    ("hip", "struct W { long long a; __int128 b; }; __global__ void k(int n, W w) {}", {}, [0, 16], [4, 32]),
    ("hip", ALIGNED, {}, [0, 128, 384], [4, 256, 8]),
    ("hip", MIXED, {}, [0, 8, 16, 24, 32], [4, 8, 1, 8, 2]),
    ("cu", MIXED, {}, [0, 8, 16, 24, 32], [4, 8, 1, 8, 2]),
    ("hip", "__global__ void k(bool on, int *p) {}", {}, [0, 8], [1, 8]),
    ("hip", "struct O { float *p; int n; __host__ __device__ ~O(); }; __global__ void k(O o) {}", {}, [0], [16]),
    ("cu", "struct G { float *p; int n; }; __global__ void k(const G &g) {}", {}, [0], [8]),
    ("cl", RAY, {}, [0, 48], [48, 16]),
    ("cl", RAY, NVIDIA, [0, 48], [48, 16]),
    ("cl", CURVE, {}, [0, 8], [8, 2048]),
    ("rs", rust("a: Loose, b: Fixed", f"struct Loose {SETTINGS} #[repr(C)] struct Fixed {SETTINGS}"), NVIDIA, [0, 16], [16, 24]),
    ("rs", rust("a: &[f32], b: u32"), NVIDIA, [0, 16], [16, 4]),
    ("rs", rust("a: u32, b: Q", "#[repr(C, align(16))] struct Q(u64, u64);"), NVIDIA, [0, 16], [4, 16]),
    ("d", "@compute(CompileFor.deviceOnly) module k; import ldc.dcompute; struct S { ubyte a; double b; ushort c; } @kernel() void k(GlobalPointer!float p, S s, bool b) {}", {}, [0, 8, 32], [8, 24, 1]),
]  # fmt: skip


@pytest.mark.parametrize(("suffix", "source", "settings", "at", "size"), BUFFERS)
def test_argument_buffer(project, suffix, source, settings, at, size):
    kernel = project.explain(source, f"k.{suffix}", **settings)["k"]
    assert (offsets(kernel), sizes(kernel)) == (at, size)


@pytest.mark.parametrize("compiler", ["clang-22", "clang-23"])
def test_what_spir_v_gets(project, compiler):
    settings = {"targets": ["spirv64"], "compiler": compiler}
    assert "(i1" in project.explain("__global__ void k(bool on) {}", **settings)["k"]["llvm"]
    assert passes(project.explain(CURVE, "k.cl", **settings)["k"]) == ["direct", "byval"]


def test_a_closure_that_captures_this_is_one_global_pointer(project):
    source = """template <class F> __global__ void each(F f) {}
    struct S { int a, b, c; void go() { each<<<1, 1>>>([=] __device__ { return a + b; }); } };"""
    (kernel,) = project.functions(source)
    assert kernel["llvm"].endswith("(ptr addrspace(1))")


def test_the_budget_depends_on_the_order_and_spares_kernels(project):
    functions = project.explain("""struct Full { float a[15], b; }; struct Two { int x, y; };
    __device__ void late(int n, Full full) {} __device__ void early(Full full, int n, Two two) {}
    __global__ void k(Full full, Two two) {}""")
    assert "ptr addrspace(5) byref" in functions["late"]["llvm"]
    assert passes(functions["early"]) == ["direct"] * 3
    assert functions["k"]["llvm"].count("ptr addrspace(4) byref") == 2


def test_older_rustc_passes_an_aligned_pair_by_pointer_on_amd(project):
    source = rust("a: u32, b: Q", "#[repr(C, align(16))] struct Q(u64, u64);")
    assert passes(project.explain(source, "k.rs", **OLD_RUST)["k"]) == ["direct", "pointer"]


def test_grid_constant_spares_no_copy_on_amd(project):
    source = """struct T { float w[64]; }; __device__ __noinline__ float pick(const T &t, int i) { return t.w[i]; }
    __global__ void k(const __attribute__((grid_constant)) T t, int i, float *o) { *o = pick(t, i); }"""
    assert project.check("param-local-copy", source) == [("warning", "t")]
    assert project.check("param-local-copy", source, "k.cu") == []
