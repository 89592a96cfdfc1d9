"""The runs that the editors draw, and the hover's picture of them."""

from xml.etree import ElementTree

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.present.byte_maps import Run, Strip, Unit, byte_map, merge_maps
from abi_lsp.present.byte_maps_svg import markdown_image, svg
from abi_lsp.present.hovers import index_outline

SVG = "{http://www.w3.org/2000/svg}"


def map_at(project, text, **settings):
    (target,) = index_outline(Analysis(project.job(text, **settings)).outline())
    return byte_map(target, target.at(text.index("$0"))[0].subject)


def runs(found):
    return {s.title: [(run.label, run.start, run.size) for run in s.runs] for s in found.strips}


def test_a_kernels_buffer_has_its_holes(project):
    found = map_at(project, "__global__ void $0k(char a, double b, short c) {}")
    expected = [("a", 0, 1), ("padding", 1, 7), ("b", 8, 8), ("c", 16, 2)]
    assert runs(found) == {"Argument buffer": expected}


def test_nothing_is_drawn_after_an_unknown_size(project):
    found = map_at(project, "__global__ void $0k(int a, int z, Missing b, int c) {}")
    assert runs(found) == {"Argument buffer, as far as it is known": [("a", 0, 4), ("z", 4, 4)]}
    assert [entry.label for entry in found.entries] == ["a", "z", "b", "c"]
    assert markdown_image(found.strips) == ""


def test_a_union_is_not_drawn_as_if_its_members_followed_each_other(project):
    found = map_at(project, "union $0U { int a; double b; };\n__global__ void k(U u) {}")
    assert runs(found) == {"Memory": [("a", 0, 4), ("b", 0, 8)]}
    assert markdown_image(found.strips) == ""


def test_a_call_spills_from_registers_to_the_stack(project):
    doubles = ", ".join(f"double d{index}" for index in range(16))
    found = runs(map_at(project, f"__device__ float $0f({doubles}, int last) {{ return 0; }}"))
    assert found["Registers"][-2:] == [("d14", 28, 2), ("d15", 30, 1)]
    assert found["Stack"] == [("d15", 0, 4), ("last", 4, 4)]
    assert found["Returned in"] == [("result", 0, 1)]


def test_addresses_are_marked(project):
    text = "struct Big { int x[40]; };\n__device__ Big $0f(Big big, int n) { return big; }"
    expected = [("&result", 0, 1), ("&big", 1, 1), ("n", 2, 1)]
    assert runs(map_at(project, text)) == {"Registers": expected}


def test_a_ptx_call_has_a_legend_only(project):
    found = map_at(project, "__device__ void $0f(int n) {}", targets=["sm_90"])
    assert not found.strips
    assert [entry.place for entry in found.entries] == [".param .b32"]


def test_fields_have_their_bits_and_their_source(project):
    text = "struct $0S { unsigned low : 3, high : 9; int whole; };\n__global__ void k(S s) {}"
    found = map_at(project, text)
    places = ["3 bits at 0", "9 bits at 0:3", "20 bits at 1:4", "4 bytes at 4"]
    assert [entry.place for entry in found.entries] == places
    span = found.entries[-1].span
    assert "whole" in text.replace("$0", "")[span.start : span.end]


def test_targets_and_instantiations_that_agree_share_a_map(project):
    text = """template <int N, class T> __global__ void $0k(char c, T t) {}
    template __global__ void k<1, int>(char, int);
    template __global__ void k<2, int>(char, int);
    template __global__ void k<1, long>(char, long);"""
    job = project.job(text, targets=["gfx90a", "sm_90", "gfx942"])
    targets = index_outline(Analysis(job).outline())
    maps = merge_maps(byte_map(t, m.subject) for t in targets for m in t.at(text.index("$0")))
    assert [(each.subject, each.heading) for each in maps] == [
        (subject, f"{names} · clang 23")
        for subject in ("kernel `k<1, int>` and 1 more", "kernel `k<1, long>`")
        for names in ("gfx90a, gfx942", "sm_90")
    ]


def test_the_picture_is_to_scale():
    strip = Strip("", Unit.BYTE, (Run(0, 2, "a", member=0), Run(2, 6, "padding")))
    picture = ElementTree.fromstring(svg([strip]))
    member, hole = picture.findall(f"{SVG}g/{SVG}rect")
    assert float(hole.get("x")) == float(picture.get("width")) / 4
    assert hole.get("fill") == "url(#hole)" != member.get("fill")


def test_a_byte_is_seen_beside_a_large_array():
    strip = Strip("", Unit.BYTE, (Run(0, 1, "a", member=0), Run(1, 10**6, "b", member=1)))
    assert float(ElementTree.fromstring(svg([strip])).find(f"{SVG}g/{SVG}rect").get("width")) > 2


def test_names_stay_text_in_the_picture():
    name = '</text><script a="&">'
    strip = Strip("", Unit.BYTE, (Run(0, 8, f"{name}\x01\uffff", member=0),))
    picture = ElementTree.fromstring(svg([strip]))
    assert picture.find(f"{SVG}g/{SVG}text").text == f"{name}\N{REPLACEMENT CHARACTER}"


def test_the_picture_stays_within_what_a_hover_holds():
    def image(count):
        many = tuple(Run(at, 1, "name", member=at) for at in range(count))
        return markdown_image([Strip("", Unit.BYTE, many)])

    assert 0 < len(image(100)) < 20_000
    assert image(5000) == image(1) == ""
