"""How kernels and values are followed to a launch. Unmarked code works, or may."""

import pytest

from tests.languages.python.hosts import HEADS, reports_the_marked

VARIABLES = [
    "a = 2.0\nf32(G, G, (x, «a»))\na = np.float32(a)\nf32(G, G, (x, a))",
    "a, (b, *c) = 1, (np.float32(1), 2.0, 3)\nf32(G, G, (x, b))\nf32(G, G, (x, «c[0]»))",
    "a = 2.0\nif y: a = np.float32(a)\nf32(G, G, (x, a))",
    "a = 2.0 if y else 3\nf32(G, G, (x, «a»))",
    "a = 2.0\nfor _ in y: a = np.float32(a)\nf32(G, G, (x, a))",
    "a = 2.0\nfor n in range(y):\n a += 1\n f32(G, G, (x, «a»))\n f32(G, G, (x, «n»))",
    "a = 2.0\nwhile y:\n if z: f32(G, G, (x, a))\n a = np.float32(a)",
    "a = 2.0\ntry: a = np.float32(y)\nexcept E: raise\nf32(G, G, (x, a))",
    "a = 2.0\ndef cast():\n global a\n a = np.float32(a)\ncast()\nf32(G, G, (x, a))",
    "def f():\n a = 2.0\n def g():\n  nonlocal a\n  a = np.float32(1)\n g()\n f32(G, G, (x, a))",
    "a = np.float32(1)\ndef f(): f32(G, G, (x, a))\nf()\na = 2.0",
    "a = 2.0\n[f32(G, G, (x, a)) for a in y]\n(lambda a: f32(G, G, (x, a)))(y)",
    "a = 2.0\nwith y as a: f32(G, G, (x, a))",
    "a = 2.0\nmatch y:\n case [a]: f32(G, G, (x, a))",
    "a = 2.0\nif (a := y): f32(G, G, (x, a))",
    "if y: k, a = f32, np.float32(1)\nelse: k, a = f64, 1.0\nk(G, G, (z, a))",
    "if y: k, a = f32, 1.0\nelse: k, a = f64, 1.0 + 1\nk(G, G, (z, «a»))",
    "k = f32 if y else f64\na = np.float32(1) if w else 1.0\nk(G, G, (z, a))",
    "for k, a in ((f32, np.float32(1)), (f64, 1.0)): k(G, G, (z, a))",
    "for k in (f32, f64): k(G, G, (z, «1.0»))",
    "k = f32 if y else f64\nif w: k(G, G, (z, 1.0))\nelse: k(G, G, (z, np.float32(1)))",
]
LISTS = [
    "a = [x]\na.append(«2.0»)\nf32(G, G, tuple(a))",
    "a = [x, 2.0]\na[1] = np.float32(2)\nf32(G, G, a)",
    "a = [x, np.float32(1)]\na.insert(1, «2.0»)\nthree(G, G, a)",
    "a = (x,)\na += (1, «2.0»)\nthree(G, G, (*a,))",
    "a = [x]\nfor v in (1, 2): a.append(np.int32(v))\n«f32(G, G, a[:1])»",
    "a = {'x': x, 'a': None}\na['a'] = «2.0»\nf32(G, G, tuple(a.values()))",
    "a = dict(x=x, a=2.0)\na.update(a=np.float32(1))\nf32(G, G, tuple(a.values()))",
    "a = [x, 2.0]\nb = a\nb[1] = np.float32(1)\nf32(G, G, a)\nf32(G, G, b)",
    "a = [x, 2.0]\nb = a\na[1] = np.float32(1)\nf32(G, G, b)",
    "a = [x, 2.0]\ndef cast(b): b[1] = np.float32(1)\ncast(a)\nf32(G, G, a)",
    "a = [x, «2.0»]\ndef show(b): print(b)\nshow(a)\nf32(G, G, a)",
    "a = [x, 2.0]\ny(a)\nf32(G, G, a)\ni32(G, G, (x, 1))",
    "a = [x]\nif y: a.append(1)\nif z: a.append(2)\ni32(G, G, a)",
    "a = [x]\nwhile y: a.append(1)\ni32(G, G, a)",
    "k, a = i32, [x, 1]\nif y:\n k = three\n a.append(«1.0»)\nk(G, G, a)",
    "t = {'k': [x, 2.0]}\nt['k'][1] = np.float32(1)\nf32(G, G, t['k'])",
    "a = [x]\n[a.append(1) for _ in y]\ni32(G, G, a)",
    "a = [x, 1]\ny and a.pop()\ni32(G, G, a)\ni32(G, G, (x, 1))",
    "arguments = [x]\narguments.append(«2.0»)\nf32(G, G, arguments)",
    "items = [x]\nfor a in (2.0,): f32(G, G, (*items, «a»))",
    "o = dict(grid=G, block=G)\nf32(args=(x, «2.0»), **o)",
]
FUNCTIONS = [
    "def f(a=2.0): f32(G, G, (x, «a»))",
    "def f(a=2.0): f32(G, G, (x, a))\nf(np.float32(1))",
    "def f(a): f32(G, G, (x, «a»))\nf(np.float32(1))\nf(a=2.0)",
    "def f(a: float): f32(G, G, (x, «a»))",
    "def f(a=None):\n '''\n a : float, optional\n '''\n if a is None: a = np.float32(1)\n f32(G, G, (x, «a»))",
    "def f(a: float): f32(G, G, (x, a))\nf(np.float32(1))",
    "def f(a: float | None = None):\n if a is None: a = np.float32(1)\n f32(G, G, (x, «a»))\nf()",
    "from typing import Optional\ndef f(a: Optional[float] = None):\n a = np.float32(1) if a is None else a\n f32(G, G, (x, «a»))",
    "def f(a=None):\n if a is None: a = np.float32(1)\n f32(G, G, (x, a))",
    "def f(a=None):\n if a is None: a = np.float32(1)\n f32(G, G, (x, «a»))\nf()\nf(2.0)",
    "def f(a):\n if isinstance(a, float): a = np.float32(a)\n f32(G, G, (x, a))\nf(2.0)",
    "def f(a):\n if a is None: return\n f32(G, G, (x, a))\nf(None)\nf(np.float32(1))",
    "def f(a, wide):\n if wide: f64(G, G, (y, a))\n else: f32(G, G, (y, a))\nf(2.0, True)\nf(np.float32(1), False)",
    "def f(v, a):\n if v.dtype == 'd': f64(G, G, (v, a))\n else: f32(G, G, (v, a))\nf(y, 2.0)\nf(z, np.float32(1))",
    "def f(k, a): k(G, G, (y, a))\nf(f64, 2.0)\nf(f32, np.float32(1))",
    "def f(k, a): k(G, G, (y, «a»))\nf(f64, 2.0)\nf(f32, 2.0)",
    "@y\ndef f(a=2.0): f32(G, G, (x, a))\nf(2.0)",
    "def f(a): f32(G, G, (x, a))\nwith pytest.raises(E): f(2.0)",
    "def f(a): f32(G, G, (x, a)); f(a)",
    "import functools\n@functools.cache\ndef get(n): return module.get_function(n)\nget('f32')(G, G, (x, «2.0»))\nget('f64')(G, G, (y, 2.0))",
    "C = {}\ndef get(n):\n if n not in C: C[n] = module.get_function(n)\n return C[n]\nget('f32')(G, G, (x, «2.0»))\nget('f64')(G, G, (y, 2.0))",
    "C = {}\ndef get(n, t):\n k = C.get((n, t))\n if k is None: k = C[n, t] = module.get_function(n)\n return k\nget('f32', y)(G, G, (x, «2.0»))\nget('f64', y)(G, G, (y, 2.0))",
    "C = {}\ndef add(n, t): C[t, n] = module.get_function(n)\nadd('f32', y); add('three', y)\nC[y, 'f32'](G, G, (x, «2.0»))\nC[y, z](G, G, (x, 1, np.float32(1)))",
    "def load(n):\n global k\n k = module.get_function(n)\ndef f(): load('f32'); k(G, G, (y, np.float32(1)))\ndef g(): load('f64'); k(G, G, (y, 1.0))",
    "N = {np.float32: 'f32', np.float64: 'f64'}\nmodule.get_function(N[x.dtype.type])(G, G, (x, «2.0»))\nmodule.get_function(N[y])(G, G, (y, 2.0))",
    "module.get_function(f'f{x.dtype.itemsize * 8}')(G, G, (x, «2.0»))",
    "def run(k, *a): k(G, G, a)\nrun(f32, x, «2.0»)\nrun(f64, y, 2.0)",
    "def run(k, args): k(G, G, args)\ndef go(n, *a): run(module.get_function(n), (x, *a))\ngo('f32', «2.0»)\n«go('three', 1)»",
    "def run(k, *args): k(G, G, tuple(np.float32(a) if isinstance(a, float) else a for a in args))\nrun(f32, x, 2.0)\nrun(f32, x, «2»)",
    "from functools import partial\nk = partial(f32, G, G)\nk((x, «2.0»))",
]
CLASSES = [
    "class A:\n def __init__(self): self.k, self.a = f32, 2.0\n def run(self): self.k(G, G, (x, «self.a»))",
    "class A:\n def __init__(self): self.a = 2.0; self.a = np.float32(self.a)\n def run(self): f32(G, G, (x, self.a))",
    "class A:\n a = 2.0\n def set(self): self.a = np.float32(1)\n def run(self): f32(G, G, (x, self.a))",
    "class A:\n a = 2.0\n def run(self): f32(G, G, (x, self.a))\no = A()\no.a = np.float32(1)\no.run()",
    "class A:\n def set(self): self.a = np.float32(1)\n def run(self):\n  self.a = 2.0\n  self.set()\n  f32(G, G, (x, self.a))",
    "class A:\n k = None\n def run(self):\n  if self.k is None: self.k = module.get_function('f32')\n  self.k(G, G, (x, «2.0»))",
    "class A:\n def __init__(self, n): self.k = module.get_function(n)\n def run(self, a): self.k(G, G, (y, a))\nA('f64').run(2.0)\nA('f32').run(np.float32(1))",
    "class A:\n def __init__(self, n): self.k = module.get_function(n)\nclass B(A):\n def __init__(self): super().__init__('f32')\n def run(self): self.k(G, G, (x, «2.0»))\nA('f64')",
    "class A:\n def run(self): module.get_function(self.name)(G, G, (x, «2.0»))\nclass B(A): name = 'f32'",
    "class A:\n @property\n def k(self): return f32\n def run(self): self.k(G, G, (x, «2.0»))",
    "class A:\n def __init__(self): self.args = [x]; self.args.append(«2.0»)\n def run(self): f32(G, G, self.args)",
    "class A:\n def __init__(self): self.args = [x, 2.0]\n def set(self): self.args[1] = np.float32(1)\n def run(self): f32(G, G, self.args)",
    "class A:\n def __init__(self): self.args = [x, None]\n def run(self):\n  self.args[1] = «2.0»\n  f32(G, G, self.args)",
    "class A:\n def __init__(self): self.args = [x]\n def add(self): self.args.append(1)\n def run(self): i32(G, G, self.args)",
    "class A:\n def __init__(self):\n  self.ks = {}\n  for n in ('f32', 'f64'): self.ks[n] = module.get_function(n)\n def run(self): self.ks['f32'](G, G, (x, «2.0»)); self.ks['f64'](G, G, (y, 2.0))",
    "class A:\n def __init__(self):\n  for n in ('f32', 'f64'): setattr(self, n, module.get_function(n))\n def run(self): self.f32(G, G, (x, «2.0»))",
    "class K:\n def __init__(self, n): self.k = module.get_function(n)\n def __call__(self, *a): self.k(G, G, a)\nK('f32')(x, «2.0»)\nK('f64')(y, 2.0)",
    "class A:\n def load(self, n): self.k = module.get_function(n)\n def f(self): self.load('f32'); self.k(G, G, (y, np.float32(1)))\n def g(self): self.load('f64'); self.k(G, G, (y, 1.0))",
    "class A:\n def __init__(self): self.t = {}\n def run(self):\n  if y not in self.t: self.t[y] = {'k': f32}\n  self.t[y]['k'](G, G, (x, «2.0»))",
    "from dataclasses import dataclass\n@dataclass\nclass P:\n a: float\n b: float = 2.0\np = P(np.float32(1))\nf32(G, G, (x, p.a))\nf32(G, G, (x, «p.b»))",
]
TRAPS = [
    "class A:\n def __init__(self): self.a = 2.0\n def run(self): f32(G, G, (x, self.a))\nclass B(A):\n def __init__(self):\n  super().__init__(); self.a = np.float32(1)\nB().run()",
    "class A:\n def __init__(self, **kw):\n  self.a = 2.0\n  for k, v in kw.items(): setattr(self, k, v)\n def run(self): f32(G, G, (x, self.a))\nA(a=np.float32(1)).run()",
    "class A:\n def __init__(self, **kw):\n  self.a = 2.0\n  self.__dict__.update(kw)\n def run(self): f32(G, G, (x, self.a))\nA(a=np.float32(1)).run()",
    "class A:\n def __init__(self): self.a = 2.0\n def __setattr__(self, k, v): object.__setattr__(self, k, np.float32(v))\n def run(self): f32(G, G, (x, self.a))",
    "class A:\n def __init__(self):\n  self.a = 2.0\n  for n in ('a',): setattr(self, n, np.float32(getattr(self, n)))\n def run(self): f32(G, G, (x, self.a))",
    "class A:\n def __init__(self): self.a = 2.0\n @property\n def a(self): return self._a\n @a.setter\n def a(self, v): self._a = np.float32(v)\n def run(self): f32(G, G, (x, self.a))",
    "class A:\n def __init__(self, a): self.a = a\n def run(self): f32(G, G, (x, self.a))\ndef conv(o): o.a = np.float32(o.a)\no = A(2.0); conv(o); o.run()",
    "from dataclasses import dataclass\n@dataclass\nclass P:\n a: float\n def __post_init__(self): self.a = np.float32(self.a)\nf32(G, G, (x, P(2.0).a))",
    "from other import Model\nclass P(Model):\n a: np.float32\nf32(G, G, (x, P(a=2.0).a))",
    "import enum\nclass E(enum.IntEnum):\n A = 1\ni32(G, G, (x, np.int32(E.A)))\nf32(G, G, (x, E.A.value * np.float32(1)))",
    "a = [x, 2.0]\nfor i, v in enumerate(a):\n if isinstance(v, float): a[i] = np.float32(v)\nf32(G, G, a)",
    "a = {'s': 2.0}\nfor k in a: a[k] = np.float32(a[k])\nf32(G, G, (x, a['s']))",
    "a = {'s': 2.0}\na = {k: np.float32(v) for k, v in a.items()}\nf32(G, G, (x, a['s']))",
    "a = [2.0, x]\na.reverse()\nf32(G, G, a)\ni32(G, G, (x, 1))",
    "a, b = np.float32(1), 2.0\na, b = b, a\nf32(G, G, (x, b))",
    "def f(a: float, dt=np.float32): f32(G, G, (x, dt(a)))",
    "def f(n: int = 4): i32(G, G, (x, n))",
    "def f(a: float):\n assert isinstance(a, np.float32)\n f32(G, G, (x, a))",
    "def f(a):\n if type(a) is float: a = np.float32(a)\n f32(G, G, (x, a))\nf(2.0)",
    "def f(a):\n if np.isscalar(a): f64(G, G, (y, a))\n else: f32(G, G, (a, np.float32(1)))\nf(2.0)",
    "def f(v):\n if v.dtype == np.float32: f32(G, G, (v, np.float32(1)))\n else: f64(G, G, (v, 1.0))\nf(x)",
    "def f(v):\n if v.dtype.char in 'fF': f32(G, G, (v, np.float32(1)))\n elif np.issubdtype(v.dtype, np.float64): f64(G, G, (v, 1.0))\nf(x)",
    "def f(v):\n if np.iscomplexobj(v): f64(G, G, (v, 1.0))\n else: f32(G, G, (v, np.float32(1)))\nf(x)",
    "def f(v):\n if is_double(v): return f64(G, G, (v, 1.0))\n f32(G, G, (v, np.float32(1)))\nf(x)",
    "def f(v):\n match v.dtype:\n  case np.float64: f64(G, G, (v, 1.0))\n  case _: f32(G, G, (v, np.float32(1)))\nf(x)",
    "v = cp.zeros(4)\nv = cp.float32(v)\nv = cp.require(v, 'f')\nf32(G, G, (v, np.float32(1)))",
    "v = cp.zeros(4, 'f')\nv += 1.0\nw = cp.array([1, 2], 'f') * 2\nf32(G, G, (w, np.float32(1))); f32(G, G, (v, np.float32(1)))",
    "f32(G, G, (cp.zeros((2, 2), cp.float32, 'C'), np.float32(1))); f32(G, G, (cp.full(2, 1.0, 'f'), 0)); f32(G, G, (cp.ndarray(2, 'f'), 0))",
    "t = 2048 if y else 256\nf32(G, (t,), (x, np.float32(1)))\nt = 2048\nwhile t > y: t //= 2\nf32(G, (t,), (x, 0))",
]
CONDITIONS = [
    "def f(a: float = None):\n a = a or np.float32(1)\n f32(G, G, (x, «a»))",
    "def f(a: float = None):\n if a: a = np.float32(a)\n else: a = np.float32(1)\n f32(G, G, (x, a))",
    "def f(a: float):\n if a: a = np.float32(a)\n f32(G, G, (x, a))",
    "def run(*a): f32(G, G, a)\nif y: k = run\ndef f(a: float):\n if z: k(x, «a»)\n else: k(x, 0)",
    "def f(a=2.0):\n if hasattr(a, 'dtype'): f32(G, G, (x, a))",
    "def f(a=2.0):\n if abs(a) < y: f32(G, G, (x, «a»))",
    "def f(v):\n if v.dtype in y: f32(G, G, (v, 0))\nf(cp.zeros(1))\nf(x)",
    "def f(v):\n if v.dtype.str != '<f4': raise E\n f32(G, G, (v, 0))\nf(cp.zeros(1))\nf(x)",
    "def f(wide: bool):\n a = 2.0 if wide else 0\n if y: f32(G, G, (x, a))\n else: f64(G, G, (z, a))",
    "f32(G, G, (x, 2.0 if x.dtype is np.float32 else np.float32(1)))",
    "def f(a=2.0): y(a) and f32(G, G, (x, a))",
    "def f(a=2.0):\n while y(a): f32(G, G, (x, a))",
    "[module.get_function(n) for n in ('f32', 'none') if y(n)]\nf32(G, G, (x, 0))",
    "y('none') and module.get_function('none')\nf32(G, G, (x, 0))",
    "if 'none' in y: module.get_function('none')\nf32(G, G, (x, 0))",
    "if y: module.get_function('«none»')\nf32(G, G, (x, 0))",
]
# Each changes the list behind the back of its own name.
ALIASES = [
    f"a = [x]\n{change}\ni32(G, G, a)\ni32(G, G, (x, 1))"
    for change in (
        "add = a.append\nadd(1)",
        "list.append(a, 1)",
        "b = a\na = b\nb += [1]",
        "a = b = [x]\nb.append(1)",
        "b, c = a, 2\nb.append(1)",
        "b = dict(v=a)\nb['v'].append(1)",
        "b = []\nb.append(a)\nb[0].append(1)",
        "def same(v): return v\nsame(a).append(1)",
        "b = [G, G, x, 1]\ni32(b.pop(0), b.pop(0), b)\na = y",
        "class A:\n def __init__(self): self.a = [x]\n def get(self): return self.a\no = A()\no.get().append(1)\na = o.a",
    )
]
STORES = [
    f"{before}\nf32(G, G, (x, {value}))"
    for before, value in (
        ("class A: a = 2.0\nA.a = np.float32(1)", "A.a"),
        ("class A: a = 2.0\nA.b = np.float32(1)", "«A.a»"),
        ("class A:\n a = 2.0\n @classmethod\n def set(cls): cls.a = y", "A.a"),
        ("class A: a = 2.0\no = A()\nsetattr(o, y, z)", "o.a"),
        ("class A: a = 2.0\no = A()\nvars(o).update(y)", "o.a"),
        ("class A:\n def a(self): return 2.0\n def __init__(self): self.a = y", "A().a()"),
        ("@y.define\nclass A:\n a: float = 2.0", "A(z).a"),
        ("@dataclass\nclass A:\n n: ClassVar[int]\n a: float = 2.0", "A(z).a"),
        ("a = 2.0\nglobals().update(y)", "a"),
        ("a = 2.0\nfrom local_settings import *", "a"),
        ("from local_settings import *\na = 2.0", "«a»"),
    )
]


