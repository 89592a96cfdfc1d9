import pytest

from gpu_abi.rules import param_local_copy
from tests.oracles.local_copies import generate, judge

RULE = "param-local-copy"
P = "struct P { float w[64]; int n; };\n"


def marked(project, source, **settings):
    return [text for _, text in project.check(RULE, source, "k.cu", targets=["sm_90"], **settings)]


@pytest.mark.parametrize(
    ("compiler", "target", "count", "is_busy", "least"),
    [
        ("nvcc", "sm_90", 300, False, 0.8),
        ("nvcc", "sm_90", 80, True, 0.7),
        ("nvcc", "sm_75", 60, True, 0.5),
        ("nvcc", "sm_120", 80, False, 0.55),
        ("clang-23", "sm_90", 60, True, 0.7),
        ("clang-23", "gfx942", 80, True, 0.5),
    ],
)
def test_random_kernels_against_their_stack_frames(
    project, compiler, target, count, is_busy, least
):
    score = judge(project, list(generate(1, count, is_busy=is_busy)), compiler, target)
    assert score.false == []
    assert score.share_found >= least


@pytest.mark.parametrize("verdict", [True, False])
def test_the_judge_can_fail(project, monkeypatch, verdict):
    monkeypatch.setattr(param_local_copy, "_is_copied", lambda *_: verdict)
    score = judge(project, list(generate(1, 30)), "nvcc", "sm_90")
    assert score.false if verdict else score.share_found == 0


def test_an_array_of_64_words_is_judged_as_ptxas_does(project):
    bodies = {
        "*o = t.w[i];": False,
        "t.w[i] = 1;": False,
        "t.w[i] = 1; *o = t.w[i];": False,
        "const float *s = o ? o : t.w; *o = s[j];": False,
        "t.w[i] = 1; *o = t.w[j];": True,
        "t.w[i] = 1; *o = t.w[j];" + "".join(f"o[j + {n}] += i;" for n in (7, 14, 21, 28)): False,
        "t.n += i; *o = t.w[j] + t.n;": True,
        "auto q = t; q.n += i; *o = q.w[j] + q.n;": True,
        'asm volatile("prefetch.tensormap [%0];" :: "l"(&t) : "memory");': True,
    }
    kernels = [
        f'{P.strip() * (n == 0)} extern "C" __global__ void k{n}_(P t, int i, int j, float *o) {{ {body} }}'
        for n, body in enumerate(bodies)
    ]
    assert judge(project, kernels, "nvcc", "sm_90") == (sum(bodies.values()), [], [])


@pytest.mark.parametrize(
    ("compiler", "fields", "body"),
    [
        ("nvcc", "char *p; int n; char w[32];", "t.w[TID] = i; *t.p = t.w[TID];"),
        ("nvcc", "int n; double w[4];", "t.w[i + j] = 7; if (j == 77) *o += get(t, i + j);"),
        ("clang-23", "short w[32]; int n;", "T copy = t; *o += copy.w[i > 0];"),
    ],
)
def test_what_an_optimiser_knows_of_an_index_saves_the_copy(project, compiler, fields, body):
    kernel = f'struct T {{ {fields} }}; extern "C" __global__ void k0_'
    kernel += f"(T t, int i, int j, double *o) {{ {body} }}"
    assert judge(project, [kernel], compiler, "sm_90") == (0, [], [])


def test_a_captured_array_in_a_closure_that_the_kernel_copies(project):
    source = """template <class B> struct Own { B copy; __device__ Own(const B &b) : copy(b) {} };
    template <class B> __global__ void each(B body) { Own<B> mine(body); mine.copy(threadIdx.x); }
    template <class B> __global__ void direct(B in_place) { in_place(threadIdx.x); }
    void gather(double *y, int used) {
      double *from[26];
      auto sum = [=] __device__(int i) { for (int k = 0; k < used; ++k) y[i] += from[k][i]; };
      each<<<1, 1>>>(sum);
      direct<<<1, 1>>>(sum);
    }"""
    assert marked(project, source) == ["body"]


def test_a_tensor_map_needs_grid_constant_even_without_the_librarys_headers(project):
    source = """#include <cuda.h>
    #include <cuda/barrier>
    namespace cde = cuda::device::experimental;
    struct Maps { CUtensorMap a[2]; int n; };
    __global__ void one(const CUtensorMap map, int x) { cde::load_tile(&map, x); }
    __global__ void member(Maps maps, int x) { cde::load_tile(&maps.a[1], x); }
    __global__ void unseen(CUtensorMap lost, int x) { load_tile(&lost, x); }
    __global__ void right(const __grid_constant__ CUtensorMap kept) { cde::load_tile(&kept, 0); }
    __global__ void other(Maps counted) { cde::count(&counted.n);
    #if 0
      cde::load_tile(&counted.a[0], 0);
    #endif
    }"""
    assert marked(project, source) == ["map", "maps", "lost"]


def test_calls_that_multiply_and_deep_expressions_end_quickly(project):
    calls = "".join(
        f"__device__ void f{n}(P &p) {{ {f'f{n - 1}(p); ' * 9 * bool(n)} }}\n" for n in range(10)
    )
    kernels = "__global__ void k(P p, int i, float *o) { p.w[i] = 1; *o = p.w[*o > 0 ? i / 2 : i]; f9(p); }"
    kernels += f"__global__ void deep(P q, float *o) {{ *o = q.n{' + 1' * 3000}; }}"
    assert marked(project, P.replace("float", "double") + calls + kernels) == ["p"]
