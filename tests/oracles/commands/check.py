"""Compiles a case with its real command, and compares both passes with abi-lsp's answers."""

import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.artifacts.reading import read_artifact
from abi_lsp.languages.reading import FrontEndError
from gpu_abi.model.types import Unresolved
from tests.oracles import tools
from tests.oracles.commands.generator import MEASURED, generate
from tests.projects import Project

HOST = "the host"
HOST_SIZES = re.compile(r"_ZN4SizeILi(\d+)ELy(\d+)E|\?\$Size@\$0(\w+?)@?\$0(\w+?)@@")
# nvcc includes this in every file. The real one takes most of the time, and sets no macro here.
SMALL_RUNTIME = "#include <crt/host_defines.h>\n"


class Mismatch(AssertionError):
    pass


class Refused(Exception):
    """The compiler does not take the command."""


def run(words, folder):
    done = subprocess.run(
        words, cwd=folder, capture_output=True, text=True, check=False, errors="replace"
    )
    if done.returncode:
        raise Refused(done.stderr)
    return done.stdout + done.stderr


@cache
def predefined():
    compilers = [
        [tools.require("nvcc").with_name("g++"), "-x", "c++"],
        [tools.require("clang-23"), "-x", "hip", "--offload-arch=gfx90a", "-nogpuinc", "-nogpulib"],
    ]
    text = "".join(run([*each, "-dM", "-E", "/dev/null"], None) for each in compilers)
    names = set(re.findall(r"#define (\w+)", text)) | {m for row in MEASURED for m in row[1:]}
    return sorted(names - {"!"})


def kernel_slots(path):
    for module in read_artifact(path.read_bytes()):
        kernels = (each for each in module.functions if each.is_kernel)
        yield module.target, {k.symbol: [(p.offset, p.size) for p in k.parameters] for k in kernels}


def host_sizes(code):
    def microsoft(digits):
        return (
            int(digits) + 1
            if digits.isdigit()
            else int("".join(f"{ord(d) - 65:x}" for d in digits), 16)
        )

    found = HOST_SIZES.findall(code)
    pairs = (
        (int(a), int(b)) if a else (microsoft(c), microsoft(d.rstrip("@"))) for a, b, c, d in found
    )
    return {f"k{index}": size for index, size in pairs}


def ask_nvcc(case, program, folder):
    """nvcc shows the host compiler's command, which is then run on the source alone."""
    command = [*case.launcher, program, *case.flags]
    out = folder / "out"
    out.mkdir()
    run([*command, "-fatbin", "-keep", "-keep-dir", out, case.name], folder)
    expected = defaultdict(list)
    steps = run([*command, "-dryrun", "-fatbin", "-keep", "-keep-dir", out, case.name], folder)
    for gpu, cubin in re.findall(r'ptxas .*-arch=(sm_\w+) .* -o "(.*?\.cubin)"', steps):
        expected[gpu.rstrip("af")] += [kernels for _, kernels in kernel_slots(folder / cubin)]
    steps = run([*command, "-dryrun", "-c", case.name], folder).splitlines()
    host = shlex.split(next(s for s in steps if " -E " in s and "-D__CUDA_ARCH__" not in s)[3:])
    host = [program.with_name("g++"), *(w for w in host[1:-2] if w != "-E"), "-w", "-S", "-o", "-"]
    return expected, host_sizes(run(host, folder))