@pytest.mark.parametrize(
    "text", [*VARIABLES, *LISTS, *FUNCTIONS, *CLASSES, *TRAPS, *CONDITIONS, *ALIASES, *STORES]
)
def test_in_one_file(project, text):
    reports_the_marked(project, "cupy", text)


def test_a_kernel_and_a_base_class_in_other_files(project):
    project.write("lib/__init__.py", "from .base import *")
    project.write("lib/base.py", HEADS["cupy"] + "class A:\n def __init__(self): self.kernel = f32")
    text = "import lib\nclass B(lib.A):\n def run(self): self.kernel(lib.G, lib.G, (lib.x, «2.0»))"
    reports_the_marked(project, "", text)


def test_a_caller_in_another_file_is_pointed_to(project):
    caller = project.write("main.py", "from host import f\nf(2.0)")
    (finding,) = reports_the_marked(project, "cupy", "def f(a): f32(G, G, (x, «a»))")
    assert str(caller) in [each.span.path for each in finding.related]


def test_a_setting_of_another_module_may_be_assigned(project):
    project.write("settings.py", "A = B = 2.0")
    text = "import settings as s\ns.A = y\nf32(G, G, (x, s.A))\nf32(G, G, (x, «s.B»))"
    reports_the_marked(project, "cupy", text)


