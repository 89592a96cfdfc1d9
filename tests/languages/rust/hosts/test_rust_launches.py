"""Which kernel each launch starts, and with which list."""

import time

import pytest

CUDARC = """
use cudarc::driver::*;
{items}
fn run(s: &CudaStream, m: &CudaModule, dev: &CudaDevice, n: u32, x: f32, c: bool, d: bool) -> Result<(), E> {{
    let f = m.load_function("k")?;
    let mut b = s.launch_builder(&f);
    {body}
    Ok(())
}}
"""
GO = "unsafe { b.launch(cfg) }?;"
PUSH = "macro_rules! push { ($b:ident, $($a:expr),*) => { $(let n = $a; $b.arg(&n);)* }; }"


@pytest.mark.parametrize(
    ("items", "body", "expected"),
    [
        ("", f"b.arg(&n); b.arg(&x).arg(&c); {GO}", ["k(u32, f32, bool)"]),
        (
            "",
            f"let r = &mut b; r.arg(&n); let q = r.arg(&x); q.arg(&n); {GO}",
            ["k(u32, f32, u32)"],
        ),
        ("", f"if c {{ b.arg(&n); }} else {{ b.arg(&x); }} {GO}", ["k(u32|f32)"]),
        ("", f"b.arg(&n); if c {{ b.arg(&x); }} {GO}", ["k(u32)", "k(u32, f32)"]),
        ("", f"if c {{ b.arg(&n); }} if !c {{ b.arg(&x); }} {GO}", ["k(f32)", "k(u32)"]),
        (
            "",
            f"b.arg(&n); if n > 2 {{ b.arg(&x); }} if n < 3 {{ b.arg(&x); }} {GO}",
            ["k(u32, ...)"],
        ),
        ("", f"if c {{ b.arg(&x); return Ok(()); }} b.arg(&n); {GO}", ["k(u32)"]),
        ("", f"for each in [&n, &n] {{ b.arg(each); }} {GO}", ["k(u32, u32)"]),
        ("", f"b.arg(&n); for e in more() {{ b.arg(e); }} b.arg(&x); {GO}", ["k(u32, ...)"]),
        ("", f"b.arg(&n); for _ in 0..n {{ {GO} }}", ["k(u32)"]),
        ("", f"b.arg(&n); elsewhere(&mut b); {GO}", ["k(u32, ...)"]),
        ("", f"b.arg(&n); elsewhere!(b); {GO}", ["k(u32, ...)"]),
        ("", f"b.arg(&n); b.elsewhere(); {GO}", ["k(u32, ...)"]),
        ("", f"b.arg(&n); more().for_each(|e| {{ b.arg(e); }}); {GO}", ["k(u32, ...)"]),
        ("", f"let mut add = |v| {{ b.arg(v); }}; add(&n); add(&n); {GO}", ["k(u32, u32)"]),
        ("", f'#[cfg(feature = "a")] b.arg(&n); {GO}', ["k()", "k(u32)"]),
        (PUSH, f"push!(b, x, n); b.arg(&n); {GO}", ["k(f32, u32, u32)"]),
        ("fn add(b: &mut LaunchArgs, v: &u8) { b.arg(v); }", f"add(&mut b, y); {GO}", ["k(u8)"]),
        ("fn go(mut b: LaunchArgs) { unsafe { b.launch(cfg) }; }", "b.arg(&n); go(b);", ["k(u32)"]),
        (
            "fn go(s: &S, f: &CudaFunction, fill: impl FnOnce(&mut LaunchArgs)) {"
            " let mut b = s.launch_builder(f); fill(&mut b); unsafe { b.launch(cfg) }; }",
            "go(s, &f, |b| { b.arg(&x); });",
            ["k(f32)"],
        ),
        (
            "macro_rules! go { ($s:expr, $f:expr; $($a:expr),*) => {"
            " unsafe { $s.launch_builder(&$f)$(.arg($a))*.launch(cfg) } } }",
            "go!(s, f; &n, &1.0)?; go!(s, f; &x)?;",
            ["k(f32)", "k(u32, f64)"],
        ),
        (
            "struct Two(u8, u8); unsafe impl<'a> PushKernelArg<&'a Two> for LaunchArgs<'a> {"
            " fn arg(&mut self, t: &'a Two) -> &mut Self { self.arg(&t.0).arg(&t.1) } }",
            f"b.arg(&Two(1, 2)).arg(&n); {GO}",
            ["k(u8, u8, u32)"],
        ),
        ("", "unsafe { f.launch(cfg, (n, 2, x)) };", ["k(u32, i32, f32)"]),
        (
            "",
            "let p = (n, 2.0); unsafe { f.clone().launch_on_stream(s, cfg, p) };",
            ["k(u32, f64)"],
        ),
        (
            "",
            "let mut p = vec![n.as_kernel_param()]; p.push((&x) as *const _ as *mut c_void);"
            " unsafe { f.launch(cfg, &mut p) };",
            ["k(u32, f32)"],
        ),
        (
            "",
            "let mut p = vec![n.as_kernel_param()]; p.extend(more()); unsafe { f.launch(cfg, &mut p) };",
            ["k(...)"],
        ),
        (
            "fn go<P>(f: CudaFunction, p: P) where CudaFunction: LaunchAsync<P> { unsafe { f.launch(cfg, p) }; }",
            "go(f, (n, x));",
            ["k(u32, f32)"],
        ),
        ("", "unsafe { elsewhere().launch(cfg) };", ["?(...)"]),
        ("", "launch!(some_function, n);", []),
        (
            "",
            "let mut v = vec![];" + "if e() { v.push(1u8); }" * 20 + f"b.arg(&v.len()); {GO}",
            ["k(usize)"],
        ),
        (  # Its callers know which variant each kernel gets.
            "enum Any { A(u8), B(f32) } fn add(b: &mut LaunchArgs, v: &Any) {"
            " match v { Any::A(v) => b.arg(v), Any::B(v) => b.arg(v) }; }",
            f"add(&mut b, elsewhere()); {GO}",
            ["k(~u8|~f32)"],
        ),
        (
            "struct Own<'a> { inner: LaunchArgs<'a> } impl Own<'_> {"
            " fn new(s: &S, f: &CudaFunction) -> Self { Self { inner: s.launch_builder(f) } }"
            " fn keep<T>(&mut self, v: T) { let p: *const T = stash(v); self.inner.arg(p.as_ref().unwrap()); }"
            " fn int(&mut self, v: u32) { self.keep(v as i32) }"
            " fn start(&mut self) { self.inner.launch(cfg); } }",
            "let mut own = Own::new(s, &f); own.int(n); own.keep(x); own.start();",
            ["k(i32, f32)"],
        ),
        (
            "fn all(m: &M, names: &[&str]) -> HashMap<String, CudaFunction> { let mut map = HashMap::new();"
            " for name in names { map.insert(name.to_string(), m.load_function(name)?); } map }",
            'all(m, elsewhere())["j"].launch(cfg, (n,));',
            ["j(u32)"],
        ),
        (
            "",
            "for (i, (a, e)) in izip!(0..n, [x].iter()).enumerate() { f.launch(cfg, (i, a, *e)); }",
            ["k(usize, u32, f32)"],
        ),
        (
            "",
            "let mut p = vec![]; for e in more() { p.push(n.as_kernel_param()); } f.launch(cfg, &mut p);",
            ["k(...)"],
        ),
        (
            "",
            "let mut all = vec![]; for _ in 0..n { all.push(f.clone()); } all[1].launch(cfg, (n,));",
            ["k(u32)"],
        ),
        (
            "",
            "let all: Vec<_> = (0..n).map(|_| f.clone()).collect(); for g in &all { g.launch(cfg, (x,)); }",
            ["k(f32)"],
        ),
    ],
)
def test_the_list_of_arguments(hosts, items, body, expected):
    assert hosts.launches(CUDARC.format(items=items, body=body)) == expected


