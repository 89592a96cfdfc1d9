"""Reads one function or statement of a file for its launches, look-ups and modules."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from abi_lsp.languages.host_code import HostLaunch, HostRequest, Lookup, Module
from abi_lsp.languages.python.call_shapes import calls_in, has_launch_shape
from abi_lsp.languages.python.callers import sites_of
from abi_lsp.languages.python.conditions import guards_of
from abi_lsp.languages.python.evaluator import Evaluator
from abi_lsp.languages.python.files import Files
from abi_lsp.languages.python.footprints import traced
from abi_lsp.languages.python.gpu_libraries import MAKERS
from abi_lsp.languages.python.launch_calls import Start, starts_at
from abi_lsp.languages.python.launches import Contexts, shape_of
from abi_lsp.languages.python.modules import lookup_of, loose_module, loose_strings, modules_of
from abi_lsp.languages.python.options import (
    ALWAYS,
    DOUBTFUL,
    Choices,
    Options,
    doubts,
    merged,
    only,
    sole,
    under,
)
from abi_lsp.languages.python.reuse import Found
from abi_lsp.languages.python.scopes import call_of, is_meant_to_fail
from abi_lsp.languages.python.syntax import BrokenSyntax, Node
from abi_lsp.languages.python.values import Arguments, Kernel, OutOfSteps, Program
from abi_lsp.languages.syntax.trees import words_in
from gpu_abi.hosts.apis import CUPY
from gpu_abi.model.launches import Call, Shape

Result = TypeVar("Result")
_ASKING_NAMES = sorted({n.rpartition(".")[2] for n in MAKERS} | {"get_function", "get_kernel"})
_MAX_VARIANTS = 8  # Of one module. With more, it is listed once, with holes.
_TOO_LONG = "it takes too many steps to follow"


class PartReader:
    """A survey that follows no caller finds the launches. Only those are read thoroughly."""

    def __init__(self, files: Files, request: HostRequest) -> None:
        self._file, long_size = files.analysed, 4 if "windows" in request.host else 8
        self._survey = Evaluator(files, request.wrappers, long_size, follows_callers=False)
        self._thorough = Evaluator(files, request.wrappers, long_size, follows_callers=True)
        self._lookups: dict[Lookup, None] = {}
        self._made: list[Module] = []
        self.has_run_out = False

    def read(self, part: Node | None, bit: int) -> Found:
        if not part or b"(" not in part.data:
            return Found(footprint=bit)
        found, footprint = traced(partial(self._read, part), bit)
        return found._replace(footprint=footprint)

    def local_size(self, enqueue: Node) -> Shape | None:
        def read(call: Node, reader: Evaluator) -> Shape | None:
            given = sole(reader.arguments(call, reader.frame_at(call)))
            is_known = isinstance(given, Arguments)
            return shape_of(given.get(3, "local_work_size")) if is_known else None

        return self._attempt(self._survey, read, enqueue)

    def loose_modules(self, known: Iterable[Module]) -> list[Module]:
        """Returns the strings with kernels that are in none of those modules."""
        texts = {module.text: None for module in known if module.text}
        covered = [s for text in texts for s in text.spans if s and s.path == self._file.path]
        nodes = loose_strings(self._file, covered)
        found = (self._attempt(self._survey, _loose_module, node) for node in nodes)
        return list(filter(None, found))

    def _read(self, part: Node) -> Found:
        self._lookups, self._made, data = {}, [], part.data
        launches = [launch for call in calls_in(part) for launch in self._launches_at(call)]
        for name in (each for each in _ASKING_NAMES if each.encode() in data):
            for call in filter(None, map(call_of, part.identifiers(name))):
                self._within_budget(call, self._note_call)
        lookups = (lookup for launch in launches for lookup in launch.lookups)
        launched = self._own(module for lookup in lookups for module in lookup.modules)
        return Found(tuple(launches), tuple(self._lookups), launched, self._own(self._made))

    def _own(self, modules: Iterable[Module]) -> tuple[Module, ...]:
        return tuple(
            module
            for module in dict.fromkeys(modules)
            if module.text and any(s and s.path == self._file.path for s in module.text.spans)
        )

    def _attempt(
        self, reader: Evaluator, read: Callable[[Node, Evaluator], Result], node: Node
    ) -> Result | None:
        reader.start_budget()
        try:
            return read(node, reader)
        except (OutOfSteps, RecursionError):
            self.has_run_out = True
        except BrokenSyntax:
            pass
        except IndexError:
            if not self._file.root.raw.has_error:  # Only then may a node lack one of its parts.
                raise
        return None

    def _within_budget(
        self, node: Node, read: Callable[[Node, Evaluator], Result]
    ) -> Result | None:
        """Reads it with its callers, and failing that without."""
        return self._attempt(self._thorough, read, node) or self._attempt(self._survey, read, node)

    def _launches_at(self, call: Node) -> list[HostLaunch]:
        if not (starts := self._attempt(self._survey, self._starts, call)):
            is_lost = starts is None and has_launch_shape(call)
            return [HostLaunch(Call(call.span, CUPY), reason=_TOO_LONG)] * is_lost
        if is_meant_to_fail(call):
            return [HostLaunch(Call(call.span, starts[0].api), reason="it is meant to fail")]
        if all(start.is_forwarded for start in starts):
            if self._attempt(self._thorough, lambda n, reader: sites_of(reader.frame_at(n)), call):
                return []  # The callers' calls are the launches.
        unlinked = [HostLaunch(Call(call.span, starts[0].api), reason=_TOO_LONG)]
        return self._within_budget(call, self._launches_by) or unlinked

    def _starts(self, call: Node, reader: Evaluator) -> list[Start]:
        return starts_at(call, reader.frame_at(call), self._survey)

    def _launches_by(self, call: Node, reader: Evaluator) -> list[HostLaunch]:
        starts = self._starts(call, reader)
        ways = [each.choices for start in starts for each in (*start.values, *start.kernels)] or [
            ALWAYS
        ]
        granted = frozenset.intersection(*ways) - DOUBTFUL
        found = [each for start in starts for each in Contexts(start, call, granted).launches()]
        if not found and reader is self._survey:
            return [HostLaunch(Call(call.span, starts[0].api), reason="it is never reached")]
        for start in starts:
            self._note_kernels(start.kernels)
        return list(dict.fromkeys(found)) if len(found) > 1 else found

    def _note_call(self, call: Node, reader: Evaluator) -> bool:
        member, chained = call.parent, call.parent.parent  # As in `Program(...).build(...)`.
        is_built = member.kind == "attribute" and member.children[-1].text in ("build", "compile")
        whole = chained if is_built and chained.kind == "call" else call
        options = reader.frame_at(call).evaluate(whole)
        self._note_kernels(options)
        modules = list(dict.fromkeys(_modules_in(options)))
        if len(modules) > _MAX_VARIANTS and reader is self._thorough:
            return self._note_call(call, self._survey)
        self._made += modules
        return True

    def _note_kernels(self, options: Options) -> None:
        for kernel, choices, _ in options:
            if isinstance(kernel, Kernel):
                modules = modules_of(kernel.program) if kernel.program else only(None)
                values = (each.value for each in under(choices, modules))
                found = [each if isinstance(each, Module) else None for each in values]
                lookup = lookup_of(kernel, found, kernel.api or CUPY, _is_asked(kernel, choices))
                if lookup.span.path == self._file.path:
                    self._lookups[lookup] = None


def _loose_module(node: Node, reader: Evaluator) -> Module | None:
    return loose_module(node, reader.frame_at(node))


def _modules_in(options: Options) -> Iterator[Module]:
    for value, _, _ in options:
        if isinstance(program := value.program if isinstance(value, Kernel) else value, Program):
            yield from (o.value for o in modules_of(program) if isinstance(o.value, Module))


def _is_asked(kernel: Kernel, choices: Choices) -> bool:
    """Returns whether the name surely reaches its look-up on some path."""
    if doubts(choices):
        return False
    written, node = kernel.name.span_of(), kernel.name_node.span
    is_in_place = written and written.path == node.path and node.start <= written.start < node.end
    is_literal = is_in_place and len(kernel.name.spans) == 1
    places = [(kernel.site, kernel.frame)]
    places += ((f.call.node, f.call.frame) for f in kernel.frame.callers() if f.call)
    for guard in (
        each for node, frame in places for each in guards_of(node, frame, not is_literal)
    ):
        ways = [way for way in guard.ways if merged(way, choices) is not None]
        if not ways or (all(map(doubts, ways)) and not is_literal):
            return False
        if all(map(doubts, ways)) and kernel.name.data in words_in(guard.test):
            return False  # It may be asked first whether there is such a kernel.
    return True
