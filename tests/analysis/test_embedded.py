"""Kernels in strings: where their answers land, and what a run-time part makes unknown."""

import pytest

K = 'extern "C" __global__ void '


def host(source, options="()"):
    """`@name@` in the source is known only at run time."""
    text = source.replace("{", "{{").replace("}", "}}").split("@")
    text[1::2] = [f"{{given.{name}}}" for name in text[1::2]]
    return f"import cupy\ndef make(given):\n    return cupy.RawModule(code=f'''{''.join(text)}''', options={options})\n"


EITHER = "\ntypedef double R;\n#else\ntypedef float R;\n#endif\n" + K + "k(R r, int n) {}"


@pytest.mark.parametrize(
    ("source", "options", "sizes"),
    [
        (K + "k(@T@ *x, @T@ a, int n) { x[0] = a * @c@f; @body@ }", "()", [8, None, 4]),
        ("@head@\n" + K + "k(real a, int n) {}", "()", [None, 4]),
        ("@head@" + K + "k(float a) {}", "()", [4]),
        ("@head@\n#ifdef D" + EITHER, "()", [None, 4]),
        (K + "@name@(float *x, int n) {}", "()", [8, 4]),
        ("#if @flag@" + EITHER, "()", [None, 4]),
        ("#define N @n@\n#if N > 3" + EITHER, "()", [None, 4]),
        ("#if N > 3" + EITHER, "(f'-DN={given.n}',)", [None, 4]),
        ("#if N > 3" + EITHER, "('-D', 'N=4', '-default-device')", [8, 4]),
        ("#ifdef D" + EITHER, "given.options", [None, 4]),
        ("#ifdef D" + EITHER, "()", [4, 4]),
        ("struct S { int a;\n@more@\n};" + K + "k(S s) {}", "()", [None]),
        ("typedef long long int64_t;" + K + "k(int64_t n, float4 v) {}", "()", [8, 16]),
    ],
)
def test_a_run_time_part_makes_unknown_only_what_depends_on_it(project, source, options, sizes):
    report = project.report(host(source, options), "run.py")
    (kernel,) = report.functions
    assert [argument.layout.size for argument in kernel.arguments] == sizes
    assert not report.findings
    assert "__abi_lsp" not in repr((kernel.signature, report.gaps))


@pytest.mark.parametrize(
    ("parameters", "is_reported"),
    [
        ("float *x, @T@ a, int n", True),
        ("float *x, @more@", False),
        ("float *x, int n@more@", False),
        ("@more@ float *x, int n, int m", False),
        ("@more@float *x, int n, int m", False),
        ("float *x, UNKNOWN int n, int m", False),
        ("@T@ *x", False),
    ],
)
def test_a_launch_is_counted_only_against_a_certain_list(project, parameters, is_reported):
    text = host(f"{K}k({parameters}) {{}}")
    text += "def run(given): make(given).get_function('k')((1,), (1,), (cupy.ones(1, 'd').view(given.t), 2.5, 1, 1, 1))"
    text = text.replace("2.5, 1, 1, 1", "" if parameters == "@T@ *x" else "2.5, 1, 1, 1")
    assert bool(project.check("launch-arg-mismatch", text, "run.py")) == is_reported


@pytest.mark.parametrize("element", ["@T@", "Missing", "R"])
def test_a_guessed_element_type_is_not_compared(project, element):
    text = host(
        f"#if @flag@\ntypedef int R;\n#else\ntypedef char *R;\n#endif\n{K}k({element} *x) {{}}"
    )
    text += "def run(given): make(given).get_function('k')((1,), (1,), (cupy.ones(1, 'd'),))"
    assert not project.check("launch-element-type", text, "run.py")
    assert project.check(
        "launch-element-type",
        text.replace(f"k({element.replace('@T@', '{given.T}')} ", "k(int "),
        "run.py",
    )


PADDED = 'import cupy\r\nS = "/* é */ struct Body { char tag; double mass; char last; };\\n"\r\nk = cupy.RawKernel(S + "extern \\"C\\" __global__ void step(int n, Body b) {}", "step")\r\n'


def test_answers_land_on_the_hosts_own_bytes(project):
    assert project.check("padding", PADDED, "run.py") == [("hint", "Body")]
    assert "step(int n«@0», Body b«@8»)" in project.hinted(PADDED, "run.py")
    assert "char tag;«+7 bytes padding» double" in project.hinted(PADDED, "run.py")
    assert project.hover(PADDED.replace("step(", "st$0ep("), "run.py").startswith("kernel `step`")


def test_no_fix_edits_a_string(project):
    text = "#!/usr/bin/env python\n" + host(
        "struct $0Body { char tag; double mass; char last; };\n" + K + "k(Body b) {}"
    ).replace("'''struct", "'''\nstruct")
    assert list(project.fixes(text, "run.py")) == ["Suppress `padding` for this file"]
    project.fix("Suppress", text, "run.py")
    assert project.read("run.py").splitlines()[:2] == [
        "#!/usr/bin/env python",
        "# abi-lsp: ignore-file[padding]",
    ]
    assert not project.findings(None, "run.py")


def test_a_header_that_the_string_includes_is_watched(project):
    text = host('#include "real.h"\n' + K + "k(real a) {}")
    sizes = []
    for name in ("float", "double"):
        project.write("include/real.h", f"typedef {name} real;")
        sizes += [kernel["params"][0]["size"] for kernel in project.functions(text, "run.py")]
    assert sizes == [4, 8]
