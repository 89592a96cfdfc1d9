import json

import pytest

from gpu_abi.model.targets import find_target
from tests.artifacts.built import SOURCE, artifact
from tests.oracles import tools
from tests.oracles.compilers import run
from tests.oracles.rust.family import rustc

FORMS = ["k.ptx", "k.cubin", "k.s", "k.hsaco", "k.ll"]


def verify(project, source, *words, built=SOURCE, flags=(), path="k.cu"):
    """The exit status, and the entries. Artifacts among the words are made from `built`."""
    project.write("k.cu", source)
    for name in filter(FORMS.__contains__, words):
        project.write(name, artifact(name, built, *flags))
    done = project.run("verify", "--format", "json", path, *words, "--", *flags)
    assert "Traceback" not in done.stderr
    return done.returncode, json.loads(done.stdout)["functions"]


def statuses(entries):
    return {entry["name"] or entry["symbol"]: entry["status"] for entry in entries}


def differences(entries, name):
    return {
        (entry["artifact"], *difference.values())
        for entry in entries
        if entry["name"] == name
        for difference in entry["differences"]
    }


def test_each_form_agrees_with_its_source_on_its_own_target(project):
    status, entries = verify(project, SOURCE, *FORMS)
    assert (status, len(entries), {entry["status"] for entry in entries}) == (0, 15, {"agrees"})
    toolchains = {(entry["processor"], entry["compiler"]) for entry in entries}
    assert toolchains == {("sm_90", "nvcc"), ("gfx90a", "clang-23")}


def test_each_form_shows_a_struct_that_grew(project):
    status, entries = verify(project, SOURCE.replace("double d;", "double d, e;"), *FORMS)
    assert status == 1
    assert statuses(entries) == {"mixed": "differs", "none": "agrees", "big": "agrees"}
    assert differences(entries, "mixed") >= {
        *((name, "`pair`", "size", 24, 16) for name in FORMS),
        ("k.cubin", "`out`", "offset", 72, 64),
        ("k.hsaco", "`out`", "offset", 88, 80),
    }


def test_another_alignment_count_and_symbol_are_differences(project):
    source = SOURCE.replace("struct Pair", "struct alignas(16) Pair").replace("none()", "none(int)")
    status, entries = verify(project, source, "k.ptx", "k.ll")
    assert status == 1
    for name in ("k.ptx", "k.ll"):
        assert (name, "`pair`", "alignment", 16, 8) in differences(entries, "mixed")
        assert differences(entries, "none") >= {
            (name, None, "symbol", "_Z4nonei", "_Z4nonev"),
            (name, None, "parameters", 1, 0),
        }


@pytest.mark.parametrize(
    ("source", "status", "expected"),
    [
        (SOURCE + "__global__ void more() {}", 1, {"more": "only-in-source"}),
        (SOURCE.replace("__global__ void none() {}", ""), 1, {"_Z4nonev": "only-in-artifact"}),
        (SOURCE + "static __global__ void more() {}", 0, {"more": "skipped"}),
        (SOURCE + "__global__ void more();", 0, {"more": "skipped"}),
        (SOURCE + "__device__ void more() {}", 0, {"more": "skipped"}),
        (SOURCE.replace("double d;", "Missing d;"), 0, {"mixed": "unknown"}),
    ],
)
def test_what_only_one_side_has(project, source, status, expected):
    found, entries = verify(project, source, "k.hsaco")
    assert {name: s for name, s in statuses(entries).items() if s != "agrees"} == expected
    assert found == status


@pytest.mark.parametrize("source", ["", 'extern "C" __attribute__((global)) void k(T t) {}'])
def test_comparing_nothing_is_no_success(project, source):
    status, _ = verify(project, source, "k.s", built="typedef int T;" + source)
    assert status == 2


def test_exported_device_functions_and_hashed_kernels(project):
    built = """struct Pair { int a; double d; };
    __device__ Pair twice(Pair p, char c) { return p; }
    namespace { template <class T> __global__ void hidden(T t) {} }
    void launch() { hidden<<<1, 1>>>(Pair{}); hidden<<<1, 1>>>(1); }"""
    source = built.replace("double d;", "double d, e;")
    _, entries = verify(project, source, "k.ptx", built=built, flags=["-rdc=true"])
    assert ("k.ptx", "the result", "size", 24, 16) in differences(entries, "twice")
    kernels = {name.rpartition(":")[2]: status for name, status in statuses(entries).items()}
    assert kernels == {"twice": "differs", "hidden<Pair>": "differs", "hidden<int>": "unknown"}


