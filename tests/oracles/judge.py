"""Compares abi-lsp with real compilers on random programs.

python -m tests.oracles.judge --count 100000          the full run
python -m tests.oracles.judge --only hip/gfx --seed 7
python -m tests.oracles.judge --record                renews the recorded answers
"""

import argparse
import json
import re
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain, count, cycle, islice, zip_longest
from pathlib import Path

from gpu_abi.symbols import pair_symbols
from tests.oracles import c_family
from tests.oracles.compilers import CompilerCrashed, Rejected, ask, families, generate
from tests.oracles.known import KNOWN, excuse_for
from tests.oracles.predictions import UNKNOWN, predict, unknown_reasons, unshown_unknowns
from tests.oracles.programs import shrink

HERE = Path(__file__).parent
BATCH = 200
_REJECTED = ", since clang rejects a type that it names"
HASHED = re.compile("_INTERNAL_|_GLOBAL__N__|^__nv_static_")
CONFIGURATIONS = [each for family in families() for each in family.CONFIGURATIONS]


@dataclass
class Verdict:
    tally: Counter = field(default_factory=Counter)
    mismatches: dict = field(default_factory=dict)  # By the generated function's name.
    excused: Counter = field(default_factory=Counter)  # Signatures, by known difference.
    excusable: Counter = field(default_factory=Counter)  # Those where it is allowed.

    def add(self, other):
        self.tally.update(other.tally, mismatches=len(other.mismatches))
        self.excused.update(other.excused)
        self.excusable.update(other.excusable)

    @property
    def exceeded(self):
        """The known differences that excuse more than their ceiling allows."""
        return [k for k, count in self.excused.items() if k.is_exceeded(count, self.excusable[k])]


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
    predicted = predict(configuration, text)
    paired = pair_symbols((function.signature.symbol_stem for function, _ in predicted), answers)
    allowed = [known for known in KNOWN if known.applies_to(configuration)]
    for function, facts in predicted:
        signature = function.signature
        name = program.name_at(text.count("\n", 0, signature.span.start) + 1)
        if name not in pending:
            continue
        pending.remove(name)
        reasons = unknown_reasons(function)
        symbol = signature.symbol or paired.get(signature.symbol_stem, "")
        if not (signature.symbol or reasons or HASHED.search(symbol)):
            reasons = ["its symbol is unknown" + _REJECTED * (not signature.symbol_stem)]
        excuses = {
            excuse_for(reason, configuration): reason
            for reason in reasons + unshown_unknowns(function)
        }
        verdict.tally.update({"compared": 1, "partly unknown": int(bool(reasons))})
        verdict.excused.update(filter(None, excuses))
        verdict.excusable.update(allowed)
        if None in excuses:
            verdict.mismatches[name] = f"unknown: {excuses[None]}"
        elif symbol not in answers:
            if symbol or not reasons:
                alike = get_close_matches(symbol or signature.symbol_stem, answers, 1)
                verdict.mismatches[name] = f"the compiler has no {symbol}, but {alike}"
        elif wrong := differences(facts, answers[symbol], verdict.tally):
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


def differences(facts, expected, tally):
    """Compares all that the compiler says. A fact that abi-lsp lacks is a difference."""
    tally.update(f"checked {key}" for key in expected if facts.get(key) is not UNKNOWN)
    return [
        f"{key}: abi-lsp  {facts.get(key)}\n{key}: compiler {theirs}"
        for key, theirs in expected.items()
        if not _agrees(facts.get(key), theirs)
    ]


def _agrees(ours, theirs):
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(_agrees, ours, theirs))
    return ours is UNKNOWN or ours == theirs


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


def run(configurations, wanted, first_seed, shown, workers):
    whole, failures = Verdict(), defaultdict(list)
    total = whole.tally
    tasks = zip(cycle(configurations), count(first_seed))
    with ProcessPoolExecutor(workers) as pool:
        while total["compared"] < wanted:
            batches = min(100, -(-(wanted - total["compared"]) // BATCH))
            for task, verdict in pool.map(_run_batch, islice(tasks, batches)):
                whole.add(verdict)
                for name, message in verdict.mismatches.items():
                    kind = (*task[0][1:3], message[: 19 if "unknown" in message else 8])
                    failures[kind].append((task, name))
            print(f"{total['compared']} compared, {total['mismatches']} mismatches", flush=True)
        kinds_in_turn = filter(None, chain(*zip_longest(*failures.values())))
        for report in pool.map(_report, islice(kinds_in_turn, shown)):
            print(f"\n{report}")
    print("\n" + "\n".join(f"{number:8} {what}" for what, number in sorted(total.items())))
    for known, number in whole.excused.most_common():
        share = f"{number / whole.excusable[known]:.2%}, at most {known.ceiling:.2%}"
        print(
            f"{number:8} {'TOO MANY ' * (known in whole.exceeded)}unknown ({share}): {known.reason}"
        )
    return int(bool(total["mismatches"] or whole.exceeded))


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
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    if options.record:
        return record()
    chosen = [each for each in CONFIGURATIONS if re.search(options.only, str(each))]
    return run(chosen, options.count, options.seed, options.show, options.jobs)


if __name__ == "__main__":
    sys.exit(main())
