import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

BODY = "/* é */ struct Body { char tag; double mass; int id; };\n__global__ void k(Body b) {}\n"
PROBE = (
    "struct P { int id;\n#ifdef __CUDA_ARCH__\nint more;\n#endif\n};\n__global__ void k(P p) {}\n"
)


async def reorder_action(editor):
    at = lsp.Range(lsp.Position(0, 16), lsp.Position(0, 16))
    params = lsp.CodeActionParams(
        lsp.TextDocumentIdentifier(editor.uri("k.hip")), at, lsp.CodeActionContext([])
    )
    actions = await editor.client.text_document_code_action_async(params)
    return next(action for action in actions if action.title == "Reorder fields: 24 → 16 bytes")


async def test_an_edit_carries_the_documents_version(start):
    editor = await start(encoding="utf-16")
    editor.open("k.hip", "")
    editor.edit("k.hip", BODY)
    action = await reorder_action(editor)
    action = await editor.client.code_action_resolve_async(action)
    (change,) = action.edit.document_changes
    assert change.text_document.version == 2
    assert (change.edits[0].range.start.character, change.edits[0].new_text) == (22, "double mass;")


async def test_an_action_for_older_text_is_refused(editor):
    editor.open("k.hip", BODY)
    action = await reorder_action(editor)
    editor.edit("k.hip", "\n" + BODY)
    with pytest.raises(JsonRpcException, match="changed meanwhile"):
        await editor.client.code_action_resolve_async(action)
    assert "refused, as the text has changed meanwhile" in editor.client.messages[0].message


async def test_a_slower_rules_finding_does_not_flicker(editor):
    editor.open("k.cu", PROBE)
    (finding,) = await editor.says("k.cu", "only in the device pass")
    assert finding.related_information[0].location.range.start.line == 2
    for lines in range(1, 6):
        published = editor.client.wait_for_notification(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        editor.edit("k.cu", PROBE + "\n" * lines)
        await published
        assert [found.code for found in editor.client.diagnostics[editor.uri("k.cu")]] == [
            "host-device-layout"
        ]


@pytest.mark.parametrize(
    ("comment", "reason"),
    [(b"// caf\xe9\n", "not valid UTF-8"), (b"// a\r\n// b\n", "mixed line ends")],
)
@pytest.mark.parametrize("is_open", [False, True])
async def test_a_file_whose_other_bytes_would_change_is_refused(editor, comment, reason, is_open):
    saved = comment + b'#include "k.hip"\nBody b = {1, 2.0, 3};\n'
    editor.project.write("k.hip", BODY)
    editor.project.write("user.hip", saved)
    if is_open:
        editor.open("user.hip", saved.decode(errors="replace").replace("\r", ""))
    editor.open("k.hip", BODY)
    with pytest.raises(JsonRpcException, match=f"user.hip .*{reason}"):
        await editor.client.code_action_resolve_async(await reorder_action(editor))


async def test_a_latin_1_file_that_the_editor_decoded_well_is_fixed(editor):
    editor.project.write("k.hip", BODY.encode("latin-1"))
    editor.open("k.hip", BODY)
    assert (await editor.client.code_action_resolve_async(await reorder_action(editor))).edit


async def test_what_is_sure_to_be_refused_is_disabled_once_with_its_reason(start):
    editor = await start("visual-studio-code")
    source = (
        "template <class T> struct Pair { char c; T t; char d; };\n"
        "template <> struct Pair<short> { char c; short t; };\n"
        "__global__ void k(Pair<int> a, Pair<double> b, Pair<short> c) {}\n"
    )
    editor.open("k.cu", source)

    async def reasons(line, column):
        at = lsp.Range(lsp.Position(line, column), lsp.Position(line, column))
        document = lsp.TextDocumentIdentifier(editor.uri("k.cu"))
        params = lsp.CodeActionParams(document, at, lsp.CodeActionContext([]))
        found = await editor.client.text_document_code_action_async(params)
        return [
            (a.title, a.disabled and a.disabled.reason) for a in found if "padding e" in a.title
        ]

    why = "it is a template, whose layout depends on its arguments"
    assert await reasons(0, 27) == [("Make the padding explicit", why)]
    assert await reasons(1, 20) == [("Make the padding explicit: 1 byte", None)]
    assert [found.code for found in await editor.diagnostics("k.cu")] == ["padding"]
