"""`abi-lsp diff` against each kind of base."""

import json
import os
import shutil
import subprocess

import pytest

from tests.projects import Project

PARAMS = "struct Params { int n; float gain; };\n"
SWAPPED = "struct Params { float gain; int n; };\n"
KERNEL = '#include "params.h"\nextern "C" __global__ void scale(Params p, float *out) {}\n'
MOVED = ["`p.gain` moved from offset 4 to 0", "`p.n` moved from offset 0 to 4"]
# As release 608fc87 wrote it, for `extern "C" __global__ void k(Params p, float x, float *out)`.
RELEASED = """{"version": 1, "functions": [{"name": "k", "qualified_name": "k", "symbol": "k", "file": "k.cu", "line": 2, "column": 28, "kind": "kernel", "template": false, "target": "nvptx64-nvidia-cuda", "processor": "sm_80", "compiler": "nvcc", "host": "x86_64-unknown-linux-gnu", "llvm": null, "params": [
{"name": "p", "type": "Params", "size": 8, "align": 4, "pass": "byval", "why": "", "registers": null, "ptx": ".param .align 4 .b8[8]", "binding": null},
{"name": "x", "type": "float", "size": 4, "align": 4, "pass": "direct", "why": "", "registers": null, "ptx": ".param .f32", "binding": null},
{"name": "out", "type": "float *", "size": 8, "align": 8, "pass": "direct", "why": "", "registers": null, "ptx": ".param .u64", "binding": null}],
"return": null, "buffer": {"size": 24, "slots": [{"param": "p", "offset": 0, "size": 8}, {"param": "x", "offset": 8, "size": 4}, {"param": "out", "offset": 16, "size": 8}]}, "call": null, "notes": [], "max_work_group_size": null}]}"""


def git(project, *words):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *words], cwd=project.root, check=True, capture_output=True)


@pytest.fixture
def repository(project):
    project.write("include/params.h", PARAMS)
    project.write("src/k.cu", KERNEL)
    project.write("abi-lsp.toml", 'flags = ["-Iinclude"]')
    for words in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(project, *words)
    return project


def diff(project, *words):
    """With no git on the path."""
    done = project.run("diff", "--format", "json", *words, env={**os.environ, "PATH": ""})
    assert done.stdout, done.stderr
    changes = json.loads(done.stdout)["changes"]
    said = [d["message"] for c in changes for d in c["details"] or [{"message": c["change"]}]]
    return done.returncode, said


def test_a_revision(repository):
    assert diff(repository, "HEAD") == (0, [])
    repository.write("include/params.h", SWAPPED)
    assert diff(repository, "HEAD") == diff(repository, "HEAD", "--no-cache") == (1, MOVED)
    git(repository, "commit", "-am", "Second")
    assert diff(repository, "HEAD") == (0, [])
    assert diff(repository, "HEAD~1", "src/k.cu") == (1, MOVED)
    assert (
        "\n  - `p.n` moved from" in repository.run("diff", "HEAD~", "--format", "markdown").stdout
    )


@pytest.mark.parametrize("is_added", [True, False])
def test_a_header_that_has_moved_does_not_hide_the_old_one(repository, is_added):
    shutil.rmtree(repository.root / "include")
    repository.write("src/params.h", SWAPPED)
    git(repository, "add" if is_added else "status", ".")
    assert diff(repository, "HEAD") == (1, MOVED)


def test_files_that_moved_went_or_came(repository):
    repository.write(
        "gone/a.cu", '#include "../include/./params.h"\n__global__ void a(Params p) {}'
    )
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Second")
    git(repository, "mv", "src", "kernels")
    git(repository, "mv", "include/params.h", "kernels")
    shutil.rmtree(repository.root / "gone")
    assert diff(repository, "HEAD") == (1, ["removed"])
    assert diff(repository, "HEAD", "gone/a.cu") == (1, ["removed"])
    repository.write(
        "b.cu", '#include "kernels/params.h"\n__global__ void a(Params p) {} __global__ void b() {}'
    )
    assert diff(repository, "HEAD") == (0, ["added"])


def test_a_folder_and_saved_json(repository, tmp_path):
    shutil.copytree(repository.root, tmp_path / "old", ignore=shutil.ignore_patterns(".git"))
    shutil.copytree(tmp_path / "old", repository.root / "inner")
    repository.write("saved.json", repository.run("explain", "src", "--format", "json").stdout)
    repository.write("include/params.h", SWAPPED)
    assert diff(repository, "../old", "src") == diff(repository, "../old/src", "src") == (1, MOVED)
    assert diff(repository, "inner") == diff(repository, "saved.json", "src") == (1, MOVED)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("Params q, float y, const float *out", (0, "the saved file lists no fields")),
        ("Params p, int x, float *out", (1, "`x` was `.param .f32` and is `.param .u32`")),
        ("Params p, float x, double *out", (1, "`out` changed from `float *` to `double *`")),
    ],
)
def test_the_json_of_the_first_release(project, parameters, expected):
    project.write("saved.json", RELEASED)
    project.write("k.cu", f'{PARAMS}extern "C" __global__ void k({parameters}) {{}}')
    status, (message,) = diff(project, "saved.json")
    assert (status, message[: len(expected[1])]) == expected


