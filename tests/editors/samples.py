"""One kernel with a padded struct, in each language, and what an editor should show for it."""

from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parents[2]
CUPY_HOST = """import cupy as cp

clip = cp.RawKernel(r'''
extern "C" __global__ void clip(float *values, float level) {}
''', "clip")
clip((1,), (32,), (cp.ones(32, "f"), 0.5))
"""
CUDARC_HOST = """use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};

const SOURCE: &str = r#"
extern "C" __global__ void fade(float *values, float level) {}
"#;

fn main() {
    let context = CudaContext::new(0).unwrap();
    let ptx = cudarc::nvrtc::compile_ptx(SOURCE).unwrap();
    let fade = context.load_module(ptx).unwrap().load_function("fade").unwrap();
    let stream = context.default_stream();
    let mut pixels = stream.alloc_zeros::<f32>(32).unwrap();
    let mut builder = stream.launch_builder(&fade);
    builder.arg(&mut pixels).arg(&0.5f64);
    unsafe { builder.launch(LaunchConfig::for_num_elems(32)) }.unwrap();
}
"""
MANY_KERNELS = "".join(
    f"struct S{n} {{ int v[{25 * n}]; }}; __global__ void step{n}(S{n} s) {{}}\n"
    for n in range(1, 13)
)


class Sample(NamedTuple):
    name: str
    default_target: str
    other_target: str
    fix: str = "Reorder fields"
    fixed_text: str = "16 bytes, aligned to 8"

    @property
    def text(self):
        return (Path(__file__).parent / "sources" / self.name).read_text()


SAMPLES = (
    Sample("bodies.hip", "gfx942", "sm_90"),
    Sample("bodies.cu", "sm_80", "gfx90a"),
    Sample("bodies.cl", "gfx942", "gfx1100"),
    Sample("bodies.rs", "gfx942", "sm_90"),
    Sample("bodies.d", "sm_80", "sm_90"),
)
