"""A seeded slice of the judge's full run."""

import json
from dataclasses import replace

import pytest

from tests.oracles import c_family, judge
from tests.oracles.compilers import Configuration, generate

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
