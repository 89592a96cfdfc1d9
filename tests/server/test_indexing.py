"""The index is built in the background, follows edits, and is the one that `check` uses."""

import asyncio
import subprocess
import sys

from abi_lsp.analysis.bystanders import ENOUGH_FILES
from tests.index.test_shared_types import CALLER, KERNEL, RAY, SHOOT


async def test_a_finding_across_files_comes_and_goes(editor, project):
    for name, text in {"ray.h": RAY, "k.cu": KERNEL + SHOOT, "main.cpp": CALLER}.items():
        project.write(name, text)
        editor.open(name, text)
    await editor.says("main.cpp", "12 bytes here and 16 there")
    editor.edit("ray.h", RAY.replace("#define ALIGNED\n", "#define ALIGNED alignas(16)\n"))
    await editor.diagnostics("main.cpp", lambda found: not found)
    editor.close("ray.h")
    await editor.says("main.cpp", "12 bytes here and 16 there")
    project.write("k.cu", "")
    editor.close("k.cu")
    await editor.diagnostics("main.cpp", lambda found: not found)


async def test_check_uses_what_the_server_has_indexed(start, project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    project.write("closed.cu", "__global__ void k(char a, double b) {}")
    editor = await start(settings={"sdk": None})
    editor.open("k.cu", "__global__ void k() {}")

    def entries():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/abi-lsp/*.report")}

    async with asyncio.timeout(90):
        while not entries():
            await asyncio.sleep(0.1)
    before = entries()
    command = [sys.executable, "-m", "abi_lsp", "check", "."]
    assert b"1 of 1 kernels" in subprocess.check_output(command, cwd=project.root)
    assert entries() == before


async def test_a_header_learns_its_instantiations_and_follows_edits(editor, project):
    header = "template <class T> __global__ void each(T x) {}\nstruct Box { char bytes[24]; };\n"
    project.write("each.cuh", header)
    for name, value in [("a.cu", "1"), ("b.cu", "Box{}")]:
        project.write(name, f'#include "each.cuh"\nvoid go() {{ each<<<1, 1>>>({value}); }}')
    editor.open("each.cuh", header)

    async def card_with(words):
        async with asyncio.timeout(90):
            while words not in (card := (await editor.hover("each.cuh", 0, 36)).contents.value):
                await asyncio.sleep(0.1)
        return card

    assert "partial" not in await card_with("24 bytes of arguments")
    editor.edit("each.cuh", header.replace("24", "40"))
    assert "24 bytes" not in await card_with("")
    await card_with("40 bytes of arguments")


async def test_an_open_file_is_answered_while_the_index_is_stuck(editor, project):
    doubling = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40))
    for name in "abc":
        project.write(f"{name}.cu", f"#define A0\n{doubling}A40")
    editor.open("k.cu", "__global__ void k(char a) {}")
    async with asyncio.timeout(90):
        while not any(
            steps and steps[0].title == "Indexing"
            for steps in editor.client.progress_reports.values()
        ):
            await asyncio.sleep(0.1)
    editor.edit("k.cu", "__global__ void k(double a) {}")
    async with asyncio.timeout(45):  # Less than the limit of the file that it is stuck on.
        assert "8 bytes of arguments" in (await editor.hover("k.cu", 0, 16)).contents.value


async def test_a_file_that_was_passed_over_in_bulk_is_read_once_it_matters(start, project):
    for number in range(ENOUGH_FILES):
        project.write(f"plain/{number}.c", "")
    for name, text in {"ray.h": RAY, "k.cu": KERNEL + SHOOT, "main.cpp": CALLER}.items():
        project.write(name, text)
    editor = await start()
    editor.open("main.cpp", CALLER)
    editor.open("open.cu", "")
    await editor.says("main.cpp", "12 bytes here and 16 there")
    project.write("k.cu", "")
    await editor.diagnostics("main.cpp", lambda found: not found)
    project.write("plain/7.c", (KERNEL + SHOOT).replace('"ray.h"', '"../ray.h"'))
    await editor.says("main.cpp", "12 bytes here and 16 there")
