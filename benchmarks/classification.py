"""Times the classifier alone."""

import pickle
import time

from gpu_abi.classify import classify
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.targets import AMDGPU, Toolchain
from gpu_abi.model.types import Field, Float, Record
from tests.oracles.compilers import Configuration, generate
from tests.oracles.predictions import predict

TARGETS = (("hip", "gfx942"), ("cuda", "sm_80"), ("hip", "spirv64"))


def random_signatures() -> None:
    for dialect, target in TARGETS:
        configuration = Configuration("clang-23", dialect, target)
        functions = [
            function
            for seed in range(10)
            for function, _ in predict(configuration, generate(configuration, seed, 200).text)
        ]
        # A copy has records that the classifier has never seen, so nothing is cached.
        jobs = pickle.loads(pickle.dumps([(f.signature, f.toolchain) for f in functions]))
        started = time.perf_counter()
        for signature, toolchain in jobs:
            classify(signature, toolchain)
        print(f"{target:8} {len(jobs) / (time.perf_counter() - started):8,.0f} signatures a second")


def shared_records() -> None:
    """Each level holds the one below twice, so the fields double with every level."""
    for depth in (25, 50, 100):
        record = Record(4, 4, "Leaf", (Field("value", Float(4, 4, "float"), 0),))
        for _ in range(depth):
            halves = (Field("left", record, 0), Field("right", record, record.size * 8))
            record = Record(record.size * 2, 4, "Pair", halves)
        signature = Signature("f", Language.HIP, False, (Parameter("tree", record),))
        started = time.perf_counter()
        classify(signature, Toolchain(AMDGPU))
        print(f"{depth:3} levels of sharing {(time.perf_counter() - started) * 1e3:6.2f} ms")


def main() -> None:
    random_signatures()
    shared_records()
