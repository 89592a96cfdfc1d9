"""Runs more seeds than the tests do, and with `--cudarc` also the real crate."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.oracles.rust_launches.judge import Trial
from tests.projects import Project

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument("--cudarc", help="a folder with the crate's source")
options = parser.parse_args()
problems = []
for seed in range(1, options.seeds + 1):
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Project(Path(folder)), seed, 200)
        arrivals, reported = trial.arrivals(), trial.reported()
        problems += trial.disagreements(arrivals, reported)
        if options.cudarc and not trial.agrees_with_cudarc(options.cudarc, arrivals):
            problems.append(f"seed {seed}: cudarc sends other bytes")
        print(f"seed {seed}: {len(arrivals)} launches, {len(reported)} reported")
print(*problems, f"{len(problems)} disagreements", sep="\n")
sys.exit(bool(problems))