@pytest.mark.parametrize(("added", "value"), [("}", "«2.0»"), ("#define float double", "2.0")])
def test_a_wrapper_that_gives_its_source_c_linkage(project, added, value):
    project.write("plain.cu", "#include <cupy/complex.cuh>\n__global__ void k(float a) {}")
    wrapper = f"""from cupy import RawModule
def linked(text):
    lines = text.split("\\n")
    lines.insert(place, 'extern "C" {{')
    lines.append("{added}")
    return "\\n".join(lines)
class Kernel:
    def __init__(self, name, path):
        self.read(path)
        self.source = linked(self.source)
        self.build(name)
    def read(self, path): self.source = open(path).read()
    def build(self, name): self.function = RawModule(code=self.source).get_function(name)
    def __call__(self, *args, block): self.function((1,), (block,), args)
"""
    project.write("wrapper.py", wrapper)
    project.write(
        "cuda_tools.py", "from wrapper import Kernel\ndef cuda_kernel(*a): return Kernel(*a)"
    )
    text = (
        f"from cuda_tools import cuda_kernel\nk = cuda_kernel('k', 'plain.cu')\nk({value}, block=1)"
    )
    reports_the_marked(project, "", text, is_linked="«" in value)


@pytest.mark.parametrize(
    "start",
    [
        "{% if wide %}\ntypedef double T;\n{% else %}\ntypedef float T;\n{% endif %}",
        "{% if not wide %}\n#define T float\n{% else %}\n#define T double\n{% endif %}",
        "{% set name = 'float' %}\ntypedef {{name}} T;",
    ],
)
def test_a_type_that_a_template_chooses_is_unknown(project, start):
    project.write("t.cu", start + '\nextern "C" __global__ void k(T a, int n) {}')
    text = """import jinja2
source = jinja2.Template(open('t.cu').read()).render(wide=False, name='double')
cp.RawKernel(source, 'k')(G, G, (np.float32(1), «2.0»))"""
    reports_the_marked(project, "cupy", text)


