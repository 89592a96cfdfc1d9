"""Times edits and hovers in a HIP file over LSP: `python -m benchmarks.editing [LINES]`."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.lsp_client import Client, summary

HEADER = "#include <hip/hip_runtime.h>\n#include <algorithm>\n#include <vector>\n"
SECTION = """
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


def source(lines: int, history: int) -> str:
    sections = range(lines // SECTION.count("\n"))
    return HEADER + "".join(SECTION.format(n=n, history=history if n == 0 else 8) for n in sections)


def time_edits(name: str, kernel_mark: str, text_with: Callable[[int], str]) -> None:
    """`text_with` gives the file for a length of its first struct's array."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        path, text = root / name, text_with(8)
        path.write_text(text)
        kernels = [i for i, line in enumerate(text.splitlines()) if line.startswith(kernel_mark)]
        with Client(root, root / ".cache") as client:
            opening = client.open(path, text)
            edits, answered, hovers = [], [], []
            for round_ in range(100):
                edits.append(client.edit(path, text_with(9 + round_)))
                waited, card = client.hover(path, kernels[0], 18)
                assert "kernel `advance0`" in card
                answered.append(edits[-1] + waited)
                hovers.append(client.hover(path, kernels[round_ % len(kernels)], 18)[0])
            size = f"{text.count(chr(10))} lines, {2 * len(kernels)} functions"
            print(f"{size}, {len(client.diagnostics)} diagnostics")
            print(f"start to `initialize`     {client.startup_seconds * 1e3:.0f} ms")
            print(f"first open, empty cache   {opening * 1e3:.0f} ms")
            print(f"edit to diagnostics       {summary(edits)}")
            print(f"edit to a fresh hover     {summary(answered)}")
            print(f"hover                     {summary(hovers)}")
            print(f"memory, all processes     {client.megabytes():.0f} MB")


if __name__ == "__main__":
    length = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    time_edits("particles.hip", "__global__", partial(source, length))
