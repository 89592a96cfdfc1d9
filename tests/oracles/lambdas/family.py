"""The judge's family for lambdas that are passed to kernels, under nvcc and clang."""

import re

from gpu_abi.model.types import Array, Pointer, Record
from tests.oracles import c_family, listings
from tests.oracles.compilers import ARM, WINDOWS, Configuration, ask_ptxas, merge, run
from tests.oracles.lambdas import generator
from tests.oracles.predictions import UNKNOWN

SUFFIXES = {"nvcc-lambdas": ".cu", "cuda-lambdas": ".cu", "hip-lambdas": ".hip"}
CONFIGURATIONS = [
    Configuration("nvcc", "nvcc-lambdas", "sm_80"),
    Configuration("nvcc", "nvcc-lambdas", "sm_90"),
    Configuration("nvcc", "nvcc-lambdas", "sm_120"),
    Configuration("clang-23", "hip-lambdas", "gfx942"),
    Configuration("clang-22", "hip-lambdas", "gfx1100", WINDOWS),
    Configuration("clang-23", "cuda-lambdas", "sm_90", ARM),
    Configuration("clang-22", "cuda-lambdas", "sm_80"),
]

generate = generator.generate


def flags(configuration):
    return c_family.flags(_plain(configuration))


def ask(configuration, source):
    plain = _plain(configuration)
    if plain.dialect == "hip":
        command = [*c_family.clang_command(plain, source), "-O1"]
        answers = listings.kernel_slots(run([*command, "-S"]))
        code = run([*command, "-emit-llvm"])
    else:
        code = c_family.ptx_of(plain, source)
        answers = ask_ptxas(code, plain.target, source.parent)
    for symbol, body in re.findall(
        r'(?s)(?:\.entry |amdgpu_kernel void @"?)([\w$]+)(.*?)\n}', code
    ):
        marks = {(int(number), int(offset)) for number, offset in generator.MARK.findall(body)}
        merge(answers, {symbol: {"captures": sorted(map(list, marks))}})
    return answers


def more_facts(function):
    if not function.is_complete:
        return {"captures": UNKNOWN}
    closures = [parameter.type for parameter in function.signature.parameters[1:2]]
    return {"captures": sorted(mark for each in closures for mark in _marked(each, 0))}


def _marked(type_, offset):
    """The number and offset of each variable whose lambda reports where it is."""
    if isinstance(type_, Array):
        yield from _marked(type_.element, offset + type_.size - type_.element.size)
    elif isinstance(type_, Record):
        for base in type_.bases:
            yield from _marked(base.record, offset + base.offset)
        for field in type_.fields:
            is_reference = isinstance(field.type, Pointer) and field.type.is_reference
            if (found := re.fullmatch(r"marked(\d+)", field.name)) and not is_reference:
                yield [int(found[1]), offset + field.bit_offset // 8]
            yield from _marked(field.type, offset + field.bit_offset // 8)


def _plain(configuration):
    return configuration._replace(dialect=configuration.dialect.removesuffix("-lambdas"))
