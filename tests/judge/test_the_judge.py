"""The judge fails when abi-lsp is broken, and each unknown that it allows is a real one."""

from collections import Counter
from functools import cache

import pytest

from abi_lsp.languages.c_family.signatures import function_reader, nvcc_captures, record_reader
from gpu_abi import classify
from gpu_abi.lowering import nvcc
from gpu_abi.lowering.clang import amdgpu
from gpu_abi.model.types import Unresolved
from gpu_abi.placement import ptx
from tests.oracles import judge, predictions
from tests.oracles.compilers import Configuration, generate
from tests.oracles.known import KNOWN
from tests.oracles.programs import Declaration, Program

HIP = Configuration("clang-23", "hip", "gfx942")
NVCC = Configuration("nvcc", "nvcc", "sm_90")
LAMBDAS = Configuration("nvcc", "nvcc-lambdas", "sm_90")


def placing(change):
    place = classify._place
    return classify, "_place", lambda *given: change(place(*given))


def blanking(name):
    def change(placed):
        return placed._replace(
            arguments=tuple(a._replace(**{name: None}) for a in placed.arguments)
        )

    return placing(change)


def giving_up(reason):
    return record_reader.RecordReader, "read", lambda *_: Unresolved(reason)


FAULTS = {
    "no offsets on AMD": (HIP, blanking("offset")),
    "no offsets on NVIDIA": (NVCC, blanking("offset")),
    "no sizes": (HIP, blanking("size")),
    "no PTX": (NVCC, blanking("ptx")),
    "no buffer size": (HIP, placing(lambda placed: placed._replace(buffer_size=None))),
    "no VGPR count": (HIP, placing(lambda placed: placed._replace(vgprs=None))),
    "no stack size": (HIP, placing(lambda placed: placed._replace(stack_bytes=None))),
    "no LLVM signature": (HIP, (predictions, "llvm_signature", lambda _: None)),
    "no symbols": (NVCC, (function_reader.FunctionReader, "_symbol", lambda *_: None)),
    "a wrong register budget": (HIP, (amdgpu, "REGISTER_BUDGET", 8)),
    "a wrong start of the bank": (
        NVCC,
        (ptx, "_place_in_bank", lambda slots, _: ptx.pack_slots(slots, 4)),
    ),
    "a wrong alignment": (NVCC, (nvcc, "_WORD_ALIGNED_ABOVE", 0)),
    "an error that nvcc does not excuse": (NVCC, giving_up("unknown type name `x`, in `T`")),
    "a known difference everywhere": (NVCC, giving_up("nvcc does not support `long double`")),
    "clang's closures under nvcc": (LAMBDAS, (nvcc_captures, "_is_in_host_code", lambda _: False)),
}


@cache
def compiled(configuration):
    return judge.compile_what_is_valid(configuration, generate(configuration, 0, 60), Counter())


def is_faulty(configuration):
    verdict = judge.Verdict()
    judge.compare(configuration, *compiled(configuration), verdict)
    return bool(verdict.mismatches or verdict.exceeded)


@pytest.mark.parametrize("configuration", [HIP, NVCC, LAMBDAS], ids=str)
def test_passes_without_a_fault(configuration):
    assert not is_faulty(configuration)


@pytest.mark.parametrize(("configuration", "fault"), FAULTS.values(), ids=FAULTS)
def test_fails_with_a_fault(configuration, fault, monkeypatch):
    monkeypatch.setattr(*fault)
    assert is_faulty(configuration)


def test_a_failure_is_shrunk(monkeypatch):
    monkeypatch.setattr(amdgpu, "REGISTER_BUDGET", 8)
    program = generate(HIP, 0, 100)
    name = next(iter(judge.judge(HIP, program).mismatches))
    report = judge.smallest_failure(HIP, program, name)
    assert "abi-lsp" in report
    assert len(report) < len(program.text) / 10


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: known.reason)
def test_the_example_of_a_known_difference_compiles_and_is_unknown(known):
    configuration = Configuration(*known.example_for.split("/"))
    declarations = Declaration("T0", known.example_types), Declaration("F0", known.example)
    verdict = judge.judge(
        configuration, Program(generate(configuration, 0, 0).preamble, declarations)
    )
    assert verdict.mismatches == {}
    assert verdict.excused[known] == 1
