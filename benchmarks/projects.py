"""Runs `abi-lsp explain` over real projects and compares its answers with clang's.

python -m benchmarks.projects                    rocPRIM, hashcat and CUB, from their packages
python -m benchmarks.projects FOLDER -- FLAGS    any other project, with the flags it needs
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.build.dialects import C_FAMILY_SUFFIXES
from abi_lsp.languages.c_family.lexer import code_only
from tests.oracles import listings, tools

REAL_SDK = Path(tools.__file__).parents[1] / "languages/c_family/standin_real_sdk.h"
_HASHCAT_DEFINES = """
    KERNEL_STATIC VECT_SIZE=1 VENDOR_ID=1 DEVICE_TYPE=4 LOCAL_MEM_TYPE=1 DGST_ELEM=4 DGST_R0=0
    DGST_R1=1 DGST_R2=2 DGST_R3=3 XM2S(x)=#x M2S(x)=XM2S(x) INCLUDE_PATH=. FIXED_LOCAL_SIZE=8
    FIXED_LOCAL_SIZE_COMP=8 ATTACK_EXEC=11 KERN_TYPE=0 SCRYPT_N=1024 SCRYPT_R=1 SCRYPT_P=1
    SCRYPT_TMTO=1 SCRYPT_TMP_ELEM=8 DESCRYPT_SALT=0
"""
HASHCAT_DEFINES = _HASHCAT_DEFINES.split()  # What hashcat's host program passes.
Json = dict[str, Any]
# Counted from the text alone, so kernels that the preprocessor switches off count as missed.
KERNEL = re.compile(
    rb"\b(?:__global__|__kernel|KERNEL_FQ|ROCPRIM_KERNEL|CUB_DETAIL_KERNEL_ATTRIBUTES)\b"
    rb"(?:[^;{}()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*?"
    rb"\b(?!__\w+__\b|[A-Z_]+\b|__attribute)(\w+)\s*(?:<[^<>()]*>\s*)?\("
)


class Project(NamedTuple):
    name: str
    folder: Path
    flags: Sequence[str]
    program: Path | None = None  # Instantiates the kernels of a library that is only headers.


def packaged_projects(scratch: Path) -> Iterator[Project]:
    rocprim, hashcat = tools.require("hip-headers"), tools.require("hashcat")
    cccl = tools.require("cuda-headers") / "cccl"
    yield Project("rocPRIM", rocprim / "rocprim", ["-x", "hip", "-std=c++17"])
    yield Project("hashcat", hashcat, [f"-I{hashcat}", *(f"-D{name}" for name in HASHCAT_DEFINES)])
    yield Project("CUB", cccl / "cub", [f"-I{cccl}", "-x", "cu", "-std=c++17"])
    for name, library, program in (
        ("rocPRIM", rocprim / "rocprim", "rocprim.hip"),
        ("CUB", cccl, "cub.cu"),
    ):
        folder = scratch / name
        shutil.copytree(library, folder / library.name)
        copy = Path(shutil.copy(Path(__file__).with_name("programs") / program, folder))
        yield Project(
            f"{name} in use",
            folder,
            [f"-I{folder}", f"-I{folder / library.name}", "-std=c++17"],
            copy,
        )


def source_files(project: Project) -> list[Path]:
    return sorted(p for p in project.folder.rglob("*") if p.name.endswith(C_FAMILY_SUFFIXES))


def explain(
    project: Project, files: Sequence[Path], options: Sequence[str]
) -> tuple[list[Json], str]:
    """The functions, and the columns for failures, time and the largest worker."""
    command = [sys.executable, "-m", "abi_lsp", "explain", "--format", "json", "--sdk", "none"]
    paths = [project.folder] if len(files) == len(source_files(project)) else files
    started, largest = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(
            [*command, *paths, *options], cwd=project.folder, stdout=output, stderr=errors
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                largest = max([largest, *(w.memory_info().rss for w in process.children())])
            time.sleep(0.05)
        output.seek(0)
        errors.seek(0)
        failures = [line for line in errors if "error:" in line]
        sys.stderr.writelines(failures)
        costs = f"{len(failures)} | {time.perf_counter() - started:.0f} s | {largest / 1e6:.0f} MB"
        return json.load(output)["functions"], costs


def coverage(files: Sequence[Path], functions: Sequence[Json], *, verbose: bool) -> str:
    written = {
        (str(f), name.decode()) for f in files for name in KERNEL.findall(code_only(f.read_bytes()))
    }
    kernels = [each for each in functions if each["kind"] == "kernel" and not each["defined_in"]]
    listed = {(kernel["file"], kernel["name"].partition("<")[0]) for kernel in kernels}
    plain = [kernel for kernel in kernels if "<" not in kernel["name"] and not kernel["template"]]
    unanswered = [kernel for kernel in plain if kernel["buffer"]["size"] is None]
    if verbose:
        print(*(f"not listed: {file}: {name}" for file, name in sorted(written - listed)), sep="\n")
        for kernel in unanswered:
            why = next(p["why"] for p in kernel["params"] if p["pass"] == "unknown")
            print(f"unknown: {kernel['file']}: {kernel['name']}: {why}")
    answered = _share(len(plain) - len(unanswered), len(plain))
    return f"{_share(len(written & listed), len(written))} | {answered}"


def clang_command(compiler: str, file: str, triple: str) -> list[str]:
    """One that compiles the file's device code with the real SDK headers."""
    clang = tools.require(compiler)
    resources = next(clang.parent.parent.glob("lib/clang/*/include"))
    command = [str(clang), "-nogpulib", "-w", "--no-default-config", "--gcc-toolchain=/usr"]
    command += ["--sysroot=/", f"-resource-dir={resources.parent}"]
    if file.endswith(".cl"):
        return [*command, "-x", "cl", f"--target={triple}", "-mcpu=gfx942", f"-I{resources}"]
    command += ["-Wno-missing-template-arg-list-after-template-kw"]
    command += ["--cuda-device-only", "-nogpuinc", "-isystem", f"{resources}/cuda_wrappers"]
    if triple.startswith("nvptx"):
        headers = tools.require("cuda-headers")
        command += ["-x", "cuda", "--offload-arch=sm_80", "-Xclang", "-target-sdk-version=12.0"]
        command += [f"-I{headers}", f"-I{headers}/cccl", f"-I{STANDINS}/sdk_gaps"]
        return [*command, "-include", "__clang_cuda_runtime_wrapper.h", "-fgpu-rdc"]
    command += ["-x", "hip", "--offload-arch=gfx90a", f"-I{tools.require('hip-headers')}"]
    return [*command, "-include", str(REAL_SDK), "-include", "hip/hip_runtime.h"]


