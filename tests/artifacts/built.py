"""One source file, and every kind of artifact that the reference compilers make of it."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.oracles import tools

SOURCE = """#ifndef __global__
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#endif
struct alignas(32) Wide { char c; };
struct Pair { int a; double d; };
struct Big { char bytes[5000]; };
extern "C" __global__ void mixed(char c, Wide w, Pair pair, float *out, short s) { *out = c; }
__global__ void none() {}
__global__ void big(char c, Big b) {}
"""
_NVCC = {
    "k.ptx": "-ptx -arch=sm_90",
    "k.cubin": "-cubin -arch=sm_90",
    "zstd.fatbin": "-fatbin -arch=sm_90 -Xfatbin=-compress-all",
    "lz4.fatbin": "-fatbin -arch=sm_90 -Xfatbin=-compress-all --compress-mode=speed",
    "nvcc.o": "-c -arch=sm_90",
}
_CLANG = {"k.s": "-S", "k.ll": "-emit-llvm", "k.hsaco": "-emit-obj"}
_BUNDLES = {"k.hipfb": ([], 3), **{f"v{n}.hipfb": (["-compress"], n) for n in (2, 3)}}
NAMES = [*_NVCC, *_CLANG, *_BUNDLES]


@cache
def artifact(name, source=SOURCE, *flags):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cu").write_text(source)
        environment = dict(os.environ)
        if name in _NVCC:
            nvcc = tools.require("nvcc")
            command = [nvcc, "-ccbin", nvcc.with_name("g++"), *_NVCC[name].split(), *flags, "k.cu"]
            command += ["-o", name]
        elif name in _CLANG:
            command = [tools.require("clang-23"), "-cc1", "-triple", "amdgcn-amd-amdhsa", "-O1"]
            command += ["-aux-triple", "x86_64-unknown-linux-gnu", "-fcuda-is-device", "-x", "hip"]
            command += ["-target-cpu", "gfx90a", *_CLANG[name].split(), *flags, "k.cu", "-o", name]
        else:
            options, version = _BUNDLES[name]
            environment["COMPRESSED_BUNDLE_FORMAT_VERSION"] = str(version)
            Path(folder, "k.hsaco").write_bytes(artifact("k.hsaco", source, *flags))
            bundler = tools.require("clang-22").with_name("clang-offload-bundler")
            command = [bundler, "-type=o", "-bundle-align=64", *options, f"-output={name}"]
            command += ["-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx90a"]
            command += [f"-input={os.devnull}", "-input=k.hsaco"]
        subprocess.run(command, cwd=folder, env=environment, check=True)
        return Path(folder, name).read_bytes()
