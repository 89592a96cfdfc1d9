"""What is precompiled, and that an answer never depends on it."""

import os
from pathlib import Path

import pytest

from abi_lsp.languages.c_family.parse import precompiled, single_parse
from abi_lsp.languages.c_family.parse.hoisting import hoistings
from abi_lsp.resources import cache
from tests.oracles import tools
from tests.projects import sizes

KERNEL = "__global__ void k(T value) {}\n"


@pytest.fixture
def hoisted(monkeypatch):
    """For each parse: the directives that were precompiled, or None."""
    seen, original = [], single_parse._from_precompiled

    def recording(*arguments):
        parsed = original(*arguments)
        seen.append(parsed and b"".join(part.text for part in parsed._parts.values()))
        return parsed

    monkeypatch.setattr(single_parse, "_from_precompiled", recording)
    return seen


def steady_size(project, *arguments, **settings):
    """The first parse is whole, the second saves the headers, and the third loads them."""
    found = [sizes(project.explain(*arguments, **settings)["k"]) for _ in range(3)]
    assert found[0] == found[1] == found[2]
    return found[0][0]


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        (b"// a\n#include <a>\n/* b */\n#define B\n#include <b>\nint n;", 2),
        (b"#include <a>\nusing T = int;\n#include <b>\n", 1),
        (b"#include <a>\n#pragma pack(1)\n#include <b>\n", 1),
        (b"#ifndef NOMINMAX\n#define NOMINMAX\n#endif\n#include <a>\n", 1),
        (b"#ifndef G\n#define G\n#include <a>\nint n;\n#endif\n", 1),
        (b"#if A\n#include <a>\nint n;\n#endif\n", 0),
    ],
)
def test_the_preamble_ends_at_the_first_declaration(text, moved):
    longest = hoistings({"k.cu": text})[0]
    rest = longest.remains.get("k.cu", text)
    assert sum(part.text.count(b"#include") for part in longest.parts) == moved
    assert rest.count(b"#include") == text.count(b"#include") - moved
    assert len(rest) == len(text)


def test_headers_are_saved_only_once_they_are_parsed_again(project, hoisted):
    project.write("t.h", "struct T { int a, b; };")
    for expected in (False, True):
        project.explain(f'#include "t.h"\n{KERNEL}')
        assert (b"t.h" in (hoisted[-1] or b"")) == expected


@pytest.mark.parametrize(
    "guard", ["#pragma once\n{}", "#ifndef {name}\n#define {name}\n{}#endif\n"]
)
def test_the_includes_on_the_way_to_a_header_are_precompiled(project, hoisted, guard):
    project.write("main.hip", '#define COUNT 3\n#include "lib/all.h"\n#include "lib/k.h"\n')
    project.write("lib/all.h", guard.format('#include "real.h"\n#include "k.h"\n', name="ALL"))
    project.write("lib/real.h", "typedef double Real;")
    project.write("lib/types.h", "struct T { Real cells[COUNT]; };")
    header = guard.format(f'#include "types.h"\n{KERNEL}', name="K")
    assert steady_size(project, header, "lib/k.h") == 24
    assert b"real.h" in hoisted[-1]
    assert b"types.h" in hoisted[-1]
    project.write("lib/real.h", "typedef short Real;")
    assert steady_size(project, header, "lib/k.h") == 6


def test_a_way_that_is_switched_off_is_not_taken(project):
    project.write("main.hip", '#include "all.h"\n#define COUNT 3\n#include "k.h"\n')
    project.write("all.h", '#ifdef OTHER\n#include "more.h"\n#endif\n')
    project.write("more.h", '#define COUNT 1\n#include "k.h"\n')
    assert steady_size(project, f"struct T {{ int n[COUNT]; }};\n{KERNEL}", "k.h") == 12


def test_code_before_the_include_still_counts(project):
    project.write("main.hip", '#include "all.h"\n')
    project.write("all.h", 'typedef short Real;\n#include "k.h"\n')
    project.write("types.h", "struct T { Real cells[5]; };")
    assert steady_size(project, f'#include "types.h"\n{KERNEL}', "k.h") == 10


