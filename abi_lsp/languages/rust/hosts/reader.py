"""The host's side of one Rust file."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from tree_sitter import Node

from abi_lsp.languages.host_code import HostCode, HostLaunch, HostRequest, Lookup, Module
from abi_lsp.languages.rust.gpu_functions import items_in_file
from abi_lsp.languages.rust.hosts import wrappers
from abi_lsp.languages.rust.hosts.cases import Cases
from abi_lsp.languages.rust.hosts.cuda_oxide import module_kernels
from abi_lsp.languages.rust.hosts.expressions import evaluate
from abi_lsp.languages.rust.hosts.guards import is_expected_to_fail
from abi_lsp.languages.rust.hosts.linking import NOT_FOLLOWED, Linker, is_own, only_forwards
from abi_lsp.languages.rust.hosts.literals import STRINGS, string_of
from abi_lsp.languages.rust.hosts.macro_calls import ASSERTING, DIVERGING
from abi_lsp.languages.rust.hosts.runs import Runs
from abi_lsp.languages.rust.hosts.signs import holds_kernel
from abi_lsp.languages.rust.hosts.state import (
    Frame,
    Launch,
    Machine,
    Run,
    State,
    contains,
)
from abi_lsp.languages.rust.hosts.values import TooIntricateError
from abi_lsp.languages.rust.items import Item, identifier
from abi_lsp.languages.rust.parsing import matching
from abi_lsp.languages.rust.terms import Scope
from abi_lsp.languages.syntax.trees import ancestors, children, words_in
from abi_lsp.resources.interruption import stop_if_requested
from gpu_abi.hosts.apis import CUDA_OXIDE, CUDARC, CUST, OPENCL3
from gpu_abi.model.launches import Call
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span

Found = TypeVar("Found")

_TOO_INTRICATE = "following it takes too many steps"
_MEANT_TO_FAIL = "it is meant to fail"
_NOT_REACHED = "no way to it was found: its builder is not followed, or it is switched off"
_GROWING = ("arg", "push", "push_str", "write", "writeln")  # Long runs of these must not nest.
_CONTROL = frozenset(
    map(str.encode, ("return", "break", "continue", "Err", *_GROWING, *DIVERGING, *ASSERTING))
)
_LITERALS = f"[{' '.join(f'({each})' for each in STRINGS)}] @text"
_SITES = """(call_expression function: (field_expression field: (_) @name))
    (macro_invocation macro: [(identifier) @name (scoped_identifier name: (_) @name)])"""
_METHODS = {
    **dict.fromkeys(("launch", "launch_async", "launch_on_stream", "launch_cooperative"), CUDARC),
    "enqueue_nd_range": OPENCL3,
}
_MACROS = {"launch": CUST, "cuda_launch": CUDA_OXIDE, "cuda_launch_async": CUDA_OXIDE}


def read_host_code(request: HostRequest, kernels: Sequence[Signature] = ()) -> HostCode:
    """`kernels` are the file's own."""
    vocabulary = wrappers.vocabulary_of(request)
    return _RustHostCode(request, vocabulary, kernels) if vocabulary else HostCode()


