import textwrap

import pytest

from abi_lsp.lines import Lines
from abi_lsp.present.card import WIDTH, Card, Table
from abi_lsp.present.render import markdown

TYPES = """struct Body { bool fixed; double mass; float drag; };
struct Rows { float cells[12]; };
"""


def card(text):
    return textwrap.dedent(text).strip()


def test_kernel(project):
    source = TYPES + "__global__ void $0integrate(float *out, bool wrap, Body body, int n) {}"
    assert project.hover(source) == card("""
        kernel `integrate` · gfx942 · clang 23 · 44 bytes of arguments, 7 of them padding

        offset  size  parameter  passed as
             0     8  out        pointer, global addrspace(1)
             8     1  wrap       direct i1
             9     7  (padding)
            16    24  body       byref, constant addrspace(4)
            40     4  n          direct i32""")


def test_a_call_shows_the_device_function(project):
    project.write("blend.h", TYPES + "__device__ Rows blend(Rows left, Rows right, float t);")
    source = '#include "blend.h"\n__global__ void k(Rows *r) { *r = ble$0nd(*r, *r, 1); }'
    assert project.hover(source) == card("""
        device function `blend` · gfx942 · clang 23 · `right` exceeds the 16-register budget

        parameter  budget  passed as
        left        12/16  v0-v11
        right       (+12)  byref, private addrspace(5), pointer in v12
        t           13/16  v13
        returns            v0-v11

        clang estimates 13 registers; the call takes 14 VGPRs.""")


def test_struct_with_a_base_bit_fields_and_an_anonymous_union(project):
    source = """struct Head { char kind; };
    struct $0Cell : Head { int level : 3; unsigned : 2; int age : 9; union { double d; int i; }; };"""
    assert project.hover(source) == card("""
        struct `Cell` · gfx942 · 16 bytes, aligned to 8, 44 bits of padding

        offset  size  member       type
             0     1  (base)       Head
             0     1    kind       char
             1    3b  level        int
           1:3    2b  (padding)
           1:5    9b  age          int
           2:6   42b  (padding)
             8     8  (anonymous)  union
             8     8    d          double
             8     4    i          int""")


def test_a_parameter_gives_its_reason_where_it_is_declared_and_used(project):
    source = TYPES + "__global__ void k(int n, Body body) { body.mass = n; }"
    declared = project.hover(source.replace("body)", "$0body)"))
    assert declared == project.hover(source.replace("body.", "$0body."))
    assert "24 bytes at offset 8" in declared
    assert "in place, from the argument buffer" in declared
    assert "ptr addrspace(4) byref(%struct.Body) align 8" in declared


@pytest.mark.parametrize(
    "place", ["vo$0id host", "void ho$0st", "sq$0rtf", "$0 return", "lo$0cal ="]
)
def test_nothing_else_has_a_card(project, place):
    source = (
        "void host() {}\n__device__ float f(float x) { float local = sqrtf(x);  return local; }"
    )
    assert project.hover(source.replace(place.replace("$0", ""), place)) is None


def test_targets_stand_side_by_side_with_their_differences_marked(project):
    source = "__global__ void $0k(int n, __int128 wide) {}"
    lines = project.hover(source, targets=["gfx90a", "gfx942", "sm_90"]).splitlines()
    assert lines[:5] == [
        "kernel `k` · the targets differ in `wide`",
        "",
        "  parameter  gfx90a, gfx942  sm_90",
        "  n          @0 4B direct    @0 4B direct",
        "≠ wide       @8 16B direct   @16 16B direct",
    ]


@pytest.mark.parametrize("targets", [["gfx942"], ["sm_90"], ["gfx942", "sm_90", "spirv64"]])
@pytest.mark.parametrize("kind", ["__global__", "__device__"])
def test_tables_fit_the_width(project, targets, kind):
    parameters = ", ".join(f"Rows {'long_name_' * 5}{index}" for index in range(30))
    lines = project.hover(
        f"{TYPES}{kind} void $0f({parameters}) {{}}", targets=targets
    ).splitlines()
    assert max(map(len, lines[1:])) <= WIDTH


def test_inlay_hints(project):
    source = TYPES + "__global__ void k(char c, Body b) {}\n__device__ void f(Rows r, Rows s) {}"
    assert project.hinted(source).splitlines() == [
        "struct Body { bool fixed«+7 bytes padding»; double mass; float drag«+4 bytes padding»; };",
        "struct Rows { float cells[12]; };",
        "__global__ void k(char c«@0», Body b«@8») {}",
        "__device__ void f(Rows r«v0-v11», Rows s«byref v12») {}",
    ]


def test_users_text_stays_text_in_markdown():
    hostile = Card(["`a<T>*`", "![x](y) <b> *z* \x1b"], [Table(["h"], [["```"]]), "odd ` <i>"])
    assert markdown([hostile]) == (
        "`a<T>*` · !\\[x\\](y) \\<b> \\*z\\* \ufffd\n\n````text\nh\n```\n````\n\nodd \\` \\<i>"
    )


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 10), ("utf-16", 5), ("utf-32", 4)])
def test_columns_in_each_encoding(encoding, column):
    text = "one\r\ntwo\ré\x0c\u2028😀x\n".encode()
    lines = Lines(text, encoding)
    assert lines.position(text.index(b"x")) == (2, column)
    assert lines.offset(2, column) == text.index(b"x")
