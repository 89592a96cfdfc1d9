"""Workspace symbols and the summary."""

import pytest
from lsprotocol import types as lsp

SOURCES = {
    "a/blur.cu": '#include "../shared.cuh"\n__global__ void blur(char c, double d) {}\n'
    "__device__ void bluff() {}\nvoid f() { fx::scale<<<1, 1>>>(1); fx::scale<<<1, 1>>>(1.f); }\n",
    "shared.cuh": "namespace fx {\ntemplate <class T> __global__ void scale(T t) {} }\n",
    "alone.hpp": "template <class T> __global__ void unused(T t) {}\n",
    "b/big.cl": "typedef struct { int v[250]; } B;\nkernel void big(B b) {}\n",
}


async def symbols(editor, query):
    found = await editor.client.workspace_symbol_async(lsp.WorkspaceSymbolParams(query))
    return [
        (s.name, s.container_name, s.location.uri.rpartition("/")[2], s.location.range.start.line)
        for s in found
    ]


async def summary(editor):
    return await editor.client.protocol.send_request_async("abi-lsp/summary", None)


@pytest.fixture(autouse=True)
def sources(project):
    for name, text in SOURCES.items():
        project.write(name, text)


async def test_kernels_are_symbols_and_follow_edits(editor):
    await summary(editor)  # Symbols would not wait for a slow machine.
    assert await symbols(editor, "") == [
        ("big", "kernel", "big.cl", 1),
        ("blur", "kernel", "blur.cu", 1),
        ("scale", "kernel in fx", "shared.cuh", 1),
        ("unused", "kernel", "alone.hpp", 0),
    ]
    editor.open("a/blur.cu", "\n" + SOURCES["a/blur.cu"].replace("blur", "blot"))
    await summary(editor)
    assert await symbols(editor, "BL") == [("blot", "kernel", "blur.cu", 2)]
    assert await symbols(editor, "(") == []


async def test_the_summary_reads_the_workspace_even_without_a_background_index(start):
    editor = await start(settings={"background-index": False})
    answer = await summary(editor)
    assert answer.headline.startswith("5 kernels and 1 device function in 4 GPU files")
    fullest, padded = answer.tables
    assert fullest.columns == ["name", "bytes", "limit", "used", "target", "place"]
    assert (fullest.rows[0].cells[1], fullest.rows[0].keys[1]) == ("1,000", 1000)
    assert padded.rows[0].cells == ["`blur`", "7", "16", "sm_80", "a/blur.cu:2"]
    assert padded.rows[0].location.uri == editor.uri("a/blur.cu")
    assert await symbols(editor, "") == []
