"""Fixes that are worked out together give what they give one by one."""

import pytest

from abi_lsp.cli import fixing
from abi_lsp.cli.commands import dispatch
from abi_lsp.workers.client import Worker

HEAD = """struct T { float w[64]; };
__device__ __noinline__ float pick(const T &t, int i) { return t.w[i]; }
"""
PLAIN = "__global__ void k{n}(T t, int i, float *o) {{ *o = pick(t, i); }}\n"
TRICKY = """
__device__ int which(T &) { return 1; }
__device__ int which(const T &) { return 2; }
__global__ void k1_overload(T t, int i, float *o) { *o = pick(t, i) + which(t); }
__global__ void two(T a, T b, int i, float *o);
__global__ void two(T a, T b, int i, float *o) { *o = pick(a, i) + pick(b, i); }
template <int N> __global__ void each(T t, int i, float *o) { *o = pick(t, i + N); }
void go(T t) { each<1><<<1, 1>>>(t, 0, 0); each<2><<<1, 1>>>(t, 0, 0); k1<<<1, 1>>>(t, 0, 0); }
"""


@pytest.fixture
def diff(project, monkeypatch, capfd):
    """Returns the output, and how many times edits were worked out."""
    monkeypatch.chdir(project.root)
    fixes, worker, queries = Worker.fixes, Worker(), []

    def counting(self, query):
        queries.extend([query] * bool(query.has_edits or query.joined))
        return fixes(self, query)

    def run():
        queries.clear()
        assert dispatch(["check", "--sdk", "none", "--diff", "k.cu"], worker) == 1
        return capfd.readouterr(), len(queries)

    monkeypatch.setattr(Worker, "fixes", counting)
    yield run
    worker.close()


def kernels(numbers):
    return "".join(PLAIN.format(n=n) for n in numbers)


def test_many_take_one_trial(project, diff):
    project.write("k.cu", HEAD + kernels(range(30)))
    output, trials = diff()
    assert (output.out.count("const __grid_constant__"), trials) == (30, 1)


def test_one_that_is_refused_spoils_no_other(project, diff, monkeypatch):
    project.write("k.cu", HEAD + kernels(range(4)) + TRICKY + kernels([10, 11]))
    project.write("other.cu", "struct T;\n__global__ void k2(T t, int i, float *o);")
    together, _ = diff()
    assert "another overload would be chosen" in together.err
    assert "b/other.cu" in together.out
    monkeypatch.setattr(fixing, "_joinable", lambda fixes, most: [])
    assert diff()[0] == together