def test_dtypes_may_be_declared_for_all_kernels_at_once(project):
    text = """kernels = {k.function_name: k for k in program.all_kernels()}
for k in kernels.values(): k.set_scalar_arg_dtypes([None, np.float32])
kernels['f32'](q, G, None, x, 2.0)"""
    reports_the_marked(project, "pyopencl", text)


def test_a_file_that_is_read_as_text_has_plain_line_ends(project):
    path = project.write("t.cu", "")
    path.write_bytes(b'#define T float\r\nextern "C" __global__ void k(T a, int n) {}\r\n')
    text = r"cp.RawKernel(open('t.cu').read().replace('float\n', 'double\n'), 'k')"
    reports_the_marked(project, "cupy", text + "(G, G, (1.0, «2.0»))")


def test_the_kernel_factory_of_cuml(project):
    text = """from cuml.common.kernel_utils import cuda_kernel_factory
BODY = "({0} *x, {1} a, int n) { x[0] = a; }"
def get(dtype): return cuda_kernel_factory(BODY, (dtype, np.float32), "fill")
get(x.dtype)(G, G, (x, «2.0», 1))
get(np.float64)(G, G, («x», np.float32(1), 1))
get(y)(G, G, (x, np.float32(1), «2.0»))"""
    reports_the_marked(project, "cupy", text)