def test_what_cannot_be_done_is_an_error(repository):
    repository.write("other.json", '{"version": 1, "functions": [{"name": 3}]}')
    for base, words in [
        ("nowhere", "has no revision `nowhere`"),
        ("other.json", "is not the output of"),
    ]:
        done = repository.run("diff", base)
        assert (done.returncode, done.stdout) == (2, "")
        assert words in done.stderr
    repository.write("src/k.cu", "k".encode("utf-16"))
    assert diff(repository, "HEAD") == (2, [])


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("#include <lib.h>\n__global__ void k() {}", "#include <lib.h>\n", (1, ["removed"])),
        ("#define ON\n#ifdef ON\n__global__ void k() {}\n#endif", '#include "on.h"\n#ifdef ON\n__global__ void k() {}\n#endif', (2, ["it is no longer listed, but an error may hide it"])),
    ],
)  # fmt: skip
def test_a_kernel_that_a_new_error_may_hide_is_not_called_removed(project, before, after, expected):
    project.write("old.cu", before)
    project.write("k.cu", after)
    assert diff(project, "old.cu", "k.cu") == expected


def test_a_headers_symbol_is_compared_through_the_file_that_uses_it(project):
    project.write("c.cuh", PARAMS + "__constant__ Params p;")
    project.write("k.cu", '#include "c.cuh"\n__global__ void k(int *n) { *n = p.n; }')
    project.write("saved.json", project.run("explain", "k.cu", "--format", "json").stdout)
    project.write("c.cuh", SWAPPED + "__constant__ Params p;")
    assert diff(project, "saved.json", "k.cu") == (1, MOVED)


def test_what_a_rust_pointer_leads_to_counts(project):
    text = '#[no_mangle] pub extern "gpu-kernel" fn k(out: *mut f32) {}'
    project.write("old.rs", text)
    project.write("k.rs", text.replace("f32", "f64"))
    assert diff(project, "old.rs", "k.rs") == (1, ["`*out` changed from float to double"])


def test_a_change_in_one_of_two_builds_counts(project):
    entry = {"directory": str(project.root), "file": "k.cu"}
    entries = [entry | {"command": f"nvcc {flag} -c k.cu"} for flag in ("-DONE", "-DTWO")]
    project.write("compile_commands.json", json.dumps(entries))
    project.write("params.h", PARAMS)
    project.write("old.cu", KERNEL)
    swapped = KERNEL.replace('#include "params.h"', f"#ifdef ONE\n{PARAMS}#else\n{SWAPPED}#endif")
    project.write("k.cu", swapped)
    assert diff(project, "old.cu", "k.cu") == (1, MOVED)


def test_the_deepest_field_is_compared(project):
    held = "".join(f"struct L{n + 1} {{ L{n} a; }};\n" for n in range(190))
    pointed = "".join(f"struct L{n + 1} {{ L{n} *a; }};\n" for n in range(190, 280))
    for name, word in [("old.cu", "int"), ("k.cu", "float")]:
        project.write(
            name, f"struct L0 {{ {word} x; }};{held}{pointed}__global__ void k(L280 s) {{}}"
        )
    status, (message,) = diff(project, "old.cu", "k.cu")
    assert (status, message[-33:]) == (1, ".a.x` changed from int32 to float")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("k.rs", '#[repr(u8)] pub enum M { A, B } #[no_mangle] pub extern "gpu-kernel" fn k(m: M) {}'),
        ("k.d", "@compute(CompileFor.deviceOnly) module k; import ldc.dcompute; enum M { A, B } @kernel void f(M m) {}"),
    ],
)  # fmt: skip
def test_an_enumerators_value_counts_in_every_language(project, name, text):
    project.write(f"old/{name}", text)
    project.write(name, text.replace("A, B", "A, C, B"))
    assert diff(project, f"old/{name}", name) == (1, ["`m` had `B = 1` and has `B = 2`"])


def test_a_new_variant_that_moves_nothing_is_no_change(project):
    text = '#[repr(u8)] pub enum M { A(u8), B } #[no_mangle] pub extern "gpu-kernel" fn k(m: M) {}'
    project.write("old.rs", text)
    project.write("k.rs", text.replace("B }", "B, C(i8) }"))
    assert diff(project, "old.rs", "k.rs") == (0, [])


def test_a_renamed_type_counts_only_for_those_who_need_the_symbol(project):
    text = "struct A { int n; }; __global__ void k(A a) {}"
    project.write("old/k.cu", text)
    project.write("new/k.cu", text.replace("A", "B"))
    renamed = "its symbol was `_Z1k1A` and is `_Z1k1B`"
    assert diff(project, "old", "new") == (0, [renamed])
    assert diff(project, "old", "new", "--symbols")[0] == 1
    project.write("old/host.cpp", 'void load() { cuModuleGetFunction(&f, module, "_Z1k1A"); }')
    assert diff(project, "old", "new") == (1, [renamed, "`new/host.cpp` names the old symbol"])


def test_json_that_was_saved_in_a_folder_above(project):
    project.write("one/a.cu", "__global__ void a(int n) {}")
    project.write("two/b.cu", "__global__ void b(int n) {}")
    project.write("saved.json", project.run("explain", ".", "--format", "json").stdout)
    assert diff(Project(project.root / "one"), "../saved.json") == (0, [])
