"""The commands and the server under Wine. It is one test, so that Wine starts once."""

import json
import shutil
import subprocess

import pytest

from tests.editors.samples import CUPY_HOST, REPOSITORY
from tests.oracles.windows.machine import Windows
from tests.projects import Project
from tests.server.raw_client import LITERALS, RawClient

HEADER = "struct Body {\r\n  char tag;\r\n  double mass;\r\n  int id;\r\n};\r\n"
KERNEL = '#include "..\\INCLUDE\\body.h"\r\n__global__ void k(Body b, int n) {}\r\nBody one = {1, 2.0, 3};\r\n'
HOST = '#include "../include/BODY.H"\r\nBody two = {4, 5.0, 6};\r\n'
SOURCES = {"Include/Body.h": HEADER, "Src/Größe.cu": KERNEL, "Src/Host.cpp": HOST}


@pytest.fixture
def windows(tmp_path):
    machine = Windows(tmp_path)
    try:
        machine.start()
        yield machine
    finally:
        machine.stop()


def test_the_commands_a_fix_and_the_server(windows):
    check_commands(windows, new_project(windows, "Commands"))
    check_fix(windows, new_project(windows, "My Fix"))
    check_server(windows, new_project(windows, "Editor"))


def new_project(windows, name):
    project = Project(windows.drive / name)
    for file, text in SOURCES.items():
        project.write(file, text)
    subprocess.run(["git", "init", "-q"], cwd=project.root, check=True)
    return project


def check_commands(windows, project):
    def output(*words, status=0):
        done = windows.run(project.root, *words)
        assert (done.returncode, b"abi-lsp:" in done.stderr) == (status, False), done.stderr
        return done.stdout.decode()  # It raises for anything but UTF-8.

    shutil.copytree(REPOSITORY / "examples", project.root / "examples")
    project.write("clip.py", CUPY_HOST)
    card = output("explain", r"EXAMPLES\Particles.HIP", "--target", "gfx942", "--target", "sm_90")
    assert "≠ right" in card and " · " in card
    assert "x86_64-pc-windows-msvc" in output("doctor", "src/größe.cu")
    mirror = output("mirror", r"p:\commands\src\GRÖßE.cu", "--type", "Body", "--lang", "ctypes")
    project.write("body.py", mirror)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in (["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], cwd=project.root, check=True)
    project.write("Include/Body.h", HEADER.replace("int id", "long long id[2]"))
    assert "Größe.cu" in output("diff", "HEAD", "SRC", status=1)
    project.write("Src/searches.cu", '#include "bODY.h"\n__global__ void other(Body b) {}\n')
    (run,) = json.loads(output("check", r"p:\COMMANDS", "--format", "sarif", status=1))["runs"]
    places = {
        (each["ruleId"], each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
        for each in run["results"]
    }
    assert {("launch-arg-mismatch", "clip.py"), ("stale-mirror", "body.py")} <= places
    assert "unresolved-type" not in {rule for rule, _ in places}
    assert {f"examples/{name}" for name in ("particles.rs", "rays.cl", "waves.d")} <= {
        file for _, file in places
    }


def check_fix(windows, project):
    done = windows.run(project.root, "check", r"p:\my fix\SRC", "--fix", "--unsafe-fixes")
    assert (done.returncode, b"refused" in done.stderr) == (0, False), done.stderr
    assert [project.read(name) for name in SOURCES] == [
        "struct Body {\r\n  double mass;\r\n  int id;\r\n  char tag;\r\n};\r\n",
        KERNEL.replace("1, 2.0, 3", "2.0, 3, 1"),
        HOST.replace("4, 5.0, 6", "5.0, 6, 4"),
    ]


def check_server(windows, project):
    kernel, header = (
        "file:///p%3A/Editor/Src/Gr%C3%B6%C3%9Fe.cu",
        "file:///P:/EDITOR/include/BODY.h",
    )

    def says(words):
        def is_wanted(params):
            return params["uri"] == kernel and words in json.dumps(params["diagnostics"])

        return client.incoming("textDocument/publishDiagnostics", is_wanted)["params"]

    with RawClient(windows.command, env=windows.environment, cwd=windows.drive.parent) as client:
        client.initialize("file:///P%3A/editor", {"textDocument": {"codeAction": LITERALS}})
        client.open(kernel, KERNEL)
        (found,) = says("from 24 to 16")["diagnostics"]
        assert found["relatedInformation"][0]["location"]["uri"].endswith("/Include/Body.h")
        client.open(header, "\r\n" + HEADER.replace("id", "id[3]"))
        says("from 32 to 24")
        change = {
            "textDocument": {"uri": header, "version": 2},
            "contentChanges": [{"text": HEADER}],
        }
        client.tell("textDocument/didChange", change)
        says("from 24 to 16")
        card = client.ask_at("textDocument/hover", kernel.replace("p%3A", "P:"), 1, 16)
        assert "28 bytes of arguments" in card["contents"]["value"]
        fix = client.ask_at("textDocument/codeAction", kernel, 1, 23)[0]
        assert fix["title"] == "Reorder fields: 24 → 16 bytes"
        assert {*fix["edit"]["changes"]} == {kernel, header, "file:///p:/editor/Src/Host.cpp"}
        assert client.ask("abi-lsp/summary")["result"]["headline"].startswith("1 kernel ")
        client.ask("shutdown")
        client.tell("exit")
        assert client.process.wait(60) == 0
