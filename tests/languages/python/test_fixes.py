import pytest

from tests.languages.python.hosts import CUDA

KERNELS = 'import cupy\nget = cupy.RawModule(code=open("k.cu").read()).get_function\n'


def launch(kernel, value, imports="import numpy as np"):
    return f"{imports}\n{KERNELS}def f(x): get('{kernel}')((1,), (1,), (x, {value}))\n"


@pytest.fixture(autouse=True)
def kernels(project):
    project.write("k.cu", CUDA)


@pytest.mark.parametrize(
    ("kernel", "value", "imports", "fixed"),
    [
        ("f32", "1 / len(x)", "import numpy as np", "np.float32(1 / len(x))"),
        ("f32", "numpy.float64(x)", "import numpy", "numpy.float32(x)"),
        ("i32", "2.0", "", "cupy.int32(2.0)"),
        ("f32", "2.0", "if y: import numpy as np", "cupy.float32(2.0)"),
        ("f32", "2.0", "import numpy as x", "cupy.float32(2.0)"),
    ],
)
def test_a_cast_uses_a_name_that_is_bound_there(project, kernel, value, imports, fixed):
    fix = project.fix("Convert to", launch(kernel, f"$0{value}", imports), "k.py")
    assert not fix.is_safe
    assert project.read("k.py") == launch(kernel, fixed, imports)


@pytest.mark.parametrize(
    ("value", "refusal"),
    [("2.5", "does not fit"), ("1 << 40", "does not fit"), ("len(x) / 2", "the fraction")],
)
def test_a_cast_that_loses_the_value_is_refused(project, value, refusal):
    assert refusal in project.fix("Convert to", launch("i32", f"$0{value}"), "k.py").refusal


@pytest.mark.parametrize(
    ("kernel", "value"), [("i32", "2.0 if x else 2.5"), ("f32", "1e300"), ("f32", "1e-300")]
)
def test_every_value_must_survive_a_cast(project, kernel, value):
    refusal = project.fix("Convert to", launch(kernel, f"$0{value}"), "k.py").refusal
    assert "does not fit" in refusal


def test_a_cast_needs_numpy(project):
    text = (
        "from cupy import RawKernel\nRawKernel(open('k.cu').read(), 'f32')((1,), (1,), (x, $02.0))"
    )
    assert "not surely imported" in project.fix("Convert to", text, "k.py").refusal


def test_an_array_is_not_cast(project):
    fixes = project.fixes(launch("f32", "$0cupy.zeros(1)"), "k.py")
    assert not any(title.startswith("Convert") for title in fixes)


@pytest.mark.parametrize(("level", "is_offered"), [("f4", True), ("f8", False), ("i4", False)])
def test_a_dtype_is_aligned_only_if_that_is_enough(project, level, is_offered):
    dtype = f"import numpy as np\nd = np.dtype([('tag', 'i1'), ('level', '{level}')],\n)"
    text = launch("pair", "$0np.zeros(1, d)", dtype)
    assert any(title.startswith("Align") for title in project.fixes(text, "k.py")) == is_offered
    if is_offered:
        project.fix("Align", text, "k.py")
        assert "'f4')], align=True,\n)" in project.read("k.py")
