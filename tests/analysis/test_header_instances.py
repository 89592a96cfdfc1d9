"""A header lists what all its includers instantiate."""

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.index.project import for_header, indexing
from abi_lsp.present.hovers import hover_at, index_outline
from abi_lsp.present.inlays import inlays
from abi_lsp.present.render import plain_text
from abi_lsp.resources import limits

HEADER = """#pragma once
template <class T> __global__ void generic(T value, int n) {}
template <class T> void run(T value) { generic<T><<<1, 1>>>(value, 1); }
"""
START = '#include "lib.cuh"\n'


@pytest.fixture(autouse=True)
def files(project):
    project.write("lib.cuh", HEADER)
    project.write("a.cu", START + "struct P { int n; };\ntemplate void run<P>(P);")
    project.write("b.cu", START + "struct P { int n[9]; };\nvoid f() { run(P()); run(1.0); }")
    project.write("c.cu", START + "void g() { run(1.0); }")


def listed(answer):
    return sorted((f["name"], f["line"], f["buffer"]["size"]) for f in answer["functions"])


def test_explain_lists_each_layout_once(project):
    answer = project.run_json("explain", "lib.cuh")
    assert listed(answer) == [
        ("generic<P>", 2, 8),
        ("generic<P>", 2, 40),
        ("generic<double>", 2, 12),
    ]
    assert answer["partial"] == []


def test_the_template_gives_way_though_the_nearest_includer_has_no_instantiation(project):
    project.write("a.cu", START)
    assert len(listed(project.run_json("explain", "lib.cuh"))) == 2


def test_a_missing_header_in_any_includer_makes_it_partial(project):
    project.write("d.cu", START + '#include "gone.h"\nvoid h() { run(Lost()); }')
    assert "in `d.cu`, could not find `gone.h`" in project.run("explain", "lib.cuh").stderr


def test_hovers_and_hints_know_them_too(project):
    index = {
        name: Analysis(indexing(project.job(None, name))).report() for name in ("a.cu", "b.cu")
    }
    job = project.job(None, "lib.cuh")
    alone = index_outline(Analysis(job).outline())
    merged = index_outline(Analysis(for_header(job, job.path, index, 1)).outline())
    card = plain_text(hover_at(merged, HEADER.index("generic")).cards)
    assert "3 instantiations, passed in 3 ways" in card
    assert "may be partial: 1 of the files that include it has not been read" in " ".join(
        card.split()
    )
    # The offset of `n` is no longer the same in all.
    assert len(inlays(merged, 0, len(HEADER))) < len(inlays(alone, 0, len(HEADER)))


FUNCTIONS = """template <class T> __device__ T twice(T x) { return x + x; }
template <class T> struct Box { T v; __device__ T get(T other) { return twice(v); } };
"""


def test_device_functions_come_from_every_includer_too(project):
    project.write("lib.cuh", FUNCTIONS)
    project.write("a.cu", START + "__global__ void a(int *p) { *p = twice(1); }")
    project.write("b.cu", START + "__global__ void b(Box<double> box) { box.get(1); }")
    project.write("c.cu", START + "__global__ void c(int *p) { *p = twice(2) + twice('c'); }")
    for _ in range(2):
        answer = project.run_json("explain", "lib.cuh")
        names = sorted(each["qualified_name"] for each in answer["functions"])
        assert names == ["Box<double>::get", "twice<char>", "twice<double>", "twice<int>"]
        assert answer["partial"] == []


def test_past_the_limit_the_list_of_them_is_partial(project, monkeypatch):
    monkeypatch.setattr(limits, "HEADER_FUNCTIONS", 1)
    project.write("lib.cuh", FUNCTIONS)
    job = project.job(START + "__global__ void k() { twice(1), twice(1.0); }", "a.cu")
    index = {"a.cu": Analysis(indexing(job)).report()}
    header = project.job(None, "lib.cuh")
    (gap,) = Analysis(for_header(header, header.path, index, 0)).report().gaps
    assert gap.reason == "in `a.cu`, the instantiations of device functions are not known"
