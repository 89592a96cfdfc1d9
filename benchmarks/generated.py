"""The same program in each language, at any length."""

from typing import NamedTuple


class Generated(NamedTuple):
    path: str
    header: str
    section: str
    lines: int  # Of a file of the usual size.

    def text(self, lines: int, history: int = 8) -> str:
        """`history` is the length of the first struct's array."""
        numbers = range(-(-lines // self.section.count("\n")))
        sections = (self.section.format(n=n, history=8 if n else history) for n in numbers)
        return self.header + "".join(sections)


_HIP = """
struct Particle{n} {{
  bool alive;
  double mass;
  float4 position;
  float history[{history}];
}};

__device__ float energy{n}(int step, Particle{n} particle, float scale) {{
  float total = 0;
  for (int i = 0; i < 8; ++i)
    total += particle.history[i] * scale;
  return total * particle.mass + particle.position.x * step;
}}

__global__ void advance{n}(float *out, bool wrap, Particle{n} particle, int count) {{
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count && particle.alive)
    out[wrap ? index % 64 : index] = energy{n}(index, particle, 0.5f);
}}

void launch{n}(float *out, std::vector<Particle{n}> &all) {{
  for (auto &particle : all)
    advance{n}<<<1, 64>>>(out, true, particle, 64);
}}
"""
_RUST = """
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Particle{n} {{
    pub alive: bool,
    pub mass: f64,
    pub position: [f32; 4],
    pub history: [f32; {history}],
}}

fn energy{n}(step: u32, particle: Particle{n}, scale: f32) -> f32 {{
    let mut total = 0.0;
    for value in particle.history {{
        total += value * scale;
    }}
    total * particle.mass as f32 + particle.position[0] * step as f32
}}

#[unsafe(no_mangle)]
pub unsafe extern "gpu-kernel" fn advance{n}(out: *mut f32, wrap: bool, particle: Particle{n}) {{
    let index = core::arch::amdgpu::workitem_id_x();
    if particle.alive {{
        let place = if wrap {{ index % 64 }} else {{ index }};
        unsafe {{ *out.add(place as usize) = energy{n}(index, particle, 0.5) }};
    }}
}}
"""
_D = """
struct Particle{n}
{{
    double mass;
    float[4] position;
    float[{history}] history;
    bool alive;
}}

/// The kinetic energy, weighted by the steps so far.
float energy{n}(int step, Particle{n} particle, float scale)
{{
    float total = 0;
    foreach (i; 0 .. 8)
        total += particle.history[i] * scale;
    return total * particle.mass + particle.position[0] * step;
}}

@kernel() void advance{n}(GlobalPointer!float result, bool wrap, Particle{n} particle, int count)
{{
    foreach (index; 0 .. count)
        if (particle.alive)
            result[wrap ? index % 64 : index] = energy{n}(index, particle, 0.5f);
}}
"""
_HIP_HEADER = "#include <hip/hip_runtime.h>\n#include <algorithm>\n#include <vector>\n"
_D_HEADER = "@compute(CompileFor.deviceOnly) module particles;\nimport ldc.dcompute;\n"
PROGRAMS = {
    "HIP": Generated("particles.hip", _HIP_HEADER, _HIP, 500),
    "Rust": Generated("src/lib.rs", "#![no_std]\n#![feature(abi_gpu_kernel)]\n", _RUST, 2000),
    "D": Generated("particles.d", _D_HEADER, _D, 2000),
}
CARGO_MANIFEST = '[package]\nname = "particles"\nedition = "2024"\n'
