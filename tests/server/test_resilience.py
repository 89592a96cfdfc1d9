"""Whatever goes wrong costs one answer, and the next edit works."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from lsprotocol import types as lsp

from benchmarks.lsp_client import Client

GOOD = "struct S { int a, b; };\n__global__ void k(S s) {}\n"
SLOW = "constexpr long spin(long n) { return n < 2 ? n : spin(n - 1) + spin(n - 2); }\n" + "".join(
    f"constexpr long v{n} = spin(60);\n" for n in range(400)
)
DOUBLING = "struct L0 { int a; };\n" + "".join(
    f"struct L{n + 1} {{ L{n} a, b; }};\n" for n in range(40)
)
DEEP = "struct D0 { int a; };\n" + "".join(f"struct D{n + 1} {{ D{n} a; }};\n" for n in range(1000))

TROUBLE = {
    "crash": ("#pragma clang __debug crash\n" + GOOD, "crashed"),
    "crash in the preamble": ("#pragma clang __debug crash\n#include <stddef.h>\n" + GOOD, "crashed"),
    "nested brackets": (GOOD + "int x = " + "(" * 20_000 + ")" * 20_000 + ";", ""),
    "nested braces": (GOOD + "void f() " + "{" * 20_000, ""),
    "record in itself": ("struct R { R r; };\n__global__ void k(R r) {}", "incomplete"),
    "exponential record": (DOUBLING + "__global__ void k(L40 l) {}", "too many nested fields"),
    "deep record": (DEEP + "__global__ void k(D1000 d) {}", "nested more than"),
    "terabyte array": ("struct T { char a[1L << 40]; }; struct U : T {};\n__device__ void f(U u) {}\n__global__ void k(T t) {}", "1,099,511,627,776"),
    "include cycle": ('#include "cycle.h"\n' + GOOD, "byref"),
    "include of itself": ('#include "k.hip"\n' + GOOD, ""),
    "pipe": ('#include "pipe.h"\n' + GOOD, "is a pipe included"),
    "standard input": ('#include "/dev/stdin"\n' + GOOD, "byref"),
    "too large": ("/" * (9 << 20), "larger than 8 MiB"),
}  # fmt: skip


def workers(editor):
    return psutil.Process(editor.client._server.pid).children()


@pytest.mark.parametrize(("text", "message"), TROUBLE.values(), ids=TROUBLE)
async def test_trouble_gets_a_publication_and_the_next_edit_works(editor, project, text, message):
    project.write("cycle.h", '#include "cycle.h"\n')
    os.mkfifo(project.root / "pipe.h")
    editor.open("k.hip", text)
    await (editor.says("k.hip", message) if message else editor.diagnostics("k.hip"))
    editor.edit("k.hip", GOOD.replace("b;", "b, c;"))
    await editor.says("k.hip", "12 bytes")


async def test_a_worker_killed_in_the_middle_of_a_parse(editor):
    editor.open("k.hip", SLOW)
    await asyncio.sleep(1)
    for worker in workers(editor):
        worker.kill()
    await editor.says("k.hip", "crashed")
    editor.edit("k.hip", GOOD)
    await editor.says("k.hip", "byref")


async def test_a_slow_file_holds_up_neither_others_nor_its_own_next_edit(editor):
    editor.open("slow.hip", SLOW)
    editor.open("k.hip", GOOD)
    await editor.says("k.hip", "byref")
    assert editor.uri("slow.hip") not in editor.client.diagnostics
    editor.edit("slow.hip", GOOD)
    await editor.says("slow.hip", "byref")


async def test_a_cancelled_request_does_not_stop_the_analysis(editor):
    editor.open("k.hip", "#include <vector>\n" + GOOD)
    params = lsp.HoverParams(lsp.TextDocumentIdentifier(editor.uri("k.hip")), lsp.Position(2, 16))
    cancelled = editor.client.protocol.send_request(lsp.TEXT_DOCUMENT_HOVER, params, msg_id="first")
    editor.client.protocol.notify(lsp.CANCEL_REQUEST, lsp.CancelParams("first"))
    assert "8 bytes" in (await editor.hover("k.hip", 2, 16)).contents.value
    assert cancelled.done()


async def test_a_file_deleted_with_its_folder(editor, project):
    path = project.write("gone/k.hip", GOOD)
    editor.open("gone/k.hip", GOOD)
    await editor.says("gone/k.hip", "8 bytes")
    path.unlink()
    path.parent.rmdir()
    editor.edit("gone/k.hip", GOOD.replace("b;", "b, c;"))
    await editor.says("gone/k.hip", "12 bytes")


def test_no_worker_outlives_a_killed_server(project, tmp_path):
    with Client(project.root, tmp_path / "cache") as client:
        path = project.write("k.hip", GOOD)
        client.open(path, GOOD)
        document = {"uri": path.as_uri(), "version": 2}
        client.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": SLOW}]}
        )
        time.sleep(0.5)
        children = psutil.Process(client.pid).children()
        os.kill(client.pid, signal.SIGKILL)
    assert children
    _, alive = psutil.wait_procs(children, timeout=10)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_nothing_but_protocol_reaches_standard_output(project, tmp_path):
    with Client(project.root, tmp_path / "cache") as client:  # It fails on anything else.
        client.open(
            project.root / "k.hip",
            GOOD + "#pragma clang __debug dump S\n#pragma clang __debug macro __global__\n",
        )
        assert "8 bytes" in client.hover(project.root / "k.hip", 1, 16)[1]


@pytest.mark.parametrize("damage", ["garbage", "truncated", "unwritable"])
def test_a_damaged_cache_does_not_change_the_answer(project, tmp_path, damage):
    project.write("k.hip", "#include <stddef.h>\n" + GOOD)
    time.sleep(0.05)
    cache = tmp_path / "cache"

    def explain():
        environment = {**os.environ, "XDG_CACHE_HOME": str(cache)}
        return project.run("explain", "k.hip", env=environment).stdout

    explain()
    project.write("k.hip", project.read() + "\n")  # The second parse saves its headers.
    expected = explain()
    files = list(cache.glob("abi-lsp/*"))
    assert {file.suffix for file in files} == {".pch", ".preamble", ".report", ".run"}
    for file in files:
        size = file.stat().st_size
        if file.suffix != ".preamble":
            file.write_bytes(
                file.read_bytes()[: size // 2] + b"x" * (size - size // 2) * (damage == "garbage")
            )
    if damage == "unwritable":
        cache = project.write("a file", "") / "cache"
    assert explain() == expected != ""


def test_two_processes_share_a_cache(project, tmp_path):
    project.write("k.hip", "#include <stddef.h>\n" + GOOD)
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "abi_lsp", "explain", "k.hip"]
    both = [
        subprocess.Popen(command, cwd=project.root, env=environment, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    outputs = {process.communicate()[0] for process in both}
    assert len(outputs) == 1
    assert b"8 bytes" in outputs.pop()


def test_the_server_ends_with_status_0_after_a_shutdown(project):
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    done = project.run(input="".join(f"Content-Length: {len(b)}\r\n\r\n{b}" for b in bodies))
    assert (done.returncode, done.stderr) == (0, "")
