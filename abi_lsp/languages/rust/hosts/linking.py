"""Turns what a run has seen into look-ups and launches, and decides what is certain of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from abi_lsp.languages.host_code import HostLaunch, Lookup, Module
from abi_lsp.languages.rust.hosts.cases import Cases, Facts, Shared, may_be_exhausted
from abi_lsp.languages.rust.hosts.parts import field_of
from abi_lsp.languages.rust.hosts.programs import Programs
from abi_lsp.languages.rust.hosts.runs import Runs
from abi_lsp.languages.rust.hosts.sent import sent_values
from abi_lsp.languages.rust.hosts.state import Launch, Machine, Run, contains
from abi_lsp.languages.rust.hosts.values import (
    Builder,
    Context,
    Entry,
    Items,
    Kernel,
    Number,
    Path,
    Roots,
    String,
    Struct,
    Unknown,
    Value,
    leaves,
    lift,
    overlap,
)
from abi_lsp.resources import limits
from abi_lsp.source.texts import HOLE, Text
from gpu_abi.model.launches import UNKNOWN, Call, HostArgument, Shape
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span

NOT_FOLLOWED = "its kernel comes from code that is not followed; declare that in `wrappers`"


class _Way(NamedTuple):
    """One kernel that a launch may start."""

    kernel: Kernel | None
    name: Text
    modules: tuple[Module, ...]
    facts: Facts

    @property
    def is_spelt_out(self) -> bool:
        """Whether the name is meant, and not just one of many that a format can give."""
        return len(self.name.spans) == 1 or not self.facts


class Linker:
    def __init__(self, machine: Machine, runs: Runs, kernels: Sequence[Signature]) -> None:
        self._kernels = kernels
        self._machine = machine
        self._cases = Cases(machine, follows_inputs=True)
        self._local = Cases(machine, follows_inputs=False)
        self.programs = Programs(self._cases, runs)

    def lookups(self, kernel: Kernel, run: Run) -> Iterator[Lookup]:
        path = self._machine.request.path
        for name, facts in self._local.texts(kernel.name, {}, limits.KERNEL_NAMES):
            spans = [each for each in name.spans if each and each.path == path]
            is_callees = kernel.asker and all(contains(kernel.asker, each) for each in spans)
            if is_callees or HOLE.fullmatch(name.data) or kernel.span.path != path:
                continue
            if self._local.is_possible(kernel.path, facts):
                way = _Way(kernel, name, self.programs.modules(kernel.program, facts, run), facts)
                is_sure = way.is_spelt_out and not self._may_exclude(kernel.path, facts)
                yield _lookup(kernel, way)._replace(must_succeed=kernel.must_succeed and is_sure)

    def launches(self, launch: Launch, run: Run) -> Iterator[HostLaunch]:
        before = (roots for start, roots in run.guards if start < launch.span.start)
        launch = launch._replace(guards=tuple(before))
        kernels = lift(lambda leaf: getattr(leaf, "kernel", leaf), launch.builder)
        groups: dict[object, list[_Way]] = {}
        for way in self._ways(kernels, launch.path, run):
            types: Facts = {
                k: v for k, v in way.facts.items() if isinstance(k, Context) and k.is_of_types
            }
            is_apart = not HOLE.match(way.name.data) and not self._may_exclude(launch.path, types)
            groups.setdefault(frozenset(types.items() if is_apart else ()), []).append(way)
        for ways in groups.values():
            is_split = len(ways) == 1 or all(self._is_reached(launch.path, each) for each in ways)
            composed: dict[Call, list[_Way]] = {}
            for part in ([each] for each in ways) if is_split else [ways]:
                facts = _common([each.facts for each in part])
                for call in self._calls(launch, part, facts, is_only=len(ways) == 1):
                    if all(each.is_spelt_out for each in part):
                        yield self._linked(call, part)
                    else:
                        composed.setdefault(call, []).extend(part)
            yield from (self._linked(call, part) for call, part in composed.items())

    def _linked(self, call: Call, ways: Sequence[_Way]) -> HostLaunch:
        lookups, signatures = list[Lookup](), list[Signature]()
        for way in ways:
            if not (kernel := way.kernel):
                return HostLaunch(call, reason=NOT_FOLLOWED)
            item = kernel.declared
            if not item or item.module.tree.path != call.span.path:
                modules = (Module(files=(item.module.tree.path,)),) if item else way.modules
                lookups.append(_lookup(kernel, way._replace(modules=modules)))
                continue
            span = item.module.tree.span(item.node.child_by_field_name("name") or item.node)
            named = [e for e in self._kernels if e.span == span and e.bare_name == item.name]
            signatures += [e for e in named if e.name.replace(" ", "") == way.name.shown] or named
        return HostLaunch(call, tuple(lookups), tuple(signatures))

    def _ways(self, kernels: Value, path: Path, run: Run) -> list[_Way]:
        alike: dict[object, list[_Way]] = {}
        for leaf, facts in self._cases.followed(kernels, {}):
            if isinstance(leaf, Struct) and leaf.name in ("None", "Err"):
                continue
            kernel = leaf if isinstance(leaf, Kernel) else None
            names = self._cases.texts(kernel.name, facts, limits.KERNEL_NAMES) if kernel else None
            for name, own in names or [(Text(), facts)] * (names is None):
                if self._cases.is_possible(path, own) and not getattr(leaf, "is_stored", False):
                    modules = self.programs.modules(kernel.program, own, run) if kernel else ()
                    contexts = frozenset(e for e in own.items() if isinstance(e[0], Context))
                    alike.setdefault((name, contexts), []).append(_Way(kernel, name, modules, own))
        # A cache hands back what the other path has loaded.
        return [
            ways[0]._replace(
                modules=tuple(dict.fromkeys(each for way in ways for each in way.modules)),
                facts=_common([way.facts for way in ways]),
            )
            for ways in alike.values()
        ]

    def _may_exclude(self, path: Path, facts: Facts) -> bool:
        """Returns whether a condition that is not understood may rule the facts out."""
        roots: Roots = frozenset().union(*(key.roots for key in facts))
        undecided = (self._cases.undecided(each.holds, facts) for each in path if roots)
        return any(each and overlap(each, roots) for each in undecided)

    def _is_reached(self, path: Path, way: _Way) -> bool:
        """Returns whether this kernel surely gets to this launch, and not only to another."""
        before = way.kernel.path if way.kernel else ()
        later = (each for each in path if each.selects_launch and each not in before)
        is_open = any(self._cases.undecided(each.holds, way.facts) is not None for each in later)
        return (
            not is_open
            and not any(map(_is_loose, way.facts))
            and not self._may_exclude(path, way.facts)
        )

    def _are_certain(self, ways: Sequence[Facts], known: Facts, launch: Launch) -> bool:
        """Returns whether one free choice leads to each of them, so that each does happen."""
        keys, path = {key for facts in ways for key in facts if key not in known}, launch.path
        selecting = (each for each in path if each.selects_launch)
        return (
            len(keys) == 1
            and not any(map(_is_loose, keys))
            and not any(overlap(key.roots, other.roots) for key in keys for other in known)
            and not any(self._may_exclude(path, facts) for facts in ways)
            and all(self._cases.undecided(e.holds, f) is None for e in selecting for f in ways)
            and not any(overlap(key.roots, guarded()) for key in keys for guarded in launch.guards)
        )

    def _calls(
        self, launch: Launch, ways: Sequence[_Way], facts: Facts, is_only: bool
    ) -> list[Call]:
        found = [
            (leaf if isinstance(leaf, Builder) else Builder(launch.api, leaf, is_open=True), own)
            for leaf, own in self._cases.of(launch.builder, facts)
            if self._cases.is_possible(launch.path, own)
        ]
        if len(found) > 1 and len({builder for builder, _ in found}) == 1:
            found = [(found[0][0], facts)]
        elif len(found) > 1:
            each = [own for _, own in found]
            is_sure = is_only and not any(map(may_be_exhausted, each))
            if not is_sure or not self._are_certain(each, facts, launch):
                found = [(_shared_start([builder for builder, _ in found]), facts)]
        return [self._call(launch, builder, own, ways, is_only) for builder, own in found]

    def _call(
        self, launch: Launch, builder: Builder, facts: Facts, ways: Sequence[_Way], is_only: bool
    ) -> Call:
        call = Call(launch.span, launch.api)
        first: int | None = self._position(launch.position, ways, facts) if launch.position else 0
        if first is None:
            return call
        arguments = (
            self._argument(launch, position, each, facts, is_only)
            for position, each in enumerate(builder.arguments, first)
        )
        grid, block = launch.grid, launch.block or builder.block
        if written := launch.configuration:
            parts = (field_of(self._machine, written.value, n) for n in ("grid_dim", "block_dim"))
            grid, block = (replace(written, value=each) for each in parts)
        return call._replace(
            arguments=tuple(arguments),
            is_complete=not builder.is_open and not launch.position,
            block=self._shape(block, facts, launch.span),
            grid=self._shape(grid, facts, launch.span),
        )

    def _argument(
        self, launch: Launch, position: int, value: Value, facts: Facts, is_only: bool
    ) -> HostArgument:
        entries = [(e, own) for e, own in self._cases.of(value, facts) if isinstance(e, Entry)]
        found = [
            (sent, more)
            for entry, own in entries
            for sent, more in sent_values(self._cases, launch.api, entry, own)
            if more is facts or self._cases.is_possible(launch.path, more)
        ]
        values = list(dict.fromkeys(sent for sent, _ in found)) or [UNKNOWN]
        if len(values) > 1:
            ways = [own for _, own in found]
            if not is_only or not self._are_certain(ways, facts, launch):
                values = [each._replace(is_certain=False) for each in values]
        places = {entry.place for entry, _ in entries}
        span, is_in_place = min(places, default=(launch.span, False))
        if span.path != launch.span.path:
            span, is_in_place = launch.span, False
        return HostArgument(span, position, tuple(values), None, is_in_place and len(places) == 1)

    def _position(self, index: Entry, ways: Sequence[_Way], facts: Facts) -> int | None:
        """Returns the position that a number or an argument's name stands for."""
        found = set[int | None]()
        for leaf, own in self._local.followed(index.value, facts):
            if isinstance(leaf, Number) and isinstance(leaf.number, int) and leaf.number >= 0:
                found.add(leaf.number)
                continue
            for way in ways:
                listed = way.kernel.arguments if way.kernel else ()
                names = [self._name_of(each, own) for each in listed]
                wanted = leaf.text.data if isinstance(leaf, String) else b""
                found.add(names.index(wanted) if wanted in names else None)
        return found.pop() if len(found) == 1 else None

    def _name_of(self, argument: Value, facts: Facts) -> bytes | None:
        name = argument.name if isinstance(argument, Entry) else None
        return self._cases.texts(name, facts, 1)[0][0].data if name else None

    def _shape(self, entry: Entry | None, facts: Facts, launch: Span) -> Shape | None:
        extents = (
            {self._extent(*each) for each in self._local.followed(entry.value, facts)}
            if entry
            else set()
        )
        if not entry or len(extents) != 1 or not any(extent := extents.pop()):
            return None
        return Shape(entry.place.span if entry.place.span.path == launch.path else launch, extent)

    def _extent(self, leaf: Value, facts: Facts) -> tuple[int | None, ...]:
        parts = [each.value for each in leaf.entries[:3]] if isinstance(leaf, Items) else [leaf]
        numbers = (
            {getattr(e, "number", None) for e, _ in self._local.followed(p, facts)} for p in parts
        )
        only = (each.pop() if len(each) == 1 else None for each in numbers)
        return tuple(each if isinstance(each, int) else None for each in only)