def clang_signatures(file: str, triple: str, flags: Sequence[str]) -> Json:
    """Empty if clang cannot compile the file."""
    command = [*clang_command("clang-23", file, triple), "-S", "-emit-llvm", "-O0", "-o", "-"]
    command += ["-Xclang", "-disable-llvm-passes", *["-std=c++20"] * (not file.endswith(".cl"))]
    flags = [flag for flag in flags if flag not in ("-x", "cu", "hip")]
    done = subprocess.run([*command, *flags, file], capture_output=True, text=True, check=False)
    return listings.llvm_signatures(done.stdout) if done.returncode == 0 else {}


def agreement(runs: Sequence[Sequence[Json]], project: Project) -> list[str]:
    """For each run: how many of the functions that clang emits too have a different signature."""

    def source_of(function: Json) -> tuple[str, str]:
        return str(project.program or function["file"]), function["target"]

    sources = sorted({source_of(f) for run in runs for f in run if f["symbol"]})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        answers = pool.map(lambda source: clang_signatures(*source, project.flags), sources)
        expected = dict(zip(sources, answers, strict=True))
    columns = []
    for run in runs:
        compared = wrong = 0
        for function in run:
            theirs = expected.get(source_of(function), {}).get(function["symbol"])
            if theirs and function["llvm"]:
                compared += 1
                if listings.STRUCT_NAME.sub("%S", function["llvm"]) != theirs["llvm"]:
                    wrong += 1
                    print(
                        f"{function['file']}:\n  ours  {function['llvm']}\n  clang {theirs['llvm']}"
                    )
        columns.append(f"{wrong} of {compared}")
    return columns


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "none"


def main() -> None:
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", help="one of the packaged projects")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--verbose", action="store_true", help="list what was missed")
    parser.add_argument("--no-clang", action="store_true", help="skip the comparison")
    options = parser.parse_args(words[:cut])
    folder = options.folder and options.folder.resolve()
    print("| project | set-up | kernels listed | non-template fully answered | failures", end=" ")
    print("| time | largest worker | differ from clang |")
    with tempfile.TemporaryDirectory() as scratch:
        if folder:
            measure(Project(folder.name, folder, words[cut + 1 :]), options)
            return
        for project in packaged_projects(Path(scratch)):
            if options.only in (None, project.name):
                measure(project, options)


def measure(project: Project, options: argparse.Namespace) -> None:
    files = source_files(project)
    if project.program:
        files = [file for file in files if KERNEL.search(code_only(file.read_bytes()))]
        files = [file for file in files if re.search("reduce|scan|transform|for_each", file.name)]
    files = files[:: options.every]
    # nvcc shows no LLVM signature to compare.
    runs = {"none": [], "flags": ["--", *project.flags]}
    results = {name: explain(project, files, ["--compiler=clang-23", *runs[name]]) for name in runs}
    found = [functions for functions, _ in results.values()]
    differences = ["", ""] if options.no_clang else agreement(found, project)
    for (name, (functions, costs)), differing in zip(results.items(), differences, strict=True):
        covered = coverage(files, functions, verbose=options.verbose)
        print(f"| {project.name} | {name} | {covered} | {costs} | {differing} |", flush=True)


if __name__ == "__main__":
    main()
