"""The fixes of a launch. The judge in tests/oracles/rust_launches compiles casts for real."""

import pytest

CUDA = 'extern "C" __global__ void k(float a) {}'
HOST = """use cudarc::driver::*; use ocl::*;
macro_rules! push {{ ($b:ident, $a:expr) => {{ $b.arg(&$a); }} }}
fn run(x: f64, r: &f64, n: i32) {{
    let f = c.load_module(compile_ptx(include_str!("k.cu"))?)?.load_function("k")?;
    let q = ProQue::builder().src(include_str!("k.cl")).build()?;
    let mut b = s.launch_builder(&f);
    {}
}}"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("b.arg(&$00.5); b.launch(c);", "b.arg(&0.5f32); b.launch(c);"),
        ("push!(b, $0-2); b.launch(c);", "push!(b, -2.0f32); b.launch(c);"),
        ("b.arg(&$0x); b.launch(c);", "let x_f32 = x as f32;\n    b.arg(&x_f32); b.launch(c);"),
        ("b.arg($0r); b.launch(c);", "let r_f32 = *r as f32;\n    b.arg(&r_f32); b.launch(c);"),
        (
            "s.launch_builder(&f).arg(&$0x).launch(c);",
            "s.launch_builder(&f).arg(&(x as f32)).launch(c);",
        ),
        ("f.launch(c, ($0n + 1,));", "f.launch(c, ((n + 1) as f32,));"),
        ("f.launch(c, ($0n as f64,));", "f.launch(c, (n as f32,));"),
        ("launch!(f<<<1, 1, 0, s>>>($0x));", "launch!(f<<<1, 1, 0, s>>>(x as f32));"),
        (
            'q.kernel_builder("k").arg(&$0x).build();',
            'q.kernel_builder("k").arg(x as f32).build();',
        ),
        ('q.kernel_builder("k").arg($0r).build();', None),
        ("push!(b, $0x); b.launch(c);", None),
        ("f.launch(c, &mut vec![$0x.as_kernel_param()]);", None),
        ("f.launch(c, &mut [&$0x as *const _ as *mut _]);", None),
        ("{ b.arg(&$0x); } b.launch(c);", None),
        ("#[cfg(all())] b.arg(&$0x); b.launch(c);", None),
        ('q.kernel_builder("k").arg::<f64, _>($0x).build();', None),
        ("f.launch(c, &mut [&$01.0f64 as *const f64 as *mut _]);", None),
        ("let all: (f64,) = ($01.0f64,); f.launch(c, all);", None),
    ],
)
def test_a_cast(project, before, after):
    project.write("k.cu", CUDA)
    project.write("k.cl", "__kernel void k(float a) {}")
    fix = project.fix("Convert it to `f32`", HOST.format(before), "main.rs")
    assert project.read("main.rs") == HOST.format(after or before.replace("$0", ""))
    assert bool(fix.refusal) == (after is None)


@pytest.mark.parametrize(("high", "is_offered"), [("f32", True), ("f64", False)])
def test_repr_c_is_offered_only_if_it_makes_the_layouts_equal(project, high, is_offered):
    project.write(
        "k.cu",
        'struct Op { bool on; double low; float high; };\nextern "C" __global__ void k(Op op) {}',
    )
    text = f"""use cudarc::driver::*;
struct Op {{ on: bool, low: f64, high: {high} }}
fn run(op: Op) {{ dev.get_func("m", "k")?.launch(c, ($0op,)); }}"""
    assert any("repr(C)" in title for title in project.fixes(text, "main.rs")) == is_offered
    if is_offered:
        project.fix("Add `#[repr(C)]`", text, "main.rs")
        assert "#[repr(C)]\nstruct Op" in project.read("main.rs")
        assert not project.findings(None, "main.rs")
