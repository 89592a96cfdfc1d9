"""Times edits in a Rust file over LSP: `python -m benchmarks.rust_edits [LINES]`."""

import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from benchmarks.lsp_client import Client, summary

PAUSE_SECONDS = 0.2
MANIFEST = '[package]\nname = "particles"\nedition = "2024"\n'
HEADER = "#![no_std]\n#![feature(abi_gpu_kernel)]\n"
SECTION = """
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


def source(lines: int, history: int, statement: str = "") -> str:
    sections = range(-(-lines // SECTION.count("\n")))
    text = "".join(SECTION.format(n=n, history=history if n == 0 else 8) for n in sections)
    return HEADER + text.replace("let mut total", statement + "let mut total", 1)


def main(lines: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        path, text = root / "src" / "lib.rs", source(lines, 8)
        path.parent.mkdir()
        path.write_text(text)
        (root / "Cargo.toml").write_text(MANIFEST)
        kernel = next(i for i, line in enumerate(text.splitlines()) if "fn advance0" in line)
        with Client(root, root / ".cache") as client:
            opening = client.open(path, text)

            def timed(texts: Iterable[str]) -> tuple[list[float], list[float]]:
                """Until the diagnostics, and until a hover. Each edit finds the server at rest."""
                edits, hovers = [], []
                for each in texts:
                    time.sleep(PAUSE_SECONDS)
                    edits.append(client.edit(path, each))
                    waited, card = client.hover(path, kernel, 36)
                    assert "kernel `advance0`" in card
                    hovers.append(edits[-1] + waited)
                return edits, hovers

            rounds = range(40)
            results = {
                "a statement": timed(source(lines, 8, f"let _ = {n}; ") for n in rounds),
                "a struct": timed(source(lines, 9 + n) for n in rounds),
                "a syntax error": timed(source(lines, 8, f"if f({n} {{ ") for n in rounds),
            }
            print(f"{text.count(chr(10))} lines, {len(client.diagnostics)} diagnostics")
            print(f"first open      {opening * 1e3:.0f} ms")
            for name, (edits, hovers) in results.items():
                print(f"{name:15} diagnostics {summary(edits)}; hover {summary(hovers)}")
            print(f"memory          {client.megabytes():.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
