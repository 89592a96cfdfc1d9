"""Times each command on generated projects, at the usual size and at ten times that.

python -m benchmarks.scaling [WORD ...]      only the rows whose workload has one of the words
python -m benchmarks.scaling --on FOLDER     `check` on a copy of a real project

Each cell has the processor time of all the command's processes, and then the time on the clock.
"""

import argparse
import ctypes
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.registry import DEVICE_SUFFIXES
from benchmarks import generated
from benchmarks.lsp_client import ABI_LSP, Client
from benchmarks.projects import clang_command

_PR_SET_CHILD_SUBREAPER = 36
_SETTLING_SECONDS = 3  # Until then, a new file is compared by its text and not by its stamp.


class Cost(NamedTuple):
    processor: float
    clock: float

    def __str__(self) -> str:
        return f"{self.processor:.2f} s ({self.clock:.2f})"


class Folder:
    """A project with a cache of its own."""

    def __init__(self, top: Path) -> None:
        self.root, self.cache = top / "project", top / "cache"

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        time.sleep(_SETTLING_SECONDS)

    def tool(self, *words: str) -> None:
        subprocess.run(words, cwd=self.root, check=True, capture_output=True)

    def run(self, *words: str, says: str, is_cold: bool = False) -> Cost:
        """`says` has to be in the output, so that a run that did no work is no result."""
        if is_cold:
            shutil.rmtree(self.cache, ignore_errors=True)
        environment = os.environ | {"XDG_CACHE_HOME": str(self.cache)}
        with measured() as costs:
            done = subprocess.run(
                [*ABI_LSP, *words], cwd=self.root, env=environment, capture_output=True, text=True
            )
        if says not in done.stdout:
            sys.exit(f"{' '.join(words)} did not say {says!r}:\n{done.stdout[-500:]}{done.stderr}")
        return costs[0]


Rows = Iterator[tuple[str, Cost]]


@contextmanager
def measured() -> Iterator[list[Cost]]:
    def used() -> float:
        with suppress(ChildProcessError):
            while True:  # A worker outlives its parent for a moment, and then becomes our child.
                os.wait()
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    costs, before, started = list[Cost](), used(), time.perf_counter()
    yield costs
    elapsed = time.perf_counter() - started
    costs.append(Cost(used() - before, elapsed))


def checked_again(folder: Folder, changed: Path, says: str) -> Rows:
    yield "`check`, empty cache", folder.run("check", ".", says=says, is_cold=True)
    yield "`check`, nothing changed", folder.run("check", ".", says=says)
    with changed.open("a") as file:
        file.write("\n// Changed.\n")
    yield "`check`, one file changed", folder.run("check", ".", says=says)


def ordinary_files(folder: Folder, count: int) -> Rows:
    folder.write(generated.ordinary_files(count))
    kernel = folder.root / "kernel.cu"
    yield from checked_again(folder, kernel, "1 of 1 kernels")
    with measured() as costs, Client(folder.root, folder.cache / "server") as client:
        client.open(kernel, kernel.read_text())
        assert "step" in str(client.request("abi-lsp/summary", {}))  # It waits for the index.
    yield "the server, until its index is complete", costs[0]


def cuda_files(folder: Folder, count: int) -> Rows:
    folder.write(files := generated.cuda_files(count))
    yield from checked_again(folder, folder.root / "k0.cu", f"{count} of {count} kernels")
    yield "`summary`, empty cache", folder.run("summary", ".", says="step", is_cold=True)
    folder.tool("git", "init")
    folder.tool("git", "add", ".")
    folder.tool("git", "-c", "user.name=n", "-c", "user.email=n@example.org", "commit", "-m", "m")
    folder.write({"k1.cu": files["k1.cu"].replace("float mass", "double mass")})
    yield "`diff HEAD`, empty cache", folder.run("diff", "HEAD", says="step1", is_cold=True)
    yield "`diff HEAD`, again", folder.run("diff", "HEAD", says="step1")


def verified_kernels(folder: Folder, count: int) -> Rows:
    folder.write({"k.cu": generated.padded_structs(count)})
    compiler = clang_command("clang-23", "k.cu", "nvptx64-nvidia-cuda")
    folder.tool(*compiler, "-S", "k.cu", "-o", "k.ptx")
    yield "`verify`, empty cache", folder.run("verify", "k.cu", "k.ptx", says=f": {count}")


def launches(folder: Folder, count: int) -> Rows:
    folder.write({"host.py": generated.cupy_launches(count)})
    yield "`check`, empty cache", folder.run("check", ".", says=f"{count} of {count} launches")


def fixes_in(source: Callable[[int], str]) -> Callable[[Folder, int], Rows]:
    def rows(folder: Folder, count: int) -> Rows:
        folder.write({"k.cu": source(count)})
        words = ("check", "--fix", "--unsafe-fixes", "k.cu")
        yield "`check --fix`, empty cache", folder.run(*words, says=f"Applied {count} changes")

    return rows


def chained_crates(folder: Folder, count: int) -> Rows:
    folder.write(generated.chained_crates(count))
    yield from checked_again(folder, folder.root / "c0/src/lib.rs", f"{count} of {count} kernels")


WORKLOADS: dict[str, tuple[int, Callable[[Folder, int], Rows]]] = {
    "ordinary files and one of GPU code": (5000, ordinary_files),
    "CUDA files that share a header": (27, cuda_files),
    "kernels in PTX": (50, verified_kernels),
    "launches from CuPy": (20, launches),
    "fixes that add `__grid_constant__`": (10, fixes_in(generated.copied_parameters)),
    "fixes that reorder fields": (10, fixes_in(generated.padded_structs)),
    "chained crates": (50, chained_crates),
}


@contextmanager
def new_folder() -> Iterator[Folder]:
    with tempfile.TemporaryDirectory() as top:
        folder = Folder(Path(top))
        (folder.root / ".git").mkdir(parents=True)
        yield folder


def main(words: tuple[str, ...] = (), factor: int = 10) -> None:
    print(
        f"| workload | command | usual size | {factor} times that | ratio |\n|---|---|---|---|---|"
    )
    for name, (count, rows_of) in WORKLOADS.items():
        if not words or any(word in name for word in words):
            columns = []
            for size in (count, factor * count):
                with new_folder() as folder:
                    columns.append(dict(rows_of(folder, size)))
            for command, usual in columns[0].items():
                large = columns[1][command]
                ratio = f"{large.processor / usual.processor:.1f}×"
                print(f"| {count:,} {name} | {command} | {usual} | {large} | {ratio} |", flush=True)


def real_project(original: Path) -> None:
    with new_folder() as folder:
        shutil.copytree(original, folder.root, symlinks=True, dirs_exist_ok=True)
        time.sleep(_SETTLING_SECONDS)
        sources = sorted(p for p in folder.root.rglob("*") if p.name.endswith(DEVICE_SUFFIXES))
        changed = sources[len(sources) // 2]
        for command, cost in checked_again(folder, changed, "Covered"):
            print(f"| {original.name} | {command} | {cost} |", flush=True)
        size = sum(path.stat().st_size for path in folder.cache.glob("*/*"))
        print(f"The changed file is {changed.name}. The cache takes {size / 1e6:.0f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--on", type=Path, metavar="FOLDER")
    parser.add_argument("--factor", type=int, default=10, help="of the larger size")
    options = parser.parse_args()
    real_project(options.on) if options.on else main(tuple(options.words), options.factor)
