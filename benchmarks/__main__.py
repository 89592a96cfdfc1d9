"""Runs the speed benchmarks: `python -m benchmarks [NAME ...]`. It needs an idle machine."""

import compileall
import sys
from pathlib import Path

import abi_lsp
import gpu_abi
from benchmarks import against_clangd, classification, editing, scaling

BENCHMARKS = {
    "clangd": against_clangd.main,
    "editing": editing.main,
    "memory": editing.soak,
    "classifier": classification.main,
    "scaling": scaling.main,
}

if __name__ == "__main__":
    for package in (abi_lsp, gpu_abi):  # As an installer does, and a checkout may not.
        compileall.compile_dir(Path(str(package.__file__)).parent, quiet=1)
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        BENCHMARKS[name]()
