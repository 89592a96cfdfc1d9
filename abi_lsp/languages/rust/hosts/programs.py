"""Turns what a kernel is looked up in into modules: text with options, or a build's sources."""

import os
from collections.abc import Iterator, Sequence
from functools import cache

from abi_lsp.languages.host_code import Module
from abi_lsp.languages.rust.hosts.cases import Cases, Facts
from abi_lsp.languages.rust.hosts.kernel_crates import kernel_crate_files
from abi_lsp.languages.rust.hosts.runs import Runs
from abi_lsp.languages.rust.hosts.state import Run
from abi_lsp.languages.rust.hosts.values import (
    FileText,
    Items,
    Joined,
    Program,
    String,
    Unknown,
    Value,
)
from abi_lsp.project.named_files import sources_of
from abi_lsp.resources import limits
from abi_lsp.source.texts import HOLE, Text

_MAX_VERSIONS = 16  # Of one text, each of which is parsed.


class Programs:
    def __init__(self, cases: Cases, runs: Runs) -> None:
        self._cases, self._runs = cases, runs
        self._built = cache(self._find_built)

    def modules(self, value: Value, facts: Facts, run: Run) -> tuple[Module, ...]:
        """Returns the candidates, or none unless all are known. `run` is where it is needed."""
        found = list(dict.fromkeys(self._modules(value, facts, run)))
        return () if None in found else tuple(filter(None, found))

    def _modules(self, value: Value, facts: Facts, run: Run) -> Iterator[Module | None]:
        for leaf, own in self._cases.followed(value, facts):
            if isinstance(leaf, Program) and leaf.key:
                yield from self._loaded(leaf.key, own, run)
            elif isinstance(leaf, Program) and leaf.language:
                yield from self._compiled(leaf, own)
            elif isinstance(leaf, (Program, Joined)) and len(parts := _parts(leaf)) == 1:
                yield from self._modules(parts[0], own, run)
            elif isinstance(leaf, String) and leaf.file:
                yield self._built(leaf.file, leaf.text.data, False)
            elif isinstance(leaf, FileText):
                names = self._cases.file_names(leaf, own)
                yield from (self._built(leaf.reader, name, False) for name in names)
            elif isinstance(leaf, Unknown) and leaf.tag.isupper():
                # A build script may write a constant for each source, named after it.
                stem = leaf.tag.lower().removesuffix("_ptx")
                yield self._built(
                    leaf.file or self._cases.machine.request.path, os.fsencode(stem), True
                )
            elif not getattr(leaf, "is_stored", False):
                yield None

    def _compiled(self, program: Program, facts: Facts) -> Iterator[Module | None]:
        if not program.sources:
            yield None
            return
        source = Joined(tuple(p for each in program.sources for p in (_NEW_LINE, each))[1:])
        for text, own in self._cases.texts(source, facts, _MAX_VERSIONS):
            options, is_whole = self._options(program.options, own)
            is_known = HOLE.sub(b"", text.data).strip()
            yield Module(text, program.language, options, not is_whole) if is_known else None

    def _options(self, values: Sequence[Value], facts: Facts) -> tuple[tuple[bytes, ...], bool]:
        """Returns the words, and whether they are all."""
        words, is_whole = list[bytes](), True
        for value in values:
            leaves = [leaf for leaf, _ in self._cases.followed(value, facts)]
            is_list = len(leaves) == 1 and isinstance(leaves[0], Items)
            for part in (
                [each.value for each in getattr(leaves[0], "entries", ())] if is_list else [value]
            ):
                (text, _), *_ = self._cases.texts(part, facts, 1) or [(Text(), facts)]
                for word in (
                    [text.data] if is_list and b" -" not in text.data else text.data.split()
                ):
                    is_whole &= not HOLE.match(word)
                    words += [word] * (not HOLE.match(word))
        return tuple(words), is_whole

    def _loaded(self, key: Value, facts: Facts, run: Run) -> Iterator[Module | None]:
        """Yields what is loaded under that name: by the same function, its file, or its crate."""
        for name, known in self._cases.texts(key, facts, limits.KERNEL_NAMES):
            for runs in self._loaders(run):
                found = [
                    module
                    for each in runs
                    for given, program, path in each.loads
                    if self._may_share_types(each, run)
                    for text, own in self._cases.texts(given, known, limits.KERNEL_NAMES)
                    if text.data == name.data and (each is run or not text.has_holes)
                    for module in self._modules(program, own, each)
                ]
                if found:
                    yield from found
                    break
            else:
                yield None

    @staticmethod
    def _may_share_types(first: Run, second: Run) -> bool:
        owners = [each.function and each.function.owner for each in (first, second)]
        return owners[0] is owners[1] or not all(each and each.generics for each in owners)

    def _loaders(self, run: Run) -> Iterator[list[Run]]:
        yield [run]
        main = self._cases.machine.search.main.tree
        functions = self._runs.functions_with(run.function, "load_ptx")
        yield [self._runs.of(each) for each in functions if each.module.tree.path == main.path]
        yield [self._runs.of(each) for each in functions]

    def _find_built(self, reader: str, name: bytes, is_guess: bool) -> Module | None:
        request = self._cases.machine.request
        snapshot, roots = request.snapshot, request.surroundings.roots
        if files := kernel_crate_files(snapshot, reader, name):
            return Module(files=tuple(files), is_guess=True)
        stem = name.rpartition(b"/")[2].partition(b".")[0]
        files = sources_of(snapshot, reader, roots, name) if not HOLE.fullmatch(stem) else []
        return Module(files=tuple(files), is_guess=is_guess or len(files) > 1) if files else None


_NEW_LINE = String(Text.of(b"\n"))


def _parts(value: Program | Joined) -> tuple[Value, ...]:
    return value.sources if isinstance(value, Program) else value.parts
