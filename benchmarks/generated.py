"""The same program in each language at any length, and projects of any size."""

from itertools import cycle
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


def ordinary_files(count: int) -> dict[str, str]:
    """Returns small files of five kinds, a hundred to a folder, and one kernel."""
    kinds = {
        "h": "#pragma once\n#include <stddef.h>\nint f{n}(int);\n",
        "c": '#include "f{first}.h"\n#include <stdio.h>\nint g{n}() {{ return f{first}(1); }}\n',
        "cpp": '#include "f{first}.h"\n#include <vector>\nint g{n}() {{ return f{first}(1); }}\n',
        "py": "import os\n\ndef f{n}(x):\n    return x\n",
        "rs": "pub fn f{n}(x: i32) -> i32 {{ x }}\n",
    }
    files = {
        f"src/d{n // 100}/f{n}.{suffix}": text.format(n=n, first=n - n % len(kinds))
        for n, (suffix, text) in zip(range(count), cycle(kinds.items()))
    }
    kernel = "struct Particle { float mass; };\n__global__ void step(Particle particle) {}\n"
    return files | {"Cargo.toml": CARGO_MANIFEST, "kernel.cu": kernel}


def cuda_files(count: int) -> dict[str, str]:
    header = "#pragma once\n#include <cuda_runtime.h>\n#include <vector>\nstruct Grid { int n; };\n"
    source = """#include "common.h"
struct Body{n} {{ float mass; float3 position; }};
__global__ void step{n}(Grid grid, Body{n} body, float *out) {{ out[grid.n] = body.mass; }}
void run{n}(std::vector<Body{n}> &all, float *out) {{ step{n}<<<1, 64>>>({{1}}, all[0], out); }}
"""
    return {"common.h": header} | {f"k{n}.cu": source.format(n=n) for n in range(count)}


def padded_structs(count: int) -> str:
    return "".join(
        f"struct P{n} {{ char a{n}; double b{n}; char c{n}; double d{n}; char e{n}; }};\n"
        f"__global__ void k{n}(P{n} p, double *out) {{ *out = p.b{n}; }}\n"
        for n in range(count)
    )


def copied_parameters(count: int) -> str:
    return (
        "struct T { float w[64]; };\n"
        "__device__ __noinline__ float pick(const T &t, int i) { return t.w[i]; }\n"
    ) + "".join(
        f"__global__ void k{n}(T t, int i, float *out) {{ *out = pick(t, i); }}\n"
        for n in range(count)
    )


def cupy_launches(count: int) -> str:
    function = """
def scale{n}(size):
    source = 'extern "C" __global__ void scale{n}(float *x, float by) {{ x[0] *= by; }}'
    x = cp.zeros(size, dtype=cp.float32)
    cp.RawKernel(source, "scale{n}")((1,), (64,), (x, cp.float32(2)))
"""
    return "import cupy as cp\n" + "".join(function.format(n=n) for n in range(count))


def chained_crates(count: int) -> dict[str, str]:
    """Each depends on the three before it, and its kernel takes a struct of the last."""
    files = {"Cargo.toml": '[workspace]\nmembers = ["c*"]\n'}
    for n in range(count):
        needed = "".join(f'c{m} = {{ path = "../c{m}" }}\n' for m in range(max(0, n - 3), n))
        package = f'[package]\nname = "c{n}"\nversion = "0.1.0"\nedition = "2021"\n'
        files[f"c{n}/Cargo.toml"] = f"{package}[dependencies]\n{needed}"
        files[f"c{n}/src/lib.rs"] = (
            "#[repr(C)] pub struct S { a: u64, b: u32 }\n"
            f'#[no_mangle] pub extern "gpu-kernel" fn k(s: {f"c{n - 1}::" if n else ""}S) {{}}\n'
        )
    return files
