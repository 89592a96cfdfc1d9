"""The index is built in the background, follows edits, and is the one that `check` uses."""

import asyncio
import subprocess
import sys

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
