"""Random records and functions from the builders, against the same source in real compilers.

`BUILDER_SEEDS=20` runs more of them.
"""

import os
from collections import Counter

import pytest

from gpu_abi.builders import c_family
from tests.oracles.built_programs import CProgram, built_program
from tests.oracles.compilers import ARM, WINDOWS, Configuration, Rejected

CONFIGURATIONS = [
    Configuration("clang-23", "hip", "gfx942"),
    Configuration("clang-22", "hip", "gfx1100", ARM),
    Configuration("clang-23", "hip", "gfx90a", WINDOWS),
    Configuration("clang-23", "hip", "spirv64-amd-amdhsa"),
    Configuration("clang-23", "hip", "spirv64"),
    Configuration("clang-23", "cuda", "sm_90"),
    Configuration("clang-22", "cuda", "sm_80", WINDOWS),
    Configuration("clang-23", "cuda", "sm_80", ARM),
    Configuration("nvcc", "nvcc", "sm_80"),
    Configuration("clang-23", "cl", "gfx942"),
    Configuration("clang-23", "cl", "sm_80"),
    Configuration("clang-22", "cl", "spirv32"),
    Configuration("clang-23", "cl", "spir64"),
    Configuration("clang-23", "c", "gfx942"),
    Configuration("clang-23", "c", "spirv32"),
    Configuration("clang-22", "c++", "sm_80"),
    Configuration("clang-23", "c++", "spirv64"),
    Configuration("rustc-1.95", "rust", "gfx90a"),
    Configuration("rustc-1.95", "rust", "sm_80"),
    Configuration("ldc-1.42", "d", "sm_80"),
    Configuration("ldc-1.42", "d", "spirv64", WINDOWS),
    Configuration("ldc-1.42", "d", "spirv32"),
    Configuration("ldc-1.30", "d-1.30", "sm_75"),
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("BUILDER_SEEDS", "1"))))
@pytest.mark.parametrize("configuration", CONFIGURATIONS, ids=str)
def test_what_is_built_matches_the_compiler(configuration, seed, tmp_path):
    program, tally = built_program(configuration, f"{configuration} {seed}", 60), Counter()
    assert program.mismatches(tally) == []
    assert len(program.records) >= 8
    assert tally.total() >= len(program.functions) >= 40
    if isinstance(program, CProgram) and configuration.compiler != "nvcc":
        assert program.misplaced_bits(tmp_path) == {}


def test_a_wrong_layout_is_found(monkeypatch, tmp_path):
    monkeypatch.setattr(
        c_family, "align_up", lambda offset, align: offset + -offset % min(align, 32)
    )
    program = built_program(CONFIGURATIONS[0], 0, 60)
    with pytest.raises(Rejected, match="negative size"):
        program.mismatches(Counter())
    program.lines = [line.replace(": -1]", ": 1]") for line in program.lines]
    assert program.mismatches(Counter())
    assert program.misplaced_bits(tmp_path)
