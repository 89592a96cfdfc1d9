"""Parses a request once: whole, or from a precompiled header where that gives the same result."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.errors import Error, ErrorKind
from abi_lsp.languages.c_family.libclang.installed import is_installed_header
from abi_lsp.languages.c_family.libclang.kernels import defined_kernels
from abi_lsp.languages.c_family.libclang.unit import Inclusion, Rejected, Unit
from abi_lsp.languages.c_family.parse.arguments import PRELUDE, Invocation
from abi_lsp.languages.c_family.parse.hoisting import Hoisted, hoistings
from abi_lsp.languages.c_family.parse.lookups import Lookups
from abi_lsp.languages.c_family.parse.macros import Macros
from abi_lsp.languages.c_family.parse.precompiled import Precompiled, part_texts, precompiled
from abi_lsp.languages.c_family.parse.void_heads import Term
from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.reading import FrontEndError, ParseRequest
from abi_lsp.resources.interruption import stop_if_requested
from gpu_abi.model.source import Span

_Placed = TypeVar("_Placed", Error, Inclusion)
_NO_HEADER = Precompiled("")


class DoubtfulHead(NamedTuple):
    """A function's head from which unknown macros were left out, with its linkage perhaps."""

    macro: Term  # The first.
    written_name: str  # If one makes the name, as in `NAME(scale)`.
    parameters_macro: Term | None  # If one starts the parameters, which were all left out.
    may_hide_kernel: bool  # One may be the keyword, or declare other functions.


class Parsed:
    """A translation unit. Its facts are the same with a precompiled header as without."""

    def __init__(
        self,
        request: ParseRequest,
        command: Invocation,
        files: Mapping[str, bytes],
        start: Precompiled = _NO_HEADER,
        hoisted: Hoisted = Hoisted(),  # noqa: B008 - immutable
    ) -> None:
        """`files` lead from the one to parse down to the request's."""
        stop_if_requested()
        self._snapshot = request.snapshot
        self.has_bundled_library = command.has_bundled_library
        self.uses_sdk = bool(request.sdk_folders)
        self.is_cxx = request.is_cxx
        self.is_device_pass = request.language.is_single_source and not request.is_host_pass
        self.doubts = request.doubts
        self._sdk_folders = tuple(map(request.snapshot.real_path, request.sdk_folders))
        main = next(iter(files))
        own = dict(command.mended) | {
            PRELUDE: command.prelude,
            request.path: request.text,
            **hoisted.remains,
        }
        arguments = [*command.arguments, "-include", PRELUDE]
        if start.file:  # It holds the flags' macros. Given again, they would undo its `#undef`s.
            kept = (word for word in command.arguments if not word.startswith(("-D", "-U")))
            arguments = [*kept, *start.arguments]
        self.unit = unit = Unit(request.snapshot, main, arguments, own, named=request.path)
        self._lookups = Lookups(request.snapshot, unit, command.arguments)
        self._lookups.folders[unit.path].add(str(Path(main).parent))
        self._lookups.record(start.facts.probing_macros)
        self._start = start.facts
        self._precompiled_kernels = [unit.cursor_at(*place) for place in start.kernels]
        self._parts = dict(zip(part_texts(hoisted.parts), hoisted.parts, strict=True))
        unit.texts |= part_texts(hoisted.parts)
        unit.texts |= {unit.path_of(path): text for path, text in files.items()}
        self.errors = [*map(self._in_own_file, start.facts.errors), *unit.errors]
        inclusions = (*map(self._in_own_file, start.facts.inclusions), *unit.inclusions)
        self.doubtful_heads: Mapping[tuple[str, int], DoubtfulHead] = {}  # By file and offset.
        self.inclusions = [each for each in inclusions if each.target != PRELUDE]

    @cached_property
    def headers(self) -> list[str]:
        """Every file that was included."""
        return list(dict.fromkeys(each.target for each in self.inclusions if each.target))

    @cached_property
    def missing(self) -> list[Inclusion]:
        return [each for each in self.inclusions if not each.target]

    @cached_property
    def definitions(self) -> dict[str, dict[int, str]]:
        """The name of each macro that was defined, by file and offset."""
        found: dict[str, dict[int, str]] = {}
        for path, names in (*self._start.definitions.items(), *self.unit.definitions.items()):
            if part := self._parts.get(path):
                path = self.unit.path_of(part.path)
                names = {part.offset_in_file(offset): name for offset, name in names.items()}
            found.setdefault(path, {}).update(names)
        return found

    @cached_property
    def macros(self) -> Macros:
        return Macros(self.definitions, self.unit.text)

    def skipped_in(self, path: str, holding: bytes = b"") -> list[Span]:
        """Returns the file's switched-off ranges that hold those bytes."""
        text = self.unit.text(path)
        lines = lexer.directives(text)
        starts = [line.start for line in lines if line.name in lexer.OPENING_DIRECTIVES]
        # Asking makes libclang load all the ranges of a precompiled header.
        if not starts or holding not in text[starts[0] : lines[-1].end]:
            return []
        return [
            each
            for each in self.unit.skipped_ranges(path)
            if holding in text[each.start : each.end]
        ]

    def active_code(self, path: str) -> bytes:
        """Returns the file with all blanked out but the code that the parser sees."""
        code = bytearray(lexer.code_only(self.unit.text(path)))
        for _, start, end in self.skipped_in(path):
            code[start:end] = lexer.blanked(bytes(code[start:end]))
        return bytes(code)

    def kernels(self) -> list[cx.Cursor]:
        """Returns those that are defined or instantiated, in any file."""
        return [*self._precompiled_kernels, *defined_kernels(self.unit.top_level())]

    def inclusion_of(self, header: str) -> Span:
        """Returns the `#include` in the parsed file that first leads to the header."""
        main = self.unit.path
        while (found := self._first_inclusions.get(header)) and found.path != main:
            header = found.path
        if not found:  # The command line includes it.
            return Span(main, 0, 0)
        lines = (line for line in lexer.directives(self.unit.text(main)) if found.offset < line.end)
        line = next(lines)
        return Span(main, line.start, line.end)

    @cached_property
    def _first_inclusions(self) -> dict[str, Inclusion]:
        return {each.target: each for each in reversed(self.inclusions) if each.target}

    def is_library(self, path: str) -> bool:
        """Returns whether a header is the system's or the SDK's."""
        return is_installed_header(path) or path.startswith(self._sdk_folders)

    def is_faithful(self, hoisted: Hoisted) -> bool:
        """Returns whether the preprocessor went the way that the hoisting took for granted."""
        unit = self.unit
        if any(each.kind not in kinds.FUNCTIONS for each in self._precompiled_kernels):
            return False
        chain = [unit.path_of(path) for path in hoisted.remains]
        for includer, included in pairwise(chain):
            first = next((each for each in unit.inclusions if each.path == includer), None)
            if not first or first.target != included:
                return False
        for path, real in zip(hoisted.remains, chain, strict=True):
            folders = {*self._lookups.folders[real], str(Path(path).parent)}
            if len(set(map(self._snapshot.real_path, folders))) > 1:
                return False
        moved = {unit.path_of(part.path) for part in hoisted.parts} - {unit.path}
        if moved and self._may_search_on(moved):
            return False
        entries = Counter([unit.path, *(each.target for each in unit.inclusions)])
        if any(entries[path] > 1 for path in chain):
            entries = Counter(unit.entered_paths())  # A guard may have kept it out.
        return all(entries[path] <= 1 for path in chain) and not any(
            _pops_earlier_macro(text) or any(map(text.__contains__, self._start.popping_macros))
            for text in map(unit.text, entries)
        )

    def _may_search_on(self, headers: set[str]) -> bool:
        """Returns whether `include_next` is used in them, or in a header that is found beside them.

        It goes on from where they were found, which their precompiled parts do not know.
        """
        beside = defaultdict(list)
        for path, _, name, target in self.inclusions:
            if target and self.unit.path_of(str(Path(path).parent / name)) == target:
                beside[path].append(target)
        words = {b"include_next", *self._start.probing_macros} - {b"__has_include", b"__has_embed"}
        texts = map(self.unit.text, reachable(headers, beside.__getitem__))
        return any(word in text for text in texts for word in words)

    def _in_own_file(self, item: _Placed) -> _Placed:
        if not (part := self._parts.get(item.path)):
            return item
        path, offset = self.unit.path_of(part.path), part.offset_in_file(item.offset)
        return item._replace(path=path, offset=offset)


