import asyncio

import pytest
from lsprotocol import types as lsp

from abi_lsp.present.inlays import Inlay, fitted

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


async def hints_of(editor, name, line):
    whole = lsp.Range(lsp.Position(line, 0), lsp.Position(line, 999))
    params = lsp.InlayHintParams(lsp.TextDocumentIdentifier(editor.uri(name)), whole)
    return await editor.client.text_document_inlay_hint_async(params)


async def test_the_hints_of_a_line_fit_in_it_and_tell_the_rest_on_hover(start):
    editor = await start(settings={"targets": ["gfx942", "sm_90"]})
    many = ", ".join(f"long p{n}" for n in range(16))
    fields = " ".join(f"char c{n}; double d{n};" for n in range(4))
    editor.open(
        "k.hip",
        f"{struct(12)}__device__ S blend(S left, S right, float t);\nstruct H {{ {fields} }};\n"
        f"__global__ void k(H *h, int n, {many}, int m, int o, int p, __int128 w) {{}}",
    )
    blend, holes, kernel = [await hints_of(editor, "k.hip", line) for line in (1, 2, 3)]
    assert [hint.label for hint in blend] == ["v0-v11 | byval", "byref | byval", "v13 | .b32"]
    assert blend[1].tooltip == "gfx942: byref v12 | sm_90: byval .align 4 .b8[48]"
    assert [(hint.label, hint.tooltip) for hint in holes] == [("+7B", "+7 bytes padding")] * 4
    assert kernel[0].label == "@0"


def test_routine_hints_make_room_for_one_that_matters():
    hints = [Inlay(n, f"@{100 + n}", is_routine=True) for n in range(20)] + [Inlay(20, "byref")]
    labels = [label for _, label in fitted(hints, b" " * 30)]
    assert (labels[0], labels[-1], len("".join(labels))) == ("@100", "byref", 41)


async def test_a_mistake_in_the_settings_file_is_a_diagnostic_there_each_time(editor, project):
    async def marked(count):
        found = await editor.diagnostics("abi-lsp.toml", lambda found: len(found) == count)
        return [(d.range.start.line, d.range.start.character, d.range.end.character) for d in found]

    wrong = '# targets\ntargets = ["gfx90a", "gfx9000"]\n[rules]\npadding = "off"\npading = "off"\n'
    editor.open("k.hip", "__global__ void k() {}")
    for times in (1, 2):
        project.write("abi-lsp.toml", wrong)
        assert await marked(2) == [(1, 21, 30), (4, 0, 6)]
        await editor.hover("k.hip", 0, 16)
        assert len(editor.client.messages) == 2 * times
        project.write("abi-lsp.toml", "")
        await marked(0)
    editor.open("abi-lsp.toml", "sdk = 'none'\nflags = -DX\n")
    assert await marked(1) == [(1, 0, 11)]
    editor.edit("abi-lsp.toml", "targets = ['gfx908']")
    await marked(0)
    assert "gfx908" in (await editor.hover("k.hip", 0, 16)).contents.value
    assert len(editor.client.messages) == 4


async def test_only_targets_that_suit_the_language_overrule_the_editor(editor, project):
    project.write("abi-lsp.toml", 'targets = ["gfx908"]')
    editor.open("k.hip", "__global__ void k() {}")
    editor.open("k.d", "@compute module k; import ldc.dcompute; @kernel() void k() {}")
    for name, is_fixed in (("k.hip", True), ("k.d", False)):
        answer = await editor.ask("abi-lsp/targets", name)
        assert hasattr(answer, "fixedBy") == is_fixed


async def test_the_doctor_sees_the_editors_settings_and_text(start):
    editor = await start(settings={"flags": ["-DFROM_EDITOR"]})
    editor.open("k.hip", "__global__ void k() {}")
    text = (await editor.ask("abi-lsp/doctor", "k.hip")).text
    assert "-DFROM_EDITOR  (from the editor's settings)" in text
    assert "1, 1 fully answered" in text


async def test_the_panel_marks_the_field_under_the_cursor(editor):
    editor.open(
        "k.hip", "struct S { char a;\ndouble b; int c; };\n__global__ void k(S s, int n) {}"
    )
    places = [(0, 7), (0, 16), (1, 2), (1, 14), (2, 16), (2, 24), (2, 27)]
    found = [await editor.ask("abi-lsp/byteMaps", "k.hip", *place) for place in places]
    assert [each.selected for each in found] == [None, 0, 1, 2, None, 1, 1]


async def test_hovers_right_after_edits_are_of_the_latest_text(editor):
    text = 'pub struct S {{ a: [u8; {}] }} pub extern "gpu-kernel" fn k(s: S) {{}}'
    editor.open("k.rs", text.format(1))
    for size in range(10, 20):
        editor.edit("k.rs", text.format(size + 20))
        editor.edit("k.rs", text.format(size))
        hovers = await asyncio.gather(*(editor.hover("k.rs", 0, at) for at in (11, 0, 11)))
        said = [each and f"{size} bytes" in each.contents.value for each in hovers]
        assert said == [True, None, True]
