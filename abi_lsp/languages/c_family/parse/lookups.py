"""Tells the snapshot what libclang asked of the disk, failed look-ups included.

Where the order of the search is in doubt, every place that it may have tried is recorded.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import Directive, HeaderName
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.search_path import search_folders
from abi_lsp.source.disk import Kind
from abi_lsp.source.snapshot import Snapshot

_PROBES = frozenset({b"__has_include", b"__has_include_next", b"__has_embed"})
_CONDITIONS = (b"if", b"elif")


class Lookups:
    def __init__(self, snapshot: Snapshot, unit: Unit, arguments: tuple[str, ...]) -> None:
        self._snapshot = snapshot
        self._unit = unit
        self._arguments = arguments
        folders = search_folders(snapshot, arguments)
        self._search_path = list(filter(snapshot.is_folder, folders))
        if any(map(snapshot.is_file, folders)):
            snapshot.note_unrecordable()  # A header map may lead anywhere.
        self._on_search_path: dict[str, list[str]] = {}
        # clang looks beside the name that it found a file by, which need not be the real one.
        self.folders: defaultdict[str, set[str]] = defaultdict(set)

    def record(self, inherited_probes: frozenset[bytes]) -> frozenset[bytes]:
        """Records them all. Returns the macros that stand for `__has_include`."""
        unit, snapshot = self._unit, self._snapshot
        for name in unit.own_files:
            self.folders[unit.path_of(name)].add(os.path.dirname(name))  # noqa: PTH120
        is_microsoft = any("windows-msvc" in word for word in self._arguments)
        for path, _, name, target in unit.inclusions:
            # MSVC also looks beside every file on the way to the includer.
            beside = set().union(*self.folders.values()) if is_microsoft else self.folders[path]
            for place in self._existing(name, beside):
                if unit.path_of(place) == target:
                    self.folders[target].add(os.path.dirname(place))  # noqa: PTH120
        own = set(map(unit.path_of, unit.own_files))
        for path in dict.fromkeys(each.target for each in unit.inclusions):
            if path and path not in own:
                snapshot.note_read(path, partial(unit.parsed_text, path))
        return self._record_probes(inherited_probes)

    def _existing(self, name: str, beside: Iterable[str]) -> list[str]:
        """Records each place where the header may be. Returns those where something is."""
        if name not in self._on_search_path:
            self._on_search_path[name] = self._look_in(self._search_path, name)
        return self._look_in(beside, name) + self._on_search_path[name]

    def _look_in(self, folders: Iterable[str], name: str) -> list[str]:
        snapshot = self._snapshot
        if os.path.isabs(name):  # noqa: PTH117
            places = [name]
        else:
            first, slash, _ = name.partition("/")
            # One absent folder stands for all the headers below it.
            possible = (
                f for f in folders if not slash or snapshot.is_folder(f"{f}{os.sep}{first}")
            )
            places = [f"{folder}{os.sep}{name}" for folder in possible]
        return [place for place in places if snapshot.note_lookup(place) is not Kind.ABSENT]

    def _record_probes(self, inherited: frozenset[bytes]) -> frozenset[bytes]:
        """Records every `__has_include`, switched off or not, since libclang reports none."""
        flags = (word[2:].replace("=", " ", 1) for word in self._arguments if word.startswith("-D"))
        paths = dict.fromkeys((*self.folders, *(each.target for each in self._unit.inclusions)))
        texts = {path: self._unit.text(path) for path in paths}
        texts[""] = os.fsencode("".join(f"#define {flag}\n" for flag in flags))
        if any(_has_embedded_file(text) for text in texts.values()):
            self._snapshot.note_unrecordable()
        known: set[bytes] = set()
        pending = set(_PROBES | inherited)
        while pending:
            known.add(probe := pending.pop())
            for path, text in texts.items():
                for directive in lexer.directives(text) if probe in text else ():
                    if probe in directive.operands and self._is_wrapper(directive, probe, path):
                        pending |= {directive.macro} - known
        return frozenset(known)

    def _is_wrapper(self, directive: Directive, probe: bytes, path: str) -> bool:
        """Records the directive's uses of the probe. Returns whether it defines another one."""
        is_definition = directive.name == b"define"
        if not is_definition and directive.name not in _CONDITIONS:
            return False
        tokens = directive.tokens
        spellings = [token.text for token in tokens]
        for at in range(is_definition, len(tokens)):
            if spellings[at] != probe or b"defined" in spellings[max(0, at - 2) : at]:
                continue
            if spellings[at + 1 : at + 2] != [b"("]:
                return is_definition  # Such as `#define HAS __has_include`.
            header = lexer.header_name(directive.operands, tokens[at + 1].end)
            if header and not (is_definition and header.is_quoted):
                self._record_probe(header, path)
            elif is_definition and spellings[1:4] == spellings[at + 1 : at + 4]:
                return True  # Such as `#define HAS(x) __has_include(x)`.
            else:
                self._snapshot.note_unrecordable()  # Macros build the name.
        return False

    def _record_probe(self, header: HeaderName, path: str) -> None:
        beside = self.folders[path] if header.is_quoted else ()
        self._existing(header.name, beside)


def _has_embedded_file(text: bytes) -> bool:
    return b"embed" in text and any(each.name == b"embed" for each in lexer.directives(text))
