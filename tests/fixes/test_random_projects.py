from collections import Counter

import pytest

from abi_lsp.workers.client import Worker
from tests.oracles.fixes.check import Harm, check_seed, with_worker


def test_no_fix_changes_what_a_program_prints():
    worker = Worker()
    try:
        outcomes = Counter(check_seed(seed, with_worker(worker))[1] for seed in range(25))
    finally:
        worker.close()
    assert outcomes["applied"] >= 6
    assert outcomes["refused"] >= 4


def test_the_judge_notices_a_fix_that_leaves_initialisers_behind():
    def swap_two_fields(project):
        for header in project.root.rglob("lib.h"):
            text = header.read_text().replace(" tag;", " ?;").replace(" id;", " tag;", 1)
            header.write_text(text.replace(" ?;", " id;"))
        return 0, "Applied"

    def check_some():
        for seed in range(20):
            check_seed(seed, swap_two_fields)

    with pytest.raises(Harm, match="it printed"):
        check_some()
