"""Expected values here follow each back end's source."""

import pytest

from tests.projects import offsets, passes

SIGNATURE = "#[kernel] pub unsafe fn k(data: &[f32], text: &str, scale: f32) {}"


@pytest.mark.parametrize(
    ("crate", "target", "symbol", "slots"),
    [
        ("cuda_std", "nvptx64-nvidia-cuda", "k", [0, 8, 16, 32]),
        ("cuda_device", "nvptx64-nvidia-cuda", "k", [0, 8, 16, 24, 32]),
        ("gpu_kernel", "amdgcn-amd-amdhsa", "k_gpu_kernel", [0, 8, 16, 24, 32]),
    ],
)
@pytest.mark.parametrize("way", ["import", "glob", "rename", "path", "manifest"])
def test_the_three_kernel_macros_are_told_apart(project, crate, target, symbol, slots, way):
    text = {
        "import": f"use {crate}::kernel;\n{SIGNATURE}",
        "glob": f"use {crate}::*; mod inner {{ use super::*; {SIGNATURE} }}",
        "rename": f"use {crate}::kernel as entry;\n{SIGNATURE.replace('kernel', 'entry')}",
        "path": SIGNATURE.replace("kernel", f"{crate}::kernel"),
        "manifest": SIGNATURE,
    }[way]
    if way == "manifest":
        project.write("Cargo.toml", f'[dependencies]\n{crate.replace("_", "-")} = "1"')
    (kernel,) = project.functions(text, "src/lib.rs")
    assert (kernel["target"], kernel["symbol"], offsets(kernel)) == (target, symbol, slots)


def test_a_kernel_macro_of_no_known_crate_is_unknown(project):
    (kernel,) = project.functions(SIGNATURE, "k.rs", targets=["sm_80"])
    assert passes(kernel) == ["unknown"] * 3


def test_a_disjoint_slice_has_a_third_slot_for_a_runtime_width(project):
    text = """use cuda_device::{kernel, thread, DisjointSlice};
    #[kernel] fn k<T>(a: DisjointSlice<T>, b: DisjointSlice<'_, f32, thread::Runtime2DIndex>) {}"""
    assert offsets(project.explain(text, "k.rs")["k"]) == [0, 8, 16, 24, 32]


def test_cuda_oxide_splits_structs_only_between_device_functions(project):
    text = """use cuda_device::kernel;
    struct Point { tag: u8, x: f64 }
    fn helper(point: Point) {}
    fn on_the_host(point: Point) {}
    #[kernel] fn k(point: Point) { helper(point) }
    fn main() { on_the_host(todo!()) }"""
    assert {name: f["params"][0]["ptx"] for name, f in project.explain(text, "k.rs").items()} == {
        "helper": ".param .b64, .param .b32",
        "k": ".param .align 8 .b8[16]",
    }
    assert project.check("rust-repr", text, "k.rs") == []


def test_an_alignment_that_only_an_attribute_gives_is_unknown_for_rust_cuda(project):
    text = """use cuda_std::{glam, kernel};
    #[kernel] unsafe fn k(a: glam::Vec3, b: glam::Vec4, c: glam::Vec2) {}"""
    assert offsets(project.explain(text, "k.rs")["k"]) == [0, 16, None]


def test_glam_is_aligned_by_its_cuda_feature(project, measure):
    declarations = "#[repr(C)] struct T(u8, glam::Vec2, half::f16);"
    project.write("Cargo.toml", '[dependencies]\nglam = "0.30"')
    assert measure(declarations, name="src/lib.rs") == 16
    project.write("Cargo.toml", '[dependencies]\nglam = { version = "0.30", features = ["cuda"] }')
    assert measure(declarations, name="src/lib.rs") == 24


def test_a_rust_gpu_entry_point_shows_its_bindings(project):
    text = """use spirv_std::{glam::UVec3, spirv};
    #[spirv(compute(threads(64)))]
    pub fn main_cs(
        #[spirv(global_invocation_id)] id: UVec3,
        #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] data: &mut [u32],
        #[spirv(push_constant)] constants: &Constants,
        colour: &mut Vec4,
    ) {}"""
    (shader,) = project.functions(text, "k.rs")
    assert shader["target"] == "spirv-vulkan"
    assert [parameter["binding"] for parameter in shader["params"]] == [
        "built-in global_invocation_id",
        "storage buffer, set 0, binding 1",
        "push constant",
        "stage output",
    ]
    assert project.findings(text, "k.rs") == ()
    assert "set 0, binding 1" in project.hover(text.replace("main_cs", "main$0_cs"), "k.rs")


SHADER = """use spirv_std::{glam::{Mat3, Vec3}, spirv, TypedBuffer};
    #[repr(C)] pub struct Sun { dir: Vec3, colour: Vec3, power: f32, count: usize }
    #[spirv(fragment)] pub fn shade(
        #[spirv(push_constant)] sun: &Sun,
        #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] turns: &mut TypedBuffer<[Mat3]>,
        #[spirv(uniform, descriptor_set = 0, binding = 1)] address: &*const u8,
    ) {}"""


@pytest.mark.parametrize(
    ("glam", "places", "stride"),
    [(None, [0, 12, 24, 28], 36), ("0.30.8", [0, 12, 24, 28], 36), ("0.24.2", [0, 16, 32, 36], 48)],
)
def test_the_buffers_of_a_shader_follow_the_locked_glam(project, glam, places, stride):
    project.write("Cargo.toml", '[package]\nname = "sky"\n[dependencies]\nspirv-std = "0.9"')
    if glam:
        project.write("Cargo.lock", f'[[package]]\nname = "glam"\nversion = "{glam}"')
    shader = project.explain(SHADER, "src/lib.rs")["shade"]
    sun, turns, address = shader["params"]
    assert [field["offset"] for field in sun["fields"]] == places
    assert (sun["fields"][-1]["size"], turns["size"], address["size"]) == (4, stride, None)
    assert any("0.30.8" in note for note in shader["notes"]) == (glam is None)
