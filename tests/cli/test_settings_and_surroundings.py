"""The command line neither passes on bad settings nor depends on where it is run."""

import json
import os
import subprocess
import sys

import pytest

KERNEL = "__global__ void k(S s) {}\n"


@pytest.mark.parametrize(
    "settings",
    ["targets = [", 'targets = ["gfx9000"]', "tragets = []", 'rules = { padding = "loud" }', 'exclude = ["a\\\\"]', None, "link"],
)  # fmt: skip
@pytest.mark.parametrize("path", [".", "src/k.cu"])
def test_check_fails_on_settings_that_it_cannot_use(project, settings, path):
    source = "struct S { char a; double b; char c; };\n" + KERNEL
    project.write("src/k.cu", source)
    file = project.root / "src/abi-lsp.toml"
    if settings is None:
        file.mkdir()
    elif settings == "link":
        file.symlink_to("gone.toml")
    else:
        file.write_text(settings)
    done = project.run("check", "--fix", "--unsafe-fixes", path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "abi-lsp.toml" in done.stderr
    assert project.read("src/k.cu") == source


@pytest.mark.parametrize("folder", ["", "include", "..", "build"])
def test_a_build_folder_marks_the_project(tmp_path, folder):
    root = tmp_path / "project"
    files = {
        "include/k.cuh": KERNEL,
        "src/main.cu": 'struct S { char c[N]; };\n#include "k.cuh"\n',
        "build/compile_commands.json": json.dumps(
            [{"directory": str(root), "file": "src/main.cu", "command": "nvcc -DN=77 -Iinclude"}]
        ),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(text)
    command = [sys.executable, "-m", "abi_lsp", "explain", "--sdk", "none", "--format", "json"]
    output = subprocess.check_output([*command, root / "include/k.cuh"], cwd=root / folder)
    assert json.loads(output)["functions"][0]["params"][0]["size"] == 77


def test_a_pragma_writes_no_file(project, tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    pragma = '#pragma clang module build "../m"\nmodule "../m" {}\n#pragma clang module endbuild\n'
    project.write("k.hip", f"{pragma}typedef int S;\n{KERNEL}")
    before = set(tmp_path.rglob("*"))
    done = project.run("explain", "k.hip", env={**os.environ, "TMPDIR": str(temporary)})
    assert "4 bytes" in done.stdout
    assert set(tmp_path.rglob("*")) == before
