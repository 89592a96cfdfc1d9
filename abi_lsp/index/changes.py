"""Pairs the interfaces of two states of a project, and says what has become of each."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from abi_lsp.index.differences import BUILTIN_WORDS, Detail, details_of, doubts_of
from abi_lsp.index.interfaces import Interface, Value
from gpu_abi.symbols import differ_only_in_names

_LAMBDA_PLACE = re.compile(r"(?<= at )[^()]*?:\d+:\d+(?=\))")
_WORD = re.compile(r"\b[^\W\d]\w*")


class Status(Enum):
    CHANGED = "changed"
    REMOVED = "removed"
    UNKNOWN = "unknown"  # It may have changed.
    RENAMED = "renamed"  # Only the name of a type, which is a part of the symbol.
    ADDED = "added"
    PARTLY_COMPARED = "partly compared"  # Nothing that is known has changed.
    UNCHANGED = "unchanged"

    @property
    def is_breaking(self) -> bool:
        return self in (Status.CHANGED, Status.REMOVED)


class Change(NamedTuple):
    status: Status
    interface: Interface  # Today's, unless it is gone.
    details: tuple[Detail, ...] = ()
    targets: tuple[str, ...] = ()


# Each is tried on all that the earlier ones left, so that a namesake never takes a better match.
_KEYS: Sequence[Callable[[Interface], tuple[object, ...]]] = (
    lambda each: (each.symbol, each.defined_in, each.file, each.target),
    lambda each: (_placeless(each), each.defined_in, each.file, each.target, _spellings(each)),
    lambda each: (each.symbol, each.defined_in, each.target),
    lambda each: (_placeless(each), each.defined_in, each.target),
    lambda each: (each.symbol, each.target),
    lambda each: (each.symbol, each.triple),
    lambda each: (_placeless(each), each.target),
    lambda each: (_placeless(each), each.triple),
    lambda each: (_without_type_names(each), each.defined_in, each.target, _sizes(each)),
    lambda each: (_without_type_names(each), each.defined_in, each.target),
)


def changes_between(
    earlier: Iterable[Interface],
    later: Iterable[Interface],
    *,
    unread: Collection[str] = (),
    partial: Mapping[str, bool] = {},
) -> list[Change]:
    """`unread` files have no answers on one side. Today, errors may hide something in the `partial`
    ones, for which it says whether those errors are new.
    """
    old, new = _distinct(earlier), _distinct(later)
    pairs, unpaired = _pairs(old, new)
    twins = defaultdict(list)
    for each in new:
        twins[_identity(each)].append(each)
    paired = {_identity(each) for each in pairs.values()}
    changes: list[Change] = []
    for at, before in enumerate(old):
        # Without a partner of its own, it may have lost only one of its builds or targets.
        others = twins[_identity(before)]
        if after := pairs.get(at) or next((e for e in others if e.triple == before.triple), None):
            changes += _compared(before, after)
        elif others and _identity(before) not in paired:
            changes += _unknown(
                before, f"it was read for {before.target}, and now for {others[0].target}"
            )
        elif not others and _is_relied_on(before) and before.file not in unread:
            changes += _gone(before, partial)
    known = paired | set(map(_identity, old))
    by_target = {(_identity(each), each.target): each for each in old}
    is_old_release = bool(old) and not any(each.linkage for each in old)
    for each in unpaired:
        is_own = each.kind != "device symbol" and not each.is_from_header
        if twin := by_target.get((_identity(each), each.target)):  # Its builds no longer agree.
            changes += _compared(twin, each)
        elif _is_relied_on(each) and _identity(each) not in known and each.file not in unread:
            changes += [Change(Status.ADDED, each)] * (is_own or not is_old_release)
    return _merged(changes)


def with_symbols_in_use(
    changes: Iterable[Change], use_of: Callable[[str], str | None]
) -> list[Change]:
    """Makes a renamed type a breaking change where `use_of` says what needs the old symbol."""

    def revised(change: Change) -> Change:
        old = next((each.before for each in change.details if each.aspect == "symbol"), None)
        if change.status.is_breaking or not old or not (use := use_of(str(old))):
            return change
        detail = Detail("", "use", old, None, use)
        return change._replace(status=Status.CHANGED, details=(*change.details, detail))

    return _gravest_first(map(revised, changes))


def _identity(interface: Interface) -> object:
    """Returns what it has in common with itself on other targets and in other includers."""
    return interface.kind, interface.name, interface.defined_in, _spellings(interface)


def _placeless(interface: Interface) -> str:
    return _LAMBDA_PLACE.sub("", interface.name)


def _without_type_names(interface: Interface) -> str:
    """Returns `k<#, 4>` for `k<Params, 4>(Params)`, whatever the struct is called."""
    name, bracket, arguments = _placeless(interface).partition("<")
    own = {
        w
        for value in interface.values
        if _is_of_users_type(value)
        for w in _WORD.findall(value.spelling)
    }
    own -= BUILTIN_WORDS | {"unsigned", "signed", "true", "false"}
    return name + bracket + _WORD.sub(lambda word: "#" if word[0] in own else word[0], arguments)


def _is_of_users_type(value: Value) -> bool:
    held = value.layout.pointee or value.layout.type
    return bool(held and (held.encoding == "struct" or held.enumerators))


def _sizes(interface: Interface) -> tuple[int | None, ...]:
    return tuple(value.layout.size for value in interface.values)


def _spellings(interface: Interface) -> tuple[str, ...]:
    return tuple(_LAMBDA_PLACE.sub("", value.spelling) for value in interface.values)


def _is_relied_on(interface: Interface) -> bool:
    """Returns whether code that is compiled apart can reach it. A host can launch any kernel."""
    return interface.kind != "device function" or interface.linkage in ("exported", "")


def _distinct(interfaces: Iterable[Interface]) -> list[Interface]:
    """Drops the repeats of a header's interfaces, and the declarations of what is defined."""
    kept: dict[object, list[Interface]] = defaultdict(list)
    for each in sorted(interfaces, key=lambda each: each.is_from_header):
        alike = kept[_identity(each), each.symbol, each.target]
        if all(details_of(other, each) for other in alike):
            alike.append(each)
    found = [each for alike in kept.values() for each in alike]
    defined = {each.symbol for each in found if each.linkage != "declared"} - {None}
    return [each for each in found if each.linkage != "declared" or each.symbol not in defined]


