"""The text of a module is what Python would make, and each byte knows its place."""

import random
import string
import textwrap
import warnings

import pytest

from tests.languages.python.hosts import read

KERNEL = "__global__ void k(int n) {}"


def text_of(project, expression, before=""):
    (module,) = read(
        project, f"import cupy, string, textwrap\n{before}\ncupy.RawModule(code={expression})"
    ).modules()
    return module.text


@pytest.mark.parametrize(
    "expression",
    [
        r""""k(\x41\101\u00e9\N{DEGREE SIGN}\t\q\\\"" 'é\'' r"\n\\" + r'\''  """,
        '"""k(a\\\nb\r\nc"""',
        """f"k({{{3 * 4}}} {2.5:.2f} {'s'!s} {7:>3}" """,
        '"k(%s %d%% %05.1f" % ("a", 2, 1.5)',
        '"k(%(a)s %(b)d %(a)s" % dict(a="x", b=2)',
        '"k({} {} {n:x} {{}}".format(1, "b", n=255)',
        '"k({1}{0}".format(*["a", "b"])',
        'string.Template("k($a ${b}c $$").substitute({"a": 1}, b="x")',
        '"k(T, T".replace("T", "float").strip("t")',
        '", ".join(f"k({t} a{n}" for n, t in enumerate(["int", "float"]) if n < 5)',
        'textwrap.dedent("""\n    k(\n      a\n""")',
        '"k(" + "ab" * 2 + str(1 << 3) + "A B".split()[1].lower()',
    ],
)
def test_a_string_is_what_python_makes(project, expression):
    with warnings.catch_warnings(action="ignore"):
        expected = eval(f"({expression})", {"string": string, "textwrap": textwrap})
    assert text_of(project, expression).data.decode() == expected


def test_random_literals(project):
    rng = random.Random(1)
    pieces = [
        "a",
        " ",
        "é",
        "\\n",
        "\\\\",
        "\\'",
        "\\x7e",
        "\\0",
        "\\\n",
        "{{",
        "}}",
        "%",
        "#",
        "\\d",
    ]
    for _ in range(150):
        quotes, prefix = rng.choice(["'", '"', "'''", '"""']), rng.choice(["", "r", "f", "Rf", "u"])
        lines = ["\n", "\r\n"] * (len(quotes) > 1)
        literal = f"{prefix}{quotes}({''.join(rng.choices(pieces + lines, k=5))}{quotes}"
        with warnings.catch_warnings(action="ignore"):
            assert text_of(project, literal).data.decode() == eval(literal), literal


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_card_is_at_its_place(project, mark):
    text = f"{mark}import cupy # é\r\nA = '/* \\t é */ __global__ '\r\ncupy.RawKernel(A + '''\r\nvoid k(%s $0n) {{}}''' % 'double', 'k')"
    assert "8 bytes" in project.hover(text, "k.py")


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ('f"k({y.z} n)"', "k({y.z} n)"),
        ('y + "k("', "{y}k("),
        ('"k(%(a)s" % y', "k({a}"),
        ('"k(T".replace("T", y).replace("a", "b")', "k({y}"),
        ('Mako("k(${a} ${b + 1}\\n% if c:\\n## no").render(a="int")', "k(int {b + 1}\n{% if c:}\n"),
        ('Jinja("k({{ a }}{# no #}{% if b %}").render(a="int")', "k(int{{% if b %}}"),
    ],
)
def test_what_is_not_known_is_a_hole(project, expression, shown):
    imports = "from mako.template import Template as Mako\nfrom jinja2 import Template as Jinja"
    assert text_of(project, expression, imports).shown == shown


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (f"A = '{KERNEL}'", ["k"]),
        ("build('__kernel void k(global ${t} *x, int n) {}')", ["k"]),
        ("A = '__global__ void {name}(int n) {{}}'", ["{name}"]),
        (f"def f():\n '{KERNEL}'\n# {KERNEL}", []),
        ("assert '__global__ void' in source", []),
        (f"import cupy\nA = '{KERNEL}'\ncupy.RawKernel(A, 'k')", ["k"]),
    ],
)
def test_a_string_whose_use_is_not_known(project, text, names):
    assert [each["name"] for each in project.functions(text, "k.py")] == names


def test_the_hosts_options_apply(project):
    project.write("lib/parts.py", "HEAD = 'typedef REAL real;'")
    text = """import pyopencl as cl
from lib.parts import HEAD
cl.Program(y, HEAD + 'kernel void k(real a) {}').build('-D REAL=double -cl-mad-enable')"""
    assert project.explain(text, "k.py")["k"]["params"][0]["size"] == 8


def test_a_file_without_gpu_code_is_not_parsed(project):
    assert type(read(project, "import torch\nx = torch.zeros(1).cuda()")).__name__ == "HostCode"


@pytest.mark.parametrize(
    ("header", "spelling", "offset"),
    [
        ("cupy/complex.cuh", "complex<float>", 8),
        ("cupy/float16.cuh", "float16", 2),
        ("pycuda-complex.hpp", "pycuda::complex<float>", 4),
    ],
)
def test_a_librarys_type_needs_no_library(project, header, spelling, offset):
    text = f'import cupy\ncupy.RawModule(code="#include <{header}>\\n__global__ void k(char c, {spelling} z) {{}}")'
    assert project.explain(text, "k.py")["k"]["buffer"]["slots"][1]["offset"] == offset
