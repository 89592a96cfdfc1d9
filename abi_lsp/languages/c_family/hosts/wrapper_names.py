"""Tells from tokens which of a project's functions and macros hand their arguments to an API."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build import dialects
from abi_lsp.languages.c_family.build.include_graph import closure
from abi_lsp.languages.c_family.launch_names import MARKS, Action, entry_behind
from abi_lsp.languages.host_code import HostRequest
from abi_lsp.project.workspace import project_root, source_files
from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.searching import TextSearch
from abi_lsp.source.snapshot import Snapshot

_HOST_SUFFIXES = (".c", *dialects.CXX_SUFFIXES, ".cu", ".hip", *dialects.HEADER_SUFFIXES)
_BINDINGS = ("opencl.hpp", "cl.hpp", "cl2.hpp")
# A file that calls a wrapper speaks of kernels, or of the API.
_HINTS = (b"ernel", b"ERNEL", b"aunch", b"AUNCH", b"CUfunction", b"hipFunction", b"cl_", b"cl::")
_HANDED_ON = frozenset({"kernel", "name", "index", "value", "pointer", "arguments", "extra", "..."})
_METHODS = {b"setArg": (0, 1, 2), b"Kernel": (1,), b"enqueueNDRangeKernel": (0,)}
_NO_FUNCTIONS = frozenset(b"if for while switch return sizeof catch decltype __attribute__".split())
_LEVELS = 4


class _Definition(NamedTuple):
    name: bytes
    parameters: list[bytes]  # The last word of each.
    is_generic: bool  # A macro, or a function that takes any number of arguments.
    calls: list[tuple[bytes, list[bytes]]]  # With each argument that is one word, or else nothing.
    words: frozenset[bytes]


class Neighbours:
    """The project's other host files, as one of them sees them."""

    def __init__(self, request: HostRequest) -> None:
        self._request, self._snapshot = request, request.snapshot
        self._texts: dict[str, bytes] = {}

    @cached_property
    def wrappers(self) -> frozenset[str]:
        """Those that its headers define, or the sources that are named like them."""
        users = tuple(path for path in self.near if _is_api_user(self._snapshot, path))
        return _wrappers_in(self._snapshot, users)

    def may_call_wrapper(self) -> bool:
        text = self._request.text
        if not any(hint in text for hint in _HINTS):
            return False
        called = [name for name in map(os.fsencode, self.wrappers) if name in text]
        return bool(called) and not lexer.words(text).isdisjoint(called)

    @cached_property
    def near(self) -> list[str]:
        request = self._request
        includes = dialects.includes_in(request.text)
        headers = closure(self._snapshot, self._root, (), request.path, includes).headers
        headers = tuple(each for each in headers if not is_api_header(each))
        stems = {PurePath(each).stem for each in headers}
        by_stem = _sources_by_stem(self._snapshot, self._root) if stems else {}
        named = {path for stem in stems for path in by_stem.get(stem, ())}
        return [*headers, *filter(self._is_other_host, sorted(named.difference(headers)))]

    @cached_property
    def all(self) -> list[str]:
        paths = source_files(self._snapshot, self._root, dialects.C_FAMILY_SUFFIXES)
        return list(filter(self._is_other_host, paths))

    def text(self, path: str) -> bytes:
        if path not in self._texts:
            self._texts[path] = self._snapshot.read(path) or b""
        return self._texts[path]

    def spelling(self, word: bytes, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yields those of the files that have the word anywhere, with their texts."""
        return self._search.matching(paths, re.compile(re.escape(word)))

    def defining(self, name: str, *, anywhere: bool) -> list[str]:
        """Returns the sources that seem to define the function."""
        word = os.fsencode(name)

        def among(paths: list[str]) -> list[str]:
            sources = (each for each in paths if not dialects.is_included_only(each))
            named = self.spelling(word, sources)
            return [p for p, text in named if any(d.name == word for d in _definitions(text))]

        return among(self.near) or (among(self.all) if anywhere else [])

    def may_see(self, path: str, declaring: str, name: bytes, *, is_field: bool) -> bool:
        """Returns whether that file may mean the same field or global by the name."""
        text = self.text(path)
        if self._snapshot.real_path(path) == declaring:
            return any(name in each.words for each in _definitions(text))
        headers = closure(self._snapshot, self._root, (), path, dialects.includes_in(text)).headers
        if declaring in map(self._snapshot.real_path, headers):
            return True
        if is_field:
            return False
        # Without a header, one of the two has to declare it `extern`.
        return any(_declares_extern(each, name) for each in (text, self._request.text))

    def _is_other_host(self, path: str) -> bool:
        return path.endswith(_HOST_SUFFIXES) and path not in self._own and not is_api_header(path)

    @cached_property
    def _search(self) -> TextSearch:
        return TextSearch(self._snapshot)

    @cached_property
    def _own(self) -> tuple[str, str]:
        return self._request.path, self._snapshot.real_path(self._request.path)

    @cached_property
    def _root(self) -> str:
        request = self._request
        return project_root(self._snapshot, request.path, request.surroundings.roots, None)


def uses_api(text: bytes) -> bool:
    return any(mark in text for mark in MARKS)


def calls_api(text: bytes) -> bool:
    """Returns whether its code, or one of its macros, calls more than `<<<...>>>`."""
    if not uses_api(text):
        return False
    tokens = lexer.spellings(text)
    if b"cl" in tokens and not _CLASSES.isdisjoint(tokens):
        return True
    return any(
        name in (b"setArg", b"enqueueNDRangeKernel") or _is_api(name, arguments)
        for at, name in enumerate(tokens[:-1])
        if tokens[at + 1] in (b"(", b")") and any(mark in name for mark in MARKS)
        for arguments in [_arguments(tokens, at + 1 + (tokens[at + 1] == b")"))[0]]
        if not (
            arguments and all(len(each) > 1 and all(map(_is_declaring, each)) for each in arguments)
        )
    )


def is_api_header(path: str) -> bool:
    """Returns whether it is a project's copy of one of OpenCL's."""
    folder, _, name = path.rpartition(os.sep)
    return name in _BINDINGS or (folder.endswith(f"{os.sep}CL") and name.endswith(".h"))


def uses_of(text: bytes, name: bytes) -> tuple[bool, bool]:
    """Returns whether the text names a field or a global, and whether it may write to it."""
    tokens, places = _indexed(text) if name in text else ([], {})
    return name in places, any(_is_written(tokens, at) for at in places.get(name, ()))


@lru_cache(maxsize=32)
def _indexed(text: bytes) -> tuple[list[bytes], dict[bytes, list[int]]]:
    tokens, places = lexer.spellings(text), dict[bytes, list[int]]()
    for at, token in enumerate(tokens):
        places.setdefault(token, []).append(at)
    return tokens, places


_CLASSES = frozenset({b"Kernel", b"KernelFunctor", b"make_kernel", b"Program"})


def _declares_extern(text: bytes, name: bytes) -> bool:
    statements = lexer.code_only(text).split(b";") if b"extern" in text else ()
    return any({b"extern", name} <= lexer.words(each) for each in statements if name in each)


def _is_declaring(token: bytes) -> bool:
    return lexer.is_word(token) or token == b"*"


def _is_api(name: bytes, arguments: Sequence[object]) -> bool:
    entry = entry_behind(os.fsdecode(name), len(arguments))
    return bool(entry and entry.action is not Action.COPY_SYMBOL)


def _is_written(tokens: list[bytes], at: int) -> bool:
    end, start = at + 1, at
    while tokens[end : end + 1] == [b"["] and b"]" in tokens[end : end + 20]:
        end = tokens.index(b"]", end) + 1
    while start > 1 and (tokens[start - 1] in (b".", b"->", b"::") or tokens[start] == b"]"):
        is_index = tokens[start] == b"]" and b"[" in tokens[max(0, start - 20) : start]
        start = (
            next(i for i in range(start, -1, -1) if tokens[i] == b"[") - 1
            if is_index
            else start - 2
        )
    before = tokens[max(0, start - 2) : start]
    after = tokens[end : end + 2]
    is_initialized = before[-1:] in ([b":"], [b","]) and after[:1] in ([b"("], [b"{"])
    is_addressed = before[-1:] == [b"&"] or before == [b"&", b"("]
    is_added_to = after[:1] == [b"."] and after[1:] in ([b"push_back"], [b"emplace_back"])
    return after[:1] in ([b"="], [b"+="]) or is_initialized or is_addressed or is_added_to


@derived(capacity=limits.WORKSPACE_FILES)
def _is_api_user(snapshot: Snapshot, path: str) -> bool:
    return snapshot.extract(path, uses_api)


@derived(capacity=256)
def _wrappers_in(snapshot: Snapshot, paths: tuple[str, ...]) -> frozenset[str]:
    """Hundreds of files may have the same few such neighbours."""
    definitions = [each for path in paths for each in _definitions(snapshot.read(path) or b"")]
    return frozenset(map(os.fsdecode, _wrappers(definitions)))


@derived(capacity=16)
def _sources_by_stem(snapshot: Snapshot, root: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in source_files(snapshot, root, dialects.C_FAMILY_SUFFIXES):
        if not dialects.is_included_only(path):
            found.setdefault(_stem(path), []).append(path)
    return found


def _stem(path: str) -> str:
    return path.rpartition(os.sep)[2].rpartition(".")[0]


def _wrappers(definitions: Sequence[_Definition]) -> dict[bytes, set[int]]:
    """Returns each wrapper, with the positions of the parameters that it hands on."""
    found: dict[bytes, set[int]] = {}
    for _ in range(_LEVELS):
        for definition in definitions:
            for name, arguments in definition.calls:
                if (positions := _handed_on(name, len(arguments), found)) is not None:
                    words = {arguments[at] for at in positions if at < len(arguments)}
                    own = {at for at, word in enumerate(definition.parameters) if word in words}
                    if own or definition.is_generic:
                        own |= set(range(len(definition.parameters) * definition.is_generic))
                        found.setdefault(definition.name, set()).update(own)
    return found


def _handed_on(name: bytes, count: int, known: Mapping[bytes, set[int]]) -> Sequence[int] | None:
    if name in known:
        return list(known[name])
    entry = any(mark in name for mark in MARKS) and entry_behind(os.fsdecode(name), count)
    if entry and entry.action is not Action.NAME:
        return [at for at, role in enumerate(entry.roles) if role in _HANDED_ON]
    return _METHODS.get(name)


@lru_cache(maxsize=256)
def _definitions(text: bytes) -> tuple[_Definition, ...]:
    found = []
    for line in lexer.directives(text):
        if line.name == b"define":
            named, body = lexer.macro_parts(line)
            found.append(
                _Definition(line.macro, named or [], True, list(_calls(body)), frozenset(body))
            )
    tokens, at = lexer.spellings(lexer.code_only(text)), 0
    while (at := at + 1) < len(tokens):
        name = tokens[at - 1]
        if tokens[at] == b"(" and lexer.is_word(name) and name not in _NO_FUNCTIONS:
            parameters, end = _arguments(tokens, at)
            head = tokens[end + 1 : end + 60]
            starts = [i for i, token in enumerate(head) if token in (b"{", b";", b"}")]
            at, is_defined = end, starts and head[starts[0]] == b"{"
            if is_defined and (not starts[0] or head[0] in (b":", b"const", b"noexcept", b"->")):
                at = _arguments(tokens, end + 1 + starts[0])[1]
                names = [next(filter(lexer.is_word, each[::-1]), b"") for each in parameters]
                is_generic = any(b"..." in each for each in parameters)
                body = tokens[end:at]
                found.append(
                    _Definition(name, names, is_generic, list(_calls(body)), frozenset(body))
                )
    return tuple(found)


def _calls(tokens: list[bytes]) -> Iterator[tuple[bytes, list[bytes]]]:
    for at, name in enumerate(tokens[:-1]):
        start = at + 1 + (tokens[at + 1] == b")")  # As in `(table->function)(...)`.
        if (
            tokens[start : start + 1] == [b"("]
            and lexer.is_word(name)
            and name not in _NO_FUNCTIONS
        ):
            yield name, list(map(_only_word, _arguments(tokens, start)[0]))
            if tokens[at - 1] == b"Kernel":  # It declares one.
                yield b"Kernel", list(map(_only_word, _arguments(tokens, start)[0]))


def _only_word(argument: list[bytes]) -> bytes:
    """Returns the variable that it is, but for a cast, an index or `c_str()`."""
    if argument[-3:] in ([b"c_str", b"(", b")"], [b"data", b"(", b")"]):
        argument = argument[:-4]
    is_plain = not {b".", b"->", b"&"}.intersection(argument)
    words = list(
        filter(lexer.is_word, argument[: argument.index(b"[")] if b"[" in argument else argument)
    )
    return words[-1] if is_plain and words else b""


def _arguments(tokens: list[bytes], start: int) -> tuple[list[list[bytes]], int]:
    """Returns what is between the commas in the brackets that open there, and where they close."""
    arguments: list[list[bytes]] = [[]]
    depth = 0
    for at in range(start, len(tokens)):
        token = tokens[at]
        depth += (token in (b"(", b"{")) - (token in (b")", b"}"))
        if depth <= 0:
            return list(filter(None, arguments)), at
        if token == b"," and depth == 1:
            arguments.append([])
        elif at > start:
            arguments[-1].append(token)
    return [], len(tokens)
