"""Each of rustc's flags is applied, harmless, or makes what it could change unknown."""

import json

import pytest

TRIPLE = '[build]\ntarget = "nvptx64-nvidia-cuda"\n'
REAL = "#[cfg(wide)] type T = f64; #[cfg(not(wide))] type T = f32;"


@pytest.fixture
def with_flags(project, measure):
    def with_flags(flags, declarations, table="build"):
        project.write("Cargo.toml", '[package]\nname = "k"\nedition = "2021"')
        project.write(".cargo/config.toml", f"[{table}]\nrustflags = {json.dumps(flags)}")
        return measure(declarations, "T", "src/lib.rs", targets=["sm_80"])

    return with_flags


@pytest.mark.parametrize(
    "flags",
    ["--cfg wide", ["--cfg=wide"], ["-O", "-D", "warnings", "--cfg", "wide", "-Zthreads=8"]],
)
def test_cfg_is_applied(with_flags, flags):
    assert with_flags(flags, REAL) == 8


def test_flags_under_a_table_that_is_not_decided(with_flags):
    assert "only the build" in with_flags("--cfg wide", REAL, "target.'cfg(debug_assertions)'")


@pytest.mark.parametrize(
    "flag", ["-Z next-year", "-C llvm-args=-nvptx-short-ptr", "@more", "--test"]
)
def test_any_other_flag_is_named(with_flags, flag):
    assert f"`{flag}`" in with_flags(flag, "type T = u8;")


def test_a_random_layout_spares_repr_c(with_flags):
    assert "randomize-layout" in with_flags("-Zrandomize-layout", "struct T(u8, u32, u8);")
    assert with_flags("-Zrandomize-layout", "#[repr(C)] struct T(u8, Option<u32>);") == 12


def test_a_builder_crate_may_replace_the_flags(with_flags):
    assert "only the build" in with_flags("--cfg wide", f"use cuda_std::kernel; {REAL}")


def test_cuda_oxide_compiles_with_the_options_of_the_host(measure):
    text = """use cuda_device::kernel;
        #[cfg(target_arch = "nvptx64")] type T = u8; #[cfg(target_os = "linux")] type T = u16;"""
    assert measure(text, hosts=["x86_64-unknown-linux-gnu"]) == 2


def test_a_32_bit_host_matters_only_to_cuda_oxide(measure):
    host = ["i686-unknown-linux-musl"]
    assert measure("type T = (usize, *const u8);", targets=["sm_80"], hosts=host) == 16
    assert "32-bit host" in measure("use cuda_device::kernel; type T = usize;", hosts=host)


def test_cfg_for_each_target(project):
    flags = {"target-flags": {"sm_90": ["--cfg", "wide", "-DUSE_CUDA"]}}
    text = f'{REAL} extern "gpu-kernel" fn k(t: T) {{}}'
    kernels = project.functions(text, "k.rs", targets=["sm_80", "sm_90"], **flags)
    assert [each["params"][0]["size"] for each in kernels] == [None, 8]


def test_the_settings_take_all_of_rustcs_flags(project, measure):
    assert "llvm-args" in measure("type T = u8;", flags=["-C", "llvm-args=-x"])
    assert measure("type T = u8;", flags=["-Copt-level=3", "-fshort-enums"]) == 1
    text = 'extern "gpu-kernel" fn k() {}'
    (kernel,) = project.functions(text, "k.rs", flags=["-C", "target-cpu=sm_90"])
    assert kernel["processor"] == "sm_90"


def test_a_build_script_may_turn_on_a_feature(project, measure):
    project.write("Cargo.toml", '[package]\nname = "k"\n[features]\nwide = []')
    declarations = REAL.replace("wide", 'feature = "wide"')
    project.write("build.rs", "fn main() {}")
    assert measure(declarations, name="src/lib.rs") == 4
    project.write("build.rs", r'fn main() { println!("cargo:rustc-cfg=feature=\"wide\""); }')
    assert "wide" in measure(declarations, name="src/lib.rs")


def test_a_custom_target_is_not_guessed(project, measure):
    project.write(".cargo/config.toml", '[build]\ntarget = "own.json"')
    assert "own.json" in measure("type T = u8;")


def test_a_processor_names_the_target_of_a_kernel_that_fits_both(project):
    table = "[target.'cfg(target_os = \"cuda\")']\nrustflags = '-Ctarget-cpu=sm_90'"
    project.write(".cargo/config.toml", table)
    assert project.explain('extern "gpu-kernel" fn k() {}', "k.rs")["k"]["processor"] == "sm_90"


def test_an_unknown_processor_gets_a_message(project):
    project.write(".cargo/config.toml", f'{TRIPLE}rustflags = "-Ctarget-cpu=sm_999"')
    project.write("k.rs", "pub fn f(a: u8) {}")
    assert "sm_999" in project.run("explain", "k.rs").stderr


def test_a_configuration_that_includes_itself(project, measure):
    project.write(".cargo/config.toml", 'include = ["config.toml"]')
    assert measure("type T = u8;") == 1
