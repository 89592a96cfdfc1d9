import re
import textwrap

import pytest

from abi_lsp.present.card import WIDTH, Card, Table
from abi_lsp.present.names import short_name
from abi_lsp.present.render import markdown
from abi_lsp.source.lines import Lines

TYPES = """struct Body { bool fixed; double mass; float drag; };
struct Rows { float cells[12]; };
"""


def card(text):
    return textwrap.dedent(text).strip()


def test_kernel(project):
    source = TYPES + "__global__ void $0integrate(float *out, bool wrap, Body body, int n) {}"
    assert project.hover(source) == card("""
        kernel `integrate` · gfx942 · clang 23 · 44 bytes of arguments, 18 of them padding

        offset  size  parameter    passed as
             0     8  out          pointer, global addrspace(1)
             8     1  wrap         direct i1
             9     7  (padding)
            16    24  body         byref, constant addrspace(4)
            16     1    fixed      bool
            17     7    (padding)
            24     8    mass       double
            32     4    drag       float
            36     4    (padding)
            40     4  n            direct i32""")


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


def test_a_struct_inside_a_template_is_named_as_by_clang(project):
    source = "template <class T> struct Box { struct Lid { T a, b; }; };"
    assert '%"struct.Box<int>::Lid"' in project.hover(
        source + "__global__ void k(Box<int>::Lid $0lid) {}"
    )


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


def test_targets_that_agree_share_their_verdict_and_notes(project):
    source = TYPES + "__device__ void $0f(Body b) {}"
    blocks = project.hover(source, targets=["gfx90a", "gfx942", "sm_90", "spirv64"]).split("\n\n")
    assert blocks[2:] == [
        "gfx90a, gfx942 · clang 23: 4 VGPRs, no stack",
        "sm_90 · clang 23: 1 argument",
        "spirv64 · clang 23: 1 argument, 1 in memory",
        "gfx90a, gfx942: clang estimates 4 registers; the call takes 4 VGPRs.",
    ]
    kernel = project.hover("__global__ void $0k(int n) {}", "k.cu", targets=["gfx942", "sm_90"])
    assert kernel.split("\n\n")[2:] == [
        "gfx942 (clang 23), sm_90 (nvcc): 4 bytes of arguments, no padding"
    ]


@pytest.mark.parametrize(
    ("source", "other", "verdict"),
    [
        ("__global__ void $0k(int n)", "sm_90", "the same places on every target"),
        ("__global__ void $0k(int n)", "spirv64", "the same sizes on every target"),
        ("__device__ void $0k(int n)", "sm_90", "the same passing modes on every target"),
        ("__global__ void $0k(Missing m, int n)", "sm_90", "`m` is unknown"),
        ("struct S {\n#ifdef __CUDA_ARCH__\nMissing m;\n#endif\nint n; };\n__global__ void $0k(S s)", "sm_90", "`s` is unknown on sm_90"),
    ],
)  # fmt: skip
def test_a_comparison_claims_only_what_is_known(project, source, other, verdict):
    title = project.hover(source + " {}", targets=["gfx942", other]).splitlines()[0]
    assert title.endswith(f"`k` · {verdict}")


def test_equal_tables_do_not_hide_another_targets_compiler(project):
    title = project.hover("__global__ void $0k() {}", "k.cu", targets=["gfx942", "sm_90"])
    assert title == "kernel `k` · gfx942 (clang 23), sm_90 (nvcc) · no arguments"


LONG_TEMPLATES = """namespace cutlass::gemm::kernel {
template <int M, int N, int K> struct GemmShape {};
template <class E, class S> struct TileIteratorParameters { E alpha; };
template <class P, int Stages> __global__ void universal_gemm_kernel(P params) {}
}
using namespace cutlass::gemm::kernel;
template <class E> using Tile = TileIteratorParameters<E, GemmShape<128, 256, 64>>;
void host(Tile<double> d, Tile<char> c) {
  universal_gemm_kernel<Tile<double>, 3><<<1, 1>>>(d);
  universal_gemm_kernel<Tile<double>, 4><<<1, 1>>>(d);
  universal_gemm_kernel<Tile<char>, 2><<<1, 1>>>(c);
}"""


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("$0universal_gemm_kernel<Tile<char>", "kernel `universal_gemm_kernel<TileIteratorParameters<…>, 2>` ·"),
        ("void $0universal", "`<TileIteratorParameters<double, GemmShape<128, 256, 64>>, 3>` and 1"),
        ("struct $0TileIter", "struct `TileIteratorParameters<double, GemmShape<128, 256, 64>>` ·"),
        ("P $0params", "`TileIteratorParameters<char, GemmShape<128, 256, 64>>`: 1 byte"),
    ],
)  # fmt: skip
def test_long_template_names_keep_what_tells_them_apart(project, place, expected):
    text = project.hover(LONG_TEMPLATES.replace(place.replace("$0", ""), place))
    assert expected in text
    assert max(map(len, re.findall("`[^`]+`", text))) <= WIDTH


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("a::fits<b::c>", "a::fits<b::c>"),
        ("(anonymous namespace)::outer::Box<std::byte>::get", "Box<byte>::get"),
        ("Outer<Middle<Inner<int, long>, 2>, 3>", "Outer<Middle<…>, 3>"),
        ("Pack<double, Shape<1, 2>, void (int, int), Row>", "Pack<double, Shape<…>, …>"),
        ("Pack<AVeryLongArgumentIndeed>::get", "Pack<…>::get"),
        ("run<(lambda at /a/long/path/k.hip:3:9)>", "run<(lambda at k.hip:3:9)>"),
        ("Vector<Pair<float, float>>::operator<", "Vector<Pair<floa…perator<"),
    ],
)
def test_names_are_shortened(name, short):
    assert short_name(name, 26 if "lambda" in name else 25) == short