def test_an_import_that_may_fail(project):
    project.write("lazy.py", "try:\n import cupy as cp\nexcept ImportError:\n import numpy as cp")
    text = "from lazy import cp\ncp.RawKernel(open('k.cu').read(), 'f32')((1,), (1,), (y, «2.0»))"
    reports_the_marked(project, "", text)


@pytest.mark.parametrize(
    "text",
    [
        "def f(k): k((1,), (1,), (x, 2.0))",
        "(f32 if y else z)(G, G, (x, 2.0))",
        "def f(*a): f32(G, G, a)",
        "with pytest.raises(E): f32(G, G, (x, 2.0))",
        "try:\n f32(G, G, (x, 2.0))\n raise AssertionError\nexcept E: pass",
        "from string import Template\ncp.RawKernel(Template(y).substitute(), 'f32')(G, G, (y, 2.0))",
        "y['f32'](G, G, (x, 2.0))",
        "import re\ncp.RawKernel(re.sub('float', 'double', SOURCE), 'f32')(G, G, (y, 2.0))",
        "for a in y: SOURCE = SOURCE.replace(a, 'double')\ncp.RawKernel(SOURCE, 'f32')(G, G, (y, 2.0))",
        "from numba import cuda\n@cuda.jit\ndef k(x): pass",
    ],
)
def test_what_cannot_be_linked_is_still_counted(project, text):
    reports_the_marked(project, "cupy", text, is_linked=False)


def test_a_syntax_error_spoils_no_other_function(project):
    reports_the_marked(project, "cupy", "def g():\n y = = 1\ndef f():\n f32(G, G, (x, «2.0»))")
