"""`python -m tests.oracles.histories --seeds 2000` runs that many random histories."""

import argparse
import gc
import sys
from collections import Counter

from tests.oracles.histories.check import Difference, check_history

parser = argparse.ArgumentParser()
parser.add_argument("--seeds", type=int, default=100)
parser.add_argument("--first", type=int, default=0)
options = parser.parse_args()
gc.freeze()
gc.set_threshold(50_000)  # As in a worker.
tally = Counter(histories=options.seeds, failed=0)
for seed in range(options.first, options.first + options.seeds):
    try:
        check_history(seed, tally)
    except Difference as difference:
        tally["failed"] += 1
        print(difference, end="\n\n", flush=True)
    print(f"{seed}\r", end="", file=sys.stderr, flush=True)
print(*(f"{what}: {count}" for what, count in tally.items()), sep="\n")
sys.exit(bool(tally["failed"]))
