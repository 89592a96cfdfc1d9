import pytest

KERNEL = 'extern "gpu-kernel" fn k() {}\n'


@pytest.mark.parametrize(
    ("declarations", "size"),
    [
        ("mod a { pub type T = u8; } use a::*; type T = u16;", 2),
        ("mod a { type T = u8; } mod b { pub type T = u32; } use a::*; use b::*;", 4),
        ("use inner::*; use a::*; mod a { pub mod inner { pub type T = u64; } }", 8),
        ("mod a { pub use super::*; pub type T = u16; } pub use a::*;", 2),
        ("mod a { pub type U = u8; } use a::{self as b}; use b::U as T;", 1),
        ("mod a { pub fn T() {} } mod b { pub type T = u32; } use a::T; use b::*;", 4),
        ("use core::f32; type T = f32;", 4),
        ("struct u8(u64); type T = u8;", 8),
        ("type Result<A> = core::option::Option<A>; type T = Result<&'static u8>;", 8),
        ("extern crate half as h; mod a { pub type T = h::bf16; } use a::T;", 2),
        ("struct T { next: Option<Box<T>>, last: *mut Self }", 16),
        ("enum Mode { A = 2, B } type T = [u8; Mode::B as usize];", 3),
        ('#[cfg(target_arch = "amdgpu")] type T = u8; #[cfg(target_os = "cuda")] type T = u16;', 1),
        ('#[cfg_attr(feature = "serde", derive(Serialize))] struct T(u8);', 1),
    ],
)
def test_resolution(measure, declarations, size):
    assert measure(declarations) == size


@pytest.mark.parametrize(
    ("declarations", "reason"),
    [
        ("type T = real!();", "macro `real!`"),
        ("#[bitfield] struct T { a: u8 }", "may rewrite"),
        ("const fn n() -> usize { 1 } type T = [u8; n()];", "compile time"),
        ("type T = <u8 as Widen>::Wide;", "traits"),
        ("struct T { a: u8, #[cfg(wide)] b: u64 }", "cfg(wide)"),
        ("#[cfg_attr(wide, repr(align(8)))] struct T(u8);", "cfg(wide)"),
        ("#[cfg(wide)] type T = u64; #[cfg(not(wide))] type T = u8;", "cfg(wide)"),
        ("mod a { pub type T = u8; } mod b { pub type T = u16; }"
         "#[cfg(wide)] use a::*; #[cfg(not(wide))] use b::*;", "cfg(wide)"),
        ("mod a { pub type T = u8; } use a::*; #[cfg(wide)] type T = u64;", "cfg(wide)"),
        ("use other::*; type T = f16;", "glob"),
        ("use other::Option; type T = Option<u8>;", "`other`"),
        ("type T = Vec<u8>;", "`Vec`"),
        ("type T = [u8; 1 - 2];", "overflows"),
        ("#[repr(packed, align(8))] struct T(u8);", "rejects"),
    ],
)  # fmt: skip
def test_what_cannot_be_known_says_why(measure, declarations, reason):
    assert reason in measure(declarations)


@pytest.mark.parametrize(
    ("declarations", "size"),
    [
        ("type T = &'static other::Text;", None),
        ("type Alias = other::Text; type T = *const Alias;", None),
        ("struct S(u8, other::Text); type T = *const S;", None),
        ("struct S<U: ?Sized>(U); type T = *const S<other::Text>;", None),
        ("type Same<U> = U; type T = *const Same<other::Text>;", None),
        ("type T = *const (u8, other::Text);", None),
        ("type T = Box<other::Text>;", None),
        ("type T = *const core::cell::RefCell<other::Text>;", None),
        ("struct T { text: *const text!() }", None),
        ("struct S { a: u8, #[cfg(long)] b: [u8] } type T = *const S;", None),
        ("struct S { a: [u8], #[cfg(long)] b: u8 } type T = *const S;", None),
        ("type T = &'static (impl Send + ?Sized);", None),
        ("type T = &'static [other::Text];", 16),
        ("type T = *const core::cell::RefCell<str>;", 16),
        ("struct S(other::Text, u8); type T = *const S;", 8),
        ("struct S { a: u8, #[cfg(long)] b: u64 } type T = *const S;", 8),
        ("#[derive(Clone)] struct S(other::Text); type T = *const S;", 8),
        ("struct S<U>(U); type T = *const S<other::Text>;", 8),
        ("enum E { A(other::Text) } type T = *const E;", 8),
        ("type T = *const [other::Text; 2];", 8),
        ("type T = core::sync::atomic::AtomicPtr<other::Text>;", 8),
        ("type T = &'static Vec<other::Text>;", 8),
        ("type T = &'static std::sync::Arc<str>;", 8),
        ("type T = *mut cuda_device::barrier::Barrier;", 8),
    ],
)
def test_a_pointer_is_thin_only_if_its_target_must_be_sized(measure, declarations, size):
    found = measure(declarations, targets=["sm_80"])
    assert found == size if size else isinstance(found, str)


def test_generic_parameters_are_unknown_but_quiet(project):
    text = 'extern "gpu-kernel" fn k<T, U: ?Sized, const N: usize>(a: &[T], b: &U, c: [u8; N]) {}'
    assert [each["size"] for each in project.explain(text, "k.rs")["k"]["params"]] == [
        16,
        None,
        None,
    ]
    assert project.check("unresolved-type", text, "k.rs") == []


def test_an_opaque_result_is_unknown_but_quiet(project):
    text = f"{KERNEL}fn f() -> impl Copy {{ 1 }} async fn g() {{}}"
    functions = project.explain(text, "k.rs")
    assert [functions[name]["return"]["pass"] for name in "fg"] == ["unknown"] * 2
    assert project.findings(text, "k.rs") == ()


def test_items_inside_a_function_have_their_own_scope(project):
    text = f"{KERNEL}type T = u8; fn outer(a: T) {{ type T = u64; fn inner(a: T) {{}} }}"
    functions = project.explain(text, "k.rs")
    assert [functions[name]["params"][0]["size"] for name in ("outer", "inner")] == [1, 8]


def test_hovers_on_calls_types_and_parameters(project):
    project.write("maths.rs", "pub fn far(a: f32) {}")
    text = f"""{KERNEL}mod maths; struct P<T>(T, u8); fn near(p: P<u64>) {{}}
    fn caller() {{ near(todo!()); maths::far(1.0); }}
    fn hidden() {{ let near = |_| (); near(1); }}"""

    def hover(at):
        return project.hover(text.replace(at, "$0" + at, 1), "k.rs")

    assert hover("near(todo").startswith("device function `near`")
    assert hover("far(1.0").startswith("device function `far`")
    assert hover("P<u64>").startswith("struct `P<u64>`")
    assert hover("p: P").startswith("parameter `p`")
    assert hover("near(1)") is None


def test_inlay_hints_show_offsets_and_holes(project):
    text = '#[repr(C)] struct P { a: u8, b: u32 } extern "gpu-kernel" fn k(n: u8, p: P) {}'
    hinted = project.hinted(text, "k.rs", compiler="rustc-latest")
    assert "a: u8,«+3 bytes padding»" in hinted and "n«@0»: u8, p«@4»" in hinted


def test_an_imported_function_hides_no_module_of_its_name(measure):
    text = """mod floats {
        mod scalar { pub mod mat4 { pub struct Mat4([f32; 16]); pub fn mat4() {} } }
        use scalar::*;
        pub use mat4::{mat4, Mat4};
    }
    pub use floats::*;"""
    assert measure(text, "Mat4") == 64