def launch(name, arguments="&n"):
    return f"unsafe {{ s.launch_builder(&m.load_function({name})?).arg({arguments}).launch(cfg) }};"


@pytest.mark.parametrize(
    ("items", "body", "expected"),
    [
        ("", launch('if c { "a" } else { "b" }'), ["a(u32)", "b(u32)"]),
        ("", launch('&format!("k_{n}_{}", 4)'), ["k_{n}_4(u32)"]),
        ("", launch('concat!("k_", stringify!(f32))'), ["k_f32(u32)"]),
        ('const ALL: [&str; 2] = ["a", "b"];', launch("ALL[1]"), ["b(u32)"]),
        ('static ALL: &[&str] = &["a", "b"];', launch("ALL[n as usize]"), ["a|b(u32)"]),
        (
            'fn name(r: &str) -> String { r.to_owned() + "_f32" }',
            launch('&name("k")'),
            ["k_f32(u32)"],
        ),
        (
            "",
            'let (name, wide) = match n { 1 => ("a", true), 2 => ("b", false), _ => return Err(E) };'
            f"if wide {{ {launch('name', '&x')} }} else {{ {launch('name')} }}",
            ["a(f32)", "b(u32)"],
        ),
        (  # The two conditions may always agree.
            "",
            f'let name = if n > 4 {{ "a" }} else {{ "b" }}; if n >= 5 {{ {launch("name")} }}',
            ["a|b(u32)"],
        ),
        (
            "",
            'let f = m.load_function(if c { "a" } else { "b" })?; let mut b = s.launch_builder(&f);'
            f" if d {{ b.arg(&n); }} else {{ b.arg(&x); }} {GO}",
            ["a(~u32|~f32)", "b(~u32|~f32)"],
        ),
        (
            f"fn go(s: &S, m: &CudaModule, name: &str, n: u8) {{ {launch('name')} }}",
            'go(s, m, "a", 1); go(s, m, "b", 2);',
            ["a(u8)", "b(u8)"],
        ),
        (
            f"fn go<T>(s: &S, m: &CudaModule, name: &str, n: T) {{ {launch('name')} }}"
            "fn outer<U>(s: &S, m: &CudaModule, name: &str, n: U) { go(s, m, name, n) }",
            'go(s, m, "a", n); outer(s, m, "b", x);',
            ["a(u32)", "b(f32)"],
        ),
        (
            'trait Named { const NAME: &str; } impl Named for f32 { const NAME: &str = "a"; }'
            'impl Named for f64 { const NAME: &str = "b"; }'
            f"fn go<T: Named>(s: &S, m: &CudaModule, n: T) {{ {launch('T::NAME')} }}",
            "",
            ["a(f32)", "b(f64)"],
        ),
        (
            "macro_rules! typed { ($f:ident, $t:ty, $name:literal) => {"
            f" fn $f(s: &S, m: &CudaModule, n: $t) {{ {launch('$name')} }} }} }}"
            'typed!(a, u8, "a"); typed!(b, f64, "b");',
            "",
            ["a(u8)", "b(f64)"],
        ),
    ],
)
def test_the_name_of_the_kernel(hosts, items, body, expected):
    assert hosts.launches(CUDARC.format(items=items, body=body)) == expected


