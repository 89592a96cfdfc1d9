"""The type of each argument. The judge in tests/oracles/rust_launches holds these to rustc's."""

import pytest

PROGRAM = """
use cudarc::driver::*;
const N: usize = 8;
type Real = f32;
struct Sizes<T> {{ rows: u32, scale: T, data: std::sync::Arc<CudaSlice<T>>, dims: [i64; 2] }}
impl<T> Sizes<T> {{ fn area(&self) -> Result<u16, Error> {{ todo!() }} }}
struct Pair(i8, f64);
enum Shape {{ Line(u8), Box {{ side: u64 }} }}
struct Owned(CudaSlice<f64>);
impl std::ops::Deref for Owned {{ type Target = CudaSlice<f64>; fn deref(&self) -> &Self::Target {{ &self.0 }} }}
trait Grid<T> {{ fn cell(&self) -> &T; }}
fn half<T>(x: T) -> T {{ x }}
fn run(s: &CudaStream, m: &CudaModule, n: usize, v: &[f32], z: &Sizes<f32>, p: Pair, shape: Shape,
       o: Option<u32>, w: Owned, c: bool, g: &impl Grid<u8>) {{
    let f = m.load_function("k").unwrap();
    {}
    unsafe {{ s.launch_builder(&f).arg({}).launch(cfg) }};
}}
"""


@pytest.mark.parametrize(
    ("before", "argument", "expected"),
    [
        ("", "&1.5", "f64"),
        ("", "&-5", "i32"),
        ("", "&0x1f32", "i32"),
        ("", "&1f32", "f32"),
        ("", "&(n as Real)", "f32"),
        ("", "&(n * 2 + 1)", "usize"),
        ("", "&(1 << n)", "?"),
        ("", "&(n > 2)", "bool"),
        ("", "&N", "usize"),
        ("", "&v.len()", "usize"),
        ("", "&v[n]", "f32"),
        ("", "&z.rows.div_ceil(4)", "u32"),
        ("", "&z.scale", "f32"),
        ("", "&z.dims[1]", "i64"),
        ("", "&z.area()?", "u16"),
        ("", "&*z.data", "CudaSlice<f32>"),
        ("", "&z.data.slice(1..)", "CudaSlice<f32>"),
        ("", "&w.slice(1..)", "CudaSlice<f64>"),
        ("", "&p.1", "f64"),
        ("", "g.cell()", "u8"),
        ("let x: *mut u8 = elsewhere();", "&mut *x", "u8"),
        ("let x: *mut u8 = elsewhere(); *x = 1u8;", "&(x as u64)", "u64"),
        ("let x: CudaSlice<f32> = s.alloc_zeros(4)?;", "&x", "CudaSlice<f32>"),
        ("", "&half(p.0)", "i8"),
        ("", "&o.unwrap_or(1)", "u32"),
        ("", "&u64::try_from(n).unwrap()", "u64"),
        ("", "&[1f32, 2.0]", "[f32; 2]"),
        ("", "&elsewhere()", "?"),
        ("let x = n.into();", "&x", "?"),
        ("let x: u64 = elsewhere();", "&x", "u64"),
        ("let x = 2.0;", "&x", "f64"),
        ('let x = 2; let y = x as u8; println!("{}", x);', "&x", "i32"),
        ("let x = 2; let y = vec![0f32; x];", "&x", "usize"),
        ("let x = 2; elsewhere(x);", "&x", "~an integer"),
        ("let x = 2.0; let y = x * v[0];", "&x", "~a floating-point number"),
        ("let x = if c { 1 } else { n };", "&x", "usize"),
        ("let mut x = 0; for i in 0..n { x += i; }", "&x", "?"),
        ("let mut x = 0u8; for i in 0..n { x += 1; }", "&x", "u8"),
        ("let (a, (b, _)) = (1u8, (2.0f32, 3));", "&b", "f32"),
        ("let Sizes { rows, .. } = z;", "rows", "u32"),
        ("let Shape::Box { side } = shape else { return };", "&side", "u64"),
        ("let x = match shape { Shape::Line(l) => l, _ => panic!() };", "&x", "u8"),
        ("let n = n as i32; { let n = 1.0f32; }", "&n", "i32"),
        ("let x = s.memcpy_stod(v)?;", "&x", "CudaSlice<f32>"),
        ("let x = s.clone_htod(&vec![1u8; n])?;", "&x", "CudaSlice<u8>"),
        ("let x = s.clone_htod(&vec![1.0; n])?;", "&x", "CudaSlice<_>"),
        ("let mut x = s.alloc_zeros::<i16>(n)?;", "&mut x", "CudaSlice<i16>"),
        ("let (x, _guard) = z.data.device_ptr(s);", "&x", "u64"),
        ("let add = |a: u8| a + 1; let x = add(1);", "&x", "u8"),
    ],
)
def test_the_type_of_an_argument(hosts, before, argument, expected):
    assert hosts.launches(PROGRAM.format(before, argument)) == [f"k({expected})"]


@pytest.mark.parametrize(
    ("host", "expected"), [("x86_64-pc-windows-msvc", "i32"), ("x86_64-unknown-linux-gnu", "i64")]
)
def test_a_long_is_the_hosts(hosts, host, expected):
    text = PROGRAM.format("", "&(n as std::ffi::c_long)")
    assert hosts.launches(text, host=host) == [f"k({expected})"]


def test_a_type_with_its_own_way_of_being_passed_is_not_its_bytes(hosts):
    own = """struct Handle { tag: u8, address: u64 }
    unsafe impl DeviceRepr for Handle { fn as_kernel_param(&self) -> *mut c_void { self.address.as_kernel_param() } }"""
    text = PROGRAM.format("let h: Handle = elsewhere();", "&h") + own
    assert hosts.launches(text) == ["k(?)"]
