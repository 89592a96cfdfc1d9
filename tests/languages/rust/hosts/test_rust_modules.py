"""Kernels in strings and in a build's outputs, and the findings that they lead to."""

import pytest

from abi_lsp.languages.host_code import HostCode

KERNEL = 'extern "C" __global__ void k(float *x, float a, int n) {}'
HOST = """use cudarc::driver::*;
const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/k.ptx"));
{items}
fn run(c: &CudaContext, s: &CudaStream, x: &CudaSlice<f32>, n: usize) {{
    let f = c.load_module(PTX.into()).unwrap().load_function("{name}").unwrap();
    unsafe {{ s.launch_builder(&f){arguments}.launch({shape}) }};
}}"""


def host(arguments, name="k", items="", shape="cfg"):
    chain = "".join(f".arg({each})" for each in arguments.split(", "))
    return HOST.format(arguments=chain, name=name, items=items, shape=shape)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r'"a\n\x41\u{e9}\"\\"', 'a\nAé"\\'),
        ('r##"a\\n"#"##', 'a\\n"#'),
        ('"a\r\nb\\\r\n   c"', "a\nbc"),
        ('r"a\r\nb"', "a\nb"),
        ('concat!("a", 1, "b")', "a1b"),
        ('format!("{{{0}{w}{1:>4}}}", "a", n, w = 2)', "{a2{n}}"),
        ('"a T b T".replace("T", "int")', "a int b int"),
        (
            '{ let mut s = String::new(); s.push_str("a"); s += "b"; write!(s, "{n}!"); s }',
            "ab{n}!",
        ),
        ('["a", "b"].join("\\n")', "a\nb"),
        ('include_str!("k.cu")', KERNEL),
        ('std::fs::read_to_string("src/k.cu").unwrap()', KERNEL),
    ],
)
def test_the_text_of_a_string(hosts, source, expected):
    hosts.project.write("src/k.cu", KERNEL)
    text = f"""fn run(n: u32) {{ let m = c.load_module(cudarc::nvrtc::compile_ptx({source})?)?;
        m.load_function("k")?; }}"""
    ((module,),) = (each.modules for each in hosts.read(text).lookups())
    assert module.text.shown == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_parameter_is_shown_where_it_is_written(project, line_end):
    text = f'// é{line_end}const K: &str = "extern \\"C\\" __global__ \\{line_end} void k(\\tchar c, double $0d) {{}}";'
    assert "offset 8" in project.hover(text, "lib.rs").replace("Offset", "offset")


def test_a_kernel_in_a_format_is_listed_though_its_use_is_not_followed(project):
    text = 'fn source(t: &str) -> String { format!("__global__ void k({t} *x, int n) {{}}") }'
    assert list(project.explain(text, "lib.rs")) == ["k"]


@pytest.mark.parametrize(
    ("library", "code", "options", "is_open"),
    [
        ("cudarc", "compile_ptx(S)", (), False),
        (
            "cudarc",
            'compile_ptx_with_opts(S, CompileOptions { options: vec![format!("-DN={}", 4)], ..Default::default() })',
            (b"-DN=4",),
            False,
        ),
        ("cudarc", "compile_ptx_with_opts(S, options())", (), True),
        (
            "ocl",
            'Program::builder().src(S).cmplr_def("N", 4).cmplr_opt("-DA -DB").build(&c)',
            (b"-DN=4", b"-DA", b"-DB"),
            False,
        ),
        (
            "opencl3",
            'Program::create_and_build_from_source(&c, S, "-D N=4")',
            (b"-D", b"N=4"),
            False,
        ),
    ],
)
def test_options(hosts, library, code, options, is_open):
    text = f'const S: &str = "__global__ void k() {{}}"; fn main() {{ {code}; }}'
    (module,) = hosts.read(text, library).modules()
    assert (module.options, module.has_unknown_options) == (options, is_open)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (host("x, &0.5f32, &n"), []),
        (host("x, &0.5, &n"), [("launch-arg-mismatch", "&0.5")]),
        (host("x, &0.5f32, &n", name="j"), [("unknown-kernel", "j")]),
        (
            host("&s.alloc_zeros::<f64>(1)?, &0f32, &1"),
            [("launch-element-type", "&s.alloc_zeros::<f64>(1)?")],
        ),
        (
            host(
                "x, &0f32, &1",
                items="const C: LaunchConfig = LaunchConfig { block_dim: (64, 32, 1), grid_dim: (1, 1, 1) };",
                shape="C",
            ),
            [("launch-shape", "C")],
        ),
    ],
)
def test_findings(hosts, text, expected):
    assert hosts.findings(text, KERNEL) == expected


