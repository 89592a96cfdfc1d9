"""Compiles a fixed file with the real compiler."""

import re

import pytest

from abi_lsp.languages.c_family import STANDINS
from gpu_abi.model.targets import find_target
from tests.oracles import listings, tools
from tests.oracles.compilers import CompilerCrashed, Rejected, run
from tests.oracles.rust.family import rustc

RUST = "#![no_std] #![feature(abi_gpu_kernel)]\n"
D = "@compute(CompileFor.deviceOnly) module k; import ldc.dcompute;\n"


def assembly(path, *flags):
    """By the default compiler of the file's language. Fails if it does not compile."""
    if path.suffix == ".rs":
        return rustc(find_target("sm_80"), path, "--emit=asm=-")
    if path.suffix == ".d":
        ldc = [tools.require("ldc-1.42"), "-c", "-betterC", "-mdcompute-targets=cuda-800"]
        run([*ldc, f"-od={path.parent}", path])
        return next(path.parent.glob("kernels_*.ptx")).read_text()
    if path.suffix == ".cu":
        nvcc = tools.require("nvcc")
        command = [nvcc, "-ccbin", nvcc.with_name("g++"), "-w", "-std=c++20", "-arch=sm_80"]
        return run([*command, "-ptx", *flags, path, "-o", "/dev/stdout"])
    return _clang(path, "-S", "-O2", "-target-cpu", "gfx942", *flags)


def kernel_sizes(path, *flags):
    """Of the arguments of the file's only kernel."""
    text = assembly(path, *flags)
    if ".entry" not in text:
        (kernel,) = listings.kernel_slots(text).values()
        return [size for _, size in kernel["slots"]]
    (parameters,) = re.findall(r"\.entry\s+[\w$]+\s*\(([^()]*)\)", text)
    found = re.findall(r"\.[a-z](\d+) [^,[]*(?:\[(\d+)\])?", parameters)
    return [int(bits) // 8 * int(count or 1) for bits, count in found]


def compiled(path, *flags):
    """Its LLVM signatures. Fails if it does not compile."""
    return listings.llvm_signatures(_clang(path, "-emit-llvm", *flags))


def check_pinning(project, name, source):
    """The pinned struct compiles, and no longer does with a wider field `b`."""
    assert project.fix("Pin the layout with static asserts: 8 bytes", source, name).refusal == ""
    assembly(project.root / name)
    text, at = project.read(name), source.index("$0")
    assert not [t for t in project.fixes(f"{text[:at]}$0{text[at:]}", name) if t.startswith("Pin")]
    with pytest.raises((CompilerCrashed, Rejected), match=r"assert|E0080"):
        assembly(project.write(name, text.replace("int b", "long b").replace("u32", "u64")))


def _clang(path, *flags):
    clang = tools.require("clang-23")
    headers = next(clang.parent.parent.glob("lib/clang/*/include"))
    command = [
        clang,
        "-cc1",
        "-o",
        "-",
        "-Werror=reorder",
        "-ffreestanding",
        "-isystem",
        headers,
    ]
    if path.suffix == ".cl":
        command += ["-triple", "amdgcn-amd-amdhsa", "-finclude-default-header", "-O0"]
    elif path.suffix in (".hip", ".cu"):
        dialect, triple = (
            ("hip", "amdgcn-amd-amdhsa")
            if path.suffix == ".hip"
            else ("cuda", "nvptx64-nvidia-cuda")
        )
        command += [
            "-triple",
            triple,
            "-fcuda-is-device",
            "-aux-triple",
            "x86_64-unknown-linux-gnu",
        ]
        command += ["-std=c++20", "-I", STANDINS / dialect, "-idirafter", STANDINS / "libc"]
        command += [
            "-include",
            "abi_lsp_prelude.h",
            "-include",
            "cuda_runtime.h" if dialect == "cuda" else "hip/hip_runtime.h",
        ]
        command += ["-target-cpu", "sm_80"] * (dialect == "cuda")
    return run([*command, *flags, path])
