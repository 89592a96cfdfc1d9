"""Hosts for tests, in which `«...»` marks each place that is to be reported."""

import re
from textwrap import dedent

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.registry import support_for
from abi_lsp.source.snapshot import Snapshot

CUDA = """
extern "C" __global__ void f32(float *x, float a) {}
extern "C" __global__ void f64(double *x, double a) {}
extern "C" __global__ void i32(float *x, int n) {}
extern "C" __global__ void three(float *x, int n, float a) {}
template <class T> __global__ void any(T *x, T a) {}
struct Pair { char tag; float level; };
extern "C" __global__ void pair(Pair *x, Pair a) {}
"""
OPENCL = """
kernel void f32(global float *x, float a) {}
kernel void i32(global float *x, int n) {}
kernel void shared(global float *x, local float *t) {}
kernel void vec(global float *x, float3 v) {}
typedef struct { char tag; float level; } Pair;
kernel void pair(global Pair *x, Pair a) {}
"""
HEADS = {
    "cupy": """import cupy as cp, numpy as np
SOURCE = open("k.cu").read()
module = cp.RawModule(code=SOURCE)
f32, f64, i32, three = (module.get_function(n) for n in ("f32", "f64", "i32", "three"))
x, G = cp.zeros(4, "f"), (1,)
""",
    "pycuda": """import numpy as np, pycuda.driver as drv, pycuda.gpuarray as ga
from pycuda.compiler import SourceModule
module = SourceModule(open("k.cu").read(), no_extern_c=True)
f32, three = module.get_function("f32"), module.get_function("three")
x, B = ga.zeros(4, np.float32), (1, 1, 1)
""",
    "pyopencl": """import ctypes, numpy as np, pyopencl as cl, pyopencl.array, pyopencl.cltypes
context = cl.create_some_context()
q = cl.CommandQueue(context)
program = cl.Program(context, open("k.cl").read()).build()
x, G = cl.Buffer(context, 0, 16), (1,)
""",
    "cuda-core": """import cupy as cp, numpy as np
from cuda.core import LaunchConfig, Program, ProgramOptions, launch
built = Program(open("k.cu").read(), "c++", ProgramOptions(std="c++17")).compile("cubin", name_expressions=("any<double>",))
f32, C, x = built.get_kernel("f32"), LaunchConfig(grid=1, block=1), cp.zeros(4, "f").data.ptr
""",
    "": "",
}
_MARKED = re.compile("«(.*?)»", re.DOTALL)


def reports_the_marked(project, head, text, *, is_linked=True, **settings):
    """Asserts that exactly those places have findings, and that the launches are checked."""
    project.write("k.cu", CUDA)
    project.write("k.cl", OPENCL)
    marked = HEADS[head] + dedent(text)
    source = _MARKED.sub(r"\1", marked)
    job = project.job(source, "host.py", **settings)
    report = Analysis(job).report()
    found = [f for f in report.findings if f.severity.value in ("error", "warning")]
    places = sorted({each.span for each in found})
    assert [job.text[s.start : s.end].decode() for s in places] == _MARKED.findall(marked), text
    assert report.launches
    assert any(each.is_checked for each in report.launches) == is_linked, report.launches
    return found


def read(project, text, name="host.py"):
    job = project.job(text, name)
    request = HostRequest(job.path, job.text, Snapshot(), job.surroundings, "x86_64-linux-gnu")
    return support_for(job.path).host_code(request)
