"""Asks real compilers how a program's functions are passed.

Each family of compilers is a module, named in `FAMILIES`, that has:
  CONFIGURATIONS                   what to test
  SUFFIXES                         the file suffix of each of its dialects
  generate(dialect, seed, count)   a random `Program` with that many functions
  flags(configuration)             the flags that abi-lsp gets too
  ask(configuration, source)       for each symbol, any of the facts in `predictions.py`
  more_facts(function)             optional: further predicted facts to compare
"""

import re
import resource
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tests.oracles import listings, tools

LINUX = "x86_64-unknown-linux-gnu"
WINDOWS = "x86_64-pc-windows-msvc"
ARM = "aarch64-unknown-linux-gnu"
FAMILIES = ("c_family", "lambdas.family", "rust.family", "d.family")


class Configuration(NamedTuple):
    compiler: str
    dialect: str
    target: str
    host: str = LINUX
    standard: str = ""

    def __str__(self):
        return "/".join(filter(None, self))

    @property
    def family(self):
        return next(family for family in families() if self.dialect in family.SUFFIXES)

    @property
    def file_name(self):
        return "program" + self.family.SUFFIXES[self.dialect]


class Rejected(Exception):
    """The program is not valid. `lines` says where."""

    def __init__(self, lines, output):
        super().__init__(output[-3000:])
        self.lines = lines


class CompilerCrashed(Exception):
    pass


def families():
    present = (
        name
        for name in FAMILIES
        if Path(__file__).parent.joinpath(*name.split(".")).with_suffix(".py").exists()
    )
    return [import_module(f"tests.oracles.{name}") for name in present]


def generate(configuration, seed, count):
    return configuration.family.generate(configuration.dialect, seed, count)


def ask(configuration, text):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, configuration.file_name)
        source.write_text(text)
        return configuration.family.ask(configuration, source)


def ask_ptxas(ptx, processor, folder):
    answers = listings.ptx_parameters(ptx)
    # Only the kernels' parameters are of interest, and ptxas is slow on bodies.
    header = ptx[: re.search(r"\.address_size \d+", ptx).end()]
    entries = re.findall(r"\.entry\s+[\w$]+\s*\([^()]*\)(?!\s*;)", ptx)
    kernels = "".join(f"\n.visible {entry} {{ ret; }}" for entry in entries if _assembles(entry))
    Path(folder, "kernels.ptx").write_text(header + kernels + "\n")
    ptxas = tools.require("nvcc").with_name("ptxas")
    run([ptxas, "-O0", f"-arch={processor}", folder / "kernels.ptx", "-o", folder / "cubin"])
    merge(answers, listings.kernel_slots(Path(folder, "cubin").read_bytes()))
    return answers


def _assembles(entry):
    """LLVM writes some parameters that are not PTX, such as `.u7` and arrays of no bytes."""
    widths = set(re.findall(r"\.param \.u(\d+)", entry))
    return widths <= {"8", "16", "32", "64"} and "[0]" not in entry


def merge(answers, more):
    for symbol, facts in more.items():
        answers.setdefault(symbol, {}).update(facts)


def run(command):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, preexec_fn=_limit_memory
    )
    if done.returncode == 0:
        return done.stdout
    lines = set()
    # An error in a template is blamed on the place that instantiates it, too.
    for report in re.split(r"(?m)^(?=\S.*\berror\b)", done.stderr + done.stdout)[1:]:
        places = re.findall(
            r"program\.\w+[:(](\d+)(?::\d+|\)): (?:error|note: in instantiation)", report
        )
        lines.update(map(int, places + re.findall(r"instantiation of .* at line (\d+)", report)))
    if lines and done.returncode in (1, 2, 4):
        raise Rejected(lines, done.stderr)
    raise CompilerCrashed(done.stderr[:1500])


def _limit_memory():
    """On some valid programs nvcc allocates without end. That then counts as a crash."""
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
