"""Links a file's launches to their kernels, and checks them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abi_lsp.analysis.jobs import ArgumentView, LaunchView, Reference
from abi_lsp.analysis.kernel_search import Found, KernelSearch
from abi_lsp.languages.host_code import HostCode, HostLaunch
from abi_lsp.languages.links import Launch
from abi_lsp.resources.interruption import stop_if_requested
from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.hosts.pairing import Pairing
from gpu_abi.model.launches import Carrier, Transport
from gpu_abi.model.source import Span
from gpu_abi.model.targets import Toolchain, is_32_bit
from gpu_abi.rules import check_launch
from gpu_abi.rules.finding import Finding

_NO_NAME = Found((), "the kernel's name is not known", is_blind=True)


class _Linked(NamedTuple):
    pairing: Pairing
    reason: str  # Why it is not wholly checked.
    findings: list[Finding]


class Launches:
    """Those of a file that is not GPU code, or of one that is, as one target sees it."""

    def __init__(
        self, code: HostCode, search: KernelSearch, toolchain: Toolchain | None, host: str
    ) -> None:
        self._pointer_size = 4 if is_32_bit(host) else 8
        self._search = search
        self._toolchain = toolchain
        self._lookups = code.lookups()
        ways = [(launch, self._link(launch)) for launch in code.launches()]
        started = {launch.call.span for launch, linked in ways if linked.pairing.kernels}
        self._linked = [
            linked
            for launch, linked in ways
            if linked.pairing.kernels or launch.call.span not in started or not _is_moot(launch)
        ]
        self.findings = [
            *(finding for linked in self._linked for finding in linked.findings),
            *(finding for lookup in self._lookups for finding in search.wrong_names(lookup)),
            *code.findings(),
        ]

    @property
    def pairings(self) -> list[Pairing]:
        return [linked.pairing for linked in self._linked]

    def counts(self) -> Iterator[Launch]:
        """Yields one for each way to reach a launch."""
        for pairing, reason, _ in self._linked:
            call = pairing.call
            total = max([len(call.arguments), *(len(each.values) for each in pairing.takes)])
            is_typed = call.api.transport is Transport.TYPED
            if is_typed and pairing.takes:  # The compiler converts each argument.
                checked = sum(bool(value.type) for value in pairing.takes[0].values)
            else:
                checked = (
                    total if pairing.is_short else sum(map(pairing.is_checked, call.arguments))
                )
            is_checked = _can_be_counted(pairing) and (is_typed or call.is_complete or checked > 0)
            if not reason and not is_checked:
                reason = "its arguments are not known"
                if not _can_be_counted(pairing):
                    reason = "it may start any of several kernels that take different arguments"
            elif not reason and checked < total:
                reason = "an argument's type is not known"
            yield Launch(call.span, total, checked, is_checked, reason)

    def references(self) -> Iterator[Reference]:
        """Yields each name that asks for a kernel, and each launch that starts one."""
        for lookup in self._lookups:
            # A pattern may lead to many files, which are not read for its sake alone.
            names = (n for n in lookup.names if not n.has_holes or self._search.knows(n, lookup))
            for name in names:
                kernels = _spans(self._search.find(name, lookup).kernels)
                own = name.span_of()
                spans = {lookup.span, *([own] if own and own.path == lookup.span.path else ())}
                yield from (Reference(span, kernels, is_name=True) for span in sorted(spans))
        for pairing in self.pairings:
            if pairing.call.api.transport is not Transport.TYPED:  # Its own server knows those.
                yield Reference(pairing.call.span, _spans(pairing.kernels), is_name=False)

    def views(self) -> Iterator[LaunchView]:
        for (pairing, _, findings), count in zip(self._linked, self.counts(), strict=True):
            call, faulty = pairing.call, {finding.span for finding in findings}
            given = {argument.position: argument for argument in call.arguments}
            total = max(
                [len(each.values) for each in pairing.takes] + [at + 1 for at in given] + [0]
            )
            rows = []
            for position in range(total):
                argument = given.get(position)
                wanted = [t.values[position] for t in pairing.takes if position < len(t.values)]
                values = argument.values if argument else ()
                sent = (
                    each.spelling or each.carrier.value
                    for each in values
                    if each.carrier is not Carrier.UNKNOWN
                )
                names = (f"{w.parameter.name}{f'.{w.part}' * bool(w.part)}" for w in wanted)
                is_known = argument and pairing.is_checked(argument)
                is_wrong = argument.span in faulty if argument else pairing.is_short
                rows.append(
                    ArgumentView(
                        argument and argument.span,
                        _distinct(sent),
                        _distinct(names),
                        _distinct(w.parameter.spelling for w in wanted),
                        False if is_wrong else True if is_known else None,
                    )
                )
            kernels = _distinct(kernel.signature.name for kernel in pairing.kernels)
            yield LaunchView(call.span, call.api, kernels, tuple(rows), count.reason)

    def _link(self, launch: HostLaunch) -> _Linked:
        stop_if_requested()
        toolchain, reason = self._toolchain, launch.reason
        kernels = [classify(signature, toolchain) for signature in launch.kernels if toolchain]
        found: list[Found] = []
        for lookup, name in ((each, n) for each in launch.lookups for n in each.names or [None]):
            found.append(self._search.find(name, lookup) if name else _NO_NAME)
            if found[-1].is_blind:
                break  # The others would be read for nothing.
        kernels += (kernel for each in found for kernel in each.kernels)
        # With a candidate that is not known, nothing is certain for all of them.
        if (blind := [each for each in found if each.is_blind]) or not kernels:
            reasons = (each.reason for each in blind or found)
            kernels, reason = [], reason or next(reasons, "its kernel is not known")
        call = launch.call._replace(pointer_size=self._pointer_size)
        pairing = Pairing(call, tuple({id(each): each for each in kernels}.values()))
        return _Linked(pairing, reason, list(check_launch(pairing)))


def _can_be_counted(pairing: Pairing) -> bool:
    """Returns whether there are kernels, and one more parameter in them all would be noticed."""
    counts = {len(each.values) for each in pairing.takes}
    return len(counts) == 1 or (bool(counts) and (pairing.call.may_have_spares or pairing.is_short))


def _is_moot(launch: HostLaunch) -> bool:
    """Returns whether, without a kernel, this is no way to reach the launch at all."""
    return bool(launch.lookups) and all(each.may_be_absent for each in launch.lookups)


def _spans(kernels: Sequence[FunctionAbi]) -> tuple[Span, ...]:
    return tuple(dict.fromkeys(filter(None, (kernel.signature.span for kernel in kernels))))


def _distinct(words: Iterator[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words))
