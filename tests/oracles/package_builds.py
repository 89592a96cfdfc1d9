"""Runs a judge of random Cargo or dub projects over many seeds."""

import tempfile
from collections import Counter
from pathlib import Path

import pytest

from tests.projects import Project


def run_seeds(judge, first, count):
    totals = Counter()
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
            ours, expected = judge(seed, Project(Path(folder)), patch.setenv)
        for key, value in expected.items():
            verdict = "right" if ours[key] == value else "unknown" if ours[key] is None else "wrong"
            totals[verdict] += 1
            if verdict != "right":
                print(f"seed {seed}: {key} is {value}, not {ours[key]}")
    print(dict(totals))
    return int(totals["wrong"] > 0)
