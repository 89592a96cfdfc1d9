"""A host's launches in the editor, with the kernel in a string or in another file."""

from lsprotocol import types as lsp

KERNEL = 'extern "C" __global__ void clip(float *values, float level) {}\n'
HOST = """import cupy as cp
clip = cp.RawModule(code=open("k.cu").read()).get_function("clip")
clip((1,), (32,), (cp.ones(32, "f"), cp.float32(0.5)))
"""


def place(editor, name, line, column):
    return lsp.TextDocumentIdentifier(editor.uri(name)), lsp.Position(line, column)


def starts(locations):
    return [
        (each.uri.rpartition("/")[2], each.range.start.line, each.range.start.character)
        for each in locations
    ]


async def test_editing_a_kernel_updates_its_launch_in_another_file(editor):
    editor.project.write("k.cu", KERNEL)
    editor.open("run.py", HOST)
    editor.open("k.cu", KERNEL)
    assert not await editor.diagnostics("run.py")
    editor.edit("k.cu", KERNEL.replace("float level", "double level"))
    (found,) = await editor.says("run.py", "`level` of `clip` takes 8 bytes")
    assert (found.range.start.line, found.range.start.character) == (2, 37)
    assert starts([found.related_information[0].location]) == [("k.cu", 0, 54)]
    editor.edit("k.cu", KERNEL)
    await editor.diagnostics("run.py", lambda found: not found)


async def test_a_launch_has_a_card_and_names_its_parameters(editor):
    editor.project.write("k.cu", KERNEL)
    editor.open("run.py", HOST)
    assert "2 arguments checked" in (await editor.hover("run.py", 2, 1)).contents.value
    document, start = place(editor, "run.py", 0, 0)
    params = lsp.InlayHintParams(document, lsp.Range(start, lsp.Position(3, 0)))
    hints = await editor.client.text_document_inlay_hint_async(params)
    assert [(hint.position.character, hint.label) for hint in hints] == [
        (19, "values:"),
        (37, "level:"),
    ]


async def test_the_name_leads_to_the_kernel(editor):
    editor.project.write("k.cu", KERNEL)
    editor.open("run.py", HOST)
    ask = editor.client.text_document_definition_async
    assert starts(await ask(lsp.DefinitionParams(*place(editor, "run.py", 1, 62)))) == [
        ("k.cu", 0, 27)
    ]
    assert await ask(lsp.DefinitionParams(*place(editor, "run.py", 0, 8))) is None


async def test_references_lead_back_to_closed_hosts(start):
    editor = await start(settings={"background-index": False})
    editor.project.write("run.py", HOST)
    editor.project.write("other.py", HOST.replace('"clip"', '"cl" + "ip"'))
    editor.project.write("k.cu", KERNEL + KERNEL.replace("clip", "idle"))
    editor.open("k.cu", editor.project.read("k.cu"))

    async def references(line):
        params = lsp.ReferenceParams(lsp.ReferenceContext(False), *place(editor, "k.cu", line, 28))
        return {
            each[:2] for each in starts(await editor.client.text_document_references_async(params))
        }

    assert await references(0) == {
        (name, line) for name in ("run.py", "other.py") for line in (1, 2)
    }
    assert await references(1) == set()
