"""Finds by their text alone the files that may see a declaration, or that spell a name.

It errs towards too many. A parse then has to account for each.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build import databases, dialects
from abi_lsp.languages.c_family.lexer import HeaderName
from abi_lsp.languages.graphs import reachable
from abi_lsp.project.reach import Reach
from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.edits import Refusal
from abi_lsp.source.snapshot import Snapshot

# Prose, data, build descriptions and compiler output. Any other text may be a program.
_INERT_SUFFIXES = (
    *(".md", ".markdown", ".rst", ".txt", ".adoc", ".org", ".tex", ".bib", ".dox", ".html", ".css"),
    *(".svg", ".pdf", ".rtf", ".log", ".csv", ".tsv", ".json", ".jsonl", ".sarif", ".yaml", ".yml"),
    *(".toml", ".ini", ".cfg", ".conf", ".xml", ".lock", ".patch", ".diff", ".orig", ".bak", "~"),
    *(".cmake", ".make", ".mk", ".am", ".ninja", ".bazel", ".bzl", ".build", ".vcxproj", ".sln"),
    *(".filters", ".props", ".rsp", ".o.d", ".ptx", ".ll", ".s", ".map"),
)
_INERT_NAMES = ("readme", "license", "copying", "notice", "authors", "change", "news", "todo", ".")
_BUILD_NAMES = ("makefile", "gnumakefile", "dockerfile", "doxyfile", "build", "tags")
_PACKAGE_FOLDERS = {"site-packages", "dist-packages", "node_modules"}
_FORCING_FLAGS = (b"-include", b"-imacros", b"/FI", b"-FI", b"ForcedInclude", b"precompile_headers")
_INCLUDING = (b"include", b"include_next", b"import")


class Role(Enum):
    C_FAMILY = auto()  # By its suffix, or since a command compiles it or a file includes it.
    OTHER_CODE = auto()
    INERT = auto()


class _Summary(NamedTuple):
    includes: tuple[HeaderName, ...]
    has_computed_include: bool  # Its header's name comes from a macro.
    forcing: bytes  # The text that may name a header for the compiler to include unasked.


class Search:
    def __init__(self, reach: Reach) -> None:
        self.reach = reach
        snapshot = reach.snapshot
        ways = (way for path in reach.files for way in reach.paths_to(path))
        found = {Path(way) for way in ways if way.endswith(os.sep + databases.COMMANDS_NAME)}
        found |= {each.path for each in databases.find_databases(snapshot, Path(reach.path))[1]}
        self.databases = [databases.load(snapshot, path) for path in sorted(found)]
        if problem := next((each.problem for each in self.databases if each.problem), None):
            raise Refusal(problem)
        entries = (e for each in self.databases for named in each.entries.values() for e in named)
        self.listed = {reach.name_of(each.file) for each in entries if snapshot.is_file(each.file)}
        summaries = (
            (path, _summary(snapshot, path)) for path in sorted({*reach.files, *self.listed})
        )
        self._summaries = {path: summary for path, summary in summaries if summary}
        self._includes: dict[str, list[tuple[str, HeaderName]]] = defaultdict(list)
        self._named: dict[str, list[str]] = defaultdict(list)
        for path, summary in self._summaries.items():
            for name in self._names_of(path):
                self._named[name].append(path)
            for header in summary.includes:
                self._includes[_last_part(header)].append((path, header))
        self.roles = {path: self._role(path) for path in self._summaries}
        pending = [path for path, role in self.roles.items() if role is not Role.INERT]
        while pending:
            for path in self.included_by(pending.pop()):
                pending += [path] * (self.roles[path] is Role.INERT)
                self.roles[path] = Role.C_FAMILY
        self._texts: dict[str, bytes] = {}

    def text(self, path: str) -> bytes:
        """Returns a file's text. That of UTF-16 has its words, but not their offsets."""
        if path not in self._texts:
            if (text := _read(self.reach.snapshot, path)) is None:
                raise Refusal(f"{self.reach.shown(path)} is too large or cannot be read")
            self._texts[path] = text
        return self._texts[path]

    def seeing(self, paths: Iterable[str]) -> set[str]:
        """Returns the files, and all that may include one of them, directly or not."""
        return set(reachable(paths, self.includers))

    def includers(self, path: str) -> Iterator[str]:
        for name in self._names_of(path):
            for user, header in self._includes.get(name, ()):
                if self.roles[user] is not Role.INERT and self._may_mean(user, header, path):
                    yield user

    def may_name(self, user: str, header: HeaderName, paths: set[str]) -> bool:
        """Whether an include may mean one of those files."""
        named = self._named.get(_last_part(header), ())
        return any(path in paths and self._may_mean(user, header, path) for path in named)

    def included_by(self, user: str) -> Iterator[str]:
        """Yields the files that it may include, by their names alone."""
        for header in self._summaries[user].includes if user in self._summaries else ():
            yield from self._named.get(_last_part(header), ())

    def perhaps_seeing(self, seeing: set[str]) -> set[str]:
        """Returns the files that may get one of those by a macro or by a compiler flag."""
        if self.may_be_forced(seeing):
            return set(self._own_code)
        return self.seeing(p for p in self._own_code if self._summaries[p].has_computed_include)

    def may_be_forced(self, seeing: set[str]) -> bool:
        """Returns whether a flag such as `-include` names one of those files."""
        around = self.reach.surroundings
        layers = filter(None, (around.command_line, around.editor))
        flags = " ".join(flag for layer in layers for flag in layer.settings.flags or ())
        forcing = b" ".join(each.forcing for each in self._summaries.values())
        forcing = (forcing + _forcing(os.fsencode(flags))).lower()
        headers = (path for path in seeing if not path.endswith(dialects.SOURCE_SUFFIXES))
        return any(os.fsencode(name) in forcing for p in headers for name in self._names_of(p))

    def spelling(self, words: Iterable[bytes], among: Iterable[str] | None = None) -> list[str]:
        """Returns the programs that have one of the words, in a comment or a string too."""
        wanted = frozenset(words)
        paths = self._own_code if among is None else among
        return [path for path in paths if has_word(self.text(path), wanted)]

    @cached_property
    def _own_code(self) -> list[str]:
        """An installed package counts only if it includes a file of the project."""
        return [
            path
            for path, role in self.roles.items()
            if role is not Role.INERT
            and _PACKAGE_FOLDERS.isdisjoint(Path(self.reach.shown(path)).parts)
        ]

    def _names_of(self, path: str) -> set[str]:
        return {each.rpartition(os.sep)[2].lower() for each in (path, *self.reach.paths_to(path))}

    def _may_mean(self, user: str, header: HeaderName, path: str) -> bool:
        """Only a quoted name that is found beside its user is sure to mean nothing else."""
        snapshot = self.reach.snapshot
        beside = [str(Path(each).parent / header.name) for each in self.reach.paths_to(user)]
        if not (header.is_quoted and beside and all(map(snapshot.is_file, beside))):
            return True
        return snapshot.identity(path) in map(snapshot.identity, beside)

    def _role(self, path: str) -> Role:
        names = self._names_of(path)
        if path in self.listed or any(name.endswith(dialects.C_FAMILY_SUFFIXES) for name in names):
            return Role.C_FAMILY
        if path.endswith(".txt") and any(self.included_by(path)):  # It may be compiled with `-x`.
            return Role.OTHER_CODE
        return Role.INERT if all(map(_is_inert, names)) else Role.OTHER_CODE