def _pairs(
    old: Sequence[Interface], new: Sequence[Interface]
) -> tuple[dict[int, Interface], list[Interface]]:
    """Returns the partner of each position in `old` that has one, and the rest of `new`."""
    pairs, left = dict[int, Interface](), dict(enumerate(new))
    for key_of in _KEYS:
        waiting = defaultdict(list)
        for at, each in reversed(left.items()):
            waiting[each.kind, key_of(each)].append(at)
        for at, each in enumerate(old):
            if at not in pairs and (key := key_of(each))[0] and waiting[each.kind, key]:
                pairs[at] = left.pop(waiting[each.kind, key].pop())
    return pairs, list(left.values())


def _unknown(interface: Interface, why: str) -> Iterator[Change]:
    if _is_relied_on(interface):
        yield Change(Status.UNKNOWN, interface, (Detail("", "unknown", None, None, why),))


def _gone(before: Interface, partial: Mapping[str, bool]) -> Iterator[Change]:
    if before.kind == "device symbol" and before.is_from_header:
        why = "the file no longer uses it; name its header too"
        yield Change(Status.PARTLY_COMPARED, before, (Detail("", "unknown", None, None, why),))
    elif before.file in partial and (partial[before.file] or before.linkage == "inline"):
        yield from _unknown(before, "it is no longer listed, but an error may hide it")
    elif before.linkage or before.kind == "kernel":
        yield Change(Status.REMOVED, before)
    elif before.symbol:
        why = "it is gone, and the saved file does not say whether it was exported"
        yield Change(Status.PARTLY_COMPARED, before, (Detail("", "unknown", None, None, why),))


def _compared(before: Interface, after: Interface) -> Iterator[Change]:
    if not _is_relied_on(before) or not (before.linkage or _is_relied_on(after)):
        yield from [Change(Status.ADDED, after)] * _is_relied_on(after)
        return
    details = details_of(before, after)
    is_known = all(value.layout.mode for value in (*after.values, after.result) if value)
    if before.linkage == "exported" and after.linkage not in ("exported", "declared") and is_known:
        if after.kind == "device function" or after.linkage == "internal":
            message = f"it is no longer exported, but {after.linkage}"
            details.append(Detail("", "linkage", before.linkage, after.linkage, message))
    if details and before.compiler != after.compiler:
        message = f"it was read for {before.compiler}, and now for {after.compiler}"
        details.append(Detail("", "compiler", before.compiler, after.compiler, message))
    status = Status.CHANGED if details else Status.UNCHANGED
    old, new = before.symbol, after.symbol
    # Earlier releases spelt some symbols wrongly.
    is_comparable = before.linkage or _spellings(before) != _spellings(after)
    if old and new and old != new and is_comparable and not details:
        status = Status.RENAMED if differ_only_in_names(old, new) else Status.CHANGED
        details.append(Detail("", "symbol", old, new, f"its symbol was `{old}` and is `{new}`"))
    if not status.is_breaking and (doubts := list(doubts_of(before, after))):
        is_suspect = any(is_edited for _, is_edited in doubts)
        status = Status.UNKNOWN if is_suspect else Status.PARTLY_COMPARED
        details += [detail for detail, _ in doubts]
    yield Change(status, after, tuple(details))


def _merged(changes: Iterable[Change]) -> list[Change]:
    """Says once what holds on several targets."""
    targets: dict[object, tuple[Change, dict[str, None]]] = {}
    for change in changes:
        each = change.interface
        key = change.status, change.details, _identity(each)
        targets.setdefault(key, (change, {}))[1][each.target] = None
    return _gravest_first(each._replace(targets=tuple(names)) for each, names in targets.values())


def _gravest_first(changes: Iterable[Change]) -> list[Change]:
    order = {status: position for position, status in enumerate(Status)}
    return sorted(changes, key=lambda c: (order[c.status], c.interface.file, c.interface.line))
