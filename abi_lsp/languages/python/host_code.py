"""Finds the modules, look-ups and launches of a Python file."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from abi_lsp.languages.host_code import HostCode, HostLaunch, HostRequest, Lookup, Module
from abi_lsp.languages.python.callers import sites_of
from abi_lsp.languages.python.conditions import guards_of
from abi_lsp.languages.python.evaluator import Evaluator
from abi_lsp.languages.python.files import Files
from abi_lsp.languages.python.gpu_libraries import MAKERS
from abi_lsp.languages.python.launch_calls import Start, calls_in, starts_at
from abi_lsp.languages.python.launches import Contexts, shape_of
from abi_lsp.languages.python.modules import lookup_of, loose_module, loose_strings, modules_of
from abi_lsp.languages.python.options import Choices, Options, doubts, merged, only, sole, under
from abi_lsp.languages.python.other_models import foreign_launches
from abi_lsp.languages.python.scopes import call_of
from abi_lsp.languages.python.setters import at_enqueues
from abi_lsp.languages.python.syntax import BrokenSyntax, Node
from abi_lsp.languages.python.values import Arguments, Kernel, OutOfSteps, Program
from gpu_abi.hosts.apis import CUPY
from gpu_abi.model.launches import Call, Shape

Found = TypeVar("Found")
_ASKING_NAMES = {name.rpartition(".")[2] for name in MAKERS} | {"get_function", "get_kernel"}
_MAX_VARIANTS = 8  # Of one module. With more, it is listed once, with holes.
_TOO_LONG = "it takes too many steps to follow"


class PythonHostCode(HostCode):
    """Everything is read at once and in one order, so no answer depends on what is asked first."""

    def __init__(self, request: HostRequest) -> None:
        files, long_size = Files(request), 4 if "windows" in request.host else 8
        self._file = files.analysed
        self._survey = Evaluator(files, request.wrappers, long_size, follows_callers=False)
        self._thorough = Evaluator(files, request.wrappers, long_size, follows_callers=True)
        self._lookups: dict[Lookup, None] = {}
        self._modules: dict[Module, None] = {}
        by_call = {call: self._launches_at(call) for call in calls_in(self._file.root)}
        shape = partial(_attempt, self._survey, _local_size)
        self._launches = [*at_enqueues(by_call, self._file, shape), *foreign_launches(self._file)]
        for name in sorted(_ASKING_NAMES):
            for call in filter(None, map(call_of, self._file.root.identifiers(name))):
                self._within_budget(call, self._note_call)
        self._note_loose_strings()

    def modules(self) -> list[Module]:
        return list(self._modules)

    def lookups(self) -> list[Lookup]:
        return list(self._lookups)

    def launches(self) -> list[HostLaunch]:
        return self._launches

    def _within_budget(self, node: Node, read: Callable[[Node, Evaluator], Found]) -> Found | None:
        """Reads it with its callers, and failing that without."""
        for reader in (self._thorough, self._survey):
            if (found := _attempt(reader, read, node)) is not None:
                return found
        return None

    def _launches_at(self, call: Node) -> list[HostLaunch]:
        if not (starts := _attempt(self._survey, self._starts, call)):
            return []
        if all(start.is_forwarded for start in starts):
            if _attempt(self._thorough, lambda n, reader: sites_of(reader.frame_at(n)), call):
                return []  # The callers' calls are the launches.
        unlinked = [HostLaunch(Call(call.span, starts[0].api), reason=_TOO_LONG)]
        return self._within_budget(call, self._launches_by) or unlinked

    def _starts(self, call: Node, reader: Evaluator) -> list[Start]:
        return starts_at(call, reader.frame_at(call), self._survey)

    def _launches_by(self, call: Node, reader: Evaluator) -> list[HostLaunch] | None:
        starts = self._starts(call, reader)
        found = [launch for start in starts for launch in Contexts(start, call).launches()]
        if not found and reader is self._survey:
            return [HostLaunch(Call(call.span, starts[0].api), reason="it is never reached")]
        for start in starts:
            self._note_kernels(start.kernels)
        for lookup in (lookup for launch in found for lookup in launch.lookups):
            self._note_modules(lookup.modules)
        return list(dict.fromkeys(found)) or None

    def _note_call(self, call: Node, reader: Evaluator) -> bool:
        chained = call.parent.parent  # As in `Program(...).build(...)`.
        is_built = call.parent.kind == "attribute" and call.parent.children[-1].text in (
            "build",
            "compile",
        )
        options = reader.frame_at(call).evaluate(
            chained if is_built and chained.kind == "call" else call
        )
        self._note_kernels(options)
        programs = (o.value.program if isinstance(o.value, Kernel) else o.value for o in options)
        found = [o.value for p in programs if isinstance(p, Program) for o in modules_of(p)]
        modules = [each for each in dict.fromkeys(found) if isinstance(each, Module)]
        if len(modules) > _MAX_VARIANTS and reader is self._thorough:
            return self._note_call(call, self._survey)
        listed = {module.text for module in self._modules}
        self._note_modules(module for module in modules if module.text not in listed)
        return True

    def _note_kernels(self, options: Options) -> None:
        for kernel, choices, _ in options:
            if isinstance(kernel, Kernel):
                modules = under(
                    choices, modules_of(kernel.program) if kernel.program else only(None)
                )
                found = [each.value if isinstance(each.value, Module) else None for each in modules]
                lookup = lookup_of(kernel, found, kernel.api or CUPY, _is_asked(kernel, choices))
                if lookup.span.path == self._file.path:
                    self._lookups[lookup] = None

    def _note_modules(self, modules: Iterable[Module]) -> None:
        for module in modules:
            if module.text and any(s and s.path == self._file.path for s in module.text.spans):
                self._modules[module] = None

    def _note_loose_strings(self) -> None:
        texts = {module.text: None for module in self._modules if module.text}
        covered = [s for text in texts for s in text.spans if s and s.path == self._file.path]
        for node in loose_strings(self._file, covered):
            if module := _attempt(self._survey, lambda n, r: loose_module(n, r.frame_at(n)), node):
                self._modules[module] = None


def _local_size(enqueue: Node, reader: Evaluator) -> Shape | None:
    given = sole(reader.arguments(enqueue, reader.frame_at(enqueue)))
    return shape_of(given.get(3, "local_work_size")) if isinstance(given, Arguments) else None


def _is_asked(kernel: Kernel, choices: Choices) -> bool:
    """Returns whether the name surely reaches its look-up on some path."""
    if doubts(choices):
        return False
    places = [(kernel.site, kernel.frame)]
    places += ((f.call.node, f.call.frame) for f in kernel.frame.callers() if f.call)
    written, node = kernel.name.span_of(), kernel.name_node.span
    is_literal = written and written.path == node.path and node.start <= written.start < node.end
    is_literal = is_literal and len(kernel.name.spans) == 1
    for guard in (each for node, frame in places for each in guards_of(node, frame)):
        ways = [way for way in guard.ways if merged(way, choices) is not None]
        if not ways or (all(map(doubts, ways)) and not is_literal and guard.has_other_arm):
            return False
    return True


def _attempt(
    reader: Evaluator, read: Callable[[Node, Evaluator], Found], node: Node
) -> Found | None:
    reader.start_budget()
    try:
        return read(node, reader)
    except (OutOfSteps, RecursionError, BrokenSyntax):
        return None
