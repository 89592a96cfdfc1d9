"""A Python float travels as a double, so the kernel reads 2.0 as 0.0."""

from pathlib import Path

import cupy as cp

source = Path(__file__).with_name("clip.cu").read_text()
clip = cp.RawKernel(source, "clip")
values = cp.arange(32, dtype=cp.float32)
clip((1,), (32,), (values, 2.0))
