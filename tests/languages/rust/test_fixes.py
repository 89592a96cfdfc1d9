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


FIELDS = "{ a: u8, b: u64, c: u16 }"
BODY = f"#[derive(Clone, Copy, Debug)] #[repr(C)] pub struct S {FIELDS}"
GUARD = (
    "pub struct G<T>(T); impl<T> Drop for G<T> { fn drop(&mut self) {} }\n#[repr(C)] pub struct S"
)


def reorder(project, item):
    source = item.replace("struct S", "struct $0S") + RUST_KERNEL.replace("$0", "")
    return project.fix("Reorder", source, "k.rs")


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        (f"#[derive(Hash)] {BODY}", "`Hash`"),
        (f'#[cfg_attr(feature = "io", derive(serde::Serialize))] {BODY}', "`Serialize`"),
        (f"#[cfg_attr(test, pyclass)] {BODY}", "`#[pyclass]`"),
        ("#[repr(C)] pub struct S { a: u8, b: u64, c: u8, #[cfg(test)] d: u8 }", "conditional"),
        ("#[repr(C)] pub struct S(u8, u64, u8);", "positions"),
        ("#[repr(C)] pub struct S<T = u64> { a: u8, b: T, c: u8 }", "generic"),
        (GUARD + " { a: G<u8>, b: Option<Box<u8>>, c: u8 }", "`a` would no longer be dropped"),
        (GUARD + " { a: [(G<u8>,); 1], b: G<u64>, c: u8 }", "`a` would no longer be dropped"),
        (GUARD + " { a: G<u8>, b: u64, c: G<u8> }", ""),
        ("#[repr(C)] pub struct S { a: (u8,), b: &'static [u8], c: Option<u8> }", ""),
    ],
)
def test_what_the_declaration_allows(project, item, reason):
    refusal = reorder(project, item).refusal
    assert reason in refusal and bool(reason) == bool(refusal)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("host/src/main.rs", f"#[repr(C)] struct S {FIELDS}"),
        ("host/src/main.rs", f"fn f() {{ struct Twin {FIELDS} }}"),
        ("host/src/main.rs", "#[repr(C)] struct Twin { x: u8, y: u64, z: u16 }"),
        ("host/src/main.rs", 'extern "C" { fn fill(s: *mut k::S); }'),
        ("host/src/main.rs", "unsafe impl bytemuck::Pod for k::S {}"),
        ("host/src/main.rs", "implement_vertex!(S, a, b, c);"),
        ("host/src/main.rs", "const N: usize = size_of::<S>(); const _: [(); 24] = [(); N];"),
        ("host/src/main.rs", "fn f(s: &S) { let p: *const u8 = &s.a; }"),
        ("host/src/main.rs", "fn f(p: *const S) -> usize { p as usize }"),
        ("host/src/main.rs", "fn f(b: [u8; 24]) { k::k(unsafe { transmute(b) }) }"),
        ("host/src/main.rs", "fn f(s: &S) { let p = ptr::from_ref(s); g(p as other::Raw) }"),
        ("host/src/main.rs", "use core::mem::transmute as same; fn f(s: S) { g(same(s)) }"),
        ("host/src/main.rs", "struct Holder { held: S"),
        ("host/launch.h", "struct S { char a; long b; short c; };"),
    ],
)
def test_reordering_is_refused_by_what_another_file_does(project, name, text):
    project.write(name, f"// A comment.\n{text}")
    assert f"{name}:2" in reorder(project, BODY).refusal


def test_an_ordinary_host_crate_does_not_stand_in_the_way(project):
    project.write("vendor/other/.cargo-checksum.json", "{}")
    project.write("vendor/other/src/lib.rs", f"struct S {FIELDS}")
    project.write(
        "host/src/main.rs",
        """use kernels::S; // Never transmute an S.
        unsafe impl cust::memory::DeviceCopy for S {}
        fn main() -> Result<(), Box<dyn std::error::Error>> {
            let all: Vec<S> = (0..8).map(|i| S { a: i as u8, b: i as u64, c: 0 }).collect();
            let buffer = DeviceBuffer::from_slice(&all)?;
            unsafe { launch!(k<<<1, 32, 0, stream>>>(all[0], buffer.as_device_ptr()))?; }
            unsafe { hipMemcpy(out, all.as_ptr() as *const c_void, 8 * size_of::<S>(), 1) };
            assert_eq!(all[1].a as usize, 1);
            println!("{}", all[0].b);
            Ok(())
        }""",
    )
    assert reorder(project, BODY).refusal == ""


@pytest.mark.parametrize(
    ("manifest", "head", "is_refused"),
    [
        ("", "", False),
        ('[dev-dependencies]\ngpu-types.path = ".."', "", True),
        ("", '#[path = "../../k.rs"] mod k;', True),
        ("", '#[cfg_attr(unix, path = "../../k.rs")] mod k;', True),
        ("", 'include!(concat!(env!("ROOT"), "/k.rs"));', True),
    ],
)
def test_only_packages_that_can_name_it_count(project, manifest, head, is_refused):
    project.write("Cargo.toml", '[package]\nname = "gpu-types"')
    project.write("tool/Cargo.toml", f'[package]\nname = "tool"\n{manifest}')
    project.write("tool/src/main.rs", f"{head} fn f<S>(s: S) {{ transmute(s) }}")
    assert bool(reorder(project, BODY).refusal) == is_refused


def test_comments_keep_their_fields_whatever_the_line_ends(project):
    lines = [
        "#[repr(C)] pub struct S { // The struct's.",
        "\ta: u8, // größe",
        "\t#[allow(unused)] b: u64 /* b */, /** c */ c: u16 // Last,",
        "}",
    ]
    assert not reorder(project, "\r\n".join(lines)).refusal
    assert project.read("k.rs").split("\r\n")[:4] == [
        "#[repr(C)] pub struct S { // The struct's.",
        "\t#[allow(unused)] b: u64 /* b */,",
        "\t/** c */ c: u16, // Last,",
        "\ta: u8, // größe",
    ]


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (f"struct S {FIELDS}", "copy of it"),
        (f"#[repr(C)] struct S {FIELDS}", ""),
        ("fn f(s: S) -> [u8; 16] { unsafe { transmute(s) } }", "another type"),
        ('extern "C" { fn fill(s: *mut S); }', ""),
    ],
)
def test_repr_c_looks_at_other_files(project, other, reason):
    project.write("host.rs", other)
    refusal = project.fix("Add `#[repr", f"pub struct S {FIELDS}{RUST_KERNEL}", "k.rs").refusal
    assert reason in refusal and bool(reason) == bool(refusal)


def test_repr_c_is_not_added_outside_the_project(project):
    project.write("../outside/Cargo.toml", '[package]\nname = "outside"')
    project.write("../outside/src/lib.rs", f"pub struct S {FIELDS}")
    project.write("Cargo.toml", '[dependencies]\noutside.path = "../outside"')
    fix = project.fix("Add `#[repr", f"use outside::S;{RUST_KERNEL}", "src/lib.rs")
    assert "outside the project" in fix.refusal
