"""Asks real compilers how a program's functions are passed.

To add a compiler, write a function like `ask_clang` and list it in `ORACLES`. It returns, for each
symbol, any of the facts that `predictions.py` produces.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from gpu_abi.targets import Family, find_target
from tests.oracles import listings, tools

LINUX = "x86_64-unknown-linux-gnu"
WINDOWS = "x86_64-pc-windows-msvc"
ARM = "aarch64-unknown-linux-gnu"
SUFFIXES = {"hip": ".hip", "cuda": ".cu", "nvcc": ".cu", "cl": ".cl", "c": ".c", "c++": ".cpp"}


class Configuration(NamedTuple):
    compiler: str
    dialect: str
    target: str
    host: str = LINUX
    standard: str = ""

    def __str__(self):
        return "/".join(filter(None, self))

    @property
    def flags(self):
        """Those that the compiler and abi-lsp both get."""
        default = {"cl": "CL2.0", "c": "gnu17"}.get(self.dialect, "c++20")
        standard = f"-{'cl-' * (self.dialect == 'cl')}std={self.standard or default}"
        return [standard] + ["-fexperimental-max-bitint-width=256"] * (self.dialect != "nvcc")

    @property
    def tools(self):
        is_nvidia = find_target(self.target).family is Family.NVPTX
        return {self.compiler, *["nvcc"] * is_nvidia}


class Rejected(Exception):
    """The program is not valid. `lines` says where."""

    def __init__(self, lines, output):
        super().__init__(output[-3000:])
        self.lines = lines


class CompilerCrashed(Exception):
    pass


def ask(configuration, text):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "program" + SUFFIXES[configuration.dialect])
        source.write_text(text)
        return ORACLES[configuration.compiler](configuration, source)


def ask_clang(configuration, source):
    target = find_target(configuration.target)
    command = [tools.require(configuration.compiler), "-cc1", "-triple", target.triple]
    command += ["-x", configuration.dialect, *configuration.flags, "-w", "-ferror-limit", "0"]
    command += ["-target-cpu", target.processor] if target.processor else []
    if configuration.dialect in ("hip", "cuda"):
        host = configuration.host
        if target.pointer_size == 4:
            host = "i686-" + host.partition("-")[2]
        command += ["-aux-triple", host, "-fcuda-is-device"]
        # What the driver passes for this host.
        microsoft = ["-fms-extensions", "-fms-compatibility", "-fms-compatibility-version=19.33"]
        command += microsoft * ("windows" in host)
        command += ["-fno-signed-char"] * ("aarch64" in host)
    elif configuration.dialect == "cl":
        resources = next(command[0].parent.parent.glob("lib/clang/*/include"))
        command += ["-finclude-default-header", "-fdeclare-opencl-builtins", "-I", resources]
    command += ["-fno-strict-return", source, "-o", "-"]
    answers = listings.llvm_signatures(_run([*command, "-O0", "-emit-llvm"]))
    if target.family is Family.AMDGPU:
        selection = ["-global-isel", "-global-isel-abort=0", "-stop-after=irtranslator"]
        machine_ir = _run([*command, "-O0", "-S", *(w for o in selection for w in ("-mllvm", o))])
        _merge(answers, listings.amd_calls(machine_ir))
        _merge(answers, listings.amd_kernel_slots(_run([*command, "-O1", "-S"])))
    elif target.family is Family.NVPTX:
        ptx = _run([*command, "-O1", "-S", "-target-feature", "+ptx88"])
        _merge(answers, ask_ptxas(ptx, target.processor, source.parent))
    return answers


def ask_nvcc(configuration, source):
    nvcc = tools.require("nvcc")
    command = [nvcc, "-ccbin", nvcc.with_name("g++"), "-w", f"-arch={configuration.target}"]
    command += ["-Xcudafe", "--error_limit=1000", *configuration.flags, "-rdc=true", "-ptx"]
    _run([*command, source, "-o", source.with_suffix(".out")])
    return ask_ptxas(source.with_suffix(".out").read_text(), configuration.target, source.parent)


def ask_ptxas(ptx, processor, folder):
    answers = listings.ptx_parameters(ptx)
    # Only the kernels' parameters are of interest, and ptxas is slow on bodies.
    header = ptx[: re.search(r"\.address_size \d+", ptx).end()]
    entries = re.findall(r"\.entry\s+[\w$]+\s*\([^()]*\)", ptx)
    kernels = "".join(f"\n.visible {entry} {{ ret; }}" for entry in entries if _assembles(entry))
    Path(folder, "kernels.ptx").write_text(header + kernels + "\n")
    ptxas = tools.require("nvcc").with_name("ptxas")
    _run([ptxas, "-O0", f"-arch={processor}", folder / "kernels.ptx", "-o", folder / "cubin"])
    _merge(answers, listings.cubin_kernel_slots(Path(folder, "cubin").read_bytes()))
    return answers


ORACLES = {"clang-23": ask_clang, "clang-22": ask_clang, "nvcc": ask_nvcc}


def _assembles(entry):
    """LLVM writes some parameters that are not PTX, such as `.u7` and arrays of no bytes."""
    widths = set(re.findall(r"\.param \.u(\d+)", entry))
    return widths <= {"8", "16", "32", "64"} and "[0]" not in entry


def _merge(answers, more):
    for symbol, facts in more.items():
        answers.setdefault(symbol, {}).update(facts)


def _run(command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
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
