"""Working code in which a careless reading would find a wrong launch."""

import pytest

CUDA = 'extern "C" __global__ void k(float a) {}'
CUDARC = """use cudarc::driver::*; // Größe
enum Kind {{ A, B }}
{items}
fn run(m: &CudaModule, w: f32, d: f64, t: bool, o: Option<&f32>, e: Kind) -> Result<(), E> {{
    let f = m.load_function("k")?;
    let mut b = s.launch_builder(&f);
    {body}
    unsafe {{ b.launch(cfg) }}?;
    Ok(())
}}"""
OCL = """use ocl::*;
{items}
fn run(n: u32) -> Result<()> {{
    let q = ProQue::builder().src(include_str!("k.cl")).build()?;
    let mut b = q.kernel_builder("k");
    {body}
    Ok(())
}}"""
OR_ELSE = "match e {{ Kind::A => {{ b.arg(&w); }} _ => {} }}"
IF_SOME = "if let Some(v) = o { b.arg(v); }"
LISTED = "let mut v = vec![d.as_kernel_param()]; {} f.launch(cfg, &mut v); b.arg(&w);"
PUSH = "macro_rules! p {{ ($b:ident) => {{ $b.arg(&{}) }} }}"


@pytest.mark.parametrize(
    ("items", "body"),
    [
        ("", OR_ELSE.format("std::process::exit(1)")),
        ("", OR_ELSE.format("{ log(); unsupported(e)?; }")),
        ("", OR_ELSE.format("other::fatal!()")),
        ("", "debug_assert!(o.is_some());" + IF_SOME),
        ("", "validate(&o)?;" + IF_SOME),
        ("", "if e == Kind::A { b.arg(&w); } else if e == Kind::B { b.arg(&w); }"),
        ("", "o.map(|v| b.arg(v)); if o.is_none() { b.arg(&w); }"),
        ("", IF_SOME + "o.unwrap_or_else(|| { b.arg(&w); &w });"),
        ("", "for each in [&mut b] { each.arg(&w); }"),
        ("", "let (each, _) = (&mut b, 1); each.arg(&w);"),
        ("", "other.push(&mut b);"),
        ("", "let mut r = Some(b); r.as_mut().unwrap().arg(&w); let mut b = r.unwrap();"),
        ("", "let mut v = vec![b]; v[0].arg(&w); v[0].launch(cfg); return Ok(());"),
        ("", LISTED.format("v[0] = w.as_kernel_param();")),
        ("", LISTED.format("(v, _) = other();")),
        ("", LISTED.format("for each in &mut v { *each = other(); }")),
        ("", LISTED.format("v = vec![w.as_kernel_param(), null_mut()];")),
        ("", 'for z in ["k", "absent"] { if has(z) { m.load_function(z)?; } } b.arg(&w);'),
        ("", "let a = 1.5; other.run().launch(a); b.arg(&a);"),
        ("", "cfg_if! { if #[cfg(a)] { let d = w; } else { let d = 0f32; } } b.arg(&d);"),
        ("", "let p = P { #[cfg(a)] v: w, #[cfg(not(a))] v: d }; b.arg(&p.v);"),
        ("", PUSH.format("1f32") + "p!(b);" + PUSH.format("1f64")),
        (f"#[cfg(a)] {PUSH.format('1f32')} #[cfg(not(a))] {PUSH.format('1f64')}", "p!(b);"),
        ("", PUSH.format("w") + "let w = d; p!(b);"),
        ("type R = f64;", "{ type R = f32; b.arg(&(d as R)); }"),
        ("type R = f32;", "{ type R = f64; } b.arg(&(d as R));"),
        ("const A: f64 = 1.0;", "{ const A: f32 = 1.0; b.arg(&A); }"),
        ("const A: f64 = 1.0;", "static A: f32 = 1.0; b.arg(&A);"),
        ("#[derive(Deref)] struct Z(f64, #[deref] f32);", "b.arg(&*Z(d, w));"),
        ("#[derive(AsRef)] struct Z(f64, #[as_ref] f32);", "b.arg(Z(d, w).as_ref());"),
        ("#[should_panic]", 'm.load_function("absent").unwrap();'),
    ],
)
def test_cudarc_is_quiet(hosts, items, body):
    assert hosts.findings(CUDARC.format(items=items, body=body), CUDA) == []


@pytest.mark.parametrize(
    "body",
    [
        IF_SOME,
        "validate(&e)?;" + IF_SOME,
        OR_ELSE.format("{}"),
        LISTED.format(""),
        "let D = d; b.arg(&D);",
        "{ type R = f64; b.arg(&(w as R)); }",
        "{ const A: f64 = 1.0; b.arg(&A); }",
        PUSH.format("d") + "let d = w; p!(b);",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_is_like_it_and_wrong_is_reported(hosts, body, line_end):
    text = "\ufeff" + CUDARC.format(items="", body=body).replace("\n", line_end)
    assert [rule for rule, _ in hosts.findings(text, CUDA)] == ["launch-arg-mismatch"]


@pytest.mark.parametrize(("before", "count"), [("", 1), ("cuMemHostRegister_v2(p, 16, 2);", 0)])
def test_a_vector_that_is_registered(hosts, before, count):
    body = f"let v = vec![w]; let p = v.as_ptr(); {before} b.arg(&p);"
    kernel = CUDA.replace("float a", "float *a")
    assert len(hosts.findings(CUDARC.format(items="", body=body), kernel)) == count


@pytest.mark.parametrize(
    ("items", "body", "count"),
    [
        ("", "b.arg(usize::MAX).build()?;", 1),
        ("", "b.arg(usize::BITS).build()?;", 0),
        ("", "b.arg(f64::DIGITS).build()?;", 0),
        ("", "b.arg(8u64.checked_ilog2().unwrap()).build()?;", 0),
        ("", "b.arg(other().len()).build()?;", 1),
        ("impl G { fn len(&self) -> u32 { 1 } }", "b.arg(other().len()).build()?;", 0),
        ("", "let g: far::Grid = other(); b.arg(g.count()).build()?;", 0),
        ("", 'b.arg_scl_named::<u32>("n", None).build()?;', 0),
        ("", "let a = 1; b.arg::<u32, _>(a).build()?;", 0),
        ("", "b.build().unwrap_err();", 0),
        ("", "assert!(b.arg(n).build()?.set_arg(0, 1u8).is_err());", 0),
        ("", "if b.build().is_err() {}", 1),
    ],
)
def test_ocl(hosts, items, body, count):
    text = OCL.format(items=items, body=body)
    assert len(hosts.findings(text, "__kernel void k(uint n) {}", "ocl", "k.cl")) == count
