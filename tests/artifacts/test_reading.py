import random
import struct
import time
from contextlib import suppress

import pytest

from abi_lsp.artifacts.model import ArtifactError, Form
from abi_lsp.artifacts.reading import read_artifact
from gpu_abi.model.targets import Compiler
from tests.artifacts.built import NAMES, SOURCE, artifact

PTX = b".version 8.0\n.target sm_80\n"
LISTING = b'.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\n.amdgpu_metadata\n%s\n.end_amdgpu_metadata'
IR = b'target triple = "nvptx64-nvidia-cuda"\n'


def functions(data):
    (module,) = read_artifact(data)
    return {function.symbol: function for function in module.functions}


@pytest.mark.parametrize("name", NAMES)
def test_each_kind_gives_its_target_and_its_kernels(name):
    for module in read_artifact(artifact(name)):
        kernels = {function.symbol: function.parameters for function in module.functions}
        assert kernels.keys() == {"mixed", "_Z4nonev", "_Z3bigc3Big"}
        is_nvidia = module.form in (Form.PTX, Form.CUBIN)
        assert module.target == ("sm_90" if is_nvidia else "gfx90a")
        if is_nvidia:
            assert module.compiler is (Compiler.NVCC if name == "k.ptx" else None)
        else:
            assert module.compiler is Compiler.CLANG_23
        if module.form is not Form.LLVM_IR:
            assert [value.size for value in kernels["mixed"]] == [1, 32, 16, 8, 2]
            assert [value.size for value in kernels["_Z3bigc3Big"]] == [1, 5000]
        if module.form not in (Form.LLVM_IR, Form.PTX):
            offsets = [0, 16, 48, 64, 72] if is_nvidia else [0, 32, 64, 80, 88]
            assert [value.offset for value in kernels["mixed"]] == offsets


def test_a_cubin_keeps_the_suffix_of_its_gpu():
    assert read_artifact(artifact("k.cubin", SOURCE, "-arch=sm_90a"))[0].target == "sm_90a"


@pytest.mark.parametrize("processor", ["gfx803", "gfx90a", "gfx1030", "gfx1102", "gfx942"])
def test_a_code_object_of_version_3_names_its_gpu_in_the_flags(processor):
    data = artifact("k.hsaco", SOURCE, "-target-cpu", processor)
    assert read_artifact(data.replace(b"amdhsa.target", b"amdhsa.absent"))[0].target == processor


def test_a_linker_puts_containers_in_a_row():
    for name in ("zstd.fatbin", "k.hipfb", "v3.hipfb"):
        one = artifact(name)
        assert len(read_artifact(one + bytes(40) + one)) == 2 * len(read_artifact(one))


@pytest.mark.parametrize("name", ["k.ptx", "k.s", "k.ll"])
def test_text_saved_on_windows_reads_the_same(name):
    saved = b"\xef\xbb\xbf" + artifact(name).replace(b"\n", b"\r\n")
    assert repr(read_artifact(saved)) == repr(read_artifact(artifact(name)))


def test_ptx_declarations_comments_and_directives():
    found = functions(
        PTX
        + b""".file 1 "a {b .entry"
    .extern .func (.param .b32 r) vprintf (.param .b64 a, .param .b64 b);
    // .entry commented() {
    .visible .entry k(.param .u64 .ptr .global .align 4 p, /* , */ .param .align 16 .b8 s[48])
    .maxntid 256, 1, 1 { { call f, (); } }
    .func f { ret; }"""
    )
    assert {s: (f.is_kernel, f.is_private) for s, f in found.items()} == {
        "k": (True, False),
        "f": (False, True),
    }
    assert [(value.size, value.align) for value in found["k"].parameters] == [(8, 8), (48, 16)]


def test_older_llvm_has_typed_pointers_and_lists_kernels_in_metadata():
    found = functions(
        IR
        + b"""%Node = type { %Node*, void (%Node)*, <{ i8, i32 }> }
define void @"\\C3\\A9"(%Node* byval(%Node) align 8 %n, float addrspace(1)* noalias %p) {
}
!0 = !{void (%Node*, float addrspace(1)*)* @"\\C3\\A9", !"kernel", i32 1}"""
    )
    node, pointer = (value.llvm for value in found["é"].parameters)
    assert found["é"].is_kernel
    assert (node.pointee.size, pointer.text) == (24, "ptr addrspace(1)")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (SOURCE.encode(), "is not PTX"),
        (b"BC\xc0\xde\x35\x14", "bitcode"),
        (b"!<arch>\n", "object files"),
        (b"\x7fELF\x02\x01", "damaged"),
        (PTX + b".entry k(.param .u8 a", "cut short"),
        (PTX + b".entry k() { ret;", "cut short"),
        (PTX + b".entry k(.param a) {}", "`.param a`"),
        (LISTING % b"a: &a [1]\namdhsa.kernels: *a", "damaged"),
        (IR + b"%A = type { %A }\ndefine void @f(%A %a) {\n}", "damaged"),
        (b"CCOB" + struct.pack("<HHQQQ", 3, 1, 32, 1 << 40, 0), "more than 512 MiB"),
        (b"CCOB" + struct.pack("<HH", 9, 1), "version 9"),
    ],
)
def test_what_cannot_be_read_says_why(data, message):
    with pytest.raises(ArtifactError, match=message):
        read_artifact(data)


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        *(
            (PTX, unit)
            for unit in (b"/*", b'"', b".entry k ", b".visible ", b" ", b".func (", b"\n")
        ),
        *((IR, unit) for unit in (b"@", b'@"', b"%a", b"\ndefine ", b"\nattributes #1 = {")),
        (IR + b"\n}\ndefine void @f(", b"[1 x "),
        (LISTING.partition(b"%s")[0], b"["),
    ],
)
def test_time_grows_no_faster_than_the_text(start, unit):
    before = time.process_time()
    with suppress(ArtifactError):
        read_artifact(start + unit * 50_000 + b"\n.end_amdgpu_metadata")
    assert time.process_time() - before < 2


@pytest.mark.parametrize("name", NAMES)
def test_a_cut_never_changes_a_function(name):
    def answers(data):
        return {(m.form, repr(f)) for m in read_artifact(data) for f in m.functions}

    data, refused = artifact(name), 0
    whole = answers(data)
    for length in random.Random(name).sample(range(len(data)), 40):
        try:
            assert answers(data[:length]) <= whole
        except ArtifactError:
            refused += 1
    assert refused >= (10 if name in ("k.ptx", "k.ll") else 36)


@pytest.mark.parametrize("name", NAMES)
def test_random_damage_gives_an_answer_or_a_clear_error(name):
    chance, refused = random.Random(name), 0
    for _ in range(100):
        data = bytearray(artifact(name))
        for _ in range(chance.choice((1, 3, 30))):
            # Headers and tables lie at either end.
            at = chance.choice((1, -1)) * chance.randrange(
                min(len(data), chance.choice((90, 2**20)))
            )
            data[at] = chance.choice((0, 255, chance.randrange(256), *b'{}(),"'))
        try:
            read_artifact(bytes(data))
        except ArtifactError:
            refused += 1
    assert refused
