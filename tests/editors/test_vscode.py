"""The built .vsix, installed in real VS Code. The steps are in vscode-extension/test."""

import fcntl
import json
import os
import runpy
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.editors.samples import CUDARC_HOST, CUPY_HOST, MANY_KERNELS, REPOSITORY, SAMPLES
from tests.editors.vscode import EXTENSION, VsCode, build_vsix, run_with_node


@pytest.fixture(scope="session")
def vsix(tmp_path_factory):
    """Built once, by whichever of the test processes asks first."""
    folder = tmp_path_factory.getbasetemp()
    path = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "abi-lsp.vsix"
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            build_vsix(path)
    return path


@pytest.fixture
def workspace(project):
    shutil.copy(REPOSITORY / "examples/particles.hip", project.root)
    return project


def test_every_feature_in_every_language(vsix, workspace, environment, tmp_path):
    for n, sample in enumerate(SAMPLES):  # A fix is refused beside a copy of its struct.
        text = sample.text.replace("Body", f"Body{n}").replace("drag", f"drag{n}")
        workspace.write(sample.name, text)
    workspace.write("abi-lsp.toml", 'compiler = "rustc-latest"')
    workspace.write(
        "markup.hip",
        "struct b {};\ntemplate <class T> struct img { int x; };\n__global__ void marked(img<b> a) {}\n",
    )
    workspace.write("old/abi-lsp.toml", 'targets = ["gfx908"]')
    workspace.write("old/pinned.hip", SAMPLES[0].text)
    samples = json.dumps([sample._asdict() for sample in SAMPLES])
    VsCode(vsix, tmp_path / "vscode", environment).use("features", workspace.root, samples)


def test_work_on_a_project(vsix, workspace, environment, tmp_path):
    shutil.copy(REPOSITORY / "examples/rays.cl", workspace.root)
    workspace.write("amd/waves.d", (REPOSITORY / "examples/waves.d").read_bytes())
    workspace.write("clip.py", CUPY_HOST)
    workspace.write("fade.rs", CUDARC_HOST)
    workspace.write("many.cu", MANY_KERNELS)
    workspace.write(
        "saved.cu",
        "struct Saved { char a; double b; int c; };\n__global__ void save(Saved s) {}\n"
        "double first(Saved *s) { return *(double *)s; }\n",
    )
    settings = {"abi-lsp.targets": ["gfx942", "sm_90"], "window.autoDetectColorScheme": True}
    VsCode(vsix, tmp_path / "vscode", environment).use("project", workspace.root, settings=settings)


def test_first_run_without_trust_python_or_server(vsix, project, environment, tmp_path):
    project.write("hello.c", '#include <stdio.h>\nint main(void) { puts("Hello"); }\n')
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("sh", "bash", "env", "dirname", "basename", "readlink", "realpath", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    own = project.write("abi-lsp", f"#!/bin/sh\n: > '{tmp_path}/ran'\n")
    own.chmod(0o755)
    project.write(".vscode/settings.json", json.dumps({"abi-lsp.path": str(own)}))
    # The real home holds pip's settings and cache, which the set-up needs.
    environment |= {"PATH": f".:{programs}", "HOME": str(Path.home())}
    environment |= {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("DATA", "STATE", "CACHE")}
    editor = VsCode(vsix, tmp_path / "vscode", environment)
    python = Path(sys.executable).resolve()
    settings = {
        "files.associations": {"*.hip": "objective-c"},
        "window.autoDetectColorScheme": True,
    }
    link = programs / "python3"
    editor.use("first-run", project.root, python, link, settings=settings, is_trusted=False)
    assert not (tmp_path / "ran").exists()


def test_the_package_is_small_and_carries_the_server(vsix):
    assert vsix.stat().st_size < 2_000_000
    with zipfile.ZipFile(vsix) as package:
        assert sum(name.endswith(".whl") for name in package.namelist()) == 1
        manifest = json.loads(package.read("extension/package.json"))
        (schema,) = manifest["contributes"]["tomlValidation"]
        packed = package.read(os.path.normpath(f"extension/{schema['url']}"))
        assert packed == (REPOSITORY / "abi-lsp.schema.json").read_bytes()


def test_the_manifest_has_the_servers_settings():
    script = runpy.run_path(str(EXTENSION / "update_manifest.py"))
    is_current = script["updated_manifest"]() == script["MANIFEST"].read_text(encoding="utf-8")
    assert is_current, "run `python vscode-extension/update_manifest.py`"


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (EXTENSION / "package-lock.json").read_text()


@pytest.mark.usefixtures("vsix")  # The build installs the checkers.
@pytest.mark.parametrize("check", ["lint", "typecheck", "test"])
def test_the_typescript_passes(check):
    run_with_node(["npm", "run", "--silent", check])