def parse_once(request: ParseRequest, command: Invocation) -> Parsed:
    snapshot = request.snapshot
    mended = dict(command.mended)
    files = {
        path: mended.pop(snapshot.real_path(path), b"") or snapshot.read(path) or b""
        for path in request.includers
    }
    mended.pop(snapshot.real_path(request.path), None)
    files[request.path], command = request.text, command._replace(mended=tuple(mended.items()))
    parsed = _from_precompiled(request, command, files) or Parsed(request, command, files)
    if refusal := next((e for e in parsed.errors if e.kind is ErrorKind.UNREADABLE), None):
        raise FrontEndError(refusal.message)
    return parsed


def _from_precompiled(
    request: ParseRequest, command: Invocation, files: Mapping[str, bytes]
) -> Parsed | None:
    """Starts from the longest precompiled prefix that includes none of the files themselves."""
    snapshot = request.snapshot
    if snapshot.is_plain or request.lists_headers:
        return None
    own = set(map(snapshot.identity, files))
    for hoisted in hoistings(files):
        start = precompiled(snapshot, command, hoisted.parts)
        if not start or not own.isdisjoint(map(snapshot.identity, start.facts.headers)):
            continue
        try:
            parsed = Parsed(request, command, files, start, hoisted)
        except Rejected:  # Another process may have just pruned the cache.
            return None
        if parsed.is_faithful(hoisted):
            return parsed
    return None


def _pops_earlier_macro(text: bytes) -> bool:
    """Returns whether it may pop what another file pushed, which a precompiled header forgets."""
    if b"pop_macro" not in text:
        return False
    pushed: Counter[bytes] = Counter()
    for directive in lexer.directives(text):
        if directive.name == b"pragma" and directive.macro in (b"push_macro", b"pop_macro"):
            name = b"".join(lexer.spellings(directive.operands)[1:])
            pushed[name] += 1 if directive.macro == b"push_macro" else -1
            if pushed[name] < 0:
                return True
    # Any other mention may be the operand of a `_Pragma`.
    mentions = pairwise(lexer.spellings(text))
    return any(b"pop_macro" in token and before != b"pragma" for before, token in mentions)
