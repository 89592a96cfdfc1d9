"""One parse by libclang: its errors, and where its cursors are in the source."""

import ctypes
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from enum import IntFlag
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.errors import Error
from abi_lsp.languages.c_family.libclang.file_system import overlay_arguments
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.reading import FrontEndError, ParserCrash
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.source import Span


class Option(IntFlag):
    NONE = 0
    RECORD_PREPROCESSING = 0x1
    INCOMPLETE = 0x2
    FOR_SERIALIZATION = 0x10
    SKIP_BODIES = 0x40
    KEEP_GOING = 0x200
    VISIT_IMPLICIT_ATTRIBUTES = 0x2000
    ALWAYS = RECORD_PREPROCESSING | KEEP_GOING | VISIT_IMPLICIT_ATTRIBUTES


class Inclusion(NamedTuple):
    """An `#include` that was carried out."""

    path: str
    offset: int  # Of its `#`.
    name: str  # After macros are expanded.
    target: str  # Empty if no such file was found.


class Rejected(FrontEndError):
    """libclang did not start, for a bad flag or a precompiled header that it could not load."""


class Unit:
    """Files go by their real paths, but for the one that is `named` and those not on disk."""

    def __init__(
        self,
        snapshot: Snapshot,
        path: str,
        arguments: Sequence[str],
        own_files: Mapping[str, bytes],
        options: Option = Option.NONE,
        named: str = "",
    ) -> None:
        """`own_files` take the place of what the snapshot has."""
        self._snapshot = snapshot
        self._named = {snapshot.identity(named): named} if named else {}
        self._names = {name: name for name in own_files if not snapshot.is_file(name)}
        self.path = self.path_of(path)
        self.own_files = own_files
        self.texts = {"": b""} | {self.path_of(name): text for name, text in own_files.items()}
        own = set(map(snapshot.identity, own_files))
        buffers = snapshot.buffers.items()
        files = {name: text for name, text in buffers if snapshot.identity(name) not in own}
        files |= own_files
        self.handle = cx.Handle()
        arguments = [*arguments, *overlay_arguments(snapshot)]
        argv = (ctypes.c_char_p * len(arguments))(*map(os.fsencode, arguments))
        unsaved = (cx.UnsavedFile * len(files))(
            *(cx.UnsavedFile(os.fsencode(name), text, len(text)) for name, text in files.items())
        )
        status = cx.parse(
            _index(),
            os.fsencode(path),
            argv,
            len(argv),
            unsaved,
            len(unsaved),
            int(options | Option.ALWAYS),
            ctypes.byref(self.handle),
        )
        if status == _CRASHED:
            raise ParserCrash("libclang crashed on this file")
        if status:
            standards = " ".join(flag for flag in arguments if "std=" in flag)
            raise Rejected(f"libclang rejects one of the compiler flags {standards}".strip())
        weakref.finalize(self, cx.dispose_unit, self.handle).atexit = False
        self._paths: dict[int | None, str] = {None: ""}
        _units[self.handle.value] = self
        self._file, self._offset = cx.Handle(), ctypes.c_uint()
        self._outputs = (ctypes.byref(self._file), None, None, ctypes.byref(self._offset))
        self.errors = self._read_errors()

    def path_of(self, name: str) -> str:
        """Returns what the file that clang knows by that name goes by here."""
        if name not in self._names:
            snapshot = self._snapshot
            self._names[name] = self._named.get(snapshot.identity(name)) or snapshot.real_path(name)
        return self._names[name]

    def top_level(self) -> list[cx.Cursor]:
        """Returns the declarations outside the precompiled header, and every instantiation."""
        return list(self._children[None])

    @cached_property
    def inclusions(self) -> list[Inclusion]:
        """Those outside the precompiled header, in order."""
        return [
            Inclusion(
                *self.position(each), cx.spelling(each), self._path_of(cx.included_file(each))
            )
            for each in self._children[CursorKind.INCLUSION]
        ]

    @cached_property
    def definitions(self) -> dict[str, dict[int, str]]:
        """The names of the macros defined outside the precompiled header, by file and offset."""
        found: dict[str, dict[int, str]] = {}
        for each in self._children[CursorKind.MACRO_DEFINITION]:
            path, offset = self.position(each)
            found.setdefault(path, {})[offset] = cx.spelling(each)
        return found

    def entered_paths(self) -> list[str]:
        """Returns a path for each time that the preprocessor entered a file."""
        return list(map(self._path_of, cx.included_files(self.handle)))

    def parsed_text(self, path: str) -> bytes | None:
        """Returns the file as libclang read it, whatever has happened to it since."""
        return cx.file_contents(self.handle, cx.find_file(self.handle, os.fsencode(path)))

    @cached_property
    def _children(self) -> dict[int | None, list[cx.Cursor]]:
        """The preprocessor's by their kind, and the declarations under None."""
        found: dict[int | None, list[cx.Cursor]] = {k: [] for k in (None, *kinds.PREPROCESSING)}
        declarations = found[None]
        for each in cx.children(cx.unit_cursor(self.handle)):
            found.get(each.kind, declarations).append(each)
        return found

    def locate(
        self, location: cx.Location, resolve: Callable[..., None] = cx.file_location
    ) -> tuple[str, int]:
        """Returns the file and offset.

        Inside a macro: where the macro, or its argument, is written.
        """
        resolve(location, *self._outputs)
        return self._path_of(self._file), self._offset.value

    def position(self, cursor: cx.Cursor) -> tuple[str, int]:
        return self.locate(cx.location(cursor))

    def cursor_at(self, path: str, offset: int) -> cx.Cursor:
        """Returns what is written there, where the file is first included."""
        file = cx.find_file(self.handle, os.fsencode(path))
        return cx.cursor_at(self.handle, cx.location_in(self.handle, file, offset))

    def extent(self, cursor: cx.Cursor) -> Span:
        return self._span(cx.extent(cursor))

    def skipped_ranges(self, path: str = "") -> list[Span]:
        """Returns what the preprocessor switched off: anywhere, or when it first read that file."""
        file = cx.find_file(self.handle, os.fsencode(path)) if path else None
        return list(map(self._span, cx.skipped_ranges(self.handle, file)))

    def _span(self, whole: cx.Range) -> Span:
        path, start = self.locate(cx.range_start(whole))
        end_path, end = self.locate(cx.range_end(whole))
        return Span(path, start, max(start, end) if end_path == path else start)

    def name_span(self, cursor: cx.Cursor) -> Span:
        path, start = self.position(cursor)
        text = self.text(path)
        word = lexer.first_token(text, start + text.startswith(b"~", start))
        is_word = word.kind in _NAME_KINDS and not text[start : word.start].strip(b"~")
        return Span(path, start, word.end if is_word else start + text.startswith(b"[", start))

    def text(self, path: str) -> bytes:
        """Returns a file's text.

        To find its own copy, libclang would load a precompiled header's whole index.
        """
        if path not in self.texts:
            self.texts[path] = self._snapshot.read(path) or b""
        return self.texts[path]

    def _path_of(self, file: cx.Handle) -> str:
        path = self._paths.get(file.value)
        if path is None:
            path = self._paths[file.value] = self.path_of(cx.file_name(file))
        return path

    def _read_errors(self) -> list[Error]:
        errors = []
        for index in range(cx.diagnostic_count(self.handle)):
            diagnostic = cx.diagnostic(self.handle, index)
            if cx.diagnostic_severity(diagnostic) >= _ERROR:
                location = cx.diagnostic_location(diagnostic)
                is_syntax = cx.diagnostic_category(diagnostic) == "Parse Issue"
                message = cx.diagnostic_message(diagnostic)
                guess = self._alias_or_constant_at(location)
                errors.append(Error(*self.locate(location), message, is_syntax, guess))
            cx.dispose_diagnostic(diagnostic)
        return errors

    def _alias_or_constant_at(self, location: cx.Location) -> str:
        found = [cx.cursor_at(self.handle, location)]
        if found[0].kind in kinds.PREPROCESSING:  # It hides the declaration, so look beside it.
            path, start, end = self.extent(found[0])
            text, place = self.text(path), cx.range_start(cx.extent(found[0]))
            line = text.rfind(b"\n", 0, start) + 1
            beside = [
                *list(lexer.tokens(text, line, start))[-1:],
                *islice(lexer.tokens(text, end), 1),
            ]
            found = [cx.cursor_at(self.handle, cx.moved(place, t.start - start)) for t in beside]
        named = (c for c in found if c.kind in kinds.ALIASES or c.kind == CursorKind.ENUM_CONSTANT)
        return next(map(cx.spelling, named), "")


def spelled_at(cursor: cx.Cursor, count: int) -> list[bytes]:
    """Returns the tokens where the cursor is written, in a macro's definition if need be."""
    unit = _units[cursor.unit]
    path, offset = unit.locate(cx.location(cursor), cx.spelling_location)
    return lexer.leading_spellings(unit.text(path), offset, count)


_units: weakref.WeakValueDictionary[int | None, Unit] = weakref.WeakValueDictionary()
_CRASHED = 2
_ERROR = 3
_NAME_KINDS = (lexer.TokenKind.WORD, lexer.TokenKind.NUMBER)


@cache
def _index() -> cx.Handle:
    # Excluding the precompiled header's declarations also makes instantiations visible.
    return cx.create_index(1, 0)
