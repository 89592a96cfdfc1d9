"""Compares abi-lsp with real compilers on random programs.

python -m tests.oracles.judge --count 100000          the full run
python -m tests.oracles.judge --only hip/gfx --seed 7
python -m tests.oracles.judge --record                renews the recorded answers
"""

import argparse
import json
import re
import sys
import tomllib
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, count, cycle, islice, zip_longest
from pathlib import Path

from tests.oracles import c_family
from tests.oracles.compilers import CompilerCrashed, Rejected, ask, families, generate
from tests.oracles.predictions import predict, unknown_reasons
from tests.oracles.programs import shrink

HERE = Path(__file__).parent
KNOWN = [
    known
    for file in sorted(HERE.glob("known_differences/*.toml"))
    for known in tomllib.loads(file.read_text())["unknown"]
]
BATCH = 200
CONFIGURATIONS = [each for family in families() for each in family.CONFIGURATIONS]


@dataclass
class Verdict:
    tally: Counter = field(default_factory=Counter)
    mismatches: dict = field(default_factory=dict)  # By the generated function's name.


def compile_what_is_valid(configuration, program, tally):
    """The compiler's answers, and the part of the program that they are for."""
    while program.functions:
        try:
            return program, ask(configuration, program.text)
        except Rejected as rejected:
            names = set(map(program.name_at, rejected.lines)) - {None}
            if not names:
                raise
            program = program.without(names)
        except CompilerCrashed:
            culprit = _crashing_function(configuration, program)
            tally["crashed the compiler"] += 1
            program = program.without([culprit])
            program = program.only(program.functions)
    return program, {}


def compare(configuration, program, answers, verdict):
    text = program.text
    pending = set(program.functions)
    for function, facts in predict(configuration, text):
        name = program.name_at(text.count("\n", 0, function.signature.span.start) + 1)
        if name not in pending:
            continue
        pending.remove(name)
        reasons = unknown_reasons(function)
        reasons = reasons or ["its symbol is unknown"] * (function.signature.symbol is None)
        expected = answers.get(function.signature.symbol)
        verdict.tally["compared"] += 1
        verdict.tally["partly unknown"] += bool(reasons)
        if reasons and not _is_known(reasons[0], configuration):
            verdict.mismatches[name] = f"unknown: {reasons[0]}"
        elif expected is None:
            if not reasons:
                verdict.mismatches[name] = f"the compiler has no {function.signature.symbol}"
        elif wrong := differences(facts, expected, verdict.tally):
            verdict.mismatches[name] = "\n".join(wrong)
    verdict.mismatches |= dict.fromkeys(pending, "the function is not listed")


def judge(configuration, program):
    verdict = Verdict()
    valid, answers = compile_what_is_valid(configuration, program, verdict.tally)
    compare(configuration, valid, answers, verdict)
    return verdict


def smallest_failure(configuration, program, name):
    def mismatch(candidate):
        try:
            return judge(configuration, candidate).mismatches.get(name)
        except Rejected:
            return None

    small = shrink(program.only([name]), mismatch)
    lines = small.text.splitlines()[len(small.preamble) :]
    return "\n".join([f"{configuration}:", *lines, str(mismatch(small))])


def _is_known(reason, configuration):
    return any(
        re.search(known["reason"], reason) and re.search(known.get("only", ""), str(configuration))
        for known in KNOWN
    )


def differences(facts, expected, tally):
    shared = [key for key in expected if key in facts]
    tally.update(f"checked {key}" for key in shared)
    return [
        f"{key}: abi-lsp  {facts[key]}\n{key}: compiler {expected[key]}"
        for key in shared
        if not _agrees(facts[key], expected[key], key)
    ]


def _agrees(ours, theirs, key):
    if isinstance(ours, list) and isinstance(theirs, list):
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) and all(_agrees(a, b, "") for a, b in pairs)
    return ours == theirs or (ours is None and key != "ptx_result")


def _crashing_function(configuration, program):
    def crashes(names):
        try:
            ask(configuration, program.only(names).text)
        except CompilerCrashed:
            return True
        except Rejected:
            pass
        return False

    suspects = program.functions
    while len(suspects) > 1:
        half = suspects[: len(suspects) // 2]
        suspects = half if crashes(half) else suspects[len(half) :]
    return suspects[0]


def _run_batch(task):
    configuration, seed = task
    return task, judge(configuration, generate(configuration, seed, BATCH))


def run(configurations, wanted, first_seed, shown):
    total, failures = Counter(), defaultdict(list)
    tasks = zip(cycle(configurations), count(first_seed))
    with ProcessPoolExecutor() as pool:
        while total["compared"] < wanted:
            batches = min(100, -(-(wanted - total["compared"]) // BATCH))
            for task, verdict in pool.map(_run_batch, islice(tasks, batches)):
                total.update(verdict.tally)
                total["mismatches"] += len(verdict.mismatches)
                for name, message in verdict.mismatches.items():
                    kind = (*task[0][1:3], message[: 19 if "unknown" in message else 8])
                    failures[kind].append((task, name))
            print(f"{total['compared']} compared, {total['mismatches']} mismatches", flush=True)
        kinds_in_turn = filter(None, chain(*zip_longest(*failures.values())))
        for report in pool.map(_report, islice(kinds_in_turn, shown)):
            print(f"\n{report}")
    print("\n" + "\n".join(f"{number:8} {what}" for what, number in sorted(total.items())))
    return int(total["mismatches"] > 0)


def _report(failure):
    (configuration, seed), name = failure
    program = generate(configuration, seed, BATCH)
    return f"seed {seed}, {smallest_failure(configuration, program, name)}"


RECORDED = HERE / "recorded_answers.jsonl"


def record():
    """A small slice, for machines on which the compilers cannot be installed."""
    with RECORDED.open("w") as file:
        for seed, configuration in list(enumerate(c_family.CONFIGURATIONS))[::5]:
            program = generate(configuration, seed, 30)
            valid, answers = compile_what_is_valid(configuration, program, Counter())
            names = [each.name for each in valid.declarations]
            file.write(json.dumps([configuration, seed, 30, names, answers]) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=2000, help="signatures to compare")
    parser.add_argument("--seed", type=int, default=0, help="of the first batch")
    parser.add_argument("--only", default="", help="a pattern for compiler/dialect/target/host")
    parser.add_argument("--show", type=int, default=3, help="how many failures to shrink")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    if options.record:
        return record()
    chosen = [each for each in CONFIGURATIONS if re.search(options.only, str(each))]
    return run(chosen, options.count, options.seed, options.show)


if __name__ == "__main__":
    sys.exit(main())