GPU = """
use cudarc::driver::*;
pub struct Kernels { pub add: CudaFunction, pub late: Option<CudaFunction>, pub all: HashMap<String, CudaFunction> }
impl Kernels {
    pub fn new(m: &CudaModule) -> Result<Self, E> {
        let get = |name: &str| m.load_function(name).map_err(E::from);
        let mut all = HashMap::new();
        for name in ["one", "two"] { all.insert(name.to_string(), get(name)?); }
        Ok(Self { add: get("add")?, late: None, all })
    }
    pub fn finish(&mut self, m: &CudaModule) { self.late = Some(m.load_function("late").unwrap()); }
}
"""


@pytest.mark.parametrize(
    ("handle", "expected"),
    [
        ("&self.kernels.add", "add"),
        ("self.kernels.late.as_ref().unwrap()", "late"),
        ('&self.kernels.all["two"]', "two"),
        ('self.kernels.all.get("one").ok_or(E)?', "one"),
        ('&self.kernels.all["three"]', "?"),
    ],
)
def test_a_handle_in_a_field_of_another_file(hosts, handle, expected):
    text = f"""mod gpu; struct App {{ kernels: std::sync::Arc<gpu::Kernels>, n: u32 }}
    impl App {{ fn step(&mut self) {{ unsafe {{ s.launch_builder({handle}).arg(&self.n).launch(cfg) }}; }} }}"""
    (found,) = hosts.launches(text, gpu=GPU)
    assert found.startswith(f"{expected}(")


