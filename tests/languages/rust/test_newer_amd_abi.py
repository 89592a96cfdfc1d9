"""The results that rustc pins in `tests/codegen-llvm/amdgpu-abi/struct-abi.rs`."""

import pytest

TYPES = """
#[repr(C)] struct One<A>(A);
#[repr(C)] struct Two<A, B>(A, B);
#[repr(C)] struct Three(i32, f32, i32);
#[repr(C)] struct Arrays([i32; 2], f32, [i32; 4], [f32; 3], i32);
#[repr(C)] struct Nested(i32, f32, Three, i32);
#[repr(C)] union Either { a: i32, b: f32 }
#[repr(simd)] struct Lanes<A, const N: usize>([A; N]);
"""


def byref(size, align):
    return f"ptr addrspace(4) byref([{size} x i8]) align {align}"


@pytest.mark.parametrize(
    ("type_", "expected"),
    [
        ("One<i32>", "i32"),
        ("One<One<i32>>", "i32"),
        ("One<i64>", "i64"),
        ("One<i128>", "i128"),
        ("i64", "i64"),
        ("Three", byref(12, 4)),
        ("Two<i8, i64>", byref(16, 8)),
        ("Two<i64, i32>", byref(16, 8)),
        ("One<Two<i32, i64>>", byref(16, 8)),
        ("Arrays", byref(44, 4)),
        ("Nested", byref(24, 4)),
        ("Either", byref(4, 4)),
        ("One<[i32; 4]>", byref(16, 4)),
        ("Two<f32, f32>", byref(8, 4)),
        ("&[u32]", byref(16, 8)),
        ("One<Lanes<i8, 2>>", "<2 x i8>"),
        ("One<Lanes<i16, 2>>", "<2 x i16>"),
        ("One<Lanes<i16, 4>>", "<4 x i16>"),
        ("One<Lanes<i32, 4>>", "<4 x i32>"),
        ("One<Lanes<i16, 3>>", "<4 x i16>"),
        ("One<Lanes<i32, 3>>", "<4 x i32>"),
    ],
)
def test_pinned_result(project, type_, expected):
    text = f'{TYPES}extern "gpu-kernel" fn k(_: {type_}) {{}}'
    kernel = project.explain(text, "k.rs", compiler="rustc-latest")["k"]
    assert kernel["compiler"] == "rustc-latest"
    assert kernel["llvm"] == f"amdgpu_kernel void @k({expected})"
    assert "follows the upstream source" in kernel["notes"][0]
