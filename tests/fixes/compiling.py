"""Compiles a fixed file with real clang."""

from abi_lsp.frontends.clang import STANDINS
from tests.oracles import listings, tools
from tests.oracles.compilers import run


def compiled(path, *flags):
    """Its LLVM signatures. Fails if it does not compile."""
    clang = tools.require("clang-23")
    headers = next(clang.parent.parent.glob("lib/clang/*/include"))
    command = [
        clang,
        "-cc1",
        "-emit-llvm",
        "-o",
        "-",
        "-Werror=reorder",
        "-ffreestanding",
        "-isystem",
        headers,
        *flags,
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
    return listings.llvm_signatures(run([*command, path]))
