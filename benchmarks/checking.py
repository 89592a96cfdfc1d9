"""Times `abi-lsp check`, with every rule, against `abi-lsp explain` on the same files.

python -m benchmarks.checking [--runs N]

Each run is a new process with an empty cache. The two commands take turns at going first.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.projects import HASHCAT_DEFINES
from tests.oracles import tools

EXAMPLES = Path(__file__).parents[1] / "examples"


class Workload(NamedTuple):
    name: str
    files: Sequence[Path]
    flags: Sequence[str] = ()


def workloads() -> Iterator[Workload]:
    rocprim = tools.require("hip-headers") / "rocprim/device"
    cccl, hashcat = tools.require("cuda-headers") / "cccl", tools.require("hashcat")
    yield Workload("examples", sorted(p for p in EXAMPLES.iterdir() if p.is_file()))
    yield Workload(
        "hashcat",
        sorted(hashcat.glob("m*.cl"))[::400],
        [f"-I{hashcat}", *(f"-D{name}" for name in HASHCAT_DEFINES)],
    )
    yield Workload("rocPRIM", [rocprim / "device_reduce.hpp"], ["-x", "hip", "-std=c++17"])
    yield Workload(
        "CUB",
        [cccl / "cub/device/dispatch/kernels/reduce.cuh"],
        [f"-I{cccl}", "-x", "cu", "-std=c++17"],
    )


def seconds(command: str, workload: Workload) -> float:
    words = [sys.executable, "-m", "abi_lsp", command, "--format", "json", "--sdk", "none"]
    with tempfile.TemporaryDirectory() as cache:
        started = time.perf_counter()
        done = subprocess.run(
            [*words, *workload.files, "--", *workload.flags],
            env=os.environ | {"XDG_CACHE_HOME": cache},
            capture_output=True,
            text=True,
            check=False,
        )
        elapsed = time.perf_counter() - started
    if done.returncode not in (0, 1):
        sys.exit(f"{command} failed on {workload.name}: {done.stderr}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    print("| files | explain | check | ratio: median (range) |\n|---|---|---|---|")
    for workload in workloads():
        times: dict[str, list[float]] = {"explain": [], "check": []}
        for run in range(runs):
            for command in sorted(times, reverse=bool(run % 2)):
                times[command].append(seconds(command, workload))
        ratios = [c / e for e, c in zip(times["explain"], times["check"], strict=True)]
        medians = " | ".join(f"{statistics.median(each):.2f} s" for each in times.values())
        spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"| {workload.name} ({len(workload.files)}) | {medians} | {spread} |", flush=True)


if __name__ == "__main__":
    main()