def test_a_constant_that_a_build_script_writes_leads_to_its_source(hosts):
    text = host("x, &0.5, &n").replace("PTX.into()", "generated::K.into()")
    assert hosts.findings(text, KERNEL) == [("launch-arg-mismatch", "&0.5")]


def test_a_declared_wrapper(hosts):
    wrappers = [{"function": "start", "api": "cudarc", "parameters": ["kernel", "_", "..."]}]
    text = 'fn main() { other::start("k", 1, 0u64, 2, 3) }'
    assert hosts.findings(text, KERNEL, wrappers=wrappers) == [("launch-arg-mismatch", "2")]


def test_a_slice_of_a_rust_cuda_kernel_is_two_values(hosts):
    hosts.project.write(
        "build.rs", 'fn main() { CudaBuilder::new("gpu").copy_to("out.ptx").build(); }'
    )
    hosts.project.write("gpu/Cargo.toml", '[package]\nname = "gpu"\n[dependencies]\ncuda_std = "*"')
    hosts.project.write(
        "gpu/src/lib.rs", "use cuda_std::kernel; #[kernel] pub unsafe fn k(x: &[f32], a: f32) {}"
    )
    text = """use cust::prelude::*; fn run(x: DeviceBuffer<f32>) {
        let m = Module::from_ptx(include_str!("../out.ptx"), &[])?;
        launch!(m.k<<<1, 1, 0, s>>>(x.as_device_ptr(), x.len(), 1f32))?;
        launch!(m.k<<<1, 1, 0, s>>>(x.as_device_ptr(), x.len(), 2.0))?; }"""
    assert hosts.findings(text, "", "cust") == [("launch-arg-mismatch", "2.0")]


def test_cuda_oxide(hosts):
    text = """use cuda_device::*; use cuda_core::*;
    #[repr(C)] pub struct Knobs { gain: f32 }
    #[kernel] pub fn k(knobs: &Knobs, a: f32, out: DisjointSlice<f32>) {}
    #[cuda_module] mod typed { use super::*; #[kernel] pub fn t(a: f32) {} }
    fn run(knobs: Knobs, out: DeviceBuffer<f32>) {
        cuda_launch! { kernel: k, stream: s, module: m, config: c, args: [&knobs, 1, slice_mut(out)] };
        let wide = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (2048, 1, 1) };
        m.t(&s, wide, 1.0);
    }"""
    found = [
        each
        for each in hosts.findings(text, "", "cuda-device")
        if "launch" in each[0] or "host" in each[0]
    ]
    assert sorted(found) == [
        ("host-pointer", "knobs"),
        ("launch-arg-mismatch", "1"),
        ("launch-shape", "wide"),
    ]


def test_an_ordinary_crate_is_not_parsed(hosts):
    assert type(hosts.read("fn main() { rocket.launch(1); }", "rocket")) is HostCode


def test_a_name_that_a_macro_pastes_is_found_without_its_module(hosts):
    kernels = '#define K(T) extern "C" __global__ void scale_##T(T a) {}\nK(float)'
    text = host("&0.5", name="scale_float").replace("PTX.into()", "elsewhere()")
    assert hosts.findings(text, kernels) == [("launch-arg-mismatch", "&0.5")]
