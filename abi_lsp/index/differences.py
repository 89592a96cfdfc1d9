"""What differs between two states of one interface, down to the field."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from abi_lsp.index.interfaces import Interface, Value
from abi_lsp.resources import limits
from gpu_abi.compare import Aspect, Difference, changed_enumerators, compare_layouts
from gpu_abi.model.layouts import FunctionLayout, Role, TypeLayout
from gpu_abi.model.locations import Registers

BUILTIN_WORDS = frozenset(("*", "bool", "char", "short", "int", "long", "float", "double"))
_QUALIFIERS = frozenset(("const", "volatile", "restrict", "__restrict", "__restrict__", "__global"))


class Detail(NamedTuple):
    path: str  # Such as `params.gain`. Empty for the interface itself.
    aspect: str
    before: object
    after: object
    message: str


class _Pair(NamedTuple):
    label: str
    before: Value | None
    after: Value | None
    positions: tuple[int, int] = (0, 0)


def details_of(before: Interface, after: Interface) -> list[Detail]:
    """Returns what a host or a caller that was built for `before` would notice."""
    details = []
    if before.qualifier != after.qualifier:
        message = f"it was `{before.qualifier}` and is `{after.qualifier}`"
        details.append(Detail("", "qualifier", before.qualifier, after.qualifier, message))
    for label, old, new, (first, second) in _pairs(before, after):
        if not (old and new):
            message = f"`{label}` was removed" if old else f"`{label}` was added"
            details.append(Detail(label, Aspect.PRESENCE.value, bool(old), bool(new), message))
            continue
        own = list(_of_value(label, old, new, is_kernel=after.kind == "kernel"))
        if first != second and not any(
            each.path == label and each.aspect == "offset" for each in own
        ):
            message = f"`{label}` moved from position {first + 1} to {second + 1}"
            own.append(Detail(label, "position", first + 1, second + 1, message))
        details += own
    if not (details or before.linkage) and before.llvm and after.llvm and before.llvm != after.llvm:
        details.append(Detail("", "llvm", before.llvm, after.llvm, "its LLVM signature changed"))
    return details


def doubts_of(before: Interface, after: Interface) -> Iterator[tuple[Detail, bool]]:
    """Yields each value that cannot be compared, and whether anything hints at a change."""
    for label, old, new, _ in _pairs(before, after):
        if old and new and None in (modes := (old.layout.mode, new.layout.mode)):
            when = "now" if modes[0] else "in the base" if modes[1] else "on both sides"
            message = f"`{label}` is unknown {when}; `abi-lsp explain` says why"
            yield (
                Detail(label, "unknown", None, None, message),
                any(modes) or old.spelling != new.spelling,
            )
        elif old and new and not before.linkage and (held := new.layout.pointee or new.layout.type):
            is_plain = (
                old.spelling == new.spelling
                or _builtin(old.spelling) == _builtin(new.spelling) != frozenset()
            )
            if held.innermost.is_record or not is_plain:
                message = "the saved file lists no fields, so only sizes and places were compared"
                yield Detail(label, "unknown", None, None, message), False


def _pairs(before: Interface, after: Interface) -> Iterator[_Pair]:
    """Pairs the arguments by name, and those that were renamed by their order among the rest."""
    old, new = ([value.layout.name for value in each.values] for each in (before, after))
    once = {name for name, times in Counter(old).items() if name and times == new.count(name) == 1}
    partners = {new.index(name): old.index(name) for name in once}
    left = [at for at, name in enumerate(old) if name not in once]
    for at, value in enumerate(after.values):
        shift = at - max((n - o for n, o in partners.items() if n < at), default=0)
        if (
            at not in partners
            and (found := next((o for o in (at, shift) if o in left), None)) is not None
        ):
            partners[at] = found
            left.remove(found)
        label = new[at] or f"#{at + 1}"
        was = partners.get(at)
        yield _Pair(label, None if was is None else before.values[was], value, (was or 0, at))
    yield from (_Pair(old[at] or f"#{at + 1}", before.values[at], None) for at in left)
    if before.result or after.result:
        yield _Pair("return", before.result, after.result)


def _of_value(label: str, old: Value, new: Value, *, is_kernel: bool) -> Iterator[Detail]:
    left, right = old.layout, new.layout
    inside = list(_of_types(label, ".", left.type, right.type))
    yield from inside
    yield from (pointed := list(_of_types(f"*{label}", "->", left.pointee, right.pointee)))
    moved = [()] if inside or pointed else list[tuple[int, ...]]()
    for way, (path, after_type) in new.behind.items():
        # Once a struct has changed, its offsets no longer lead to the same pointers.
        if way in old.behind and not any(way[: len(each)] == each for each in moved):
            further = list(_of_types(f"*{label}{path}", "->", old.behind[way][1], after_type))
            moved += [way] * bool(further)
            yield from further
    places = (
        FunctionLayout(is_kernel, (each._replace(type=None),), None, None) for each in (left, right)
    )
    for aspect, before, after, _ in compare_layouts(*places):
        if aspect is Aspect.OFFSET:
            message = f"`{label}` moved from offset {before} to {after}"
        elif isinstance(before, Registers) and isinstance(after, Registers):
            before, after = _registers(before), _registers(after)
            message = f"`{label}` moved from {before} to {after}"
        elif aspect is Aspect.MODE:
            message = f"`{label}` was passed as `{before}` and is passed as `{after}`"
        elif inside:
            continue
        else:
            message = f"`{label}` took {before} bytes and takes {after}"
        yield Detail(label, aspect.value, before, after, message)
    if inside or not (left.type and right.type):
        return
    is_old_file = not left.type.encoding
    has_own_form = is_old_file or not is_kernel or right.offset is None
    if has_own_form and old.form and new.form and old.form != new.form:
        message = f"`{label}` was `{old.form}` and is `{new.form}`"
        yield Detail(label, "form", old.form, new.form, message)
    elif (
        is_old_file
        and len(words := {_builtin(old.spelling), _builtin(new.spelling)}) > 1
        and all(words)
    ):
        message = f"`{label}` changed from `{old.spelling}` to `{new.spelling}`"
        yield Detail(label, Aspect.ENCODING.value, old.spelling, new.spelling, message)


def _builtin(spelling: str) -> frozenset[str]:
    """Returns the words of a type that is written with C's own, and otherwise none."""
    words = frozenset(re.findall(r"\w+|\S", spelling)) - _QUALIFIERS
    return words if words - {"unsigned"} <= BUILTIN_WORDS else frozenset()


