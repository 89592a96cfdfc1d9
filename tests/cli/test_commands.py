import os
import subprocess
import sys
from pathlib import Path

import pytest

MESH = """#include <hip/hip_runtime.h>
struct Mesh { float vertices[18]; int count; };

__global__ void shade(float *out, Mesh mesh) {}
"""


def test_explain_json_keeps_its_names(project):
    project.write("mesh.hip", MESH)
    output = project.run_json("explain", "mesh.hip")
    (function,) = output["functions"]
    assert output["version"] == 1
    assert function.items() >= {
        "name": "shade",
        "symbol": "_Z5shadePf4Mesh",
        "file": "mesh.hip",
        "line": 4,
        "kind": "kernel",
        "target": "amdgcn-amd-amdhsa",
        "compiler": "clang-23",
        "llvm": "amdgpu_kernel void @_Z5shadePf4Mesh(ptr addrspace(1), "
        "ptr addrspace(4) byref(%struct.Mesh) align 4)",
        "return": None,
        "call": None,
    }.items()  # fmt: skip
    assert function["buffer"] == {
        "size": 84,
        "slots": [
            {"param": "out", "offset": 0, "size": 8},
            {"param": "mesh", "offset": 8, "size": 76},
        ],
        "padding": 0,
        "limit": 4096,
        "limit_is_hard": False,
    }
    mesh = {"name": "mesh", "type": "Mesh", "size": 76, "align": 4, "pass": "byref"}
    assert function["params"][1].items() >= mesh.items()


def test_check_json_and_exit_status(project):
    project.write("mesh.hip", MESH)
    (diagnostic,) = project.run_json("check", "mesh.hip")["diagnostics"]
    place = {"file": "mesh.hip", "line": 4, "rule": "kernel-byref", "severity": "hint"}
    assert diagnostic.items() >= place.items()
    assert "struct passed byref in addrspace(4)" in diagnostic["message"]
    assert project.run("check", "mesh.hip").returncode == 0
    project.write("abi-lsp.toml", 'rules = { kernel-byref = "warning" }')
    assert project.run("check", "mesh.hip").returncode == 1


def test_check_text_marks_the_source_and_is_coloured_only_on_request(project):
    project.write("k.hip", "struct S { int a, b; };\n\t__global__ void k(/* 日本 */ S s) {}")
    plain = project.run("check", "k.hip").stdout
    assert plain.splitlines()[1:3] == [
        " 2 |     __global__ void k(/* 日本 */ S s) {}",
        "   |                                    ^",
    ]
    assert "\x1b" not in plain
    assert "\x1b[" in project.run("check", "k.hip", env={**os.environ, "FORCE_COLOR": "1"}).stdout


def test_folders_honour_ignore_files_and_excludes(project):
    for name in ("a.hip", "sub/b.hip", "sub/generated.hip", "build/c.hip", "vendor/d.hip"):
        project.write(name, MESH)
    project.write(".gitignore", "build/\n")
    project.write("sub/.gitignore", "generated.*\n")
    project.write("abi-lsp.toml", 'exclude = ["vendor/"]')
    found = project.run_json("explain", ".")["functions"]
    assert [function["file"] for function in found] == ["a.hip", "sub/b.hip"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("explain gone.hip", "gone.hip: no such file"),
        ("check mesh.hip --target gfx9", "unknown target `gfx9`"),
        ("explain mesh.hip --compiler gcc", "unknown compiler `gcc`"),
        ("explain mesh.hip --host vax", "unknown host `vax`"),
        ("explain mesh.hip --sdk nowhere", "no CUDA or HIP headers"),
        ("explain mesh.hip --format xml", "--format"),
        ("explain mesh.hip --fast", "--fast"),
        ("explain mesh.hip --function other", "`other`"),
        ("explain mesh.hip --target spir", "HIP cannot be compiled for spir"),
        ("explain mesh.hip -- -std=c++99", "c++99"),
        ("rule nonsense", "unknown rule"),
        ("explain", "PATH"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(project, words, complaint):
    project.write("mesh.hip", MESH)
    done = project.run(*words.split())
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert complaint in done.stderr


def test_doctor_says_where_each_choice_came_from(project):
    project.write("mesh.hip", MESH)
    project.write("compile_flags.txt", "-DFAST\n--offload-arch=gfx90a")
    project.write("abi-lsp.toml", 'compiler = "clang-22"')
    output = project.run("doctor", "mesh.hip", "--sdk", "none").stdout
    rows = dict(line.split(maxsplit=1) for line in output.splitlines() if " " in line)
    assert rows["language"] == "HIP  (from the file name)"
    assert rows["targets"].startswith("gfx90a") and "compile_flags.txt" in rows["targets"]
    assert rows["compiler"].startswith("clang-22") and "abi-lsp.toml" in rows["compiler"]
    assert rows["flags"].startswith("-DFAST")
    assert rows["SDK"] == "stand-in headers  (from the command line)"


def test_the_command_line_loads_neither_pygls_nor_libclang(project):
    script = """import sys; from abi_lsp.cli.main import main; main(["check", sys.argv[1]])
print([name for name in sys.modules if name.split(".")[-1] in ("pygls", "lsprotocol", "libclang")])"""
    command = [sys.executable, "-c", script, project.write("mesh.hip", MESH)]
    assert subprocess.check_output(command, text=True).endswith("[]\n")


def test_a_module_in_the_project_is_never_imported(project):
    project.write("mesh.hip", MESH)
    project.write("pickle.py", "open('imported', 'w')")
    command = [Path(sys.executable).with_name("abi-lsp"), "check", "mesh.hip"]
    subprocess.run(command, cwd=project.root, check=True, capture_output=True)
    assert not (project.root / "imported").exists()
