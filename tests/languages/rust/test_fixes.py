import pytest

from tests.fixes.compiling import RUST, check_pinning, kernel_sizes

RUST_KERNEL = '\n#[unsafe(no_mangle)] pub extern "gpu-kernel" fn k($0s: S) {}'


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("#[derive(Clone)]\npub struct S { a: u8, b: u32, c: u8 }", "#[repr(C)]\npub struct S"),
        ("pub enum S { A(u8, u32), B(u16) }", "#[repr(C)]\npub enum S"),
    ],
)
def test_repr_c(project, item, expected):
    source = RUST + item + RUST_KERNEL
    path = project.write("k.rs", source.replace("$0", ""))
    assert kernel_sizes(path) == [8]
    assert not project.fix("Add `#[repr(C)]`", source, "k.rs").refusal
    assert expected in project.read("k.rs")
    assert kernel_sizes(path) == [12]
    assert project.check("rust-repr", None, "k.rs") == []


def test_pinning(project):
    item = "#[repr(C)] pub struct $0S { a: u8, r#type: u32 }"
    check_pinning(project, "k.rs", RUST + item + RUST_KERNEL.replace("$0", ""))


def test_rust(project):
    source = (
        RUST
        + """#[repr(C)]
pub struct $0Body {
    /// Kind.
    pub tag: u8, // small
    pub mass: Option<core::ptr::NonNull<f64>>,
    pub id: [u16; 2]
}
#[unsafe(no_mangle)] pub extern "gpu-kernel" fn k(b: Body) {}
"""
    )
    assert project.fix("Reorder", source, "k.rs").title == "Reorder fields: 24 → 16 bytes"
    assert project.read("k.rs").splitlines()[3:7] == [
        "    pub mass: Option<core::ptr::NonNull<f64>>,",
        "    pub id: [u16; 2],",
        "    /// Kind.",
        "    pub tag: u8, // small",
    ]
    assert kernel_sizes(project.root / "k.rs") == [16]
    assert project.check("padding", None, "k.rs") == []
    pinned = source + "const _: () = assert!(core::mem::size_of::<Body>() == 24);"
    assert "pins its layout" in project.fix("Reorder", pinned, "k.rs").refusal
    assert (
        "PartialOrd"
        in project.fix(
            "Reorder", source.replace("C)]", "C)] #[derive(PartialOrd)]"), "k.rs"
        ).refusal
    )


def test_rust_with_raw_names_and_shifts(project):
    source = """#[repr(C)] pub struct $0S { a: [u8; 1 << 0], r#type: u64, b: [u8; 8 >> 1] }
    #[unsafe(no_mangle)] pub extern "gpu-kernel" fn k(s: S) {}"""
    assert not project.fix("Reorder", RUST + source, "k.rs").refusal
    assert kernel_sizes(project.root / "k.rs") == [16]
