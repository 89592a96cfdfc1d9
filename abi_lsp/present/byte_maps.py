"""Buffers, structs and registers as labelled runs, for the editors to draw."""

from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import count, islice, pairwise
from typing import NamedTuple

from abi_lsp.languages.reading import NamedType, ParameterOf, Subject
from abi_lsp.present import function_cards, phrases
from abi_lsp.present.card import and_more
from abi_lsp.present.fields import Part, parts_of
from abi_lsp.present.hovers import TargetIndex
from abi_lsp.present.names import short_name
from abi_lsp.present.record_cards import bits_or_bytes, layout_summary
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.layout.members import type_layout
from gpu_abi.model.layouts import Role, gaps
from gpu_abi.model.locations import Location
from gpu_abi.model.passing import ByPointer, ByVal, InMemory
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record

_MAX_RUNS = 400
_MAX_PARTS = 100  # Of one argument.
_SUBJECT_WIDTH = 140


class Unit(Enum):
    BYTE = "byte"
    REGISTER = "register"


class Run(NamedTuple):
    """A stretch of a strip, in the strip's unit. Only bit-fields have fractions."""

    start: float
    size: float
    label: str
    detail: str = ""
    member: int | None = None  # Which parameter or field, for its colour. None for a hole.
    span: Span | None = None


class Strip(NamedTuple):
    title: str
    unit: Unit
    runs: tuple[Run, ...]  # In order. They overlap in a union.
    is_summary: bool = True  # Whether it stands without its title, as it must in a hover.

    @property
    def length(self) -> float:
        return max(run.start + run.size for run in self.runs)

    @property
    def has_overlaps(self) -> bool:
        return any(first.start + first.size > then.start for first, then in pairwise(self.runs))


class Entry(NamedTuple):
    """A line of the legend. A value has one even where its place is not known."""

    label: str
    type: str
    place: str
    member: int | None
    span: Span | None = None
    reason: str = ""
    depth: int = 0  # Inside an argument.


class ByteMap(NamedTuple):
    subject: str
    target: str
    verdict: str
    strips: tuple[Strip, ...]
    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()
    compiler: tuple[str, ...] = ()  # The parts of its heading that follow the target.

    @property
    def heading(self) -> str:
        return " · ".join([self.target, *self.compiler])


def byte_map(target: TargetIndex, subject: Subject) -> ByteMap | None:
    """Returns the map of a record or a function. A parameter gets that of its function."""
    match subject:
        case ParameterOf(signature=signature) | (Signature() as signature):
            return function_map(target.function(signature))
        case NamedType(name, Record() as record):
            return record_map(name, record, target.toolchain.name)
    return None


def merge_maps(maps: Iterable[ByteMap]) -> list[ByteMap]:
    """Merges the maps of targets that agree, and then those of instantiations that do."""
    subjects: dict[str, dict[ByteMap, dict[str, None]]] = {}
    for each in maps:
        columns = subjects.setdefault(each.subject, {})
        columns.setdefault(each._replace(subject="", target=""), {})[each.target] = None
    alike: dict[tuple[ByteMap, ...], list[str]] = {}
    for subject, columns in sorted(subjects.items()):
        named = (each._replace(target=", ".join(names)) for each, names in columns.items())
        alike.setdefault(tuple(named), []).append(subject)
    return [
        each._replace(subject=and_more(short_name(first, _SUBJECT_WIDTH), len(others)))
        for shared, (first, *others) in alike.items()
        for each in shared
    ]


def function_map(function: FunctionAbi) -> ByteMap:
    strips = _buffer(function) if function.signature.is_kernel else _call(function)
    entries = []
    for index, (label, value) in enumerate(phrases.labelled_values(function)):
        entries.append(_entry(function, value, label, index))
        for run, part in _inner_runs(function, value, index):
            place = ", ".join(filter(None, (_extent(run.start, run.size), part.hidden_padding)))
            label = part.label
            entries.append(
                Entry(label, run.detail, place, run.member, run.span, "", part.depth + 1)
            )
    return ByteMap(
        phrases.function_title(function.signature, function.signature.qualified_name),
        function.toolchain.name,
        function_cards.verdict(function),
        tuple(strip for strip in strips if strip.runs),
        tuple(entries),
        tuple(function_cards.notes(function)),
        tuple(phrases.compiler_title(function.toolchain)),
    )


def record_map(name: str, record: Record, target: str) -> ByteMap:
    runs = list(islice(_members(record), _MAX_RUNS))
    entries = (
        Entry(run.label, run.detail, _extent(run.start, run.size), run.member, run.span)
        for run in runs
    )
    is_whole = len(runs) < _MAX_RUNS
    strip = Strip("Memory", Unit.BYTE, tuple(run for run in runs if run.size), is_whole)
    name = name.removeprefix(f"{record.keyword} ")
    return ByteMap(
        f"{record.keyword} `{name}`",
        target,
        layout_summary(record),
        (strip,) if strip.runs else (),
        tuple(entries),
        () if is_whole else (f"Only the first {_MAX_RUNS} members and holes are shown.",),
    )


