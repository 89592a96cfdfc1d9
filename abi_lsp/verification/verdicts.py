"""Pairs our functions with those of one target's artifacts, and says how each fares."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from itertools import chain, compress, product
from pathlib import Path
from typing import NamedTuple

from abi_lsp.artifacts.model import Function, Module
from abi_lsp.verification.comparison import Mismatch, compare_function
from gpu_abi.classify import FunctionAbi
from gpu_abi.symbols import name_in_symbol, pair_symbols, without_hashes


class Status(Enum):
    AGREES = "agrees"
    DIFFERS = "differs"
    UNKNOWN = "unknown"  # What is known agrees.
    ONLY_IN_SOURCE = "only-in-source"
    ONLY_IN_ARTIFACT = "only-in-artifact"
    SKIPPED = "skipped"  # The compiler was free to drop or to change it.

    @property
    def is_difference(self) -> bool:
        return self in (Status.DIFFERS, Status.ONLY_IN_SOURCE, Status.ONLY_IN_ARTIFACT)


class Ours(NamedTuple):
    file: str
    line: int
    is_named: bool  # The user asked for this very file, not for its folder.
    function: FunctionAbi


class Built(NamedTuple):
    artifact: str
    module: Module


class Verdict(NamedTuple):
    status: Status
    ours: Ours | None
    theirs: Function | None = None
    built: Built | None = None
    mismatches: Sequence[Mismatch] = ()
    reason: str = ""
    is_compared: bool = False  # Every argument was.

    @property
    def is_kernel(self) -> bool:
        is_ours = self.ours is not None and self.ours.function.signature.is_kernel
        return is_ours or (self.theirs is not None and self.theirs.is_kernel)


def verdicts(functions: Sequence[Ours], builts: Sequence[Built]) -> list[Verdict]:
    """Returns one for each function of each module, then those for what no module has."""
    functions = [each for each in functions if not each.function.signature.is_template]
    by_symbol, by_name = defaultdict(list), defaultdict(list)
    for each in functions:
        signature = each.function.signature
        by_symbol[signature.symbol].append(each)
        if signature.is_kernel:
            by_name[signature.bare_name].append(each)
    emitted = {function.symbol for built in builts for function in built.module.functions}
    unclaimed = {
        name: [each for each in alike if each.function.signature.symbol not in emitted]
        for name, alike in by_name.items()
    }
    found = [v for built in builts for v in _of_module(built, by_symbol, unclaimed)]
    paired = {_identity(verdict.ours) for verdict in found if verdict.ours}
    built_files = {verdict.ours.file for verdict in found if verdict.ours}
    for each in functions:
        if _identity(each) not in paired:
            paired.add(_identity(each))
            excuse = _why_it_may_be_absent(each, each.is_named or each.file in built_files)
            found.append(
                Verdict(Status.SKIPPED if excuse else Status.ONLY_IN_SOURCE, each, reason=excuse)
            )
    return found


def _of_module(
    built: Built, by_symbol: Mapping[str | None, list[Ours]], unclaimed: Mapping[str, list[Ours]]
) -> Iterator[Verdict]:
    functions = built.module.functions
    shared = Counter(file for f in functions for file in {o.file for o in by_symbol[f.symbol]})

    def best_verdict(candidates: Sequence[Ours], theirs: Function) -> Verdict:
        """In a folder, several files may each have a function of that name."""
        ranks = [
            (
                not ours.function.signature.is_only_declared,
                f"_{Path(ours.file).name.replace('.', '_')}_" in theirs.symbol,  # As nvcc adds it.
                shared[ours.file],
                Path(ours.file).stem in Path(built.artifact).name,
            )
            for ours in candidates
        ]
        likeliest = compress(candidates, map(max(ranks).__eq__, ranks))
        judged = (_judge(ours, theirs, built) for ours in likeliest)
        return min(judged, key=lambda verdict: (bool(verdict.mismatches), bool(verdict.reason)))

    strays = defaultdict(list)
    for theirs in functions:
        if candidates := by_symbol[theirs.symbol]:
            yield best_verdict(candidates, theirs)
        elif theirs.is_kernel:
            strays[name_in_symbol(theirs.symbol)].append(theirs)
        else:
            yield Verdict(Status.SKIPPED, None, theirs, built, reason="the source does not list it")
    for name, kernels in strays.items():
        for candidates, theirs in _paired_by_name(unclaimed.get(name, []), kernels):
            unpaired = Verdict(Status.ONLY_IN_ARTIFACT, None, theirs, built)
            yield best_verdict(candidates, theirs) if candidates else unpaired


def _paired_by_name(
    candidates: Sequence[Ours], kernels: Sequence[Function]
) -> Iterator[tuple[list[Ours], Function]]:
    """Finds ours for kernels of one name whose symbols we do not know, or have otherwise."""
    left, alike = defaultdict(list), defaultdict(list)
    for ours in candidates:
        left[ours.function.signature.symbol_stem].append(ours)
    for theirs in kernels:  # A linked program has a `static` kernel once for each file.
        alike[without_hashes(theirs.symbol)].append(theirs)
    right = {each[0].symbol: each for each in alike.values()}
    for stem, symbol in pair_symbols(filter(None, left), right).items():
        yield from product([left.pop(stem)], right.pop(symbol))
    # What remains is a pair only if there is no choice.
    rest = [ours for each in left.values() for ours in each]
    is_pair = len(right) == len(set(map(_identity, rest))) == 1
    yield from product([rest if is_pair else []], chain(*right.values()))


def _judge(ours: Ours, theirs: Function, built: Built) -> Verdict:
    if theirs.is_private and not theirs.is_kernel and not ours.function.signature.is_kernel:
        reason = "no other file can call it, so the optimiser may change how it is called"
        return Verdict(Status.SKIPPED, ours, theirs, built, reason=reason)
    mismatches, doubt = compare_function(ours.function, theirs, built.module.form)
    symbol = ours.function.signature.symbol
    if symbol and symbol != theirs.symbol:
        mismatches = [Mismatch("", "symbol", symbol, theirs.symbol), *mismatches]
    reason = doubt or ("" if symbol else "its symbol is not known; its arguments agree")
    status = Status.DIFFERS if mismatches else Status.UNKNOWN if reason else Status.AGREES
    return Verdict(
        status, ours, theirs, built, mismatches, doubt if mismatches else reason, not doubt
    )


def _why_it_may_be_absent(ours: Ours, is_built: bool) -> str:
    signature = ours.function.signature
    if not is_built:
        return "nothing of its file is in the artifacts"
    if not signature.is_kernel:
        return "a device function may be inlined or dropped, and only PTX and LLVM IR describe one"
    if signature.is_only_declared:
        return "it is defined in another file"
    return "no other file can launch it, so it is dropped if unused" * signature.is_internal


def _identity(ours: Ours) -> object:
    """Returns the same for a kernel as its header and as each includer lists it."""
    signature = ours.function.signature
    return signature.symbol or signature.symbol_stem or (signature.qualified_name, signature.span)
