@compute(CompileFor.deviceOnly) module waves;

import ldc.dcompute;

// LDC writes the padding out as bytes and forgets `align`, so a kernel takes this at any 4 bytes.
align(16) struct Source
{
    float x, y, amplitude, phase;
}

struct Medium(size_t layers)
{
    float[layers] speed;
    float[layers] damping;
}

// 16 bytes travel as one LLVM value. 72 bytes are over the threshold of 64, and go `byval`.
float height(Source source, Medium!9 medium, float distance)
{
    return source.amplitude * medium.damping[0] / (1 + distance / medium.speed[0]);
}

@kernel() void ripple(GlobalPointer!float heights, uint count, Source source, Medium!9 medium)
{
    foreach (i; 0 .. count)
        heights[i] = height(source, medium, i);
}
