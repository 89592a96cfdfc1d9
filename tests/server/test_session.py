import pytest
from lsprotocol import types as lsp

KERNEL = '#include "s.h"\n__global__ void k(S s) {}\n'


def struct(count):
    return f"struct S {{ int cells[{count}]; }};\n"


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 33), ("utf-16", 30)])
async def test_ranges_are_in_the_clients_encoding(start, encoding, column):
    editor = await start(encoding=encoding)
    editor.open("k.hip", f"// \x0c \u2028\r\n{struct(3)}/* é😀 */ __global__ void k(S body) {{}}")
    (diagnostic,) = await editor.diagnostics("k.hip")
    name = lsp.Range(lsp.Position(2, column), lsp.Position(2, column + 4))
    assert (diagnostic.code, diagnostic.range) == ("kernel-byref", name)
    assert (await editor.hover("k.hip", 2, column + 1)).range == name


@pytest.mark.parametrize(("like", "kind"), [("neovim", "markdown"), (None, "plaintext")])
async def test_the_card_is_in_the_format_that_the_client_asks_for(start, like, kind):
    editor = await start(like)
    editor.open("k.cl", "kernel void k(int n) {}")
    card = (await editor.hover("k.cl", 0, 12)).contents
    assert (card.kind, "```" in card.value) == (kind, kind == "markdown")


async def test_a_hover_never_answers_for_older_text(editor):
    editor.open("k.hip", struct(2) + "__global__ void k(S s) {}")
    for count in range(3, 40):
        editor.edit("k.hip", struct(count) + "__global__ void k(S s) {}")
    assert "156 bytes of arguments" in (await editor.hover("k.hip", 1, 16)).contents.value
    await editor.says("k.hip", "156 bytes")


async def test_an_unsaved_header_counts_until_it_is_closed(editor, project):
    project.write("s.h", struct(2))
    editor.open("k.hip", KERNEL)
    await editor.says("k.hip", "8 bytes")
    editor.open("s.h", struct(2))
    editor.edit("s.h", struct(5))
    await editor.says("k.hip", "20 bytes")
    editor.close("s.h")
    await editor.says("k.hip", "its 8 bytes")


async def test_changes_on_disk_are_noticed_without_file_watching(editor, project):
    editor.open("k.hip", KERNEL)
    await editor.says("k.hip", "Could not find `s.h`")
    project.write("s.h", "#ifndef N\n#define N 3\n#endif\n" + struct("N"))
    await editor.says("k.hip", "12 bytes")
    project.write("compile_flags.txt", "-DN=4")
    await editor.says("k.hip", "16 bytes")
    project.write("abi-lsp.toml", 'rules = { kernel-byref = "off" }')
    await editor.diagnostics("k.hip", until=lambda found: not found)


async def test_editor_settings_apply_and_a_bad_one_is_shown(start):
    editor = await start(settings={"targets": ["amdgcnspirv"], "compiler": 7})
    editor.open("k.hip", struct(3) + "__global__ void k(S s) {}")
    await editor.says("k.hip", "addrspace(2)")
    assert "`compiler`" in editor.client.messages[0].message
    changed = lsp.DidChangeConfigurationParams({"abi-lsp": {"targets": ["gfx90a"]}})
    editor.client.workspace_did_change_configuration(changed)
    await editor.says("k.hip", "addrspace(4)")


async def test_the_first_launch_of_a_template_is_noticed(editor):
    template = struct(3) + "template <class T> __global__ void k(T t) {}\n"
    editor.open("k.hip", template)
    await editor.hover("k.hip", 1, 35)
    editor.edit("k.hip", template + "void host() { k<<<1, 1>>>(S()); }")
    await editor.says("k.hip", "12 bytes")
    assert "12 bytes" in (await editor.hover("k.hip", 1, 35)).contents.value


async def test_inlay_hints(editor):
    editor.open("k.hip", "__global__ void k(char c, double d) {}")
    whole = lsp.Range(lsp.Position(0, 0), lsp.Position(9, 0))
    params = lsp.InlayHintParams(lsp.TextDocumentIdentifier(editor.uri("k.hip")), whole)
    hints = await editor.client.text_document_inlay_hint_async(params)
    assert [(hint.position.character, hint.label) for hint in hints] == [(24, "@0"), (34, "@8")]


async def test_a_document_that_is_no_file(editor):
    editor.open("untitled:Untitled-1", "__global__ void k(int n) {}")
    assert "4 bytes" in (await editor.hover("untitled:Untitled-1", 0, 16)).contents.value


async def test_closing_clears_the_diagnostics(editor):
    editor.open("k.hip", struct(3) + "__global__ void k(S s) {}")
    await editor.says("k.hip", "byref")
    editor.close("k.hip")
    await editor.diagnostics("k.hip", until=lambda found: not found)
    assert await editor.hover("k.hip", 1, 16) is None


@pytest.mark.parametrize("is_in_includer", [False, True])
async def test_a_finding_from_an_instantiation_does_not_flicker(editor, project, is_in_includer):
    template = "template <class T> __global__ void k(T t) {}\n"
    launch = struct(3) + "void f() { k<<<1, 1>>>(S()); }\n"
    if is_in_includer:
        project.write("main.hip", '#include "k.h"\n' + launch)
    else:
        template += "#include <hip/hip_runtime.h>\n" + launch
    project.write("k.h", template)
    editor.open("k.h", template)
    await editor.says("k.h", "12 bytes")
    for count in range(1, 4):
        await editor.hover("k.h", 0, 35)
        del editor.client.diagnostics[editor.uri("k.h")]
        editor.edit("k.h", template + f"typedef int Other[{count}];")
        assert await editor.diagnostics("k.h")
