"""Closures, compared with the compilers."""

import pytest

from tests.oracles import judge
from tests.oracles.compilers import generate
from tests.oracles.lambdas import family
from tests.projects import offsets, sizes

EACH = "template <class F> __global__ void each(F f, char last) {}\n"


@pytest.mark.parametrize("configuration", family.CONFIGURATIONS, ids=str)
def test_random_lambdas_match_the_compiler(configuration):
    program = generate(configuration, family.CONFIGURATIONS.index(configuration) + 1, 50)
    verdict = judge.judge(configuration, program)
    assert verdict.mismatches == {}
    assert verdict.tally["checked captures"] >= 40


@pytest.mark.parametrize(
    ("closure", "by_nvcc", "by_clang"),
    [
        ("[=] __host__ __device__ { *p = 1; }", 16, 8),
        ("[=] __device__ { *p = 1; }", 8, 8),
        ("[=] __device__ { *p = k; }", 16, 8),
        ("[=] __device__ { int a[k]; }", 1, 1),
        ("[] __host__ __device__ {}", 1, 1),
        ("[=] __host__ __device__ {}", 8, 1),
    ],
)
def test_sizes_with_no_compiler_at_hand(project, closure, by_nvcc, by_clang):
    source = f"{EACH}void go(float *p) {{ const int k = 4; each<<<1, 1>>>({closure}, 0); }}"
    for compiler, size in (("nvcc", by_nvcc), ("clang-23", by_clang)):
        (kernel,) = project.functions(source, "k.cu", compiler=compiler)
        assert offsets(kernel) == [0, size]
        assert not project.findings(source, "k.cu", compiler=compiler)


@pytest.mark.parametrize(
    "holder",
    ["{ char bytes[sizeof(F)]; }", "{ F f; alignas(4) char c; }", "{ F f; virtual void v(); }"],
)
def test_a_holder_that_cannot_be_laid_out_again_is_unknown(project, holder):
    source = f"""{EACH}template <class F> struct Holder {holder};
    void go(char c) {{
      auto f = [=] __host__ __device__ {{ return c; }};
      each<<<1, 1>>>(*(Holder<decltype(f)> *)0, 0);
    }}"""
    assert sizes(project.functions(source, "k.cu")[0]) == [None, 1]


def test_a_capture_that_an_inner_lambda_uses_first_is_not_taken_for_this(project):
    source = f"""{EACH}struct Grid {{ int n; }};
    struct Solver {{ void go(Grid *g) {{ each<<<1, 1>>>([=] __device__ {{ [&] {{ return g; }}(); }}, 0); }} }};"""
    assert project.check("this-capture", source, "k.cu") == []


def test_the_library_s_containers_are_not_taken_for_packed(project):
    source = """namespace std { template <class T> struct optional { T value; bool has_value; }; }
    struct Built { __device__ Built(); int n; };
    __global__ void k(std::optional<Built> maybe) {}"""
    assert sizes(project.explain(source, "k.cu")["k"]) == [8]


def test_a_long_chain_of_overloaded_operators_is_walked_once(project):
    source = f"""{EACH}struct Sum {{ char c; __device__ Sum operator+(const Sum &) const; }};
    void go(Sum a, int n) {{ each<<<1, 1>>>([=] __device__ {{ {"a + " * 60} a; return n; }}, 0); }}"""
    assert sizes(project.functions(source, "k.cu")[0]) == [8, 1]