def test_a_header_that_its_own_includes_lead_back_to_is_read_afresh(project):
    project.write("main.hip", '#include "k.h"\n')
    project.write("types.h", '#pragma once\n#include "k.h"\ntypedef short Real;')
    for count in (1, 2):
        header = f'#pragma once\n#include "types.h"\nstruct T {{ Real r[{count}]; }};\n{KERNEL}'
        assert steady_size(project, header, "k.h") == 2 * count


@pytest.mark.parametrize(
    ("header", "rest", "size"),
    [
        ('#define N 3\n#pragma push_macro("N")\n#undef N\n#define N 9', '#pragma pop_macro("N")\nstruct T { char c[N]; };', 3),
        ('#define N 3\n#pragma push_macro("N")\n#undef N\n#define N 9\n#define DO(x) _Pragma(#x)', 'DO(pop_macro("N"))\nstruct T { char c[N]; };', 3),
        ('#define N 3\n#pragma push_macro("N")\n#undef N\n#define N 9\n#define BACK _Pragma("pop_macro(\\"N\\")")', 'BACK\nstruct T { char c[N]; };', 3),
        ('#define N 3\n#pragma push_macro("N")\n#undef N\n#define N 9\n#define BACK _Pragma("pop_macro(\\"N\\")")\n#define END BACK', 'END\nstruct T { char c[N]; };', 3),
        ("namespace open { typedef short R;", "struct T { R r; }; }\nusing open::T;", 2),
        ("template <class U>", "struct V { U u; }; typedef V<short> T;", 2),
        ("#pragma pack(push, 1)", "struct T { char c; int n; };\n#pragma pack(pop)", 5),
        ("void f() {\n#pragma pack(1)\n}", "struct T { char c; int n; };", 5),
        ("enum { N = __INCLUDE_LEVEL__ };", "struct T { char c[N]; };", 1),
        ("enum { A = __COUNTER__, B = __COUNTER__ };", "struct T { char c[__COUNTER__]; };", 2),
    ],
)  # fmt: skip
def test_what_a_header_leaves_open_carries_on(project, header, rest, size):
    project.write("first.h", header + "\n")
    assert steady_size(project, f'#include "first.h"\n{rest}\n{KERNEL}') == size


def test_a_condition_keeps_its_line(project):
    project.write("here.h", "#define HERE __LINE__")
    project.write("late.h", "struct T { int a; };")
    project.write("early.h", "struct T { char a; };")
    choice = '#if HERE == 4\n#include "late.h"\n#else\n#include "early.h"\n#endif'
    assert steady_size(project, f'#include "here.h"\n/*\n*/\n{choice}\n{KERNEL}') == 4


def test_a_header_that_is_saved_again_is_still_read_once(project):
    source = f'#include "t.h"\nint n;\n#include "t.h"\n{KERNEL}'
    for time in (10**9, 2 * 10**9):
        os.utime(project.write("t.h", "#pragma once\nstruct T { int a; };"), (time, time))
        assert steady_size(project, source) == 4


def test_a_header_that_is_read_twice_keeps_its_directives(project):
    project.write("main.hip", '#include "k.h"\n#undef N\n#define SECOND\n#include "k.h"\n')
    project.write("n.h", "#define N 7\n")
    header = f'#include "n.h"\n#ifdef SECOND\nstruct T {{ char c[N]; }};\n{KERNEL}#endif\n'
    assert steady_size(project, header, "k.h") == 7


def test_macros_of_headers_that_are_not_included_stay_free(project):
    for number in range(4):
        project.explain(f"#include <vector>\ntypedef int T;\n{KERNEL}", f"{number}.hip")
    source = "#include <cstdint>\n#ifndef BUFSIZ\n#define BUFSIZ 64\n#endif\n"
    assert steady_size(project, f"{source}struct T {{ char c[BUFSIZ]; }};\n{KERNEL}") == 64


