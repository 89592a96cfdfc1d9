"""Finds the kernels that a look-up may mean, and the names that are in none of its modules."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from abi_lsp.analysis.modules import Modules, Unit, by_name
from abi_lsp.languages.host_code import Lookup, Module
from abi_lsp.languages.registry import RUN_TIME, SUFFIXES
from abi_lsp.project.workspace import project_root, source_files
from abi_lsp.resources import limits
from abi_lsp.source.searching import TextSearch
from abi_lsp.source.texts import HOLE, Text, pattern_of
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.launches import Api
from gpu_abi.model.source import Span
from gpu_abi.rules import unknown_kernel
from gpu_abi.rules.finding import Finding

_MIN_KNOWN = 3  # Characters of a pattern, to search the project for it.
_PLAIN_NAME = re.compile(rb"(?!_Z)\w+")
_ANY = r"[\w:<>,*]*"


class Found(NamedTuple):
    kernels: tuple[FunctionAbi, ...] = ()
    reason: str = ""  # Why there are none.
    is_blind: bool = False  # There was no way to look.


class KernelSearch:
    def __init__(
        self, modules: Modules, own: Callable[[], Sequence[FunctionAbi]], embedded: Sequence[Unit]
    ) -> None:
        """`own` gives the host file's own kernels, and `embedded` its strings."""
        self._modules = modules
        self._request = modules.request
        self._own = own
        self._embedded = embedded
        self._found: dict[tuple[bytes, tuple[Module, ...], Api, bool], Found] = {}
        self._placed: dict[Unit, dict[int, FunctionAbi]] = {}

    def find(self, name: Text, lookup: Lookup) -> Found:
        key = name.data, lookup.modules, lookup.api, lookup.may_be_absent
        if key not in self._found:
            self._found[key] = self._find(name, lookup)
        return self._found[key]

    def knows(self, name: Text, lookup: Lookup) -> bool:
        """Returns whether finding it reads no more than its own modules."""
        key = name.data, lookup.modules, lookup.api, lookup.may_be_absent
        return bool(lookup.modules) or key in self._found

    def wrong_names(self, lookup: Lookup) -> Iterator[Finding]:
        """Yields a finding for each name that surely fails."""
        units = self._units(lookup.modules)
        for name in lookup.names if lookup.must_succeed and units else ():
            span = name.span_of()
            span = span if span and span.path == self._request.path else lookup.span
            if not name.has_holes and (finding := self._wrong_name(name, span, lookup, units)):
                yield finding

    def _wrong_name(
        self, name: Text, span: Span, lookup: Lookup, units: Sequence[Unit]
    ) -> Finding | None:
        is_guess = any(module.is_guess for module in lookup.modules)
        if signatures := [kernel.signature for kernel in self._matches(name, units)]:
            is_lowered = any(module.name_expressions for module in lookup.modules)
            is_sure = not (is_guess or is_lowered or lookup.api.is_opencl) and all(
                map(_is_whole, units)
            )
            symbols = [signature.symbol or "" for signature in signatures]
            is_mangled = all(each.startswith("_Z") and each != name.shown for each in symbols)
            return (
                unknown_kernel.mangled(name.shown, span, signatures[0])
                if is_sure and is_mangled
                else None
            )
        if not _PLAIN_NAME.fullmatch(name.data) or not all(unit.kernels for unit in units):
            return None
        for path, text, build in (unit.source for unit in units):
            # A macro of the options may name a kernel.
            whole = b"\n".join([text.data, *map(os.fsencode, build.words if build else ())])
            if HOLE.search(whole) or RUN_TIME.may_define(self._request, path, whole, name.data):
                return None
        if any(module.has_unknown_options for module in lookup.modules) or (
            is_guess and self._in_project(name, lookup.api).kernels
        ):
            return None
        path = units[0].source.path
        is_one_file = len(units) == 1 and self._request.snapshot.is_file(path)
        module = f"`{PurePath(path).name}`" if is_one_file else "its module"
        others = [self._place(unit, kernel).signature for unit in units for kernel in unit.kernels]
        return unknown_kernel.absent(name.shown, span, module, others)

    def _find(self, name: Text, lookup: Lookup) -> Found:
        if _are_too_many(lookup.modules):
            return Found((), f"its module may be any of over {limits.MODULE_FILES} files", True)
        units = self._units(lookup.modules)
        if kernels := self._in_modules(name, lookup.modules):
            return Found(kernels)
        if not units or (
            any(each.is_guess for each in lookup.modules) and not lookup.may_be_absent
        ):
            return self._in_project(name, lookup.api)
        for unit in units:
            if reason := _why_unlisted(name, unit):
                return Found((), reason, is_blind=bool(unit.contents.failure))
        return Found(reason="its kernel is not among those listed for its module")

    def _in_modules(self, name: Text, modules: Sequence[Module]) -> tuple[FunctionAbi, ...]:
        if kernels := self._matches(name, self._units(modules)):
            return kernels
        pattern, newer = _bare_pattern(name), list[Module | None]()
        for module in modules:
            sources = [unit.source for unit in self._units([module])]
            if any(pattern.search(source.text.data) for source in sources):
                newer.append(RUN_TIME.for_newest_gpu(module, sources))
        return self._matches(name, self._units(list(filter(None, newer))))

    def _units(self, modules: Sequence[Module]) -> list[Unit]:
        read = () if _are_too_many(modules) else modules
        return [unit for module in read for unit in self._modules.units(module)]

    def _matches(self, name: Text, units: Sequence[Unit]) -> tuple[FunctionAbi, ...]:
        return tuple(
            self._place(unit, kernel) for unit in units for kernel in _named(name, unit.by_name)
        )

    def _place(self, unit: Unit, kernel: FunctionAbi) -> FunctionAbi:
        placed = self._placed.setdefault(unit, {})
        if id(kernel) not in placed:
            placed[id(kernel)] = unit.placed(kernel)
        return placed[id(kernel)]

    def _in_project(self, name: Text, api: Api) -> Found:
        """Searches the file itself, and then ever wider folders, until one has the kernel."""

        def suited(kernels: Sequence[FunctionAbi]) -> tuple[FunctionAbi, ...]:
            return tuple(k for k in kernels if api.may_launch(k.signature.language))

        if len(HOLE.sub(b"", _bare(name))) < (_MIN_KNOWN if name.has_holes else 1):
            return Found((), "neither the kernel's name nor its module is known", True)
        pattern = _bare_pattern(name)
        # A string that is given its kernel's whole name at run time would fit any name.
        embedded = [u for u in self._embedded if pattern.search(u.source.text.data)]
        own = _named(name, self._own_by_name)
        if kernels := suited((*own, *self._matches(name, embedded))):
            return Found(kernels)
        written_or_pasted = re.compile(b"|".join([pattern.pattern, *_pastings(name)]))
        for paths in self._rings:
            spelling = self._search.matching(paths, written_or_pasted)
            files = [path for path, text in spelling if RUN_TIME.may_hold(path, text, pattern)]
            if len(files) > limits.MODULE_FILES:
                return Found((), f"over {limits.MODULE_FILES} files may have its kernel", True)
            modules = [Module(files=(path,)) for path in files]
            found = {module: self._in_modules(name, [module]) for module in modules}
            for unit in self._units([module for module in modules if not found[module]]):
                if reason := _why_unlisted(name, unit):
                    return Found((), reason, is_blind=True)
            if kernels := suited([kernel for each in found.values() for kernel in each]):
                return Found(kernels)
        return Found(reason="no kernel of that name was found in the project")

    @cached_property
    def _search(self) -> TextSearch:
        return TextSearch(self._request.snapshot)

    @cached_property
    def _own_by_name(self) -> dict[str, list[FunctionAbi]]:
        return by_name(self._own())

    @cached_property
    def _rings(self) -> list[list[str]]:
        """The project's other files, by how many folders they share with the host's."""
        snapshot, host = self._request.snapshot, self._request.path
        root = project_root(snapshot, host, self._request.surroundings.roots, None)
        folders = [str(each).rstrip(os.sep) + os.sep for each in PurePath(host).parents]
        rings: list[list[str]] = [[] for _ in folders]
        for path in source_files(snapshot, root, SUFFIXES):
            if path != host:
                ring = next(at for at, folder in enumerate(folders) if path.startswith(folder))
                rings[ring].append(snapshot.real_path(path))
        return list(filter(None, rings))


