"""Refuses a fix that would move bytes under a host which launches the kernel by its name."""

from collections.abc import Iterator, Mapping

from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.reading import FrontEndError, ParserCrash
from abi_lsp.languages.registry import DEVICE_SUFFIXES, SUFFIXES, support_for
from abi_lsp.project.reach import Reach
from abi_lsp.resources import limits
from abi_lsp.source.edits import Refusal
from gpu_abi.compare import compare_layouts
from gpu_abi.hosts.pairing import Pairing, Wanted
from gpu_abi.layout.members import type_layout
from gpu_abi.model.launches import Transport
from gpu_abi.model.types import Record, Type


def refuse_if_hosts_break(job: Job, reach: Reach, changed: Mapping[str, bytes]) -> None:
    """`changed` has the fixed texts. Files of GPU code share their types, and are searched."""
    buffers, hosts = reach.buffers_with(changed), 0
    for path in reach.files:
        if not path.endswith(SUFFIXES) or path.endswith(DEVICE_SUFFIXES):
            continue
        own = job._replace(path=path, text=reach.snapshot.read(path) or b"", is_named=False)
        before = _pairings(own._replace(unsaved=reach.snapshot.buffers))
        if not any(pairing.kernels for pairing in before):
            continue
        if (hosts := hosts + 1) > limits.SURVEYED_FILES:
            raise Refusal(f"more than {limits.SURVEYED_FILES} files launch kernels by their names")
        after = _pairings(own._replace(text=changed.get(path, own.text), unsaved=buffers))
        for old, new in zip(before, after, strict=False):
            if len(before) != len(after) or _is_broken(old, new):
                problem = "a launch by the kernel's name would still pass the old layout"
                raise reach.refusal_at(path, old.call.span.start, problem)


def _pairings(job: Job) -> list[Pairing]:
    try:
        analysis = Analysis(job._replace(includer_reports={}, unread_includers=0, is_saved=False))
        found = [] if analysis.language else analysis.host.pairings
    except ParserCrash:
        raise
    except FrontEndError:
        return []  # The search for uses has refused a file that matters and cannot be read.
    return [each for each in found if each.call.api.transport is not Transport.TYPED]


def _is_broken(old: Pairing, new: Pairing) -> bool:
    if len(old.takes) != len(new.takes):
        return True
    for before, after in zip(old.takes, new.takes, strict=True):
        if len(before.values) != len(after.values):
            return True
        for position, pair in enumerate(zip(before.values, after.values, strict=True)):
            if pair[0].parameter.name != pair[1].parameter.name:
                return True
            if any(_differ(*types) for types in _types(*pair)) and not _shares(
                new, position, pair[1]
            ):
                return True
    return False


def _types(old: Wanted, new: Wanted) -> Iterator[tuple[Type | None, Type | None]]:
    yield old.type, new.type
    yield old.element, new.element


def _differ(old: Type | None, new: Type | None) -> bool:
    if not (old and new):
        return bool(old or new)
    return bool(compare_layouts(type_layout(old), type_layout(new), is_strict=True))


def _shares(pairing: Pairing, position: int, wanted: Wanted) -> bool:
    """Returns whether the host's value is of the kernel's own struct, and so has moved with it."""
    record = wanted.element or wanted.type
    if not isinstance(record, Record) or not record.span:
        return False
    given = [a for a in pairing.call.arguments if a.position == position]
    types = [sent.type for argument in given for sent in argument.values]
    # A C host's buffer has no element type, but the search has seen its uses of the struct.
    is_searched = support_for(pairing.call.span.path) is support_for(record.span.path)
    return (bool(types) or is_searched) and all(
        type_.span == record.span if isinstance(type_, Record) else is_searched for type_ in types
    )
