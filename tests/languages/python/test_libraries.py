"""What each library makes of its arguments."""

import pytest

from tests.languages.python.hosts import reports_the_marked

PACKED = 'np.dtype([("tag", "i1"), ("level", "f4")])'
ALIGNED = 'np.dtype([("tag", "i1"), ("level", "f4")], align=True)'


@pytest.mark.parametrize(
    "text",
    [
        "f32(G, G, (x, «2.0»))",
        "f32(G, G, (x, «2»)); f32(G, G, (x, 0)); f32(G, G, (x, cp.float32(2)))",
        "f32(grid=G, block=G, args=[x, «np.float64(2)»], shared_mem=0)",
        "f32(G, G, (x, «x.size»)); f32(G, G, (x, «1 / len(x)»)); f32(G, G, (x, «float(y)»))",
        "i32(G, G, (x, 7)); i32(G, G, (x, x.shape[0] * 2)); i32(G, G, (x, «1 << 40»))",
        "i32(G, G, (x, «x.size / 2»)); i32(G, G, (x, «True»)); i32(G, G, (x, «np.int16(1)»))",
        "f32(G, G, (x, np.float32(2) * 2.0)); f32(G, G, (x, y)); f32(G, G, (x, x.dtype.type(2)))",
        "f32(G, G, (x, «x[0]»)); f32(G, G, («np.zeros(4)», np.float32(1)))",
        "f32(G, G, («cp.ones(4)», np.float32(1))); f32(G, G, (cp.empty_like(x), np.float32(1)))",
        "f64(G, G, («x.reshape(2, 2)[1:]», 1.0)); f64(G, G, (x.astype(float), 1.0))",
        "f32(G, G, (None, np.float32(1))); f32(G, G, (x.data.ptr, np.float32(1)))",
        "«f32(G, G, (x,))»; f32(G, G, (x, np.float32(1), «1»))",
        "f32(G, G, (y[0] > y[1], np.float32(1))); f32(G, G, («y is None», np.float32(1)))",
        "z = cp.zeros(1); z.dtype = 'f'; f32(G, G, (z, np.float32(1))); f32(G, G, («cp.arange(2)», 0))",
        "f32(G, G, («y.astype(float)», y.astype('f'))); f32(G, G, («y.zeros(1, dtype='d')», 0))",
        "f32(G, «(64, 32)», (x, np.float32(1)))",
        "module.get_function('«f33»')(G, G, (x,)); i32(G, G, (x, 1))",
        "try: module.get_function('f33')\nexcept Exception: i32(G, G, (x, 1))",
        "cp.RawKernel(SOURCE, 'f32')(G, G, (x, «2.0»))",
        "m = cp.RawModule(code=SOURCE, name_expressions=[f'any<{t}>' for t in ('float', 'double')])\n"
        "m.get_function('any<float>')(G, G, (x, «2.0»)); m.get_function(f'any<{y}>')(G, G, (x, 2.0))",
        f"d = {PACKED}\nmodule.get_function('pair')(G, G, («cp.zeros(1, d)», «np.zeros(1, d)»))",
        f"d = {ALIGNED}\nmodule.get_function('pair')(G, G, (cp.zeros(1, d), np.zeros(1, d)[0]))",
    ],
)
def test_cupy(project, text):
    reports_the_marked(project, "cupy", text)


@pytest.mark.parametrize(
    "text",
    [
        "f32(x, «2.0», block=B); f32(x, np.float32(2), block=B, grid=(1, 1))",
        "three(x, np.int64(1), «np.float32(2)», block=B)",
        "f32(«drv.InOut(np.zeros(4))», np.float32(2), block=B)",
        "f32.prepare('Pf'); f32.prepared_call(B, B, x.gpudata, 2.0)",
        "f32.prepare('Pd'); f32.prepared_async_call(B, B, None, x.gpudata, «2.0»)",
        "k = module.get_function('three').prepare([np.intp, 'i', np.int32]); k.prepared_call(B, B, x, 1, «2»)",
        "f32.prepare('Pf', block=B); f32.prepared_call(B, x.gpudata, 2.0)",
        "f32.prepare('Pf'); f32.prepared_call(B, y, 2.0); f32.prepared_call(B, B, y, 2.0)",
        "f32.prepare(y); f32.prepared_call(B, B, x.gpudata, 2.0)",
        "SourceModule('__global__ void k(int n) {}').get_function('k')(«np.float32(1)», block=B)",
    ],
)
def test_pycuda(project, text):
    reports_the_marked(project, "pycuda", text)