def test_the_bodies_of_a_precompiled_header_count(project):
    project.write("t.h", "struct T { int c[64]; __device__ void set(int i) { c[i] = 1; } };")
    source = '#include "t.h"\n__global__ void k(T t, int i, int *o) { t.set(i); *o = t.c[*o]; }'
    assert all(project.check("param-local-copy", source) for _ in range(3))


def test_a_precompiled_header_may_vanish_just_before_it_is_read(project, monkeypatch):
    def losing(*arguments):
        if found := precompiled.precompiled(*arguments):
            Path(found.file).unlink()
        return found

    monkeypatch.setattr(single_parse, "precompiled", losing)
    project.write("t.h", "struct T { int a, b; };")
    assert steady_size(project, f'#include "t.h"\n{KERNEL}') == 8


def test_a_full_cache_costs_no_answer(project, monkeypatch):
    monkeypatch.setattr(
        cache, "prune_now_and_then", lambda size: size > 10**5 and cache.prune_cache(0)
    )
    project.write("t.h", "struct T { int a, b; };")
    assert steady_size(project, f'#include "t.h"\n{KERNEL}') == 8


def test_a_launch_by_way_of_an_earlier_header(project):
    project.write("invoke.h", "template <class F> void invoke(F f) { f.template run<double>(); }")
    project.write("main.hip", """#include "invoke.h"
        #include "k.h"
        struct Launch { template <class T> void run() { k<<<1, 1>>>(T()); } };
        void host() { invoke(Launch()); }
    """)  # fmt: skip
    for _ in range(3):
        assert sizes(project.explain(f"template <class T> {KERNEL}", "k.h")["k<double>"]) == [8]


@pytest.mark.parametrize("place", ["system", "own", "broken"])
def test_an_sdk_gives_the_same_instantiations_whatever_is_cached(
    project, tmp_path, monkeypatch, place
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    sdk = tools.require("hip-headers")
    if place == "system":  # As Debian installs it, among the system's own headers.
        monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(sdk))
    elif place == "broken":
        sdk = project.write("sdk/hip/hip_runtime.h", "#error too new").parents[1]
    source = (
        f"#include <hip/hip_runtime.h>\ntemplate <class T> {KERNEL}void f() {{ k<<<1, 1>>>(1.0); }}"
    )
    for _ in range(3):
        assert list(project.explain(source, sdk=str(sdk))) == ["k<double>"]


def test_include_next_goes_on_from_where_an_open_header_was_found(project):
    project.write("k.hip", "#include <open.h>")
    project.write("lib/open.h", f'#include "type.h"\n{KERNEL}')
    project.write(
        "lib/type.h",
        "#if __has_include_next(<type.h>)\nusing T = char;\n#else\nusing T = long;\n#endif",
    )
    assert steady_size(project, None, "lib/open.h", flags=["-Ilib"]) == 8


@pytest.mark.parametrize(
    ("flag", "header", "size"), [("-DW", "#undef W", 1), ("-UW", "#define W", 8)]
)
def test_a_header_has_the_last_word_on_a_flags_macro(project, flag, header, size):
    project.write("a.h", header)
    source = '#include "a.h"\n#ifdef W\nusing T = long;\n#else\nusing T = char;\n#endif\n' + KERNEL
    assert steady_size(project, source, flags=[flag]) == size


def test_a_linked_folder_that_was_a_duplicate_may_lead_elsewhere(project):
    project.write("one/a.h", "")
    project.write("two/b.h", "#define W")
    (link := project.root / "link").symlink_to("one")
    source = (
        "#include <a.h>\n#if __has_include(<b.h>)\n#define T long\n#else\n#define T char\n#endif\n"
    )
    source += "#include <stddef.h>\n" + KERNEL
    assert steady_size(project, source, flags=["-Ione", "-Ilink"]) == 1
    link.unlink()
    link.symlink_to("two")
    assert steady_size(project, source, flags=["-Ione", "-Ilink"]) == 8
