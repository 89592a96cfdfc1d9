"""Programs too rare for the seeded slice, each shrunk from a failure of the judge's full run."""

import pytest

from tests.oracles import c_generator, judge
from tests.oracles.compilers import WINDOWS, Configuration
from tests.oracles.programs import Declaration, Program

CASES = {
    "an event counts as two registers, even as a private pointer": (
        Configuration("clang-22", "cl", "gfx90a", standard="CL1.2"),
        "typedef struct { double d; float f[1] __attribute__((aligned(16))); float8 v; long l[2]; } T;",
        "void F0(event_t event, T value) {}",
    ),
    "a union cannot copy a trivial_abi member": (
        Configuration("clang-22", "hip", "gfx803"),
        "struct __attribute__((trivial_abi)) A { __host__ __device__ A(const A &); int n; }; struct B : A {}; union T { B b; };",
        "__device__ void F0(T value) {}",
    ),
    "a const member picks a forwarding constructor": (
        Configuration("clang-22", "c++", "spirv64"),
        "struct A { int n; template <class U> A(U &&, int = 0); }; struct T { const A a; }; struct V { const A a[2]; };",
        "void F0(T value, V array) {}",
    ),
    "an aligned union as an overlapping member": (
        Configuration("clang-22", "hip", "gfx1100", WINDOWS),
        "union alignas(32) U { long long m __attribute__((aligned(8))); }; struct T { [[no_unique_address]] U u; };",
        "__device__ void F0(T value) {}",
    ),
    "a union of a member whose LLVM type is larger than its size": (
        Configuration("clang-22", "hip", "spirv64", WINDOWS),
        "struct C; struct A { int C::*p; int n : 9; }; union T { void *p; A a; }; struct C { int m; };",
        "__global__ void F0(T value) {}",
    ),
    "a union of a member with a virtual base": (
        Configuration("clang-23", "c++", "gfx942"),
        "struct B { long n : 8; }; _Pragma(\"pack(push, 4)\") struct V : virtual B { short s : 9; }; _Pragma(\"pack(pop)\")"
        " struct D : V {}; union T { int B::*p; [[no_unique_address]] D d; };",
        "T F0() {}",
    ),
    "a large parameter keeps its alignment from sm_100 on": (
        Configuration("nvcc", "nvcc", "sm_100"),
        "struct T { short s[65]; };",
        "__device__ void F0(T value) {}",
    ),
    "a virtual base under nvcc": (
        Configuration("nvcc", "nvcc", "sm_80"),
        "struct A { char c; }; struct B : A { float *p; short s; }; struct T : virtual B { short s; };",
        "__global__ void F0(T value) {}",
    ),
    "an over-aligned virtual base under nvcc": (
        Configuration("nvcc", "nvcc", "sm_100"),
        "struct B { alignas(16) char c; double d[8]; }; struct T : virtual B { char c; float *p; int n; };",
        "__global__ void F0(T value) {}",
    ),
    "Microsoft's layout reuses no tail padding": (
        Configuration("clang-22", "hip", "gfx1100", WINDOWS),
        "struct A { short s __attribute__((aligned(8))); }; struct __attribute__((packed)) B { A a; int n; };"
        " union __attribute__((packed)) U { [[no_unique_address]] B b; }; struct T { [[no_unique_address]] U u; };",
        "__global__ void F0(T value) {}",
    ),
    "a union's bit-fields each take their type's size": (
        Configuration("clang-23", "cuda", "sm_90", WINDOWS),
        "union __attribute__((packed, aligned(32))) T { unsigned short s : 1; unsigned : 16; };",
        "__global__ void F0(T value) {}",
    ),
    "an anonymous union that cannot be moved, in a union": (
        Configuration("clang-22", "c++", "spirv64"),
        "struct A { A(A &&); A(const A &) = default; }; struct B : A {}; union T { union { B b; }; };",
        "void F0(T value) {}",
    ),
    "a packed field in an aligned class": (
        Configuration("clang-22", "cuda", "sm_90", WINDOWS),
        "struct __attribute__((aligned(16))) T { double d __attribute__((packed)); int n; };",
        "__device__ void F0(T value) {}",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_matches_the_compiler(case):
    configuration, types, function = case
    is_single_source = configuration.dialect in ("hip", "cuda")
    program = Program(
        c_generator.SINGLE_SOURCE_PREAMBLE * is_single_source,
        (Declaration("T0", types), Declaration("F0", function)),
    )
    verdict = judge.judge(configuration, program)
    assert verdict.mismatches == {}
    assert verdict.tally["compared"] == 1
