"""A mirror is written again in place, and is reported once it no longer fits."""

import re

import pytest

from tests.mirrors.test_hosts import imported

BODY = "struct $0Body { char tag; float mass; };\n__global__ void k(Body *b) {}\n"
WIDER = BODY.replace("float", "double")
WRITE = "Write the host's mirror"
NUMPY, FILE = f"{WRITE} (numpy)", "Body_mirror_numpy.py"


def stale(project, name, text=None, **settings):
    return project.check("stale-mirror", text and text.replace("$0", ""), name, **settings)


@pytest.mark.parametrize(
    ("language", "file"),
    [("c", "Body_mirror.h"), ("rust", "Body_mirror.rs"), ("ctypes", "Body_mirror_ctypes.py")],
)
def test_a_changed_struct_is_reported_at_both_ends_until_the_mirror_is_written(
    project, language, file
):
    assert project.fix(f"{WRITE} ({language})", BODY).generated == str(project.root / file)
    assert stale(project, file) == stale(project, "k.hip", "// Moved.\n" + BODY) == []
    assert stale(project, "k.hip", WIDER) == [("warning", "Body")]
    assert "Written by abi-lsp" in stale(project, file)[0][1]
    assert project.fix(f"{WRITE} ({language})", WIDER).refusal == ""
    assert stale(project, file) == stale(project, "k.hip") == []
    assert project.read(file).count("Written by") == 1


@pytest.mark.parametrize("after", ["char tag; int mass;", "char tag; float weight;"])
def test_a_change_that_moves_no_byte_counts(project, after):
    project.fix(NUMPY, BODY)
    assert stale(project, "k.hip", BODY.replace("char tag; float mass;", after))


def test_the_command_lines_mirror_is_checked_with_its_options_wherever_it_is_put(project):
    source = '#include "real.h"\n__global__ void k(int n, Real r, __int128 w) {}\n'
    project.write("gpu code/k.hip", source)
    project.write(
        "include/real.h", "#ifdef WIDE\nusing Real = double;\n#else\nusing Real = float;\n#endif"
    )
    words = ["--function", "k", "--lang", "numpy", "--target", "sm_90", "--", "-DWIDE", "-Iinclude"]
    mirror = project.run("mirror", "gpu code/k.hip", *words).stdout
    around = "before = 1\n{}after = 2\n"
    folded = mirror.replace(" --lang", "\n# --lang").replace('"', "'")
    project.write("host/run.py", around.format(folded).replace("\n", "\r\n"))
    assert stale(project, "host/run.py") == []
    project.write("gpu code/k.hip", source.replace("int n", "long m, int n"))
    (found,) = project.run_json("check", ".", "--target", "gfx942")["diagnostics"][-1:]
    assert (found["rule"], found["file"], found["line"]) == ("stale-mirror", "host/run.py", 2)
    project.run("check", "host", "--fix", "--unsafe-fixes")
    again = project.run("mirror", "gpu code/k.hip", *words).stdout
    assert project.read("host/run.py") == around.format(again).replace("\n", "\r\n")
    assert imported(again)["k_arguments"].itemsize == 48


@pytest.mark.parametrize(
    "source", [WIDER.replace("double", "Missing"), WIDER.replace("Body", "Other"), "int x;"]
)
def test_nothing_is_said_where_todays_layout_is_unknown(project, source):
    project.fix(NUMPY, BODY)
    assert stale(project, "k.hip", source) == stale(project, FILE) == []


def test_it_is_found_after_a_clean_run(project):
    project.fix(NUMPY, BODY)
    assert project.run("check", ".").returncode == 0
    project.write("k.hip", WIDER.replace("$0", ""))
    assert [each["file"] for each in project.run_json("check", ".")["diagnostics"]] == [FILE]


def test_what_a_user_has_written_is_never_overwritten(project):
    project.fix(NUMPY, BODY)
    assert "something else" in project.fix(NUMPY, BODY, "other.hip").refusal
    edited = project.read(FILE).replace("assert", "MINE = 1\nassert")
    project.write(FILE, edited)
    for title in (NUMPY, "Update the mirror"):
        assert "has been edited" in project.fix(title, WIDER).refusal
    assert project.read(FILE) == edited


@pytest.mark.parametrize(
    ("old", "new"),
    [("--lang numpy", "--lang"), ("numpy\n", "cobol\n"), ("numpy\n", "numpy --target x\n"),
     ("k.hip", "'k.hip"), ("k.hip", FILE), ("k.hip", "/"), ("End of", "")],
)  # fmt: skip
def test_a_damaged_stamp_is_ignored(project, old, new):
    project.fix(NUMPY, BODY)
    project.write("k.hip", WIDER.replace("$0", ""))
    assert stale(project, FILE, project.read(FILE).replace(old, new, 1)) == []


def test_each_target_that_differs_gets_its_own_mirror(project):
    source, both = "__global__ void $0k(int n, __int128 w) {}", {"targets": ["gfx942", "sm_90"]}
    assert [title for title in project.fixes(source, **both) if "(c)" in title] == [
        f"{WRITE} (c) for gfx942 to k_arguments_gfx942_mirror.h: 24 bytes",
        f"{WRITE} (c) for sm_90 to k_arguments_sm_90_mirror.h: 32 bytes",
    ]
    project.fix(f"{WRITE} (c) for sm_90", source, **both)
    assert re.search("--target sm_90$", project.read("k_arguments_sm_90_mirror.h"), re.M)
    assert stale(project, "k.hip", **both) == stale(project, "k.hip") == []
    assert f"{WRITE} (c) for gfx942, sm_90 to Body_mirror.h: 8 bytes" in project.fixes(BODY, **both)
