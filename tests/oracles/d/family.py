"""The judge's family for LDC."""

import json
import re
import subprocess
from pathlib import Path

from gpu_abi.layout.d.structs import named_fields
from gpu_abi.layout.d.types import Struct
from gpu_abi.model.targets import Family, find_target, narrowed_host
from gpu_abi.model.types import Unresolved
from tests.oracles import listings, tools
from tests.oracles.compilers import (
    ARM,
    WINDOWS,
    CompilerCrashed,
    Configuration,
    Rejected,
    ask_ptxas,
    merge,
)
from tests.oracles.d import generator
from tests.oracles.predictions import UNKNOWN

SUFFIXES = {"d": ".d", "d-1.30": ".d"}
CONFIGURATIONS = [
    Configuration("ldc-1.42", "d", "sm_80"),
    Configuration("ldc-1.42", "d", "spirv64"),
    Configuration("ldc-1.42", "d", "sm_75", WINDOWS),
    Configuration("ldc-1.42", "d", "spirv64", WINDOWS),
    Configuration("ldc-1.42", "d", "sm_80", ARM),
    Configuration("ldc-1.42", "d", "spirv32"),
    Configuration("ldc-1.30", "d-1.30", "sm_75"),
]
PROBE = Path(__file__).with_name("probe.d")

generate = generator.generate


def flags(_configuration):
    return []


def ask(configuration, source):
    target, folder = find_target(configuration.target), source.parent
    host = configuration.host
    if target.pointer_size == 4:
        host = narrowed_host(host)
    ldc = [
        tools.require(configuration.compiler),
        f"-mtriple={host}",
        "-verrors=0",
        "-d",
        f"-I{folder}",
    ]
    is_cuda = target.family is Family.NVPTX
    device = f"-mdcompute-targets={f'cuda-{target.sm}0' if is_cuda else 'ocl-200'}"
    # Asked for IR alone, LDC skips the back end and writes the IR under the binary's name.
    outputs = ["-output-ll", *["-output-o"] * is_cuda, f"-od={folder}"]
    _run([*ldc, "-c", "-betterC", device, *outputs, source], source)
    module = next(folder.glob("kernels_*.ll" if is_cuda else "kernels_*.spv")).read_text()
    answers = listings.llvm_signatures(module)
    if is_cuda:
        ptx = next(folder.glob("kernels_*.ptx")).read_text()
        # LDC asks for an old PTX version, under which ptxas refuses large parameters.
        ptx = re.sub(r"(?m)^\.version .*", ".version 8.8", ptx)
        ptx = re.sub(r"\.entry(\s+[\w$]+\s*\([^()]*\))", _within_limit, ptx)
        merge(answers, ask_ptxas(ptx, target.processor, folder))
    for symbol, layouts in re.findall(r"(?m)^layout (\S+)(.*)", _run([*ldc, "-o-", PROBE], source)):
        merge(answers, {symbol: {"layout": list(map(json.loads, layouts.split()))}})
    return answers


def more_facts(function):
    signature = function.signature
    values = [
        value
        for value in filter(None, (*signature.parameters, signature.result))
        if not re.match(r"(?:ref|out|lazy) ", value.spelling)
    ]
    return {"layout": [_layout(value.type) for value in values]}


def _layout(type_):
    if isinstance(type_, Unresolved):
        return UNKNOWN
    offsets = [offset for offset, _ in named_fields(type_)] if isinstance(type_, Struct) else []
    return [type_.size, type_.align, *offsets]


def _within_limit(entry):
    """No GPU takes a larger kernel, so it has no offsets. Its parameters are still compared."""
    is_too_large = sum(map(int, re.findall(r"\[(\d+)\]", entry[1]))) > 32_000
    return ".func" + entry[1] if is_too_large else entry[0]


def _run(command, source):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    if done.returncode == 0:
        return done.stderr
    # An error in a template is blamed on the place that instantiates it.
    places = re.findall(r"program\.d\((\d+)\): (?:Error| +instantiated from)", done.stderr)
    # An error in a function that the compiler generates has no place, but names the struct.
    for name in re.findall(r"(?m)^Error: .*?`program\.(T\d+)", done.stderr):
        text = source.read_text()
        places.append(text.count("\n", 0, re.search(rf"\b{name}\b", text).start()) + 1)
    if places:
        raise Rejected(set(map(int, places)), done.stderr)
    raise CompilerCrashed(done.stderr[:1500])
