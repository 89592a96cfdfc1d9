"""The judge's family for rustc."""

import os
import re
import subprocess

from gpu_abi.model.layouts import TAG
from gpu_abi.model.targets import Family, find_target
from gpu_abi.model.types import Record, Unresolved
from tests.oracles import listings, tools
from tests.oracles.compilers import CompilerCrashed, Configuration, Rejected, ask_ptxas, merge, run
from tests.oracles.predictions import UNKNOWN
from tests.oracles.rust import debug_info, generator
from tests.oracles.rust.tools import ENVIRONMENT

SUFFIXES = {"rust": ".rs"}
TARGETS = ("gfx90a", "sm_80", "gfx1100", "sm_90")
CONFIGURATIONS = [Configuration("rustc-1.95", "rust", target) for target in TARGETS]

generate = generator.generate

_FUNCTION = re.compile(r'^.*extern "([\w-]+)" fn (F\d+)\((.*) \{ loop \{\} \}$', re.MULTILINE)
_MAX_NVPTX_ALIGN = 16


def flags(configuration):
    return []


def ask(configuration, source):
    target = find_target(configuration.target)
    text = source.read_text()
    source.write_text(_FUNCTION.sub(_layout_probe, text))
    layouts = debug_info.parameter_layouts(rustc(target, source, "-g", "--emit=llvm-ir=-"))
    answers = {name: {"layouts": each} for name, each in layouts.items()}

    def unless_it_crashes(function):
        """One crash would cost the answers for all the other functions."""
        abi, name, _ = function.groups()
        align = max((align for size, align, _ in layouts[name] if size), default=1)
        if target.family is not Family.NVPTX or abi == "Rust" or align <= _MAX_NVPTX_ALIGN:
            return function[0]
        answers[name]["llvm"] = "rustc crashes"
        return ""

    source.write_text(_FUNCTION.sub(unless_it_crashes, text))
    module, assembly = source.with_suffix(".ll"), source.with_suffix(".s")
    rustc(target, source, f"--emit=llvm-ir={module},asm={assembly}")
    merge(answers, listings.llvm_signatures(module.read_text()))
    if target.family is Family.NVPTX:
        merge(answers, ask_ptxas(assembly.read_text(), target.processor, source.parent))
        return answers
    merge(answers, listings.kernel_slots(assembly.read_text()))
    # clang 22 has the LLVM of rustc 1.95, and unlike rustc can stop after assigning registers.
    command = [tools.require("clang-22"), "-cc1", "-triple", target.triple, "-S", module, "-o", "-"]
    for option in ("-global-isel", "-global-isel-abort=0", "-stop-after=irtranslator"):
        command += ["-mllvm", option]
    merge(answers, listings.amd_calls(run([*command, "-target-cpu", target.processor])))
    return answers


def more_facts(function):
    signature = function.signature
    written = [parameter for parameter in signature.parameters if parameter.span]
    return layout_facts(written, signature.result)


def layout_facts(parameters, result):
    returned = _layout(result.type) if result else [0, UNKNOWN, UNKNOWN]
    return {"layouts": [*(_layout(parameter.type) for parameter in parameters), returned]}


def rustc(target, source, *options):
    command = [tools.require("rustc"), source, "--edition=2024", "--crate-type=rlib", *options]
    command += [f"--target={target.triple}", f"-Ctarget-cpu={target.processor}"]
    done = subprocess.run(
        [*command, "--error-format=short", "-Ccodegen-units=1"],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        cwd=source.parent,
        env=os.environ | ENVIRONMENT,
    )
    if done.returncode == 0:
        return done.stdout
    lines = set(map(int, re.findall(r"\.rs:(\d+):\d+: error", done.stderr)))
    if lines and done.returncode == 1:
        raise Rejected(lines, done.stderr)
    raise CompilerCrashed(done.stderr[:1500])


def _layout(type_):
    if isinstance(type_, Unresolved):
        return UNKNOWN
    fields = type_.fields if isinstance(type_, Record) else ()
    offsets = [each.bit_offset // 8 for each in fields if each.type.size and each.name != TAG]
    return [type_.size, type_.align, offsets]


def _layout_probe(function):
    """A function with the Rust ABI that takes each parameter, then the result, in a tuple."""
    _, name, rest = function.groups()
    parameters = listings.split_arguments(rest.replace("->", "=="))
    result = rest[len(", ".join(parameters)) + 1 :].removeprefix(" -> ") or "()"
    types = [*(each.removeprefix("_: ").replace("==", "->") for each in parameters), result]
    listed = ", ".join(f"_: ({each},)" for each in types)
    return f"#[unsafe(no_mangle)] pub fn {name}({listed}) {{}}"