def test_a_cubin_says_which_cuda_arch_it_was_compiled_with(project):
    source = SOURCE.replace("5000", "__CUDA_ARCH__")
    older = ["-arch=compute_80", "-code=sm_90"]
    project.write(
        "older.cubin", artifact("k.cubin", "#ifdef __CUDA_ARCH__\n" + source + "#endif", *older)
    )
    assert verify(project, source, "older.cubin")[0] == 0


@pytest.mark.parametrize("target", ["gfx90a", "sm_80"])
def test_rust_with_split_arguments_and_a_hidden_result(project, target):
    source = """#![no_std] #![feature(abi_gpu_kernel)]
    #[repr(C)] pub struct Big { a: [u64; 9], b: u8 }
    #[unsafe(no_mangle)] pub extern "gpu-kernel" fn k(_: Big, _: *mut f32) {}
    #[unsafe(no_mangle)] pub fn pair(_: (bool, u32), _: &[u8]) -> Big { loop {} }"""
    rustc(find_target(target), project.write("k.rs", source), "--emit=llvm-ir=r.ll,asm=r.s")
    words = ["verify", "k.rs", "r.ll", "r.s", "--compiler", "rustc-1.95"]
    assert set(statuses(project.run_json(*words)["functions"]).values()) == {"agrees"}
    project.write("k.rs", source.replace("u32", "u64"))
    assert project.run(*words).returncode == 1


def test_in_a_folder_an_artifact_finds_its_own_file(project):
    project.write("other.cu", 'extern "C" __global__ void mixed(int) {}\n__global__ void o() {}')
    status, entries = verify(project, SOURCE, "k.s", path=".")
    assert (status, statuses(entries)["o"]) == (0, "skipped")
    assert {entry["file"] for entry in entries if entry["artifact"]} == {"k.cu"}


def test_a_linked_program_has_a_static_kernel_once_for_each_file(project):
    texts = {
        name: f"struct S {{ char c[{size}]; }}; static __global__ void k(S) {{}} void {name}() {{ k<<<1, 1>>>({{}}); }}"
        for name, size in (("a", 3), ("b", 5))
    }
    sources = [project.write(f"{name}.cu", text) for name, text in texts.items()]
    nvcc = tools.require("nvcc")
    options = ["-ccbin", nvcc.with_name("g++"), "-arch=sm_80", "-rdc=true", "-dlink", "-cubin"]
    run([nvcc, *options, *sources, "-o", project.root / "all.cubin"])
    entries = project.run_json("verify", ".", "all.cubin", "--", "-rdc=true")["functions"]
    assert sorted((e["file"], e["status"]) for e in entries) == [
        ("a.cu", "unknown"),
        ("b.cu", "unknown"),
    ]


def test_the_text_says_what_differs(project):
    project.write("k.cu", SOURCE.replace("5000", "4000"))
    project.write("my k.s", artifact("k.s"))
    assert project.run("verify", "k.cu", "my k.s").stdout == (
        "my k.s · AMD listing · gfx90a\n"
        "  agrees            mixed  k.cu:8\n"
        "  agrees            none  k.cu:9\n"
        "  differs           big  k.cu:10\n"
        "      `b`: size 4000 by the source, 5000 in the artifact\n"
        "\nagrees: 2, differs: 1\n"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["cut.cubin", "k.s"], "cut.cubin: the ELF file is damaged or cut short"),
        (["absent.ptx"], "absent.ptx: no such file"),
        (["huge.ptx"], "huge.ptx: the file is larger than 512 MiB"),
        (["new.ptx"], "new.ptx: it is for `sm_999`, which is no known GPU"),
        (["k.s", "--target", "sm_90"], "k.s: it is for gfx90a, not for that --target"),
    ],
)
def test_an_artifact_that_cannot_be_used_fails_the_run(project, words, message):
    project.write("k.cu", SOURCE)
    project.write("k.s", artifact("k.s"))
    project.write("cut.cubin", artifact("k.cubin")[:900])
    project.write("new.ptx", ".version 9.0\n.target sm_999\n")
    with project.write("huge.ptx", "").open("wb") as huge:
        huge.truncate(513 << 20)
    done = project.run("verify", "k.cu", *words)
    assert done.returncode == 2
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
