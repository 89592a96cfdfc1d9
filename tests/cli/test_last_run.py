"""A run takes from the last one what still holds, and says the same as one without a cache."""

from pathlib import Path

import pytest

from abi_lsp.analysis.bystanders import ENOUGH_FILES
from abi_lsp.cli.commands import dispatch
from abi_lsp.workers.client import Worker

KERNEL = '#include "s.h"\n__global__ void k(S s) {}\n'


@pytest.fixture
def check(project, monkeypatch, capsys):
    """Returns the names of the files that went to a worker."""
    monkeypatch.chdir(project.root)
    analyze, analyzed, worker = Worker.analyze, [], Worker()

    def counting(self, job):
        analyzed.append(Path(job.path).name)
        return analyze(self, job)

    def said(*words):
        analyzed.clear()
        status = dispatch(["check", "--sdk", "none", "--format", "json", ".", *words], worker)
        return status, capsys.readouterr()

    def run():
        plain = said("--no-cache")
        assert said() == plain
        return sorted(analyzed)

    monkeypatch.setattr(Worker, "analyze", counting)
    yield run
    worker.close()


def test_only_what_has_changed_is_analyzed(project, check):
    project.write("s.h", "typedef int S;")
    project.write("macros.h", "#define API\n")
    project.write("hidden.cpp", '#include "macros.h"\nAPI void f(char a, double b);')
    project.write("k.cu", KERNEL)
    project.write("helper.cuh", "__device__ void helper() {}")
    for number in range(ENOUGH_FILES):
        project.write(f"plain/{number}.{('c', 'h', 'py', 'rs')[number % 4]}", "")
    assert check() == ["helper.cuh", "k.cu"]
    assert check() == []
    project.write("k.cu", KERNEL + "__global__ void loose(char a, double b, char c) {}")
    assert check() == ["k.cu"]
    project.write("macros.h", "#define API __global__\n")
    assert "hidden.cpp" in check()
    project.write("abi-lsp.toml", 'targets = ["sm_90"]')
    assert "k.cu" in check()


def test_a_failure_and_what_cannot_be_recorded_are_not_kept(project, check):
    project.write("wide.cu", "int a;".encode("utf-16"))
    project.write("probe.cu", '#define NAME "x.h"\n#if __has_include(NAME)\n#endif\n')
    project.write("k.cu", "__global__ void k() {}")
    assert check() == ["k.cu", "probe.cu", "wide.cu"]
    assert check() == ["probe.cu", "wide.cu"]


def test_a_host_is_read_again_only_for_a_file_that_spells_its_kernels_name(project, check):
    project.write(
        "host.py", 'import cupy\ncupy.RawModule(path=x).get_function("far")((1,), (1,), ())'
    )
    project.write("k.cu", "")
    assert check() == ["host.py", "k.cu"]
    for name in ("one", "two"):
        project.write("k.cu", f'extern "C" __global__ void {name}(int n) {{}}')
        assert check() == ["k.cu"]
    assert check() == []
    for name in ("far", "gone"):
        project.write("k.cu", f'extern "C" __global__ void {name}(int n) {{}}')
        assert check() == ["host.py", "k.cu"]
