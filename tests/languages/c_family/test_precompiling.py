"""What is precompiled, and that an answer never depends on it."""

from pathlib import Path

import pytest

from abi_lsp.languages.c_family.parse import parsing, standard_library
from abi_lsp.languages.c_family.parse.preamble import split_preamble
from tests.projects import sizes

KERNEL = "__global__ void k(T value) {}\n"


@pytest.fixture
def parses(monkeypatch):
    """For each parse: how many precompiled headers it starts from, and the files' own text."""
    seen, original = [], parsing._precompiled_start

    def recording(request, command, files):
        headers, hoisted = original(request, command, files)
        seen.append((len(headers), b"".join((files | dict(hoisted.remains)).values())))
        return headers, hoisted

    monkeypatch.setattr(parsing, "_precompiled_start", recording)
    return seen


@pytest.fixture
def library(monkeypatch):
    monkeypatch.setattr(standard_library, "_PARSES_WITHOUT", 0)


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        (b"#include <a>\nnamespace cg = x::y;\nusing namespace std;\n#include <b>\nint n;", 2),
        (b"#include <a>\nusing T = int;\n#include <b>\n", 1),
        (b"#include <a>\nusing x::y; struct S;\n#include <b>\n", 1),
        (b"#ifndef NOMINMAX\n#define NOMINMAX\n#endif\n#include <a>\n", 1),
        (b"#ifndef G\n#define G\n#include <a>\nint n;\n#endif\n", 1),
        (b"#if A\n#include <a>\nint n;\n#endif\n", 0),
    ],
)
def test_the_preamble_ends_at_the_first_declaration(text, moved):
    split = split_preamble(text)
    assert split.preamble.count(b"#include") == moved
    assert split.rest.count(b"#include") == text.count(b"#include") - moved
    assert len(split.rest) == len(text)


@pytest.mark.parametrize(
    "guard", ["#pragma once\n{}", "#ifndef {name}\n#define {name}\n{}#endif\n"]
)
def test_the_includes_on_the_way_to_a_header_are_precompiled(project, parses, guard):
    project.write("main.hip", '#define COUNT 3\n#include "lib/all.h"\n#include "lib/k.h"\n')
    project.write("lib/all.h", guard.format('#include "real.h"\n#include "k.h"\n', name="ALL"))
    project.write("lib/real.h", "typedef double Real;")
    project.write("lib/types.h", "struct T { Real cells[COUNT]; };")
    project.write("abi-lsp.toml", "")
    header = guard.format(f'#include "types.h"\n{KERNEL}', name="K")
    assert sizes(project.explain(header, "lib/k.h")["k"]) == [24]
    assert b"real.h" not in parses[-1][1]
    assert b"types.h" not in parses[-1][1]
    project.write("lib/real.h", "typedef short Real;")
    assert sizes(project.explain(header, "lib/k.h")["k"]) == [6]


def test_a_way_that_is_switched_off_is_not_taken(project):
    project.write("main.hip", '#include "all.h"\n#define COUNT 3\n#include "k.h"\n')
    project.write("all.h", '#ifdef OTHER\n#include "more.h"\n#endif\n')
    project.write("more.h", '#define COUNT 1\n#include "k.h"\n')
    assert sizes(project.explain(f"struct T {{ int n[COUNT]; }};\n{KERNEL}", "k.h")["k"]) == [12]


def test_code_before_the_include_still_counts(project):
    project.write("main.hip", '#include "all.h"\n')
    project.write("all.h", 'typedef short Real;\n#include "k.h"\n')
    project.write("types.h", "struct T { Real cells[5]; };")
    assert sizes(project.explain(f'#include "types.h"\n{KERNEL}', "k.h")["k"]) == [10]


def test_a_header_that_its_own_includes_lead_back_to_is_read_afresh(project):
    project.write("main.hip", '#include "k.h"\n')
    project.write("types.h", '#pragma once\n#include "k.h"\ntypedef short Real;')
    for count in (1, 2):
        header = f'#pragma once\n#include "types.h"\nstruct T {{ Real r[{count}]; }};\n{KERNEL}'
        assert sizes(project.explain(header, "k.h")["k"]) == [2 * count]


@pytest.mark.usefixtures("library")
def test_files_share_the_standard_library(project, parses):
    source = f"#include <utility>\nusing T = std::pair<int, double>;\n{KERNEL}"
    project.explain(source)
    assert [count for count, _ in parses] == [2]


@pytest.mark.usefixtures("library")
@pytest.mark.parametrize(
    "declarations",
    [
        "using namespace std;\nstruct vector { int a, b, c; }; typedef vector T;",
        "struct tm { int a, b, c; }; typedef tm T;",
        "struct time { int a, b, c; }; typedef time T;",
        "struct T { int a, errno, EOF; };",
    ],
)
def test_names_of_headers_that_are_not_included_stay_free(project, parses, declarations):
    source = f"#include <cstddef>\n{declarations}\n{KERNEL}"
    assert sizes(project.explain(source)["k"]) == [12]
    assert parses[-1][0] == 1


def test_a_precompiled_header_may_vanish_just_before_it_is_read(project, monkeypatch):
    original, lost = parsing._precompiled_start, []

    def losing(*arguments):
        headers, hoisted = original(*arguments)
        if not lost:
            lost.append(Path(headers[-1].file))
            lost[0].unlink()
        return headers, hoisted

    monkeypatch.setattr(parsing, "_precompiled_start", losing)
    project.write("t.h", "struct T { int a, b; };")
    assert sizes(project.explain(f'#include "t.h"\n{KERNEL}')["k"]) == [8]


def test_a_launch_by_way_of_an_earlier_header(project):
    project.write("invoke.h", "template <class F> void invoke(F f) { f.template run<double>(); }")
    project.write("main.hip", """#include "invoke.h"
        #include "k.h"
        struct Launch { template <class T> void run() { k<<<1, 1>>>(T()); } };
        void host() { invoke(Launch()); }
    """)  # fmt: skip
    functions = project.explain(f"template <class T> {KERNEL}", "k.h")
    assert sizes(functions["k<double>"]) == [8]