@pytest.mark.parametrize(
    "text",
    [
        "program.f32(q, G, None, x, «2.0»); program.f32(q, G, None, x, np.float32(2), wait_for=[])",
        "cl.Kernel(program, 'i32')(q, G, None, x, «np.int64(2)»)",
        "getattr(program, 'i32')(q, G, None, x, «np.float32(2)»)",
        "program.«f33»(q, G, None, x); program.f32(q, G, None, x, np.float32(2), None)",
        "program.i32(q, G, None, x, y.shape[0]); program.i32(q, G, None, x, «len(y)»)",
        "a = cl.array.zeros(q, 4, np.float32); program.f32(q, G, None, «a», np.float32(2)); program.f32(q, G, None, a.data, np.float32(2))",
        "program.shared(q, G, G, x, cl.LocalMemory(4)); program.shared(q, G, G, «cl.LocalMemory(4)», «x»)",
        "program.vec(q, G, G, x, cl.cltypes.make_float3(1, 2, 3)); program.vec(q, G, G, x, «np.zeros(3, 'f')»)",
        "program.vec(q, G, G, x, np.float32(y)); program.vec(q, G, G, x, «np.float32(1)»)",
        "k = program.f32; k.set_scalar_arg_dtypes([None, np.float32]); k(q, G, None, x, 2.0)",
        "k = program.f32; k.set_scalar_arg_dtypes([None, np.int32]); k(q, G, None, x, «2»)",
        "k = program.f32; k.set_scalar_arg_dtypes(y); k(q, G, None, x, 2.0)",
        "def typed(k): k.set_scalar_arg_dtypes([None, 'f'])\nk = program.f32; typed(k); k(q, G, None, x, 2.0)",
        "k = program.f32; k.set_args(x, «np.int32(1)»); cl.enqueue_nd_range_kernel(q, k, G, None)",
        "k = program.f32; k.set_arg(0, x); k.set_arg(1, «1.0»); cl.enqueue_nd_range_kernel(q, k, G, None)",
        "k = program.f32; k.set_arg(0, x); cl.enqueue_nd_range_kernel(q, k, G, None)",
        "ks = {k.function_name: k for k in program.all_kernels()}; ks['f32'](q, G, None, x, «np.int32(1)»)",
        "getattr(y, 'f32')(q, G, None, x, «np.int32(1)»)",
        "class P(cl.Program):\n def __init__(self, name):\n  super().__init__(y, open(name).read()); self.build()\n def run(self, name, *a): getattr(self, name)(q, G, None, *a)\nP('k.cl').run('f32', x, «2.0»)",
        "cl.Program(y, 'void f() {}\\n' + z).build().f32(q, G, None, x, «np.int32(1)»)",
        "y.f32(q, G, None, x, «np.int32(1)»)",
        "class P(ctypes.Structure):\n _fields_ = [('tag', ctypes.c_char), ('level', ctypes.c_float)]\nprogram.pair(q, G, G, x, P())",
        "class P(ctypes.Structure):\n _pack_ = 1\n _fields_ = [('tag', ctypes.c_char), ('level', ctypes.c_float)]\nprogram.pair(q, G, G, x, «P()»)",
    ],
)
def test_pyopencl(project, text):
    reports_the_marked(project, "pyopencl", text)


@pytest.mark.parametrize(
    "text",
    [
        "launch(s, C, f32, x, «2.0»); launch(s, C, f32, x, np.float32(2))",
        "launch(s, C, f32, «cp.zeros(4, 'f')», np.float32(2))",
        "launch(s, C, built.get_kernel('any<double>'), x, «np.float32(2)»)",
        "launch(s, LaunchConfig(grid=1, block=«2048»), f32, x, np.float32(2))",
    ],
)
def test_cuda_core(project, text):
    reports_the_marked(project, "cuda-core", text)


@pytest.mark.parametrize(
    ("text", "parameters"),
    [
        ("run(f32, G, x, «2.0»)", ["kernel", "block", "..."]),
        ("y.run('k.ptx', 'f32', [x, «2.0»])", ["module", "kernel", "arguments"]),
        ("run('f32')(G, G, (x, «2.0»))", ["kernel"]),
    ],
)
def test_a_wrapper_from_the_settings(project, text, parameters):
    wrapper = {"function": "run", "api": "cupy", "parameters": parameters}
    reports_the_marked(project, "cupy", text, wrappers=[wrapper])
