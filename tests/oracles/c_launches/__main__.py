"""`python -m tests.oracles.c_launches SEEDS` judges 600 launches for each seed."""

import sys
import tempfile
from itertools import product
from pathlib import Path

from tests.oracles.c_launches.check import disagreements
from tests.projects import Project

launches = failures = differences = 0
for seed, api, suffix in product(range(int(sys.argv[1])), ("opencl", "driver"), ("c", "cpp")):
    with tempfile.TemporaryDirectory() as folder:
        (root := Path(folder, "project")).joinpath(".git").mkdir(parents=True)
        differing, failed = disagreements(Project(root), seed, api, suffix, 150)
    launches, failures, differences = (
        launches + 150,
        failures + failed,
        differences + len(differing),
    )
    print(*differing, sep="\n", end="\n" * bool(differing))
print(f"{launches} launches, of which {failures} fail; we differ on {differences}")
sys.exit(bool(differences))
