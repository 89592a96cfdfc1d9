"""Mirrors are used as a host would use them, with no edit."""

import struct
import subprocess

import numpy as np
import pytest

from tests.mirrors.test_mirrors import RECORDS, imported
from tests.oracles import tools
from tests.oracles.compilers import run

CUDA = """
#include <cuda_fp16.h>
#include <cuda_bf16.h>
struct P { char tag; int n; __half h; };
struct Pairs { __half2 both; __nv_bfloat16 brain; };
struct Far { char tag; alignas(16) int n; };
extern "C" __global__ void k(P p, float *out) {}
"""
OPENCL = """
typedef struct { float3 pos; int id; } B;
kernel void k(global float *x, local float *t, float3 g, B b, int n, read_only image2d_t i,
              sampler_t s, uchar16 wide) {}
"""
# The bounds are those of the crates' own traits.
CRATES = {
    "cudarc": "pub mod driver { pub unsafe trait DeviceRepr {} }",
    "cust": "pub mod memory { pub unsafe trait DeviceCopy: Copy {} }",
    "ocl": "pub unsafe trait OclPrm: core::fmt::Debug + Copy + Default + PartialEq + Send + Sync {}",
}


def mirror(project, source, name, *words):
    project.write(name, source)
    done = project.run("mirror", name, *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rustc(project, name, text, *words):
    project.write(name, text)
    command = [tools.require("rustc"), "--edition=2021", "--crate-type=lib", "-L.", "-Dwarnings"]
    subprocess.run([*command, name, *words], cwd=project.root, check=True)


@pytest.mark.parametrize("sdk", ["none", "cuda-headers"])
def test_a_half_takes_a_number_and_a_float_that_numpy_lacks_refuses_one(project, sdk):
    folder = sdk if sdk == "none" else str(tools.require(sdk))
    text = mirror(project, CUDA, "k.cu", "--type", "Pairs", "--lang", "numpy", "--sdk", folder)
    value = np.zeros((), imported(text)["Pairs"])
    value["both"] = 1.5, -2
    assert struct.unpack_from("<ee", value.tobytes()) == (1.5, -2)
    with pytest.raises((TypeError, ValueError)):
        value["brain"] = 1.5


def test_padding_takes_no_position_in_ctypes(project):
    made = imported(mirror(project, CUDA, "k.cu", "--type", "P", "--lang", "ctypes"))["P"]
    assert struct.unpack("<bxxxiHxx", bytes(made(1, 2, h=3))) == (1, 2, 3)
    with pytest.raises(TypeError):
        made(1, 2, 3, 4)


def test_padding_takes_no_position_in_c(project):
    text = mirror(project, CUDA, "k.cu", "--type", "Far", "--lang", "c")
    source = project.write("m.cpp", text + "constexpr Far f = {1, 2}; static_assert(f.n == 2);")
    run([tools.require("nvcc").with_name("g++"), "-fsyntax-only", source])


def test_padding_is_never_written_in_rust(project):
    types = (
        mirror(project, CUDA, "k.cu", "--type", each, "--lang", "rust") for each in ("P", "Far")
    )
    use = "pub fn make() -> (P, Far) { (P { tag: 1, n: 2, h: 3 }, Far::new(1, 2)) }"
    rustc(project, "m.rs", "".join(types) + use)


def test_rust_gets_the_traits_of_the_crates_that_the_package_has(project):
    project.write(
        "Cargo.toml",
        '[package]\nname = "host"\n[dependencies]\ncudarc = "0.19"\nserde = "1"\n'
        'open-cl = { package = "ocl", version = "0.19" }\n'
        'cust = { version = "0.3", optional = true }\n[features]\ngpu = ["dep:cust"]',
    )
    source = RECORDS + "struct All { Nested n; Tight t; Bits b; Either e; float many[40]; };"
    text = mirror(project, source, "kernels/k.cu", "--type", "All", "--lang", "rust")
    for name, code in CRATES.items():
        rustc(project, f"{name}.rs", code)
    use = "fn a<T: cudarc::driver::DeviceRepr + open_cl::OclPrm>() {} pub fn f() { a::<All>(); }"
    externs = ["--extern=cudarc", "--extern=open_cl=libocl.rlib"]
    rustc(project, "m.rs", text + use, *externs)
    use += "fn b<T: cust::memory::DeviceCopy>() {} pub fn g() { b::<All>(); }"
    rustc(project, "m.rs", text + use, *externs, "--extern=cust", '--cfg=feature="gpu"')


@pytest.mark.parametrize("target", ["gfx942", "spirv64"])
def test_an_opencl_host_gets_one_dtype_for_each_argument(project, target):
    words = "--function", "k", "--lang", "numpy-args", "--target", target
    dtypes = imported(mirror(project, OPENCL, "k.cl", *words))["k_dtypes"]
    sizes = [None if each is None else each.itemsize for each in dtypes]
    assert sizes == [None, None, 16, 32, 4, None, None, 16]
    claims = "typedef char agrees[sizeof(float3) == 16 && sizeof(B) == 32 ? 1 : -1];"
    run([tools.require("clang-23"), "-fsyntax-only", project.write("c.cl", OPENCL + claims)])
    assert struct.unpack("<fffxxxx", np.array((1, 2, 3), dtypes[2]).tobytes()) == (1, 2, 3)


def test_an_opencl_kernels_buffer_is_written_only_for_a_named_gpu(project):
    project.write("k.cl", OPENCL)
    done = project.run("mirror", "k.cl", "--function", "k", "--lang", "numpy")
    assert (done.returncode, "numpy-args" in done.stderr) == (2, True)
    offered = project.fixes(OPENCL.replace(" k(", " $0k("), "k.cl")
    assert [title for title in offered if "mirror" in title] == [
        "Write the host's mirror (numpy-args) to k_dtypes_mirror.py"
    ]
