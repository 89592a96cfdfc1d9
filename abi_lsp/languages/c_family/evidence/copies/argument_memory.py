"""Follows the reads and writes of a kernel's struct arguments, and finds those that need memory."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from abi_lsp.languages.c_family.evidence.copies.abstract_values import (
    Object,
    Place,
    Value,
    Variable,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from gpu_abi.model.evidence import CopyCause, ForcedCopy

_LITTLE_WORK = 4  # Too little for ptxas to find registers worth it.
MUCH_WORK = 100  # What a loop or a call that is not followed adds to `Memory.other_work`.


class Access(NamedTuple):
    place: Place
    type: cx.Type
    cursor: cx.Cursor  # In the kernel's own body.
    depth: int  # How many branches and loops are around it.
    decided: Sequence[Variable]  # What those branches make constant.
    value: Value = None  # That is stored, or was loaded.
    is_update: bool = False  # The write reads too, as `+=` does.
    is_copied: bool = False  # The write was to the original, before this copy was made.
    is_conditional: bool = False  # The write may not have happened.


class Need(NamedTuple):
    object: Object
    copy: ForcedCopy
    changed: Place | None = None  # The fixed place whose change causes it.
    read: Access | None = None  # The read that causes it.


Writes = Mapping[Hashable, Access]  # The last to each place, in order.


class Memory:
    def __init__(self, unit: Unit) -> None:
        self.needs: list[Need] = []
        self.reads: list[Access] = []
        self.writes: Writes = {}  # That may have happened by now.
        self.written: set[Object] = set()
        self.other_work = 0  # About as many instructions as the kernel has, copies apart.
        self._little_work: dict[Object, int] = {}  # Where it is not `_LITTLE_WORK`.
        self._unused: set[int] = set()  # The identities of some of `reads`.
        self._unit = unit

    def write(self, access: Access) -> None:
        key = access.place.key
        self.writes = {k: w for k, w in self.writes.items() if k != key} | {key: access}
        self.written.add(access.place.object)
        if access.is_update and _needs_memory(access.place) and not access.is_copied:
            self._little_work[access.place.object] = 5 * _LITTLE_WORK  # It takes two accesses.
        # What was read only to say where to write is as dead as the write may be.
        last = self.reads[-1] if self.reads else None
        if last and last.value in access.place.indexes:
            self._unused.add(id(last))

    def read(self, access: Access) -> Value:
        """Returns the value, and notes why the argument buffer or a register cannot supply it."""
        found = len(self.needs)
        self.reads.append(read := access._replace(value=self._load(access)))
        self.needs[found:] = [need._replace(read=read) for need in self.needs[found:]]
        return read.value

    def _load(self, access: Access) -> Value:
        place = access.place
        writes = [each for each in self.writes.values() if each.place.object is place.object]
        loaded = Variable(hash(place.key), any(index.is_counter for index in place.indexes))
        is_indexed = _needs_memory(place)
        # In a branch that decides where a write went, an optimiser may know what is read.
        is_decided = any(_are_related(each.place.indexes, access.decided) for each in writes)
        if is_decided and (is_indexed or None in place.path):
            return loaded
        for write in reversed(writes):
            if write.place.key == place.key:
                return write.value
            is_indexed_write = _needs_memory(write.place) and not write.is_copied
            is_changed = is_indexed and place.key not in self.writes
            is_changed &= _needs_memory(write.place) or not write.place.indexes
            # ptxas forwards words from one copy to the next.
            is_changed &= not write.is_copied or cx.size_of(access.type) != 4
            if is_changed or (is_indexed_write and not _may_be_out_of_reach(place, write.place)):
                self._note_read_after(write, access)
        if is_indexed:
            self.need(place.object.copied_by or CopyCause.INDEXED_READ, access)
        return loaded

    def copy(self, place: Place, size: int, *, is_held: bool) -> Place:
        """Returns a new object with the same history. `is_held` makes it a part of another."""
        original = place.object
        cause = CopyCause.HELD_COPY if is_held else CopyCause.PLAIN_COPY
        copy = Object(original.position, size, cause)
        for write in self.writes.values():
            if write.place.object is original and write.place.path[: len(place.path)] == place.path:
                self.write(write._replace(place=write.place._replace(object=copy), is_copied=True))
        return Place(copy, place.path)

    def need(self, cause: CopyCause, access: Access, *, is_simplified: bool = False) -> None:
        place = access.place
        # A struct is moved in pieces, which may well be words.
        size = 4 if access.type.kind == TypeKind.RECORD else cx.size_of(access.type)
        copy = ForcedCopy(
            place.object.position,
            self._unit.extent(access.cursor),
            cause,
            place.object.size,
            is_of_copy=place.object.copied_by is not None,
            array_bytes=place.array_bytes,
            value_bytes=size,
            is_repeated=any(index.is_counter for index in place.indexes),
            is_simplified=is_simplified,
        )
        self.needs.append(Need(place.object, copy))

    def need_for_call(self, access: Access, callee: cx.Cursor, *, is_read: bool) -> None:
        self.need(CopyCause.CALL, access, is_simplified=not is_read)
        need = self.needs.pop()
        is_inline = bool(cx.is_inline(callee) or cx.template_of(callee).node)
        copy = need.copy._replace(callee=cx.spelling(callee), is_callee_inline=is_inline)
        self.needs.append(need._replace(copy=copy))

    def forced_copies(self) -> list[ForcedCopy]:
        read = {access.place.key for access in self.reads if id(access) not in self._unused}
        found = (
            copy._replace(
                is_written=each in self.written,
                is_in_short_kernel=self.other_work <= self._little_work.get(each, _LITTLE_WORK),
                is_simplified=copy.is_simplified or bool(changed and changed.key not in read),
            )
            for each, copy, changed, cause in self.needs
            if id(cause) not in self._unused
        )
        return list(dict.fromkeys(found))

    def _note_read_after(self, write: Access, read: Access) -> None:
        if write.place.indexes:
            self.need(CopyCause.INDEXED_WRITE, write)
        else:
            self.need(CopyCause.CHANGED, read._replace(cursor=write.cursor))
        target, copy, *_ = self.needs.pop()
        indexes = (*write.place.indexes, *read.place.indexes)
        is_masked = not write.is_update and any(index.is_masked for index in indexes)
        is_neighbour = len(indexes) == 2 and indexes[0].identity == indexes[1].identity
        # A condition may show how far apart they are.
        if write.depth or read.depth:
            is_neighbour |= _are_related(write.place.indexes, read.place.indexes)
        if read.depth and not write.place.indexes:
            is_neighbour = not any(index.is_counter for index in indexes)
        copy = copy._replace(
            is_read_indexed=bool(read.place.indexes),
            is_read_alike=_array_of(write.place) == _array_of(read.place) and not is_neighbour,
            is_repeated=any(index.is_counter for index in indexes),
            is_always_both=len(indexes) > 1 and not (write.is_conditional or read.depth),
            is_simplified=write.is_conditional
            or write.depth != read.depth
            or is_masked
            or is_neighbour
            or write.value in read.place.indexes,
        )
        self.needs.append(Need(target, copy, None if write.place.indexes else write.place))


def _needs_memory(place: Place) -> bool:
    """An index with two values or so becomes a choice between registers."""
    return not all(index.is_narrow for index in place.indexes)


def _may_be_out_of_reach(read: Place, written: Place) -> bool:
    """Returns whether the range of an index may show that the write misses another field."""
    is_other_field = not read.indexes and _array_of(written) != _array_of(read)
    return is_other_field and any(i.is_ranged and not i.is_counter for i in written.indexes)


def _are_related(ours: Sequence[Variable], theirs: Sequence[Variable]) -> bool:
    return any(one.is_related_to(other) for one in ours for other in theirs)


def _array_of(place: Place) -> list[Hashable]:
    """Returns the path without its indexes."""
    return [step for step in place.path if isinstance(step, int)]


def joined(histories: Sequence[Writes]) -> Writes:
    """Returns the writes that may have happened after any one of several ways."""
    writes: dict[Hashable, Access] = {}
    for history in histories:
        for key, write in history.items():
            is_certain = all(key in other for other in histories)
            writes.pop(key, None)
            writes[key] = write if is_certain else write._replace(is_conditional=True)
    return writes