def is_own(launch: Launch) -> bool:
    """Returns whether the function that is read gives the arguments, and not one that it calls."""
    builders = [each for each in leaves(launch.builder) if isinstance(each, Builder)]
    entries = (leaf for each in builders for value in each.arguments for leaf in leaves(value))
    is_older = any(each.site not in (None, launch.span) for each in builders)
    if not launch.is_in_callee or is_older or not builders:
        return True
    return any(getattr(each, "is_own", False) for each in (*builders, *entries))


def only_forwards(launch: Launch) -> bool:
    """Returns whether all its arguments come from a parameter: a list, a builder or a closure."""
    return all(
        (isinstance(each, Unknown) and each.is_input)
        or (isinstance(each, Builder) and each.is_open and not each.arguments and each.is_own)
        for each in leaves(launch.builder)
    )


def _is_loose(key: object) -> bool:
    return isinstance(key, Shared) or (isinstance(key, Context) and key.is_loose)


def _lookup(kernel: Kernel, way: _Way) -> Lookup:
    return Lookup(
        kernel.span, kernel.api, (way.name,), way.modules, may_be_absent=not way.is_spelt_out
    )


def _common(ways: Sequence[Facts]) -> Facts:
    first, *others = ways
    return (
        {k: v for k, v in first.items() if all(e.get(k) == v for e in others)} if others else first
    )


def _shared_start(builders: Sequence[Builder]) -> Builder:
    count = 0
    for column in zip(*(each.arguments for each in builders), strict=False):
        if len(set(column)) > 1:
            break
        count += 1
    return replace(builders[0], arguments=builders[0].arguments[:count], is_open=True, block=None)