def ask_clang(case, program, folder):
    prefix = "/clang:" * ("--driver-mode=cl" in case.flags)
    command = [*case.launcher, program, *case.flags, f"{prefix}-S", "-w"]
    run([*command, "--cuda-device-only", case.name], folder)
    expected = defaultdict(list)
    for listing in folder.glob("k*.s"):
        if "target triple" in (text := listing.read_text()):  # Relocatable code stops at LLVM IR.
            gpu = re.search(r'"target-cpu"="(.*?)"', text)[1]
            lower = ["--target=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib", "-S", "-o", "-"]
            listing.write_text(run([program, "-w", *lower, "-x", "ir", listing], folder))
        for gpu, kernels in kernel_slots(listing):
            expected[gpu.rstrip("af") if gpu.startswith("sm_") else gpu].append(kernels)
    if not expected:
        raise Refused("it wrote no listing")
    host = [
        *command,
        "--cuda-host-only",
        "-DSIZES_ONLY",
        f"{prefix}-emit-llvm",
        f"{prefix}-o-",
        case.name,
    ]
    return expected, host_sizes(run(host, folder))


def our_answers(case, folder, sdk):
    """Each build's kernels by GPU, and every size that is given for the host."""
    builds, hosts = defaultdict(dict), defaultdict(set)
    for function in Analysis(Project(folder).job(None, case.name, sdk=sdk)).examined():
        name, slots = function.signature.name, (each.location for each in function.arguments)
        builds[function.toolchain][name] = [(each.offset, each.size) for each in slots]
        type_ = function.signature.evidence.host_parameters[1].type
        hosts[name].add(None if isinstance(type_, Unresolved) else type_.size)
    by_gpu = defaultdict(list)
    for toolchain, kernels in builds.items():
        target = toolchain.target
        by_gpu[f"sm_{target.sm}" if target.sm else target.name].append(kernels)
    return by_gpu, hosts


def _agrees(ours, theirs):
    """PTX has no offsets. Ours may be unknown only from the struct on."""
    if ours[1][1] is None:
        return ours[0][1] == theirs[0][1]
    pairs = zip(ours, theirs, strict=True)
    return all(
        size == real and (at is None or offset == at) for (offset, size), (at, real) in pairs
    )


def check_command(seed, tally):
    case = generate(seed, predefined())
    program = tools.require(case.tool)
    is_whole = case.tool == "nvcc" and seed % 20 == 0
    if case.tool == "nvcc" and not is_whole:
        case.files["cuda_runtime.h"] = SMALL_RUNTIME
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        case.write(folder, program)
        try:
            expected, host = (ask_nvcc if case.tool == "nvcc" else ask_clang)(case, program, folder)
        except Refused:
            tally["commands that the compiler refused"] += 1
            return
        (folder / "cuda_runtime.h").unlink(missing_ok=True)
        tally["commands"] += 1
        tally[f"commands of {case.tool}"] += 1
        shown = f"seed {seed}: {shlex.join([*case.launcher, case.tool, *case.flags])} {case.files.get('a.rsp', '')}"
        try:
            ours, our_host = our_answers(case, folder, "auto" if is_whole else "none")
        except FrontEndError as error:
            raise Mismatch(f"{shown}\n  refused: {error}") from error
    if set(ours) != set(expected):
        raise Mismatch(f"{shown}\n  the GPUs are {sorted(expected)}, not {sorted(ours)}")
    verdicts = []
    for gpu, builds in ours.items():
        for name in host:
            mine, real = ([each[name] for each in side] for side in (builds, expected[gpu]))
            is_right = all(any(_agrees(m, r) for r in real) for m in mine)
            is_whole = all(any(_agrees(m, r) for m in mine) for r in real)
            verdicts.append((name, gpu, is_right and is_whole, mine[0][1][1] is None, mine, real))
    for name, size in host.items():
        sizes = our_host[name]
        verdicts.append((name, HOST, sizes <= {size, None}, None in sizes, sizes, size))
    tally["answers"] += len(verdicts)
    tally["answers that are unknown"] += sum(each[3] for each in verdicts)
    tally["commands with an unknown answer"] += any(each[3] for each in verdicts)
    for name, where, is_right, _, mine, real in verdicts:
        if not is_right:
            text = re.search(rf"^.*\bS{name[1:]}e? {{(.*\n#if .*|.*)", case.source, re.M)[0]
            raise Mismatch(f"{shown}\n  {text!r} on {where}: {real}, not {mine}")
