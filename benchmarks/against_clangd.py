"""Drives abi-lsp and clangd over LSP on the same real files, and times the command line."""

import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.lsp_client import ABI_LSP, Client
from benchmarks.projects import HASHCAT_DEFINES, clang_command
from tests.oracles import tools

EDITS = 4
Times = dict[str, list[float]]


class Sample(NamedTuple):
    path: Path
    command: list[str]  # One that works, for clangd and clang.

    @property
    def text(self) -> str:
        """The file as packaged, with one kernel added for the edits to work on."""
        return self.path.read_text(errors="replace")


def probe(suffix: str, count: int = 2, value: int = 0) -> str:
    kernel, space = ("kernel", "global") if suffix == ".cl" else ("__global__", "")
    return (
        f"\ntypedef struct {{ int cells[{count}]; }} Probe;\n"
        f"{kernel} void probe({space} int *result, Probe argument) {{\n"
        f"  int number = {value};\n  *result = number;\n}}\n"
    )


def samples(root: Path) -> list[Sample]:
    """Copies of real files, beside a compilation database that both servers read."""
    rocprim, hashcat = tools.require("hip-headers"), tools.require("hashcat")
    cccl = tools.require("cuda-headers") / "cccl"
    opencl = [f"-I{hashcat}", *(f"-D{name}" for name in HASHCAT_DEFINES)]
    originals = [
        (hashcat / "m00000_a0-pure.cl", ".cl", opencl),
        (hashcat / "m03200-pure.cl", ".cl", opencl),
        (hashcat / "m00100_a3-optimized.cl", ".cl", opencl),
        (hashcat / "m14000_a3-pure.cl", ".cl", opencl),
        (rocprim / "rocprim/device/device_transform.hpp", ".hip", []),
        (rocprim / "rocprim/device/device_radix_sort.hpp", ".hip", []),
        (rocprim / "rocprim/device/device_histogram.hpp", ".hip", []),
        (cccl / "cub/device/dispatch/kernels/for_each.cuh", ".cu", []),
        (cccl / "cub/device/dispatch/kernels/reduce.cuh", ".cu", []),
        (cccl / "cub/device/dispatch/dispatch_histogram.cuh", ".cu", []),
    ]
    found, entries = [], []
    for original, suffix, flags in originals:
        path = root / (original.stem + suffix)
        path.write_text(
            re.sub(r"#pragma once\n", "", original.read_text(errors="replace")) + probe(suffix)
        )
        library = {
            ".hip": [f"-I{original.parent}", "-include", "chrono", "-include", "iostream"],
            ".cu": [f"-I{cccl}"],
        }
        flags = [*flags, *library.get(suffix, []), *["-std=c++17"] * (suffix != ".cl")]
        triple = "nvptx64-nvidia-cuda" if suffix == ".cu" else "amdgcn-amd-amdhsa"
        found.append(
            Sample(path, [*clang_command("clang-22", str(path), triple), *flags, str(path)])
        )
        entries.append(
            {
                "directory": str(root),
                "file": str(path),
                "arguments": ["clang-22", *flags, str(path)],
            }
        )
    (root / "compile_commands.json").write_text(json.dumps(entries))
    (root / "abi-lsp.toml").write_text('sdk = "none"')
    (root / "clangd").mkdir()
    working = [
        entry | {"arguments": sample.command} for entry, sample in zip(entries, found, strict=True)
    ]
    (root / "clangd/compile_commands.json").write_text(json.dumps(working))
    return found


def drive(sample: Sample, start: Callable[[], Client], is_ours: bool) -> Times:
    times: Times = defaultdict(list)
    path, text = sample.path, sample.text
    head = text.removesuffix(probe(path.suffix))
    line = head.count("\n") + 2
    column = probe(path.suffix).splitlines()[2].index("probe(")
    for opening in ("first open", "open after a restart"):
        with start() as client:
            times["start to `initialize`"].append(client.startup_seconds)
            time.sleep(0.3)  # As in an editor, where the file is opened a moment later.
            times[opening].append(client.open(path, text))
            client.hover(path, line, column)
            for number in range(EDITS * (opening == "first open")):
                edited = client.edit(path, head + probe(path.suffix, 3 + number))
                assert (
                    not is_ours
                    or f"{12 + 4 * number} bytes" in str(client.diagnostics)
                    or path.suffix == ".cu"
                )
                waited = client.hover(path, line, column)[0]
                times["edit to a struct"].append(edited)
                times["edit to hover and slower rules"].append(edited + waited)
                times["edit in a body"].append(
                    client.edit(path, head + probe(path.suffix, 3 + number, 1))
                )
                times["hover during a parse"].append(client.hover(path, line, column)[0])
                client.hover(path, line + 1, 6)  # Waits for that parse.
                times["hover"].append(client.hover(path, line, column)[0])
    return times