def _why_unlisted(name: Text, unit: Unit) -> str:
    """Returns why the unit may define the kernel, although it lists none of that name."""
    report, pattern = unit.contents.report, _bare_pattern(name)
    if unit.contents.failure:
        return f"its module could not be read: {unit.contents.failure}"
    for kernel in report.switched_off:
        if pattern.fullmatch(kernel.name.encode(errors="replace")):
            return f"its kernel is switched off by `{kernel.condition}`"
    is_listed = any(
        pattern.fullmatch(f.signature.bare_name.encode(errors="replace")) for f in report.functions
    )
    head = rb"\bvoid\s+(?:%b)\s*\([^;{]*\{" % pattern.pattern
    if report.gaps and not is_listed and re.search(head, unit.source.text.data):
        return f"an error may hide its kernel: {unit.placed(unit.contents.remarks).gaps[0].reason}"
    return ""


def _bare(name: Text) -> bytes:
    return name.data.partition(b"<")[0].rpartition(b"::")[2].removeprefix(b"&")


def _bare_pattern(name: Text) -> re.Pattern[bytes]:
    return re.compile(pattern_of(_bare(name), r"\w*").pattern.encode())


def _pastings(name: Text) -> Iterator[bytes]:
    """Yields a pattern for each way in which a macro may paste the name at an underscore."""
    start = HOLE.split(_bare(name))[0][:200]
    cuts = (at + kept for at, byte in enumerate(start) if byte == ord("_") for kept in (0, 1))
    return (re.escape(start[:cut]) + rb"\s*##" for cut in cuts if cut >= _MIN_KNOWN)


def _are_too_many(modules: Sequence[Module]) -> bool:
    return sum(len(module.files) or 1 for module in modules) > limits.MODULE_FILES


def _is_whole(unit: Unit) -> bool:
    """Returns whether the listed kernels are all that it has, in any build."""
    report = unit.contents.report
    return not (unit.is_open or report.gaps or report.switched_off)


def _named(name: Text, kernels: dict[str, list[FunctionAbi]]) -> list[FunctionAbi]:
    """A name with template arguments that no instance spells alike may mean any instance."""
    full = name.data.replace(b" ", b"").removeprefix(b"&")
    for data in dict.fromkeys((full, full.partition(b"<")[0])):
        if exact := kernels.get(data.decode(errors="replace")):
            return exact
        if HOLE.search(data):
            pattern = pattern_of(data, _ANY)
            matches = (each for key in filter(pattern.fullmatch, kernels) for each in kernels[key])
        else:  # The kernel's own name may have the holes.
            keys = (key for key in kernels if HOLE.search(key.encode(errors="replace")))
            shown = data.decode(errors="replace")
            fitting = (k for k in keys if pattern_of(k.encode(), _ANY).fullmatch(shown))
            matches = (each for key in fitting for each in kernels[key])
        if found := list({id(each): each for each in matches}.values()):
            return found
    return []