def has_word(text: bytes, words: frozenset[bytes]) -> bool:
    return any(word in text and _whole_word(word).search(text) for word in words)


@lru_cache(maxsize=1024)
def _whole_word(word: bytes) -> re.Pattern[bytes]:
    """In a string, it may follow an escape such as that for a new line."""
    spelt = re.escape(word)
    return re.compile(rb"%b(?:(?<!\w%b)|(?<=\\[nt]%b))(?!\w)" % (spelt, spelt, spelt))


def _last_part(header: HeaderName) -> str:
    return header.name.rpartition("/")[2].lower()


def _is_inert(path: str) -> bool:
    name = path.rpartition(os.sep)[2].lower()
    is_bare = "." not in name[1:]
    is_named = name.partition(".")[0] in _BUILD_NAMES[:4] or name in _BUILD_NAMES
    return name.endswith(_INERT_SUFFIXES) or is_named or (is_bare and name.startswith(_INERT_NAMES))


def _is_source_name(path: str) -> bool:
    return path.lower().endswith(dialects.C_FAMILY_SUFFIXES)


def _read(snapshot: Snapshot, path: str) -> bytes | None:
    """Returns None for a binary file too."""
    is_source = _is_source_name(path)
    text = snapshot.read(path, limits.SEARCHED_BYTES if is_source else limits.FILE_BYTES)
    if text is None or b"\0" not in text:
        return text
    is_marked = text.startswith((b"\xff\xfe", b"\xfe\xff"))
    return text[2 * is_marked :].replace(b"\0", b"") if is_source or is_marked else None


@derived(capacity=limits.WORKSPACE_FILES)
def _summary(snapshot: Snapshot, path: str) -> _Summary | None:
    if (text := _read(snapshot, path)) is None:
        return _Summary((), False, b"") if _is_source_name(path) else None
    includes: list[HeaderName] = []
    is_computed = False
    for directive in lexer.directives(text) if b"include" in text or b"import" in text else ():
        if directive.name in _INCLUDING:
            header = lexer.header_name(directive.operands) or _name_among_macros(directive.operands)
            includes += [header] if header else []
            is_computed |= not header
    for directive in lexer.directives(text) if is_computed else ():
        body = directive.operands.partition(directive.macro or b" ")[2]
        includes += filter(None, [lexer.header_name(body)] * (directive.name == b"define"))
    return _Summary(tuple(includes), is_computed, b"" if _is_source_name(path) else _forcing(text))


def _name_among_macros(operands: bytes) -> HeaderName | None:
    """Returns `b.h` for `STRING(FOLDER/b.h)`. A name in capitals may be a macro."""
    parts = lexer.spellings(operands)
    for (slash, stem), (dot, suffix) in zip(pairwise(parts), pairwise(parts[2:]), strict=False):
        if (slash, dot) == (b"/", b".") and stem.islower() and suffix.islower():
            return HeaderName(os.fsdecode(stem + dot + suffix), is_quoted=False)
    return None


def _forcing(text: bytes) -> bytes:
    """With a variable after the flag, the name may be anywhere in the file."""
    pieces = {piece[:300] for flag in _FORCING_FLAGS for piece in text.split(flag)[1:]}
    return (
        text
        if any(piece.lstrip(b" =\"'").startswith(b"$") for piece in pieces)
        else b" ".join(pieces)
    )
