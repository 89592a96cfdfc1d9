"""The server's answers follow every change, and equal those of a plain analysis."""

import asyncio
import json
import os
from pathlib import Path
from unittest.mock import patch

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.source.lines import Lines
from benchmarks.lsp_client import Client
from tests.oracles.histories.check import job_for
from tests.oracles.histories.generator import History

SMALL, LARGE = "struct S { int a; };\n", "struct S { char a[77]; };\n"
KERNEL = "__global__ void k(S s) {}\n"
WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}}


@pytest.mark.parametrize("seed", range(4))
def test_through_a_random_history_the_server_agrees_with_the_plain_path(tmp_path, seed):
    history = History(tmp_path.resolve(), seed)
    path, shown = history.root / history.sources[0], {}

    def show(client, file, text):
        if shown.get(file) != text:
            (client.edit if file in shown else client.open)(file, text.decode())
            shown[file] = text

    # The server cannot see this process's later variables, so neither side gets them.
    environment = dict(os.environ)
    with Client(history.root, tmp_path / "cache") as client:
        for _ in range(10):
            client.notify(
                "workspace/didChangeConfiguration", {"settings": {"abi-lsp": history.settings}}
            )
            for closed in set(shown) - {path, *map(Path, history.buffers)}:
                client.notify("textDocument/didClose", {"textDocument": {"uri": closed.as_uri()}})
                del shown[closed]
            for file in (*map(Path, history.buffers), path):
                show(client, file, history.text(file))
            client.notify("workspace/didChangeWatchedFiles", {"changes": []})
            client.request(
                "textDocument/inlayHint", {"textDocument": {"uri": path.as_uri()}, "range": WHOLE}
            )
            job = job_for(history, str(path))._replace(is_plain=True)
            lines = Lines(job.text)
            expected = [
                (lines.position(f.span.start)[0], f.message) for f in Analysis(job).findings()
            ]
            found = client.published[path.as_uri()]
            assert [(d["range"]["start"]["line"], d["message"]) for d in found] == expected
            with patch.dict(os.environ, environment):
                history.step()


async def until_hover_says(editor, name, line, words):
    async with asyncio.timeout(30):
        while words not in (await editor.hover(name, line, 20)).contents.value:
            await asyncio.sleep(0.05)


async def test_an_unsaved_edit_is_seen_through_a_link(editor, project):
    project.write("src/s.h", SMALL)
    (project.root / "linked").symlink_to("src")
    editor.open("k.hip", f'#include "linked/s.h"\n{KERNEL}')
    editor.open("src/s.h", SMALL)
    await until_hover_says(editor, "k.hip", 1, "4 bytes")
    editor.edit("src/s.h", LARGE)
    assert "77 bytes" in (await editor.hover("k.hip", 1, 20)).contents.value
    editor.close("src/s.h")
    assert "4 bytes" in (await editor.hover("k.hip", 1, 20)).contents.value


async def test_a_new_database_is_noticed_in_any_build_folder(editor, project):
    project.write("s.h", f"#ifdef WIDE\n{LARGE}#else\n{SMALL}#endif\n")
    editor.open("k.hip", project.write("k.hip", f'#include "s.h"\n{KERNEL}').read_text())
    await until_hover_says(editor, "k.hip", 1, "4 bytes")
    entry = {"directory": str(project.root), "file": "k.hip", "command": "hipcc -DWIDE -c k.hip"}
    project.write("cmake-build-debug/compile_commands.json", json.dumps([entry]))
    await until_hover_says(editor, "k.hip", 1, "77 bytes")


async def test_a_header_created_in_another_folder_is_noticed(editor, project):
    editor.open("src/k.hip", f'#include "s.h"\n{KERNEL}')
    await until_hover_says(editor, "src/k.hip", 1, "unknown")
    project.write("common/types/s.h", LARGE)
    await until_hover_says(editor, "src/k.hip", 1, "77 bytes")


async def test_an_open_header_counts_after_the_disk_has_changed_under_it(editor, project):
    editor.open("s.h", project.write("s.h", LARGE).read_text())
    await editor.diagnostics("s.h")
    project.write("s.h", SMALL)
    editor.open("k.hip", f'#include "s.h"\n{KERNEL}')
    assert "77 bytes" in (await editor.hover("k.hip", 1, 20)).contents.value


@pytest.mark.parametrize("name", ["particles.hip", "rays.cl"])
def test_a_file_typed_one_character_at_a_time(project, name):
    whole = (Path(__file__).parents[2] / "examples" / name).read_text()
    for length in range(len(whole) + 1):
        analysis = Analysis(project.job(whole[:length], name))
        functions = analysis.report().functions
        analysis.outline()
    assert [function.is_complete for function in functions] == [True, True]