def test_a_parameter_has_one_card_for_the_instantiations_that_agree(project):
    source = "template <int N, class T> __global__ void k(T $0value) {}\n"
    source += "".join(f"template __global__ void k<{n}, int>(int);\n" for n in range(20))
    source += "template __global__ void k<0, double>(double);"
    titles = [line for line in project.hover(source).splitlines() if line.startswith("parameter")]
    assert [title.split(" · ")[0] for title in titles] == [
        "parameter `value` of `k<0, int>` and 19 more",
        "parameter `value` of `k<0, double>`",
    ]


def test_cards_that_are_left_out_are_counted(project):
    source = "template <int N> struct $0A { char a[N]; };\n"
    source += "".join(f"__global__ void k{n}(A<{n}> a) {{}}\n" for n in range(1, 13))
    assert project.hover(source).endswith("And 4 more that differ.")


def test_long_names_cost_neither_their_ends_nor_the_places(project):
    parameters = ", ".join(f"Rows {'long_name_' * 5}{index}" for index in range(30))
    table = project.hover(f"{TYPES}__device__ void $0f({parameters}) {{}}").split("\n\n")[1]
    assert "ame_29 " in table
    assert table.split()[-2:] == ["stack", "36-39"]


@pytest.mark.parametrize(
    ("name", "hinted"),
    [
        ("k.hip", "struct S { char a[sizeof(char[3])] /* ; */;«» int b; };"),
        ("k.hip", "struct S { char a{1},«» *b; };"),
        ("k.hip", "struct S { char a = 1 < 2 ? ';' : ',';«» int b; };"),
        ("k.hip", "struct S { char (*a)(int, int);«» __int128 b; };"),
        ("k.rs", "#[repr(C)] struct S { a: Result<u8, u8>,«» b: u64 }"),
        ("k.rs", "#[repr(C)] struct S { b: u64, a: [u8; 3]«» }"),
        ("k.rs", "#[repr(C)] struct S {\n b: u64,\n a: u8«» // one, two\n}"),
        ("k.hip", "struct S { char a __attribute__((aligned(2))) /* ; */,«» *b; };"),
        ("k.rs", "#[repr(C)] struct S(u8 /* , */,«» u64, [u8; 3]«»);"),
        ("k.d", "@compute module k; struct S { byte a = ';', b;«» long c; auto d = byte(1);«» }"),
    ],
)
def test_padding_is_hinted_after_the_whole_field(project, name, hinted):
    kernel = {"k.hip": "__global__ void k() {}", "k.rs": 'extern "gpu-kernel" fn k() {}'}.get(
        name, ""
    )
    found = project.hinted(f"{hinted.replace('«»', '')}\n{kernel}", name)
    assert re.sub(r"«\+\d+ bytes? padding»", "«»", found) == f"{hinted}\n{kernel}"


def test_a_hint_counts_the_targets_that_agree(project):
    source = "__global__ void k(int n, __int128 w) {}"
    hinted = project.hinted(source, targets=["gfx90a", "gfx942", "sm_90"])
    assert "n«@0», __int128 w«gfx90a +1: @8 | sm_90: @16»" in hinted


def test_inlay_hints(project):
    source = TYPES + "__global__ void k(char c, Body b) {}\n__device__ void f(Rows r, Rows s) {}"
    assert project.hinted(source).splitlines() == [
        "struct Body { bool fixed;«+7 bytes padding» double mass; float drag;«+4 bytes padding» };",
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


def test_explain_labels_each_targets_details_and_gives_a_long_name_in_full(project):
    project.write("k.hip", LONG_TEMPLATES)
    output = project.run(
        "explain", "k.hip", *(f"--target={t}" for t in ("gfx90a", "sm_90", "gfx942"))
    )
    name, amd, nvidia = map(textwrap.dedent, output.stdout.split("\n\n")[-3:])
    assert name.startswith("cutlass::gemm::kernel::universal_gemm_kernel<cutlass::")
    assert amd.startswith("On gfx90a, gfx942:") and "amdgpu_kernel void" in amd
    assert nvidia.startswith("On sm_90:") and "ptx_kernel void" in nvidia
