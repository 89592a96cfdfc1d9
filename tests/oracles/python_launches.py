"""Generates Python hosts, and finds out by running them which launches go wrong.

Each is a function `case_N` that is meant to give its kernel the numbers 3, 4 and so on.
"""

import json
import os
import random
import re
import subprocess
import sys

from tests.oracles import tools

# With the `struct` format of each, and how the kernel reads its numbers.
SCALARS = {"short": "h", "int": "i", "uint": "I", "long": "q", "float": "f", "double": "d"}
AGGREGATES = {"float2": ("a.x", "a.y"), "Pair": ("a.tag", "a.level")}
DTYPES = ("int16", "int32", "uint32", "int64", "uint64", "float32", "float64")
VALUES = (
    *(f"np.{name}(3)" for name in DTYPES),
    *("3", "3.0", "len('abc')", "6 / 2", "7 // 2", "float(np.int8(3))", "np.zeros(3).size"),
    *("np.dtype('f4').type(3)", "np.int8(3).astype('i4')", "np.array([3], 'f')[0]"),
    *("np.float32(1) + np.float32(2)", "np.array([3], np.int32)", "ctypes.c_int(3)"),
    "ctypes.c_double(3)",
)
AGGREGATE_VALUES = (
    *(
        f"np.array([(3, 4)], np.dtype([('tag', '{tag}'), ('level', '{level}')], align={align}))"
        for tag, level in (("i2", "f4"), ("i2", "i4"), ("f4", "f4"), ("i2", "f8"))
        for align in (True, False)
    ),
    *("cltypes.make_float2(3, 4)", "cltypes.make_int2(3, 4)", "np.array([3, 4], 'f')"),
    *("np.complex64(3 + 4j)", "Pair(3, 4)", "np.float32(3)"),
)
# Ways to bring the value to `LAUNCH(...)`, which takes a list.
ROUTES = (
    "LAUNCH([{value}])",
    "a = {value}\n    LAUNCH([a])",
    "a = [None]\n    a[0] = {value}\n    LAUNCH(a)",
    "a = dict(n=1)\n    a['n'] = {value}\n    LAUNCH(list(a.values()))",
    "LAUNCH([Box({value}).value])",
    "def inner(a=None):\n        if a is None: a = np.int8(0)\n        LAUNCH([a])\n    inner({value})",
    "def inner(*a): LAUNCH(a)\n    inner({value})",
)
_HEAD = """import ctypes, json, struct
import numpy as np
class Box:
    def __init__(self, value): self.value = value
"""
_OPENCL = """import pyopencl as cl
from pyopencl import cltypes
class Pair(ctypes.Structure):
    _fields_ = [("tag", ctypes.c_short), ("level", ctypes.c_float)]
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, '''{source}''').build()
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)
def arrived(case, kernel):
    cl.enqueue_copy(queue, out, seen := np.array([0.0, 4.0]))
    case()
    cl.enqueue_copy(queue, seen, out)
    return list(seen) == [3, 4]
"""
# No launch runs without a driver, so the library's own packer takes the launch's place.
_CUDA = """import cupy, cuda.core
from cupy._core._scalar import CScalar
from cuda.core._kernel_arg_handler import ParamHolder
def by_cupy(grid, block, values):
    is_array = isinstance(values[0], np.ndarray)
    packed = values[0] if is_array else CScalar(values[0])
    seen.append(packed.tobytes() if is_array else ctypes.string_at(packed.ptr, packed.dtype.itemsize))
def by_core(stream, config, kernel, value):
    packed = ParamHolder([value])
    size = ctypes.sizeof(value) if hasattr(value, "_type_") else np.asarray(value).itemsize
    seen.append(ctypes.string_at(ctypes.c_void_p.from_address(packed.ptr).value, size))
def arrived(case, kernel):
    case()
    return struct.unpack_from(FORMATS[kernel], seen.pop())[0] == 3  # It raises if bytes are lacking.
SOURCE, seen = '''{source}''', []
exec("cupy.RawKernel = lambda *_: by_cupy; cuda.core.launch = by_core")
"""
_TAIL = """
def works(case, kernel):
    try: return bool(arrived(case, kernel))
    except Exception: return False
print(json.dumps([works(globals()[f"case_{n}"], kernel) for n, kernel in enumerate(KERNELS)]))
"""


def opencl_host(seed, count):
    rng, cases = random.Random(seed), []
    reads = dict.fromkeys(SCALARS, ("a",)) | AGGREGATES
    source = "typedef struct { short tag; float level; } Pair;\n" + "".join(
        f"kernel void k_{name}(global double *out, {name} a) {{ {''.join(f'out[{n}] = {part};' for n, part in enumerate(parts))} }}\n"
        for name, parts in reads.items()
    )
    for _ in range(count):
        kernel = rng.choice(list(reads))
        value = rng.choice(VALUES if kernel in SCALARS else AGGREGATE_VALUES)
        first, style = f"k = cl.Kernel(program, 'k_{kernel}')", rng.random()
        launch = "k(queue, (1,), None, out, *\\1)"
        if style < 0.25:
            launch = "k.set_args(out, *\\1); cl.enqueue_nd_range_kernel(queue, k, (1,), None)"
        elif style < 0.5 and kernel in SCALARS:
            first += f"; k.set_scalar_arg_dtypes([None, np.{rng.choice(DTYPES)}])"
            value = rng.choice(["3", "3.0"])
        cases.append((kernel, first, launch, value))
    return _host(rng, _OPENCL.format(source=source), cases)


def cuda_host(seed, count):
    rng, cases = random.Random(seed), []
    names = {"uint": "unsigned", "long": "long long"}
    source = "".join(
        f'extern "C" __global__ void k_{n}({names.get(n, n)} a) {{}}\n' for n in SCALARS
    )
    for _ in range(count):
        kernel = rng.choice(list(SCALARS))
        launch = rng.choice(["k((1,), (1,), \\1)", "cuda.core.launch(None, None, k, *\\1)"])
        cases.append(
            (kernel, f"k = cupy.RawKernel(SOURCE, 'k_{kernel}')", launch, rng.choice(VALUES))
        )
    return _host(rng, f"FORMATS = {SCALARS}\n" + _CUDA.format(source=source), cases)


def run_on_pocl(path):
    python = tools.require("pocl")
    vendors, cache = python.parents[1] / "etc/OpenCL/vendors", path.parent / "cache"
    return _run(python, path, OCL_ICD_VENDORS=vendors, POCL_CACHE_DIR=cache, XDG_CACHE_HOME=cache)


def run_through_packers(path):
    return _run(sys.executable, path, PYTHONPATH=tools.require("cuda-python").parent)


def _host(rng, head, cases):
    functions = (
        f"def case_{n}():\n    {first}\n    "
        + re.sub(r"LAUNCH\((.*)\)", launch, rng.choice(ROUTES)).format(value=value)
        for n, (_, first, launch, value) in enumerate(cases)
    )
    kernels = f"\nKERNELS = {[each[0] for each in cases]}"
    return _HEAD + head + "\n".join(functions) + kernels + _TAIL


def _run(python, path, **variables):
    """Returns for each case whether the kernel got what was meant."""
    environment = {**os.environ, "PYTHONPATH": "", **{k: str(v) for k, v in variables.items()}}
    done = subprocess.run(
        [python, path], env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