def _registers(taken: Registers) -> str:
    first, length, stack_offset, stack_bytes = taken
    places = [f"v{first}" + f"-v{first + length - 1}" * (length > 1)] * bool(length)
    return " + ".join(places + [f"stack {stack_offset}"] * bool(stack_bytes)) or "no register"


def _of_types(
    label: str, arrow: str, old: TypeLayout | None, new: TypeLayout | None
) -> Iterator[Detail]:
    found = compare_layouts(old, new, is_strict=True) if old and new else []
    if not (old and new and found) or _holds_the_same(old, new):
        return
    described = set()
    for difference in found:
        names = ".".join(member.name for member in difference.place.path if member.name)
        path = f"{label.removeprefix('*')}{arrow}{names}" if names else label
        # A new type explains its size, and a new size its alignment.
        if difference.place.types is None or path not in described:
            described |= {path} if difference.place.types else set()
            yield _detail(path, difference)


def _detail(path: str, difference: Difference) -> Detail:
    aspect, before, after, place = difference
    is_unnamed = place.path and not place.path[-1].name
    subject = f"a base or an anonymous member of `{path}`" if is_unnamed else f"`{path}`"
    if aspect is Aspect.PRESENCE:
        said = "was added" if after else "was removed"
    elif aspect is Aspect.ENUMERATOR:
        said = f"had `{before}`" + (f" and has `{after}`" if after else ", which was removed")
    elif aspect is Aspect.OFFSET and isinstance(before, int) and isinstance(after, int):
        if before % 8 or after % 8:
            return Detail(
                path, "bit offset", before, after, f"{subject} moved from bit {before} to {after}"
            )
        before, after = before // 8, after // 8
        said = f"moved from offset {before} to {after}"
    elif aspect is Aspect.ALIGN:
        said = f"was aligned to {before} and is aligned to {after}"
    else:
        unit = {Aspect.SIZE: " bytes", Aspect.WIDTH: " bits"}.get(aspect, "")
        said = f"changed from {before} to {after}{unit}"
    return Detail(path, aspect.value, before, after, f"{subject} {said}")


def _holds_the_same(old: TypeLayout, new: TypeLayout) -> bool:
    """Returns whether the same scalars are only grouped otherwise, as in a new base or wrapper."""
    if (old.size, old.align) != (new.size, new.align):
        return False
    ours, theirs = (list(islice(_scalars(t, 0, ()), limits.LISTED_FIELDS)) for t in (old, new))
    if len(ours) == limits.LISTED_FIELDS or [e[:3] for e in ours] != [e[:3] for e in theirs]:
        return False
    if any(any(changed_enumerators(a.type, b.type)) for a, b in zip(ours, theirs, strict=True)):
        return False
    # A name on both sides has to stand for the same bytes.
    before, after = _bytes_by_name(ours), _bytes_by_name(theirs)
    return all(before[name] == after[name] for name in before.keys() & after.keys())


class _Scalar(NamedTuple):
    bit_offset: int
    bits: int
    encoding: str
    path: tuple[str, ...]
    type: TypeLayout


def _scalars(type_: TypeLayout, start: int, path: tuple[str, ...]) -> Iterator[_Scalar]:
    if type_.is_record and type_.enumerators:  # One of Rust's, whose members follow.
        yield _Scalar(start, 0, "", path, type_)
    if type_.element and type_.element.size:
        for at in range(0, type_.size, type_.element.size):
            yield from _scalars(type_.element, start + at * 8, path)
    elif type_.is_record and (type_.encoding == "struct" or len(type_.members) > 1):
        for role, offset, bits, held, name, _ in type_.members:
            if held and role is Role.BIT_FIELD:
                yield _Scalar(start + offset, bits, held.encoding, (*path, name), held)
            elif held:
                yield from _scalars(held, start + offset, (*path, name) if name else path)
    else:
        yield _Scalar(start, type_.size * 8, type_.encoding, path, type_)


def _bytes_by_name(scalars: list[_Scalar]) -> dict[tuple[str, ...], set[int]]:
    """Keys them by each run of names in their paths."""
    found: dict[tuple[str, ...], set[int]] = {}
    for offset, _, _, path, _ in scalars:
        for end in range(1, len(path) + 1):
            for start in range(end):
                found.setdefault(path[start:end], set()).add(offset)
    return found
