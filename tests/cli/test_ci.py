"""`check` as CI uses it."""

import json
import re
import stat
import subprocess

import jsonschema
import yaml

from abi_lsp.cli.fixing import Changes
from abi_lsp.languages.registry import SUFFIXES
from tests.editors.samples import REPOSITORY
from tests.fixes.compiling import kernel_sizes
from tests.oracles import tools

SOURCE = (
    b"\xef\xbb\xbf// Gr\xf6\xdfe\r\n"
    b"struct Body { char tag; double mass; int id; };\r\n"
    b"__device__ __noinline__ void use(const Body &);\r\n"
    b"__global__ void k(Body body) { use(body); }"
)
SAFELY_FIXED = SOURCE.replace(b"k(Body", b"k(const __grid_constant__ Body")


def check(project, *words):
    return project.run("check", "--sdk", "none", *words)


def test_fix_applies_only_safe_fixes_and_keeps_the_files_bytes_and_mode(project):
    path = project.write("k.cu", SOURCE)
    path.chmod(0o750)
    assert check(project, "k.cu").returncode == 1
    assert check(project, "k.cu", "--fix").returncode == 0
    assert path.read_bytes() == SAFELY_FIXED
    assert stat.S_IMODE(path.stat().st_mode) == 0o750
    assert check(project, "k.cu", "--diff").stdout == ""


def test_unsafe_fixes_add_the_rest_and_a_second_run_changes_nothing(project):
    path = project.write("real/k.cu", SOURCE)
    (project.root / "link.cu").symlink_to(path)
    for _ in range(2):
        check(project, "link.cu", "--fix", "--unsafe-fixes")
        assert path.read_bytes() == SAFELY_FIXED.replace(
            b"char tag; double mass; int id;", b"double mass; int id; char tag;"
        )
    assert (project.root / "link.cu").is_symlink()


def test_moved_and_added_lines_take_the_files_form(project):
    before = (
        b"\xef\xbb\xbf// Gr\xf6\xdfe\r\nstruct Body {\r\n\tchar tag;\t// \xe4\r\n\tdouble mass;\r\n"
        b"\tint id;\r\n};\r\nBody b = {\r\n\t1,\t// \xe4\r\n\t2,\r\n\t3\r\n};\r\n"
        b"__global__ void k(Body body, long n) {}"
    )
    path = project.write("a b/k \xe9.cu", before)
    assert check(project, "a b", "--fix", "--unsafe-fixes").returncode == 0
    assert path.read_bytes() == (
        b"\xef\xbb\xbf// Gr\xf6\xdfe\r\n#include <stdint.h>\r\nstruct Body {\r\n\tdouble mass;\r\n"
        b"\tint id;\r\n\tchar tag;\t// \xe4\r\n};\r\nBody b = {\r\n\t2,\r\n\t3,\r\n\t1\t// \xe4\r\n};\r\n"
        b"__global__ void k(Body body, int64_t n) {}"
    )
    assert kernel_sizes(path) == [16, 8]


def test_diff_changes_nothing_and_applies_with_git(project):
    path = project.write("k.cu", SOURCE)
    done = project.run("check", "--sdk", "none", "k.cu", "--diff", text=False)
    assert (done.returncode, path.read_bytes()) == (1, SOURCE)
    subprocess.run(["git", "apply"], input=done.stdout, cwd=project.root, check=True)
    assert path.read_bytes() == SAFELY_FIXED


def test_a_file_that_changed_meanwhile_is_left_alone(project):
    kept, edited = project.write("a.cu", "old"), project.write("b.cu", "the user's edit")
    changes = Changes()
    changes.originals = {str(kept): b"old", str(edited): b"old"}
    changes.texts = dict.fromkeys(changes.originals, b"fixed")
    changes.write()
    assert changes.has_failed
    assert (kept.read_text(), edited.read_text()) == ("old", "the user's edit")


def test_sarif_is_valid(project):
    project.write(
        "a b/k.cu",
        SOURCE
        + b"\nstruct P {}; struct R { int *s; [[no_unique_address]] P p; }; struct J { R r; int t; }; __global__ void l(J j) {}",
    )
    log = json.loads(check(project, ".", "--format", "sarif").stdout)
    jsonschema.validate(log, json.loads(tools.require("sarif-schema").read_text()))
    results = {result["ruleId"]: result for result in log["runs"][0]["results"]}
    assert results["param-local-copy"]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b/k.cu"},
        "region": {"startLine": 4, "startColumn": 24, "endLine": 4, "endColumn": 28},
    }
    assert "\\[\\[no_unique_address\\]\\]" in results["nvcc-layout-hazard"]["message"]["text"]
    for rule in log["runs"][0]["tool"]["driver"]["rules"]:
        assert rule["fullDescription"]["text"].startswith(rule["shortDescription"]["text"] + " ")
        assert "## Fix" in rule["help"]["markdown"]


def test_the_pre_commit_hook_covers_every_suffix_that_is_read():
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    assert [each for each in (*SUFFIXES, ".md") if not re.search(hook["files"], f"a{each}")] == [
        ".md"
    ]


def test_github_annotations(project):
    project.write("a,b.cu", SOURCE)
    lines = check(project, "a,b.cu", "--format", "github").stdout.splitlines()
    assert lines[0].startswith("::notice file=a%2Cb.cu,line=2,col=8,")
    assert lines[1].startswith("::warning file=a%2Cb.cu,line=4,col=24,")
