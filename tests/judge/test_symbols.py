"""Symbols, compared with those in the compilers' output."""

import re
from pathlib import Path

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.c_family import STANDINS
from gpu_abi.symbols import pair_symbols
from tests.oracles import tools
from tests.oracles.compilers import run

SOURCES = Path(__file__).with_name("sources")
DEFINED = re.compile(r"\.(?:entry|func)\s+(?:\([^()]*\)\s*)?(\w+)\([^;{]*\{")


def signatures(project, name, **settings):
    job = project.job((SOURCES / name).read_text(), name, targets=["sm_80"], **settings)
    return [function.signature for function in Analysis(job).report().functions]


def assert_all_are_found(ours, ptx):
    theirs = DEFINED.findall(ptx)
    paired = pair_symbols([each.symbol_stem for each in ours], theirs)
    assert sorted(paired.values()) == sorted(theirs)
    for each in ours:
        if each.symbol_stem in paired:
            assert each.symbol in (None, paired[each.symbol_stem])
            assert each.is_operator or each.bare_name in paired[each.symbol_stem]
    return {paired[each.symbol_stem] for each in ours if not each.symbol and each.symbol_stem}


@pytest.mark.parametrize(
    ("name", "flags", "unhashed_unknown"),
    [
        ("private_names.cu", [], 0),
        ("private_names.cu", ["-rdc=true"], 0),
        ("template_names.cu", [], 8),
        ("local_names.cu", [], 10),
    ],
)
def test_nvcc(project, name, flags, unhashed_unknown):
    nvcc, ptx = tools.require("nvcc"), project.root / "out.ptx"
    flags = ["-std=c++20", "--extended-lambda", *flags]
    run([nvcc, "-ccbin", nvcc.with_name("g++"), "-w", *flags, "-ptx", SOURCES / name, "-o", ptx])
    unknown = assert_all_are_found(signatures(project, name, flags=flags), ptx.read_text())
    assert sum(Path(name).stem not in symbol for symbol in unknown) == unhashed_unknown


def test_clang_with_relocatable_code(project):
    name, flags = "private_names.cu", ["-std=c++20", "-fgpu-rdc"]
    command = [tools.require("clang-22"), "-x", "cuda", "--cuda-device-only", "-nogpuinc"]
    command += ["-nogpulib", "--offload-arch=sm_80", "-w", "-S", "-o", "-", "-I", STANDINS / "cuda"]
    command += ["-include", "abi_lsp_prelude.h", "-include", "cuda_runtime.h", *flags]
    ours = signatures(project, name, compiler="clang-22", flags=flags)
    assert assert_all_are_found(ours, run([*command, SOURCES / name]))
