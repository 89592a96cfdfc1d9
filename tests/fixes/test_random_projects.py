from collections import Counter

import pytest

from abi_lsp.workers.client import Worker
from tests.oracles.fixes.check import Harm, check_seed, with_worker


def test_no_fix_changes_what_a_program_prints():
    worker = Worker()
    try:
        outcomes = Counter(check_seed(seed, with_worker(worker))[1] for seed in range(25))
    finally:
        worker.close()
    assert outcomes["applied"] >= 6
    assert outcomes["refused"] >= 4


def test_a_namesake_is_not_trusted_where_a_makefile_may_force_the_header(project):
    project.write("Makefile", "FLAGS = -include lib.h")
    project.write("lib.h", "__global__ void k(wchar_t);")
    project.write("k.hip", '#include "lib.h"\n__global__ void k(wchar_t n) {}')
    project.write("user.hip", "static __global__ void k(int) {}\nvoid f() { k<<<1, 1>>>(L'a'); }")
    project.run("check", "--fix", "--unsafe-fixes", "k.hip")
    assert "wchar_t" in (project.root / "lib.h").read_text()
    (project.root / "Makefile").unlink()
    project.run("check", "--fix", "--unsafe-fixes", "k.hip")
    assert "int32_t" in (project.root / "lib.h").read_text()


def test_the_judge_notices_a_fix_that_leaves_initialisers_behind():
    def swap_two_fields(project):
        for header in project.root.rglob("lib.h"):
            text = header.read_text().replace(" tag;", " ?;").replace(" id;", " tag;", 1)
            header.write_text(text.replace(" ?;", " id;"))
        return 0, "Applied"

    def check_some():
        for seed in range(20):
            check_seed(seed, swap_two_fields)

    with pytest.raises(Harm, match="it printed"):
        check_some()


def test_a_macro_for_a_value_counts_where_a_makefile_forces_the_header(project):
    project.write("Makefile", "FLAGS = -include lib.h")
    project.write(
        "lib.h",
        "struct Body { int tag; double mass; char id; double more; };\n"
        "inline Body some() { return Body(); }",
    )
    project.write(
        "user.cu",
        "#ifdef OTHER\n#define GET some()\n#endif\n"
        "void use() {\n#ifdef OTHER\nGET = {55, 3, 54};\n#endif\n}",
    )
    project.write("k.cu", '#include "lib.h"\n__global__ void k(Body b) {}')
    text = project.read("lib.h").replace("struct Body", "struct $0Body")
    assert "user.cu" in project.fix("Reorder", text, "lib.h").refusal


def test_a_long_double_that_a_double_cannot_hold_stops_the_fix(project):
    source = "struct S { long double v; };\n__global__ void k(S $0s) {}\n"
    source += "bool use(S s) { s.v = 1 + 0x1p-60L; return s.v > 1; }"
    assert project.fix("Use `double`", source).refusal
