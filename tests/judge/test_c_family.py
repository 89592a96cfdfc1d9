"""A seeded slice of the judge's full run, and proof that the judge can fail."""

import json
from dataclasses import replace

import pytest

from gpu_abi.lowering.clang import amdgpu as clang_amdgpu
from tests.oracles import c_family, judge, tools
from tests.oracles.compilers import Configuration, generate

HIP = Configuration("clang-23", "hip", "gfx942")
RECORDED = [json.loads(line) for line in judge.RECORDED.read_text().splitlines()]


@pytest.mark.parametrize("configuration", c_family.CONFIGURATIONS, ids=str)
def test_random_signatures_match_the_compiler(configuration):
    count = 40 if configuration.compiler == "nvcc" else 100
    program = generate(configuration, c_family.CONFIGURATIONS.index(configuration), count)
    verdict = judge.judge(configuration, program)
    assert verdict.mismatches == {}
    assert verdict.tally["compared"] - verdict.tally["partly unknown"] >= count // 4


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda recorded: "/".join(recorded[0]))
def test_random_signatures_match_recorded_answers(recorded):
    words, seed, count, valid, answers = recorded
    configuration = Configuration(*words)
    program = generate(configuration, seed, count)
    program = replace(program, declarations=[d for d in program.declarations if d.name in valid])
    verdict = judge.Verdict()
    judge.compare(configuration, program, answers, verdict)
    assert verdict.mismatches == {}, "if the generator has changed, run the judge with --record"
    assert verdict.tally["compared"] == len(program.functions) > 0


def test_a_wrong_rule_is_found_and_shrunk(monkeypatch):
    tools.require(HIP.compiler)
    monkeypatch.setattr(clang_amdgpu, "REGISTER_BUDGET", 8)
    program = generate(HIP, 0, 100)
    name = next(iter(judge.judge(HIP, program).mismatches))
    report = judge.smallest_failure(HIP, program, name)
    assert "abi-lsp" in report
    assert len(report) < len(program.text) / 10