def compare_servers(found: Sequence[Sample], root: Path, rounds: int) -> None:
    clangd = [str(tools.require("clang-22").with_name("clangd")), "--background-index=false"]
    clangd.append(f"--compile-commands-dir={root / 'clangd'}")
    ratios: Times = defaultdict(list)
    pooled: dict[str, Times] = {"abi-lsp": defaultdict(list), "clangd": defaultdict(list)}
    for sample in list(found) * rounds:
        shutil.rmtree(root / ".cache", ignore_errors=True)
        ours = drive(sample, lambda: Client(root, root / ".cache"), True)
        theirs = drive(sample, lambda: Client(root, root / ".cache", clangd), False)
        for what in ours:
            ratios[what].append(statistics.median(theirs[what]) / statistics.median(ours[what]))
            pooled["abi-lsp"][what] += ours[what]
            pooled["clangd"][what] += theirs[what]
        steps = ("first open", "open after a restart", "edit to a struct", "edit in a body")
        lines = sample.text.count("\n")
        print(
            f"{sample.path.name} ({lines} lines):",
            *(f"{ratios[s][-1]:.1f}×" for s in steps),
            flush=True,
        )
    print("\n| what | abi-lsp, median (p95) | clangd, median | ratio: median (least to most) |")
    for what, found_ratios in ratios.items():
        ours_ms, theirs_ms = (statistics.median(pooled[name][what]) * 1e3 for name in pooled)
        p95 = statistics.quantiles(pooled["abi-lsp"][what], n=20, method="inclusive")[18] * 1e3
        spread = (
            f"{statistics.median(found_ratios):.1f}× ({min(found_ratios):.1f} to "
            f"{max(found_ratios):.1f})"
        )
        print(f"| {what} | {ours_ms:.1f} ms ({p95:.1f}) | {theirs_ms:.1f} ms | {spread} |")
    for name, command in (("abi-lsp", ABI_LSP), ("clangd", clangd)):
        with Client(root, root / ".cache", command) as client:
            for sample in found:
                client.open(sample.path, sample.text)
                client.hover(sample.path, 0, 0)
            print(f"memory of {name}, ten files open: {client.megabytes():.0f} MB")


def compare_commands(found: Sequence[Sample], root: Path) -> None:
    def timed(*commands: Sequence[str]) -> float:
        def run(command: Sequence[str]) -> None:
            environment = {**os.environ, "XDG_CACHE_HOME": str(root / ".cache")}
            subprocess.run(
                command, cwd=root, env=environment, check=True, stdout=subprocess.DEVNULL
            )

        started = time.perf_counter()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(run, commands))
        return time.perf_counter() - started

    hashcat = tools.require("hashcat")
    flags = [f"-I{hashcat}", *(f"-D{name}" for name in HASHCAT_DEFINES)]
    files = list(map(str, sorted(hashcat.glob("m*.cl"))[::30]))
    projects = {
        "the ten files": ([sample.command for sample in found], ["."]),
        f"{len(files)} of hashcat's": (
            [[*clang_command("clang-22", f, "amdgcn-amd-amdhsa"), *flags, f] for f in files],
            [*files, "--", *flags],
        ),
    }
    print("\n| files | clang -S -emit-llvm | check, empty cache | check, nothing changed |")
    for name, (commands, arguments) in projects.items():
        clang = timed(*([*command, "-S", "-emit-llvm", "-o", "-"] for command in commands))
        shutil.rmtree(root / ".cache", ignore_errors=True)
        times = [timed([*ABI_LSP, "check", *arguments]) for _ in range(2)]
        print(f"| {name} | {clang:.1f} s |", *(f"{t:.2f} s, {clang / t:.1f}× |" for t in times))
    small = root / "small.hip"
    runs = []
    for number in range(7):  # A new text each time, so that no report is reused.
        small.write_text("#include <hip/hip_runtime.h>" + probe(".hip", 2 + number))
        runs.append(timed([*ABI_LSP, "explain", str(small)]))
    print(
        f"explain on a small file: {statistics.median(runs):.2f} s; the first time {runs[0]:.2f} s"
    )


def main(rounds: int = 1) -> None:
    with tempfile.TemporaryDirectory() as folder:
        found = samples(Path(folder))
        compare_servers(found, Path(folder), rounds)
        compare_commands(found, Path(folder))
