"""`python -m tests.oracles.fixes --seeds 2000` fixes that many random projects."""

import argparse
import sys
from collections import Counter

from abi_lsp.workers.client import Worker
from tests.oracles.fixes.check import Harm, check_seed, with_program, with_worker

parser = argparse.ArgumentParser()
parser.add_argument("--seeds", type=int, default=100)
parser.add_argument("--first", type=int, default=0)
parser.add_argument("--program", help="another abi-lsp to judge, such as an earlier release")
options = parser.parse_args()
fix = with_program(options.program) if options.program else with_worker(Worker())
by_kind, totals = Counter(), Counter({"applied": 0, "refused": 0, "not offered": 0, "failed": 0})
for seed in range(options.first, options.first + options.seeds):
    try:
        kind, outcome = check_seed(seed, fix)
    except Harm as harm:
        kind, outcome = "any", "failed"
        print(harm, flush=True)
    by_kind[kind, outcome] += 1
    totals[outcome] += 1
    if totals.total() % 100 == 0:
        print(dict(totals), file=sys.stderr, flush=True)
for kind in sorted({kind for kind, _ in by_kind}):
    print(
        f"{kind}:",
        ", ".join(f"{by_kind[kind, each]} {each}" for each in totals if by_kind[kind, each]),
    )
print(*(f"{outcome}: {count}" for outcome, count in totals.items()), sep="\n")
sys.exit(bool(totals["failed"]))
