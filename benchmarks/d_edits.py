"""Times edits and hovers in a D module over LSP: `python -m benchmarks.d_edits [LINES]`."""

import sys
from functools import partial

from benchmarks.editing import time_edits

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


if __name__ == "__main__":
    length = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    time_edits("particles.d", "@kernel", partial(source, length))
