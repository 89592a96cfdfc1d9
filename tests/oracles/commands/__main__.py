"""`python -m tests.oracles.commands --count 5000` judges that many valid random command lines."""

import argparse
import gc
import itertools
import sys
from collections import Counter

from tests.oracles.commands.check import Mismatch, check_command

parser = argparse.ArgumentParser()
parser.add_argument("--count", type=int, default=100)
parser.add_argument("--first", type=int, default=0, help="the first seed")
options = parser.parse_args()
gc.freeze()
gc.set_threshold(50_000)  # As in a worker.
tally = Counter(commands=0, failed=0)
for seed in itertools.count(options.first):
    if tally["commands"] >= options.count:
        break
    try:
        check_command(seed, tally)
    except Mismatch as mismatch:
        tally["failed"] += 1
        print(mismatch, flush=True)
    print(f"{tally['commands']}\r", end="", file=sys.stderr, flush=True)
print(*(f"{what}: {count}" for what, count in tally.items()), sep="\n")
sys.exit(bool(tally["failed"]))
