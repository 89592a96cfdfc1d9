"""Mirrors are compiled or imported, and their offsets compared with the GPU compiler's."""

import ctypes
import re
import subprocess
from collections import Counter

import pytest

from abi_lsp.mirrors.model import MirrorError, kernel_mirror
from abi_lsp.mirrors.writers import mirror_source
from tests.fixes.compiling import RUST, D, assembly
from tests.oracles import tools
from tests.oracles.compilers import Configuration, ask_ptxas, generate, run
from tests.oracles.judge import compile_what_is_valid
from tests.oracles.predictions import predict

SCALE = "__global__ void scale(int n, float *data, char mode, double k, short tail) {}"


def imported(text):
    names = {}
    exec(text, names)
    return names


@pytest.fixture(
    scope="module", params=[("hip", "gfx942"), ("cl", "gfx942"), ("cuda", "sm_90")], ids="-".join
)
def kernels(request):
    """For random kernels: the model, and the compiler's offset of each named argument."""
    configuration = Configuration("clang-23", *request.param)
    program, answers = compile_what_is_valid(
        configuration, generate(configuration, 1, 120), Counter()
    )
    found = []
    for function, _ in predict(configuration, program.text):
        slots = answers.get(function.signature.symbol, {}).get("slots")
        try:
            model = slots and kernel_mirror(function)
        except MirrorError:
            continue
        if model:
            names = [parameter.name for parameter in function.signature.parameters]
            held = {member.name for member in model.members}
            found.append(
                (model, {n: at for n, (at, _) in zip(names, slots, strict=True) if n in held})
            )
    assert len(found) > 15
    return found


def test_numpy_and_ctypes(kernels):
    for model, expected in kernels:
        dtype = imported(mirror_source(model, "numpy"))[model.name]
        structure = imported(mirror_source(model, "ctypes"))[model.name]
        assert {name: dtype.fields[name][1] for name in expected} == expected
        assert {name: getattr(structure, name).offset for name in expected} == expected


@pytest.mark.parametrize("language", ["c", "c++"])
def test_c(kernels, tmp_path, language):
    files = []
    for index, (model, expected) in enumerate(kernels):
        claims = (
            f'static_assert(offsetof({model.name}, {n}) == {at}, "");' for n, at in expected.items()
        )
        files.append(tmp_path / f"{index}.c")
        files[-1].write_text(mirror_source(model, "c") + "\n".join(claims))
    clang = [
        tools.require("clang-23"),
        "--no-default-config",
        "--sysroot=/",
        "-fsyntax-only",
        "-Werror",
    ]
    run([*clang, "-x", language, *files])


def test_rust(kernels, tmp_path):
    modules = []
    for index, (model, expected) in enumerate(kernels):
        claims = (
            f"const _: () = assert!(core::mem::offset_of!({model.name}, {n}) == {at});"
            for n, at in expected.items()
        )
        modules.append(f"pub mod m{index} {{\n{mirror_source(model, 'rust')}{''.join(claims)}}}")
    (tmp_path / "mirrors.rs").write_text("\n".join(modules))
    command = [
        tools.require("rustc"),
        "--edition=2024",
        "--crate-type=lib",
        "--emit=metadata",
        "mirrors.rs",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)


RECORDS = """
struct In { char c; double d; }; struct Empty {};
struct Nested { char a; In one, many[2][3]; short z; };
struct Base { Base(); int n; char c; }; struct Heir : Empty, Base { char tail; float3 v; double2 w; };
struct __attribute__((packed)) Tight { char a; In in; int z; };
struct Bits { unsigned a : 3, b : 9; char z; alignas(32) float f; __int128 wide; };
union Either { char bytes[5]; int z; };
struct Loose { char a; union { short s; float f; } u; struct { char p; long q; }; Empty e; bool z; };
"""
MEMBERS = {
    "Nested": "a one many z",
    "Heir": "n c tail v w",
    "Tight": "a z",
    "Bits": "z f wide",
    "Either": "bytes z",
    "Loose": "a u p q z",
}


