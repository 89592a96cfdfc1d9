"""Writes random kernels that report each scalar they receive, and where abi-lsp says it lies.

python -m tests.oracles.launch.prepare sm_90 BATCHES > launches.jsonl
"""

import json
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from gpu_abi.model.types import Array, Float, Integer, Pointer, Record, Space
from tests.oracles.c_family import ptx_of
from tests.oracles.compilers import Configuration, generate
from tests.oracles.judge import BATCH, compile_what_is_valid
from tests.oracles.predictions import predict

REPORTING = (
    'extern "C" { __device__ unsigned char seen[1 << 16]; }',
    "template <class V> __device__ __attribute__((always_inline)) inline void put(int at, V v) {"
    " for (int i = 0; i < sizeof v; ++i) seen[at + i] = ((const unsigned char *)&v)[i]; }",
)


def scalars(type_, expression, offset):
    """Those whose every bit pattern is a value: how C++ names them, their offset and size."""
    match type_:
        case Record():
            for base in type_.bases:
                yield from scalars(base.record, expression, offset + base.offset)
            for field in type_.fields:
                if field.bit_width is None:
                    member = f"{expression}.{field.name}" if field.name else expression
                    yield from scalars(field.type, member, offset + field.bit_offset // 8)
        case Array():
            for index in sorted({0, type_.count - 1} if type_.count else ()):
                start = offset + index * type_.element.size
                yield from scalars(type_.element, f"{expression}[{index}]", start)
        case Integer() if type_.bits == type_.size * 8:
            yield expression, offset, type_.size
        case Float() | Pointer(is_reference=False, space=Space.DEFAULT):
            yield expression, offset, type_.size


def batch(configuration, seed):
    program = generate(configuration, seed, BATCH)
    program = program.only(re.findall(r"__global__ void (F\d+)", program.text))
    program, _ = compile_what_is_valid(configuration, program, Counter())
    kernels, bodies = {}, {}
    for function, _ in predict(configuration, program.text):
        if function.signature.is_kernel and function.buffer_size and function.signature.symbol:
            values = [
                value
                for each in function.arguments
                for value in scalars(each.parameter.type, each.parameter.name, each.location.offset)
            ]
            reports = (f"put({16 * i}, {value[0]});" for i, value in enumerate(values))
            bodies[function.signature.name] = f"{{ {' '.join(reports)} }}"
            kernels[function.signature.name] = (
                function.signature.symbol,
                function.buffer_size,
                values,
            )
    program = program.only(bodies)
    declarations = [
        replace(each, frame=each.frame.removesuffix("{}") + bodies.get(each.name, ""))
        if each.is_function
        else each
        for each in program.declarations
    ]
    program = replace(program, preamble=program.preamble + REPORTING, declarations=declarations)
    # Kernels that name a private or an ambiguous member drop out here.
    program, answers = compile_what_is_valid(configuration, program, Counter())
    # So do those whose parameters LLVM writes in a form that is not PTX.
    program = program.only(n for n in program.functions if "slots" in answers[kernels[n][0]])
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, configuration.file_name)
        source.write_text(program.text)
        ptx = ptx_of(configuration, source)
    launches = [kernels[name] for name in program.functions]
    return {"compiler": configuration.compiler, "seed": seed, "ptx": ptx, "kernels": launches}


if __name__ == "__main__":
    for seed in range(int(sys.argv[2])):
        for compiler, dialect in (("nvcc", "nvcc"), ("clang-23", "cuda"), ("clang-22", "cuda")):
            print(json.dumps(batch(Configuration(compiler, dialect, sys.argv[1]), seed)))
