"""Buffers, structs and registers as labelled runs, for the editors to draw."""

from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import islice, pairwise
from typing import NamedTuple

from abi_lsp.languages.interface import NamedType, ParameterOf, Subject
from abi_lsp.present import function_cards, phrases
from abi_lsp.present.card import and_more
from abi_lsp.present.hovers import TargetIndex
from abi_lsp.present.names import short_name
from abi_lsp.present.record_cards import amount, layout_summary
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.layout.holes import HOLE, extents
from gpu_abi.model.passing import ByPointer, ByVal, InMemory
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Base, Record
from gpu_abi.placement.locations import Location

_MAX_RUNS = 400
_SUBJECT_WIDTH = 140


class Unit(Enum):
    BYTE = "byte"
    REGISTER = "register"


class Run(NamedTuple):
    """In its strip's unit. Only bit-fields have fractions."""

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


class ByteMap(NamedTuple):
    subject: str
    target: str
    verdict: str
    strips: tuple[Strip, ...]
    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()


def byte_map(target: TargetIndex, subject: Subject) -> ByteMap | None:
    """A parameter is shown within its function."""
    match subject:
        case ParameterOf(signature=signature) | (Signature() as signature):
            return function_map(target.function(signature))
        case NamedType(name, Record() as record):
            return record_map(name, record, target.toolchain.target.name)
        case _:
            return None


def merged(maps: Iterable[ByteMap]) -> list[ByteMap]:
    """One map for the targets that agree, and then one for the instantiations that do."""
    subjects: dict[str, dict[ByteMap, dict[str, None]]] = {}
    for each in maps:
        name, _, compiler = each.target.partition(" · ")
        columns = subjects.setdefault(each.subject, {})
        columns.setdefault(each._replace(subject="", target=compiler), {})[name] = None
    alike: dict[tuple[ByteMap, ...], list[str]] = {}
    for subject, columns in sorted(subjects.items()):
        named = (
            each._replace(target=" · ".join(filter(None, [", ".join(names), each.target])))
            for each, names in columns.items()
        )
        alike.setdefault(tuple(named), []).append(subject)
    return [
        each._replace(subject=and_more(short_name(first, _SUBJECT_WIDTH), len(others)))
        for shared, (first, *others) in alike.items()
        for each in shared
    ]


def function_map(function: FunctionAbi) -> ByteMap:
    strips = _buffer(function) if function.signature.is_kernel else _call(function)
    entries = [
        _entry(function, argument, phrases.parameter_name(function, index), index)
        for index, argument in enumerate(function.arguments)
    ]
    if function.result:
        entries.append(_entry(function, function.result, "returns", len(entries)))
    return ByteMap(
        f"{phrases.kind_name(function)} `{function.signature.qualified_name}`",
        " · ".join(phrases.toolchain_title(function.toolchain)),
        function_cards.verdict(function),
        tuple(strip for strip in strips if strip.runs),
        tuple(entries),
        tuple(function_cards.notes(function)),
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
    member = 0
    for bit_offset, bits, content in extents(record):
        start, size = bit_offset / 8, bits / 8
        if content == HOLE:
            yield Run(start, size, "padding")
            continue
        if isinstance(content, str):
            yield Run(start, size, content, "", member)
        elif isinstance(content, Base):
            yield Run(start, size, content.record.name, "base", member, content.record.span)
        else:
            label = content.name or "(anonymous)"
            yield Run(start, size, label, content.spelling, member, content.span)
        member += 1


def _extent(start: float, size: float) -> str:
    byte, bit = divmod(round(start * 8), 8)
    return f"{amount(round(size * 8))} at {byte}" + (f":{bit}" if bit else "")


def _entry(function: FunctionAbi, value: Argument, label: str, member: int) -> Entry:
    place, location = phrases.passed_as(function, value), value.location
    if function.signature.is_kernel and location.offset is not None and location.size:
        place = f"{_extent(location.offset, location.size)}, {place}"
    parameter = value.parameter
    return Entry(label, parameter.spelling, place, member, parameter.span, value.passing.reason)


def _buffer(function: FunctionAbi) -> Iterator[Strip]:
    runs = []
    for index, argument in enumerate(function.arguments):
        label, parameter = phrases.parameter_name(function, index), argument.parameter
        runs += [
            Run(slot.offset, slot.size, label, parameter.spelling, index, parameter.span)
            for slot in argument.location.parts or [argument.location]
            if slot.offset is not None and slot.size
        ]
    is_whole = function.buffer_size is not None
    title = "Argument buffer" if is_whole else "Argument buffer, as far as it is known"
    yield Strip(title, Unit.BYTE, _with_holes(runs), is_whole)


def _call(function: FunctionAbi) -> Iterator[Strip]:
    """Only AMDGPU has registers to show: PTX and SPIR-V leave them to a later compiler."""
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
    filled: list[Run] = []
    end = 0.0
    for run in sorted(runs, key=lambda run: run.start):
        if run.start > end:
            filled.append(Run(end, run.start - end, "padding"))
        filled.append(run)
        end = max(end, run.start + run.size)
    return tuple(filled)
