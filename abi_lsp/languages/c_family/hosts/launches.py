"""Makes look-ups and launches of what the interpreter has recorded."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, takewhile
from typing import TypeVar

from abi_lsp.languages.c_family.build.dialects import is_included_only
from abi_lsp.languages.c_family.hosts.arguments import Arguments
from abi_lsp.languages.c_family.hosts.events import Launch
from abi_lsp.languages.c_family.hosts.memory import leaves
from abi_lsp.languages.c_family.hosts.modules import Modules
from abi_lsp.languages.c_family.hosts.nodes import Entity, Node
from abi_lsp.languages.c_family.hosts.program import HostProgram
from abi_lsp.languages.c_family.hosts.values import (
    UNSET,
    Frame,
    Kernel,
    Setting,
    Site,
    Unknown,
    Value,
    join,
    options,
    present,
)
from abi_lsp.languages.c_family.launch_names import CHEVRONS
from abi_lsp.languages.host_code import HostLaunch, Lookup
from gpu_abi.hosts import apis
from gpu_abi.model.launches import Call, Extent, HostArgument, Shape
from gpu_abi.model.source import Span

_Event = TypeVar("_Event", Launch, Setting)


class Launches:
    def __init__(self, program: HostProgram, modules: Modules) -> None:
        self._program, self._modules = program, modules
        self._path, self._machine = program.source.path, program.machine
        self._arguments = Arguments(program)
        launches = [each for events in program.events for each in events.launches]
        settings = [each for events in program.events for each in events.settings]
        self._launches = _pooled(launches, lambda each: each.call.node)
        self._settings = list(dict.fromkeys(_pooled(settings, lambda each: each.site.node)))
        self._unpooled = set(self._settings)
        self._lookups: dict[Kernel, Lookup] = {}
        self._covered: list[Span] = []

    def lookups(self) -> list[Lookup]:
        kernels = dict.fromkeys(each for events in self._program.events for each in events.kernels)
        own = (each for each in kernels if self._is_own(each.site.node))
        return list(dict.fromkeys(map(self._lookup, own)))

    def launches(self) -> list[HostLaunch]:
        found = [
            *(
                each
                for launch in self._launches
                if not launch.api.is_opencl
                for each in self._cuda(launch)
            ),
            *self._opencl(),
        ]
        self._covered += (each.call.node.span for each in self._launches)
        for span, name in self._program.unreached(self._covered):
            is_typed = name in (CHEVRONS, "hipLaunchKernelGGL")
            reason = "an error hides the launch"
            if self._program.is_cut_short:
                reason = "the file is too intricate to follow"
            elif not self._program.source.parsed.errors:
                reason = "no call that is followed leads to the launch"
            found.append(
                HostLaunch(Call(span, apis.TYPED if is_typed else apis.DRIVER), reason=reason)
            )
        distinct = {(each.call, each.lookups, tuple(map(id, each.kernels))): each for each in found}
        linked = {each.call.span for each in found if each.lookups or each.kernels}
        # A caller says more of a launch than a run for any caller does.
        kept = (
            e
            for e in distinct.values()
            if not (e.reason == _FROM_PARAMETER and e.call.span in linked)
        )
        return sorted(kept, key=lambda each: each.call.span)

    def _cuda(self, launch: Launch) -> Iterator[HostLaunch]:
        sites = [each.site for choices in launch.arguments.values() for each in choices]
        sites += [launch.list_address.site] if launch.list_address and not sites else []
        is_typed = launch.api is apis.TYPED
        if is_typed and not self._is_own(launch.call.node):
            return
        span = launch.call.node.span if is_typed else self._span(launch.call, sites, launch.kernel)
        if not span or (
            _is_forwarded(launch.kernel)
            and _is_forwarded(launch.buffer)
            and self._is_wrapper(launch.call)
        ):
            return
        arguments = self._arguments.of_launch(launch, span)
        call = Call(span, launch.api, arguments, launch.is_complete)
        if array := launch.list_address:
            root = array.place[0]
            is_local = isinstance(root, Entity) and len(array.place) <= 2
            name = root.source.unit.name_span(root.cursor) if isinstance(root, Entity) else None
            is_near = (
                is_local and name and name.path == self._path and span == launch.call.node.span
            )
            is_packed = launch.api is apis.PACKED_BUFFER
            call = call._replace(
                list_span=name if is_near else None,
                may_have_spares=launch.api.demands_exact_size or not is_local or is_packed,
                is_complete=bool(arguments) if is_packed else call.is_complete,
            )
        yield self._linked(self._shaped(call, launch), launch.kernel, launch.reason)

    def _opencl(self) -> Iterator[HostLaunch]:
        launches = [each for each in self._launches if each.api.is_opencl]
        shown = {each for launch in launches for each in _made_for(launch)}
        enqueued: set[Value] = set()
        for launch in launches:
            made = _made_for(launch)
            span = self._span(launch.call, [each.site for each in made], launch.kernel)
            is_forwarded = all(map(_is_forwarded, (launch.kernel, *(s.pointer for s in made))))
            if not span or (is_forwarded and self._is_wrapper(launch.call)):
                continue
            call = self._shaped(Call(span, apis.OPENCL), launch)
            if not (kernels := self._sharing(launch.kernel)):
                yield self._linked(call, launch.kernel, launch.reason)
            for kernel in kernels:
                is_same = kernel == launch.kernel
                settings = [each for each in made if is_same and each in self._unpooled]
                own = {each.position for each in settings}
                # Each setting is checked with the first launch, if no later one has it on its path.
                for position, group in self._groups[kernel].items():
                    settings += group[:1] * (position not in own)
                    if kernel not in enqueued:
                        settings += (each for each in group if each not in shown)
                enqueued.add(kernel)
                yield from self._with_settings(
                    call if is_same else call._replace(block=None), kernel, settings
                )
        for kernel, groups in self._groups.items():
            first, *_ = settings = [each for group in groups.values() for each in group]
            is_forwarded = _is_forwarded(kernel) and (
                None in groups or any(_is_forwarded(s.pointer) for s in settings)
            )
            span = None if kernel in enqueued else self._span(first.call, [first.site], kernel)
            if span and not (is_forwarded and self._is_wrapper(first.call)):
                for found in self._with_settings(Call(span, apis.OPENCL), kernel, settings):
                    yield found._replace(call=found.call._replace(is_complete=False))

    @cached_property
    def _groups(self) -> dict[Value, dict[int | None, list[Setting]]]:
        """The settings, by their kernel, which may be a choice of several, and their position."""
        found: dict[Value, dict[int | None, list[Setting]]] = {}
        for each in self._settings:
            found.setdefault(each.kernel, {}).setdefault(each.position, []).append(each)
        return found

    @cached_property
    def _choices_with(self) -> dict[Value, list[Value]]:
        found: dict[Value, list[Value]] = {}
        for kernel in self._groups:
            for each in options(kernel):
                found.setdefault(each, []).append(kernel)
        return found

    def _sharing(self, kernel: Value) -> list[Value]:
        """Returns those that have settings, and may be the same kernel."""
        choices = (self._choices_with.get(each, ()) for each in options(kernel))
        return list(dict.fromkeys(chain.from_iterable(choices)))

    def _with_settings(
        self, call: Call, kernel: Value, settings: Sequence[Setting]
    ) -> Iterator[HostLaunch]:
        """Yields one launch with each position's first setting, one with its second, and so on."""
        layers: dict[int, dict[int, HostArgument]] = defaultdict(dict)
        counts: Counter[int] = Counter()
        placed = ((each.position, each) for each in settings if each.position is not None)
        for argument in dict.fromkeys(self._arguments.of_setting(*e, call.span) for e in placed):
            layers[counts[argument.position]][argument.position] = argument
            counts[argument.position] += 1
        if not layers:
            yield self._linked(call, kernel, "the positions of its arguments are not known")
        positions = {at for each in self._sharing(kernel) for at in self._groups[each]}
        arguments = {at: HostArgument(call.span, at) for at in positions if at is not None}
        call = call._replace(
            is_complete=None not in positions and self._is_closed(kernel),
            may_have_spares=len(options(kernel)) > 1 or len(arguments) > len(counts),
        )
        for layer in layers.values():
            arguments |= layer
            whole = call._replace(arguments=tuple(arguments[at] for at in sorted(arguments)))
            yield self._linked(whole, kernel, "")

    def _is_closed(self, kernel: Value) -> bool:
        """Returns whether no code that is not followed can set its arguments."""
        program, machine = self._program, self._machine
        for each in options(kernel):
            if not isinstance(each, Kernel) or each in machine.escaped:
                return False
            for key in dict.fromkeys(program.holders_of(each)):
                name = key.rpartition(".")[2] if isinstance(key, str) else ""
                if (
                    self._has_stray_settings
                    or name in machine.doubted_words
                    or program.is_used_elsewhere(key)
                ):
                    return False
        return True

    @cached_property
    def _has_stray_settings(self) -> bool:
        kernels = (each for setting in self._settings for each in options(setting.kernel))
        return any(not isinstance(each, Kernel) and not _is_forwarded(each) for each in kernels)

    @cached_property
    def _uses(self) -> dict[Value, bool]:
        """For each kernel that is used, whether it ever is with no other to fall back on."""
        found: dict[Value, bool] = {}
        for used in (*(e.kernel for e in self._launches), *(e.kernel for e in self._settings)):
            for each in (candidates := present(used)):
                found[each] = found.get(each, False) or len(candidates) == 1
        return found

    def _linked(self, call: Call, kernel: Value, reason: str) -> HostLaunch:
        candidates = present(kernel)
        lookups = tuple(self._lookup(each) for each in candidates if isinstance(each, Kernel))
        named = (
            each.source.kernel_of(each.cursor) for each in candidates if isinstance(each, Entity)
        )
        kernels = tuple(filter(None, named))
        if candidates and len(lookups) + len(kernels) == len(candidates):
            return HostLaunch(call, lookups, kernels, reason)
        if any(map(_is_forwarded, candidates)):
            return HostLaunch(call, reason=reason or _FROM_PARAMETER)
        is_typed = call.api is apis.TYPED
        unknown = (
            "is a pointer, or awaits template arguments"
            if is_typed
            else "could not be followed to a look-up"
        )
        return HostLaunch(call, reason=reason or f"the kernel {unknown}")

    def _lookup(self, kernel: Kernel) -> Lookup:
        if kernel not in self._lookups:
            machine = self._machine
            is_kept = kernel not in machine.questioned or bool(self._program.holders_of(kernel))
            is_sure = self._uses.get(kernel, is_kept) and kernel not in machine.probed
            is_sure = is_sure and (len(kernel.names) < 2 or machine.mixed.isdisjoint(kernel.names))
            modules = self._modules.of(kernel.programs)
            self._lookups[kernel] = Lookup(
                kernel.site.node.span, kernel.api, kernel.names, modules, is_sure
            )
        return self._lookups[kernel]

    def _shaped(self, call: Call, launch: Launch) -> Call:
        def shape(given: tuple[Site, Extent] | None) -> Shape | None:
            if (
                not given
                or given[0].node.is_doubtful
                or any(map(self._is_one_of_many, launch.call.frame.stack))
            ):
                return None
            return Shape(given[0].node.span if self._is_own(given[0].node) else call.span, given[1])

        return call._replace(block=shape(launch.block), grid=shape(launch.grid))

    def _is_one_of_many(self, frame: Frame) -> bool:
        """Returns whether it is instantiated for several sizes, which need not all be used."""
        function = frame.function
        return bool(
            function and function.has_number_arguments and self._instances[function.template] != 1
        )

    @cached_property
    def _instances(self) -> Counter[Entity | None]:
        known = dict.fromkeys((*self._program.source.functions, *self._machine.entered))
        return Counter(each.template for each in known)

    def _is_own(self, node: Node) -> bool:
        return node.source is self._program.source and node.span.path == self._path

    def _is_wrapper(self, call: Site) -> bool:
        """Returns whether other files may call its function, and list the launch."""
        function = call.frame.stack[0].function
        if not function or not (function.is_external or is_included_only(function.path)):
            return False
        headers = map(self._program.neighbours.text, self._program.neighbours.near)
        return is_included_only(function.path) or any(
            function.name.encode() in each for each in headers
        )

    def _span(self, call: Site, sites: Iterable[Site], kernel: Value) -> Span | None:
        """Returns the call at which the arguments are written, if the launch is this file's."""
        frames = call.frame.stack
        nodes = [*(frame.call for frame in frames[1:]), call.node]
        own = [at for at, node in enumerate(nodes) if node and self._is_own(node)]
        if not own:
            return None
        sites = list(sites)
        level = max((_shared_depth(each.frame, frames) for each in sites), default=0)
        level = max([level, *(at for at, frame in enumerate(frames) if not frame.forwards)])
        chosen = nodes[max(at for at in own if at <= max(level, own[0]))]
        if own[-1] < len(nodes) - 1:
            named = (each.site for each in options(kernel) if isinstance(each, Kernel))
            outer = frames[own[-1] + 1]
            is_wrapper = outer.function and outer.function.name in self._program.neighbours.wrappers
            if not is_wrapper and not any(self._is_own(each.node) for each in (*sites, *named)):
                return None
        return chosen.span if chosen else None


_FROM_PARAMETER = "the kernel comes from a parameter"


def _pooled(events: list[_Event], place: Callable[[_Event], Node]) -> list[_Event]:
    """Gives what is done behind a condition all the kernels that it may be meant for."""
    kernels: dict[Node, Value] = {}

    def is_pooled(event: _Event) -> bool:
        is_known = not any(isinstance(each, Unknown) for each in options(event.kernel))
        return event.is_conditional and is_known

    for each in filter(is_pooled, events):
        kernels[place(each)] = join(kernels.get(place(each), UNSET), each.kernel)
    return [e._replace(kernel=kernels[place(e)]) if is_pooled(e) else e for e in events]


def _made_for(launch: Launch) -> list[Setting]:
    return [each for each in leaves(launch.settings) if isinstance(each, Setting)]


def _is_forwarded(value: Value) -> bool:
    return isinstance(value, Unknown) and value.parameter is not None


def _shared_depth(frame: Frame, stack: Sequence[Frame]) -> int:
    pairs = zip(frame.stack, stack, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] is pair[1], pairs)))
    return shared - 1 if shared else len(stack) - 1