def _members(record: Record) -> Iterator[Run]:
    numbers = count()
    for role, bit_offset, bits, type_, name, field in type_layout(record).members:
        start, size = bit_offset / 8, bits / 8
        if field:
            yield Run(start, size, name or "(anonymous)", field.spelling, next(numbers), field.span)
        elif type_:
            yield Run(start, size, type_.name, "base", next(numbers), type_.span)
        else:
            yield Run(start, size, role.value, "", None if role is Role.HOLE else next(numbers))


def _extent(start: float, size: float) -> str:
    byte, bit = divmod(round(start * 8), 8)
    return f"{bits_or_bytes(round(size * 8))} at {byte}" + (f":{bit}" if bit else "")


def _entry(function: FunctionAbi, value: Argument, label: str, member: int) -> Entry:
    place, location = phrases.passed_as(function, value), value.location
    if function.signature.is_kernel and location.offset is not None and location.size:
        place = f"{_extent(location.offset, location.size)}, {place}"
    parameter = value.parameter
    return Entry(label, parameter.spelling, place, member, parameter.span, value.passing.reason)


def _inner_runs(function: FunctionAbi, value: Argument, index: int) -> list[tuple[Run, Part]]:
    """Returns the parts of a kernel's argument, if there is room for all, placed in the buffer."""
    parts = parts_of(value.layout, _MAX_PARTS) if function.signature.is_kernel else []
    name, found = phrases.labelled_values(function)[index][0] if parts else "", []
    for part in parts if len(parts) <= _MAX_PARTS else ():
        start, field = (value.location.offset or 0) + part.bit_offset / 8, part.member.field
        run = Run(start, part.member.bits / 8, Role.HOLE.value)
        if part.member.role is not Role.HOLE:
            label = ".".join((name, *part.path))
            run = Run(start, run.size, label, part.spelling, index, field and field.span)
        found.append((run, part))
    return found


def _buffer(function: FunctionAbi) -> Iterator[Strip]:
    runs = []
    for index, argument in enumerate(function.arguments):
        label, parameter = phrases.parameter_name(function, index), argument.parameter
        inner = [run for run, part in _inner_runs(function, argument, index) if not part.is_opened]
        if inner and argument.location.offset is not None:
            if not Strip("", Unit.BYTE, tuple(inner)).has_overlaps:  # A union stays whole.
                runs += inner
                continue
        runs += [
            Run(slot.offset, slot.size, label, parameter.spelling, index, parameter.span)
            for slot in argument.layout.slots
            if slot.offset is not None and slot.size
        ]
    is_whole = function.buffer_size is not None
    title = "Argument buffer" if is_whole else "Argument buffer, as far as it is known"
    yield Strip(title, Unit.BYTE, _with_holes(runs), is_whole)


def _call(function: FunctionAbi) -> Iterator[Strip]:
    """Yields the registers and the stack of a call on AMDGPU. Other targets assign them later."""
    values: list[tuple[Location, Run]] = []
    result, last = function.result, len(function.arguments)
    if result and function.hidden_result:
        run = Run(0, 0, "&result", result.parameter.spelling, last, result.parameter.span)
        values.append((function.hidden_result, run))
    for index, argument in enumerate(function.arguments):
        passing, parameter = argument.passing, argument.parameter
        is_address = isinstance(passing, (InMemory, ByPointer)) and not isinstance(passing, ByVal)
        label = "&" * is_address + phrases.parameter_name(function, index)
        run = Run(0, 0, label, parameter.spelling, index, parameter.span)
        values.append((argument.location, run))
    placed = [(location.registers, run) for location, run in values if location.registers]
    registers = (run._replace(start=at.first, size=at.length) for at, run in placed if at.length)
    yield Strip("Registers", Unit.REGISTER, tuple(registers), function.is_complete)
    stack = [
        run._replace(start=at.stack_offset, size=at.stack_bytes)
        for at, run in placed
        if at.stack_bytes
    ]
    yield Strip("Stack", Unit.BYTE, _with_holes(stack), function.is_complete)
    if result and not function.hidden_result and (at := result.location.registers) and at.length:
        parameter = result.parameter
        run = Run(at.first, at.length, "result", parameter.spelling, last, parameter.span)
        yield Strip("Returned in", Unit.REGISTER, (run,), is_summary=False)


def _with_holes(runs: list[Run]) -> tuple[Run, ...]:
    taken = ((int(run.start * 8), int(run.size * 8)) for run in runs)
    holes = [Run(start // 8, size // 8, Role.HOLE.value) for start, size in gaps(taken)]
    return tuple(sorted(runs + holes, key=lambda run: run.start))
