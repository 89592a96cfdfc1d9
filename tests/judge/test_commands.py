from collections import Counter

import pytest

from abi_lsp.languages.c_family.build import host_compiler
from abi_lsp.languages.commands import gnu
from abi_lsp.languages.flags import Scope
from tests.oracles.commands.check import Mismatch, check_command

FAULTS = {
    "nvcc shows clang's macros": (host_compiler, "_CLANG_IDENTITY", ""),
    "every flag reaches every pass": (Scope, "covers", lambda *_: True),
    "flags without a value are dropped": (gnu._Reader, "_read_flag", lambda *_: None),
}


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_random_command_lines(first):
    tally = Counter()
    for seed in range(first, first + 10):
        check_command(seed, tally)
    assert tally["answers"] > 100
    assert tally["answers that are unknown"] < tally["answers"] / 5


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(monkeypatch, fault):
    monkeypatch.setattr(*FAULTS[fault])
    with pytest.raises(Mismatch):
        for seed in range(200):
            check_command(seed, Counter())
