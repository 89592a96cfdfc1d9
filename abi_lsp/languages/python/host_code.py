"""Finds the modules, look-ups and launches of a Python file."""

from typing import NamedTuple

from abi_lsp.languages.host_code import HostCode, HostLaunch, HostRequest, Lookup, Module
from abi_lsp.languages.python.files import Files
from abi_lsp.languages.python.footprints import CIRCULAR
from abi_lsp.languages.python.other_models import foreign_launches
from abi_lsp.languages.python.part_reader import PartReader
from abi_lsp.languages.python.reuse import Found, Part, parts_of, still_valid
from abi_lsp.languages.python.setters import at_enqueues
from abi_lsp.languages.python.syntax import FILE_WORDS
from abi_lsp.source.snapshot import Record

_KEPT_FILES = 8


class _Kept(NamedTuple):
    parts: list[Part]
    found: list[Found]
    record: Record


_kept: dict[object, _Kept] = {}


class PythonHostCode(HostCode):
    """Everything is read at once and in one order, so no answer depends on what is asked first."""

    def __init__(self, request: HostRequest) -> None:
        snapshot = request.snapshot.branch()
        request.snapshot.adopt(snapshot.record)
        files = Files(request._replace(snapshot=snapshot))
        reader, file = PartReader(files, request), files.analysed
        listed = list(parts_of(file.root))
        parts = [part for _, part in listed]
        spelt = tuple(map(file.spells, FILE_WORDS))
        key = request.path, request.host, request.surroundings.roots, spelt, *request.wrappers
        old: list[Found | None] = [None] * len(parts)
        kept = None if snapshot.is_plain else _kept.pop(key, None)
        if kept and snapshot.confirms(kept.record):
            old = still_valid(file.path, kept.parts, kept.found, parts)
            if any(old):
                snapshot.adopt(kept.record)
        found = [
            each or reader.read(node, part.bit)
            for each, (node, part) in zip(old, listed, strict=True)
        ]
        is_circular = any(
            not was and now.footprint & CIRCULAR for was, now in zip(old, found, strict=True)
        )
        is_mixed = is_circular and any(each and each.footprint & CIRCULAR for each in old)
        if is_mixed or (reader.has_run_out and any(old)):  # Then the order of reading matters.
            reader = PartReader(files, request)
            found = [reader.read(node, part.bit) for node, part in listed]
        if not (reader.has_run_out or snapshot.is_plain):
            _kept[key] = _Kept(parts, found, snapshot.record.flattened())
            if len(_kept) > _KEPT_FILES:
                del _kept[next(iter(_kept))]
        launches = [launch for each in found for launch in each.launches]
        self._launches = [*at_enqueues(launches, file, reader.local_size), *foreign_launches(file)]
        self._lookups = list(dict.fromkeys(lookup for each in found for lookup in each.lookups))
        launched = dict.fromkeys(module for each in found for module in each.launched)
        texts = {module.text for module in launched}
        made = (module for each in found for module in each.made if module.text not in texts)
        self._modules = [*launched, *dict.fromkeys(made)]
        self._modules += reader.loose_modules(self._modules)

    def modules(self) -> list[Module]:
        return self._modules

    def lookups(self) -> list[Lookup]:
        return self._lookups

    def launches(self) -> list[HostLaunch]:
        return self._launches
