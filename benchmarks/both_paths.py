"""Compares the cached path with the plain one on every file of a project.

python -m benchmarks.both_paths FOLDER [--sdk auto] [--every N] [-- FLAGS]
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.index.folders import files_in
from abi_lsp.languages.registry import SUFFIXES
from abi_lsp.project.settings import Settings
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.snapshot import Snapshot
from tests.oracles.histories.check import answers, counting_precompiled


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sdk", default="none")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("flags", nargs="*")
    options = parser.parse_intermixed_args()
    root = options.folder.resolve()
    layer = Layer(Settings(sdk=options.sdk, flags=tuple(options.flags)), "the command line", root)
    plain, cached = Snapshot(is_plain=True), Snapshot()
    tally = Counter(differing=0)
    for file in [Path(each.path) for each in files_in(cached, root, SUFFIXES)][:: options.every]:
        job = Job(str(file), file.read_bytes(), Surroundings((str(root),), layer), is_saved=True)
        expected = answers(Analysis(job, plain))
        # Once from precompiled headers, however rarely they are wanted, and once from the report.
        with counting_precompiled(tally, is_eager=True):
            found = [answers(Analysis(job, cached)) for _ in range(2)]
        tally.update(files=1, functions=0 if isinstance(expected, str) else len(expected[0]))
        if isinstance(expected, str):
            tally.update(refused=1)
        if found != [expected] * 2:
            tally.update(differing=1)
            print(file, flush=True)
    print(dict(tally))
    return int(bool(tally["differing"]))


if __name__ == "__main__":
    sys.exit(main())