class _RustHostCode(HostCode):
    def __init__(
        self, request: HostRequest, vocabulary: wrappers.Vocabulary, kernels: Sequence[Signature]
    ) -> None:
        self._request = request
        self._machine = machine = Machine(request, evaluate)
        self._tree = machine.search.main.tree
        self._runs = Runs(machine)
        self._linker = Linker(machine, self._runs, kernels)
        machine.libraries, machine.loading = vocabulary.libraries, vocabulary.loading
        machine.wrappers = frozenset(each.decode(errors="replace") for each in vocabulary.wrappers)
        self._words = machine.loading | wrappers.LAUNCHING
        if not machine.libraries.isdisjoint(("cuda_core", "cuda_host")):
            machine.module_kernels = module_kernels(machine.search)
            endings = ("", "_async", "_async_owned")
            self._words |= {f"{k}{end}".encode() for k in machine.module_kernels for end in endings}
        machine.watched = self._words | _CONTROL
        self._failed: list[Item] = []

    def modules(self) -> Sequence[Module]:
        programs = self._linker.programs
        found = [
            module
            for run in self._own_runs
            for program in list(run.programs)
            for module in self._answer(lambda: programs.modules(program, {}, run)) or ()  # noqa: B023
        ]
        found += (m for each in self._launches for lookup in each.lookups for m in lookup.modules)
        path = self._request.path
        spans = {m: [s for s in m.text.spans if s and s.path == path] for m in found if m.text}
        covered = sorted(span for each in spans.values() for span in each)
        return [*(module for module in spans if spans[module]), *self._loose_strings(covered)]

    def lookups(self) -> Sequence[Lookup]:
        self._launches  # noqa: B018 - following a launch finds the look-ups in what it calls
        found = (
            lookup
            for run in self._own_runs
            for kernel in list(run.kernels)
            if not _should_panic(run)
            for lookup in self._answer(lambda: self._linker.lookups(kernel, run)) or ()  # noqa: B023
        )
        return list(dict.fromkeys(found))

    def launches(self) -> Sequence[HostLaunch]:
        found = [*self._launches, *self._missed_launches()]
        for item in self._failed:
            span = item.module.tree.span(item.node.child_by_field_name("name") or item.node)
            whole = item.module.tree.span(item.node)
            if not any(contains(whole, each.call.span) for each in found):
                if not wrappers.LAUNCHING.isdisjoint(words_in(item.node.text or b"")):
                    found.append(HostLaunch(Call(span, CUDARC), reason=_TOO_INTRICATE))
        return found

    @cached_property
    def _own_runs(self) -> list[Run]:
        found: list[Run] = []
        for item in items_in_file(self._machine.search.main):
            body = item.node.child_by_field_name("body") if item.kind == "function_item" else None
            if body and not self._words.isdisjoint(words_in(body.text or b"")):
                run = self._answer(lambda: [self._runs.of(item)])  # noqa: B023
                found += run or ()
                self._failed += [item] * (not run)
        return found

    @cached_property
    def _launches(self) -> list[HostLaunch]:
        found: list[HostLaunch] = []
        for run in self._own_runs:
            is_wrapper = run.function and run.function.name in self._machine.wrappers
            for launch in list(run.launches):
                if launch.span.path != self._request.path:
                    continue

                def link(launch: Launch = launch, run: Run = run) -> list[HostLaunch]:
                    if not is_own(launch) or (is_wrapper and only_forwards(launch)):  # noqa: B023
                        return []
                    node = self._tree.root.descendant_for_byte_range(*launch.span[1:])
                    if _should_panic(run) or (node and is_expected_to_fail(node)):
                        return [HostLaunch(Call(launch.span, launch.api), reason=_MEANT_TO_FAIL)]
                    linked = list(self._linker.launches(launch, run))
                    return linked or [
                        HostLaunch(Call(launch.span, launch.api), reason=NOT_FOLLOWED)
                    ]

                linked = self._answer(link)
                unlinked = HostLaunch(Call(launch.span, launch.api), reason=_TOO_INTRICATE)
                found += [unlinked] if linked is None else linked
        return list(dict.fromkeys(found))

    def _answer(self, question: Callable[[], Iterable[Found]]) -> list[Found] | None:
        """Returns None if it takes too many steps."""
        stop_if_requested()
        self._machine.renew()
        with suppress(TooIntricateError, RecursionError):
            return list(question())
        return None

    def _missed_launches(self) -> Iterator[HostLaunch]:
        """Yields what looks like a launch, and was not understood as one or as anything else."""
        seen = {
            span.end for run in self._own_runs for span in run.seen if span.path == self._tree.path
        }
        for name in matching(self._tree.root, _SITES) if self._machine.libraries else ():
            is_method = name.type == "field_identifier"
            api = (_METHODS if is_method else _MACROS).get(identifier(name))
            if not api or name.end_byte in seen:
                continue
            call = next(
                e for e in ancestors(name) if e.type in ("call_expression", "macro_invocation")
            )
            if api is CUST and b"<<<" not in (call.text or b""):
                continue
            if not is_method or 0 < len(children(call.child_by_field_name("arguments"))) < 6:
                span = self._tree.span(call)
                is_spent = any(contains(e.module.tree.span(e.node), span) for e in self._failed)
                yield HostLaunch(
                    Call(span, api), reason=_TOO_INTRICATE if is_spent else _NOT_REACHED
                )

    def _loose_strings(self, covered: Sequence[Span]) -> Iterator[Module]:
        """Yields the strings that plainly hold a kernel, and that no known module is made of."""
        main, starts = self._machine.search.main, [each.start for each in covered]
        cases = Cases(self._machine, follows_inputs=False)
        done = set[Node]()
        for literal in (
            matching(self._tree.root, _LITERALS) if holds_kernel(self._tree.text) else ()
        ):
            written = literal.text or b""
            after = bisect_left(starts, literal.start_byte)
            is_covered = after < len(starts) and starts[after] < literal.end_byte
            if is_covered or not (b"__global__" in written or b"kernel" in written):
                continue
            whole = _string_around(literal)
            if whole and whole not in done:
                done.add(whole)
                state = State(self._machine, Frame(Run(None), None), Scope(main, {}), self._tree)
                found = self._answer(lambda: cases.texts(state.evaluate(whole), {}, 1))  # noqa: B023
                texts = [text for text, _ in found or ()]
            else:
                texts = [] if whole else [string_of(literal, self._tree)]
            yield from (
                Module(each, has_unknown_options=True) for each in texts if holds_kernel(each.data)
            )


def _should_panic(run: Run) -> bool:
    return bool(run.function and run.function.attributes.find("should_panic"))


def _string_around(literal: Node) -> Node | None:
    """Returns the `format!` or `concat!` that the literal is a part of."""
    call = literal.parent and literal.parent.parent
    if call and call.type == "macro_invocation":
        name = identifier(call.child_by_field_name("macro")).rpartition("::")[2]
        return call if name in ("format", "concat", "formatdoc", "formatcp") else None
    return None
