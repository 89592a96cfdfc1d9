"""Times edits and hovers in a D module over LSP: `python -m benchmarks.d_edits [LINES]`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.lsp_client import Client, summary

HEADER = "@compute(CompileFor.deviceOnly) module particles;\nimport ldc.dcompute;\n"
SECTION = """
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


def source(lines: int, history: int) -> str:
    sections = range(-(-lines // SECTION.count("\n")))
    return HEADER + "".join(SECTION.format(n=n, history=history if n == 0 else 8) for n in sections)


def main(lines: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        path, text = root / "particles.d", source(lines, 8)
        path.write_text(text)
        kernels = [i for i, line in enumerate(text.splitlines()) if line.startswith("@kernel")]
        with Client(root, root / ".cache") as client:
            opening = client.open(path, text)
            edits, answered = [], []
            for round_ in range(100):
                edits.append(client.edit(path, source(lines, 9 + round_)))
                waited, card = client.hover(path, kernels[0], 18)
                assert "kernel `advance0`" in card
                answered.append(edits[-1] + waited)
            print(f"{text.count(chr(10))} lines, {2 * len(kernels)} functions")
            print(f"first open                {opening * 1e3:.0f} ms")
            print(f"edit to diagnostics       {summary(edits)}")
            print(f"edit to a fresh hover     {summary(answered)}")
            print(f"memory, all processes     {client.megabytes():.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