@pytest.mark.parametrize(
    ("use", "must_succeed"),
    [
        ('m.load_function("a")?;', True),
        ('m.load_function("a").map_err(E::from).expect("it");', True),
        ('let f = m.load_function("a").ok();', False),
        ('if let Ok(f) = m.load_function("a") {}', False),
        ('dev.load_ptx(P.into(), "m", &["a"])?;', True),
        ('get(m, "a")?;', True),
        ('get(m, "a").is_ok();', False),
    ],
)
def test_a_probe_may_fail(hosts, use, must_succeed):
    items = "fn get(m: &CudaModule, name: &str) -> Result<F, E> { Ok(m.load_function(name)?) }"
    lookups = hosts.read(CUDARC.format(items=items, body=use)).lookups()
    assert [each.must_succeed for each in lookups if each.names[0].data == b"a"] == [must_succeed]


OCL = """use ocl::*;
fn main() {{ let q = ProQue::builder().src(S).build()?; let v = q.create_buffer::<f32>()?; {} }}"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            'q.kernel_builder("k").arg(&v).arg(1.0).arg_local::<f32>(4).arg(None).build()?;',
            ["k(Buffer<f32>, f64, local memory, None)"],
        ),
        (
            'let mut b = Kernel::builder(); b.name("k").program(&p).arg(prm::Float3::new(a, b, c)); b.build()?;',
            ["k([f32; 4])"],
        ),
        (
            'let k = q.kernel_builder("k").arg(&v).arg_named("n", 0u32).build()?;'
            ' k.set_arg("n", 2i64)?; k.set_arg(0, &v)?;',
            ["k(1: i64, ...)", "k(Buffer<f32>, ...)", "k(Buffer<f32>, u32)"],
        ),
        (
            'q.kernel_builder("k").arg(&Buffer::builder().len(2).fill_val(0u8).build()?).build()?;',
            ["k(Buffer<u8>)"],
        ),
    ],
)
def test_ocl(hosts, body, expected):
    assert hosts.launches(OCL.format(body), "ocl") == expected


def test_opencl3(hosts):
    text = """use opencl3::*; fn main() {
        let k = Kernel::create(&program, "k")?;
        let v = Buffer::<cl_float>::create(&context, 0, 4, null_mut())?;
        let n: cl_uint = 4;
        ExecuteKernel::new(&k).set_arg(&v).set_arg(&n).set_arg_local_buffer(8).enqueue_nd_range(&q)?;
        k.set_arg(1, &2.0)?;
    }"""
    expected = ["k(1: f64, ...)", "k(Buffer<f32>, u32, local memory)"]
    assert hosts.launches(text, "opencl3") == expected


def test_cust(hosts):
    text = """use cust::prelude::*; fn main() {
        let v = DeviceBuffer::from_slice(&[1f32])?;
        let f = module.get_function("a")?;
        unsafe { launch!(f<<<1, (2, 2), 0, stream>>>(v.as_device_ptr(), v.len(),))?; }
        unsafe { cust::launch!(module.b<<<1, 2, 0, stream>>>(1.0))?; }
    }"""
    assert hosts.launches(text, "cust") == ["a(DevicePointer<f32>, usize)", "b(f64)"]


@pytest.mark.parametrize(
    "body",
    [
        "".join(f"if c{n}() {{ b.arg(&n); }}" for n in range(60)) + GO,
        'let a = "x";' + 'let a = format!("{a}{a}");' * 60 + launch("&a"),
        "let a = 1u8;" + "let a = a + 1;" * 3000 + launch('"k"', "&a"),
        "b" + ".arg(&n)" * 3000 + ";" + GO,
        "(" * 2000 + launch('"k"').rstrip(";") + ")" * 2000 + ";",
        "macro_rules! again { () => { again!(); again!(); b.launch(cfg); } } again!();",
    ],
    ids=["branches", "doubling", "variables", "chain", "brackets", "macros"],
)
def test_time_is_bounded(hosts, body):
    start = time.process_time()
    assert hosts.launches(CUDARC.format(items="", body=body))
    assert time.process_time() - start < 10


@pytest.mark.parametrize(
    "half_typed",
    ["write!(, a);", "assert!(,);", "matches!(,);", "cuda_launch! { kernel: k, args: [, 1] };"],
)
def test_a_macro_that_is_being_typed(hosts, half_typed):
    assert "k()" in hosts.launches(CUDARC.format(items="", body=half_typed + GO))
