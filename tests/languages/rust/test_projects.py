import subprocess
import sys

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.source.snapshot import Snapshot

KERNEL = 'pub extern "gpu-kernel" fn k(value: T) {}'
PACKAGE = '[package]\nname = "kernels"\n'
HOST_ONLY = """// pub extern "gpu-kernel" fn old() {}
/* use cuda_std::kernel; */
fn main() { let source = r#"extern "gpu-kernel" fn k() {}"#; }"""


def test_host_only_rust_shows_nothing_and_loads_no_parser(project):
    project.write("Cargo.toml", PACKAGE)
    path = project.write("src/main.rs", HOST_ONLY)
    script = """import sys; from abi_lsp.languages.rust.cargo import discover_build
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.languages.builds import Inquiry, Interest
text = open(sys.argv[1], "rb").read()
print(bool(discover_build(Inquiry(Snapshot(), sys.argv[1], text, Interest.NAMED, (), ())).language))
print("tree_sitter" in sys.modules)"""
    output = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert output.split() == ["False", "False"]


def test_the_target_comes_from_the_cargo_configuration(project, unaided):
    project.write("gpu/Cargo.toml", PACKAGE)
    flags = '[target.nvptx64-nvidia-cuda]\nrustflags = ["-C", "target-cpu=sm_90"]'
    project.write(".cargo/config.toml", f'[build]\ntarget = "nvptx64-nvidia-cuda"\n{flags}')
    (function,) = unaided("gpu/src/lib.rs", "pub fn helper(a: u32) {}").functions
    assert function.toolchain.target.name == "sm_90"
    assert "The Rust ABI is unstable" in function.notes[0]
    assert unaided("gpu/build.rs", "fn helper(a: u32) {}").functions == ()


@pytest.mark.parametrize("manifest", ["[package", "package = 3\ndependencies = [1]\nbin = 2"])
def test_a_broken_manifest_hides_nothing(project, unaided, manifest):
    project.write("Cargo.toml", manifest)
    assert unaided("src/lib.rs", f"type T = u8; {KERNEL}").functions[0].buffer_size == 1


def test_modules_in_other_files(project, measure):
    project.write("Cargo.toml", PACKAGE)
    project.write("src/lib.rs", 'mod gpu; #[path = "x/y.rs"] mod shapes; pub const N: usize = 3;')
    project.write("src/x/y.rs", "mod deep; pub use deep::{Cube as Solid};")
    project.write("src/x/deep.rs", "pub struct Cube([u16; crate::N]);")
    project.write("src/gpu/mod.rs", 'mod kernels; use crate::shapes::*; include!("more.rs");')
    project.write("src/gpu/more.rs", "type Pair = [Solid; 2];")
    assert measure("use super::*;", "Pair", "src/gpu/kernels.rs") == 12


def test_unsaved_files_are_read(project, unaided):
    other = str(project.write("types.rs", "pub type T = u8;"))
    text = f"mod types; use types::T; {KERNEL}"
    report = unaided("k.rs", text, {other: b"pub type T = u64;"})
    assert report.functions[0].buffer_size == 8


@pytest.mark.parametrize(
    "name",
    ["src/later.rs", "src/later/mod.rs", "Cargo.toml", ".cargo/config.toml", "rust-toolchain"],
)
def test_a_file_that_was_looked_for_is_recorded(project, name):
    analysis = Analysis(project.job(f"mod later; use later::T; {KERNEL}", "src/lib.rs"))
    analysis.report()
    assert not Snapshot().contradicts(analysis.snapshot.record)
    project.write(name, "")
    assert Snapshot().contradicts(analysis.snapshot.record)


def test_a_linked_module_finds_its_children_beside_the_link(project, measure):
    real = project.write("shared/types.rs", 'include!("width.rs"); pub struct T(Width);')
    project.write("shared/width.rs", "type Width = u8;")
    project.write("src/width.rs", "type Width = u64;")
    (project.root / "src/types.rs").symlink_to(real)
    assert measure("mod types;", "types::T", "src/lib.rs") == 8


def test_path_dependencies_with_their_features(project, measure):
    shared = 'common = { path = "common", package = "common-types" }'
    project.write("Cargo.toml", f"[workspace.dependencies]\n{shared}")
    project.write("common/Cargo.toml", '[package]\nname = "common-types"\n[features]\nwide = []')
    real = '#[cfg(feature = "wide")] pub type Real = f64;'
    project.write("common/src/lib.rs", f'{real} #[cfg(not(feature = "wide"))] pub type Real = f32;')
    manifest = f"{PACKAGE}[dependencies]\ncommon.workspace = true\n"
    project.write("gpu/Cargo.toml", manifest)
    assert measure("", "common::Real", "gpu/src/lib.rs") == 4
    project.write("gpu/Cargo.toml", manifest + '[features]\ndefault = ["common/wide"]')
    assert measure("", "common::Real", "gpu/src/lib.rs") == 8


def test_a_file_that_no_module_declares_does_not_guess_its_crate(project, measure):
    project.write("Cargo.toml", PACKAGE)
    project.write("src/lib.rs", "pub type T = u64;")
    assert "no `mod`" in measure("type T = u8;", "crate::T", "src/stray.rs")


def test_a_feature_that_a_kernel_needs_is_taken_to_be_on(project):
    project.write("Cargo.toml", f'{PACKAGE}[features]\ngpu = ["wide"]\nwide = []')
    text = f"""#[cfg(feature = "wide")] type T = u64; #[cfg(not(feature = "wide"))] type T = u8;
    #[cfg(feature = "gpu")] mod kernels {{ use super::T; {KERNEL} }}"""
    kernel = project.explain(text, "src/lib.rs")["k"]
    assert kernel["buffer"]["size"] == 8
    assert "Shown with the Cargo feature `gpu` on." in kernel["notes"]