@pytest.mark.parametrize("suffix", ["hip", "cu"])
def test_the_gpu_compiler_confirms_the_members_of_mirrored_structs(project, suffix):
    name, claims = f"k.{suffix}", []
    project.write(name, RECORDS)
    for type_, members in MEMBERS.items():
        done = project.run("mirror", name, "--sdk", "none", "--type", type_, "--lang", "ctypes")
        structure = imported(done.stdout)[type_]
        claims.append(f"sizeof({type_}) == {ctypes.sizeof(structure)}")
        claims += (
            f"__builtin_offsetof({type_}, {member}) == {getattr(structure, member).offset}"
            for member in members.split()
        )
    assembly(project.write(name, RECORDS + "".join(f"static_assert({c});" for c in claims)))


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("k.rs", RUST + '#[repr(C)] pub struct S(u8, f64); #[unsafe(no_mangle)] pub extern "gpu-kernel" fn k(a: u8, s: S, b: u16, all: &[f32], z: u8) {}'),
        ("k.d", D + "struct S { ubyte a; double d; } @kernel() void k(ubyte a, S s, ushort b, GlobalPointer!float all, ubyte z) {}"),
    ],
)  # fmt: skip
def test_a_buffer_in_rust_and_d(project, name, source):
    ptx = re.sub(r"(?m)^\.version .*", ".version 8.8", assembly(project.write(name, source)))
    (kernel,) = ask_ptxas(ptx, "sm_80", project.root).values()
    words = ["--function", "k", "--lang", "numpy", "--target", "sm_80"]
    dtype = imported(project.run("mirror", name, *words).stdout)["k_arguments"]
    assert [[offset, each.itemsize] for each, offset in dtype.fields.values()] == kernel["slots"]


def test_names_that_another_language_reserves(project):
    project.write(
        "k.cl",
        "typedef struct { int n; } In; typedef struct { In In, other; int delete, linux, u8, abstract; } S;",
    )
    for language, name in (("c", "m.cpp"), ("rust", "m.rs")):
        project.write(name, project.run("mirror", "k.cl", "--type", "S", "--lang", language).stdout)
    nvcc = tools.require("nvcc")
    run([nvcc.with_name("g++"), "-fsyntax-only", project.root / "m.cpp"])
    run(
        [
            tools.require("rustc"),
            "--crate-type=lib",
            "--emit=metadata",
            "--out-dir",
            project.root,
            project.root / "m.rs",
        ]
    )


def test_the_command_for_a_buffer(project):
    project.write("k.hip", SCALE)
    text = project.run("mirror", "k.hip", "--function", "scale", "--lang", "ctypes").stdout
    arguments = imported(text)["scale_arguments"]
    assert [getattr(arguments, name).offset for name in ("n", "data", "mode", "k", "tail")] == [
        0,
        8,
        16,
        24,
        32,
    ]
    assert ctypes.sizeof(arguments) == 34


def test_the_command_for_a_struct_with_awkward_names(project):
    project.write("k.cl", "typedef struct { float3 lambda; float3 in[2]; float t; } Ray;")
    text = project.run("mirror", "k.cl", "--type", "Ray", "--lang", "numpy").stdout
    ray = imported(text)["Ray"]
    assert {name: field[1] for name, field in ray.fields.items()} == {
        "lambda_": 0,
        "in_": 16,
        "t": 48,
    }
    assert ray.itemsize == 64


def test_an_unknown_layout_is_not_mirrored(project):
    project.write("k.hip", "struct S { Missing m; }; __global__ void k(S s) {}")
    for subject in (["--type", "S"], ["--function", "k"]):
        done = project.run("mirror", "k.hip", *subject, "--lang", "c")
        assert (done.returncode, done.stdout) == (2, "")
        assert re.search("unknown|not known", done.stderr)


def test_a_member_of_no_size_is_left_out(project):
    project.write("k.hip", "struct None { int all[0]; }; struct S { char c; None none; int n; };")
    done = project.run("mirror", "k.hip", "--type", "S", "--lang", "numpy")
    assert imported(done.stdout)["S"].names == ("c", "n")


def test_an_instantiation_in_d_keeps_its_name(project):
    project.write("k.d", D + "struct Box(T) { T v; } @kernel() void k(Box!int box) {}")
    done = project.run("mirror", "k.d", "--type", "Box!(int)", "--lang", "numpy")
    assert imported(done.stdout)["Box_int"].itemsize == 4
