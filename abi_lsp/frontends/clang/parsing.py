"""Parses a request: the preamble from the cache, the rest afresh, and again if it is half typed."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from abi_lsp.frontends.clang import STANDINS
from abi_lsp.frontends.clang.arguments import (
    Invocation,
    invocation,
)
from abi_lsp.frontends.clang.includes import MissingInclude, missing_includes
from abi_lsp.frontends.clang.preamble import split_preamble
from abi_lsp.frontends.clang.precompiled import Precompiled, precompile
from abi_lsp.frontends.clang.repair import without_unfinished_code
from abi_lsp.frontends.clang.unit import Error, Option, Unit
from abi_lsp.frontends.facts import FrontEndError, ParseRequest
from gpu_abi.signatures import Language


class Parsed(NamedTuple):
    unit: Unit
    errors: list[Error]  # Of the preamble too.
    missing: list[MissingInclude]
    headers: list[str]
    has_bundled_library: bool
    uses_sdk: bool
    is_cxx: bool


def parse(request: ParseRequest) -> Parsed:
    if request.sdk_folders and not _sdk_works(request):
        request = request._replace(sdk_folders=())
    if request.includer:
        parsed = _parse_repaired(request)
        if request.path in parsed.headers:
            return parsed
    return _parse_repaired(request._replace(includer=None))


def _sdk_works(request: ParseRequest) -> bool:
    standard = tuple(flag for flag in request.flags if flag.startswith("-std"))
    command = invocation(request._replace(flags=standard))
    runtime = precompile(command.prelude, str(STANDINS), command.arguments, {})
    return runtime is not None and not runtime.errors


def _parse_repaired(request: ParseRequest) -> Parsed:
    parsed = _parse_with_fitting_runtime(request)
    if not (offsets := _syntax_errors(parsed, request.path)):
        return parsed
    repaired = without_unfinished_code(request.text, offsets)
    if repaired == request.text:
        return parsed
    return _parse_with_fitting_runtime(request._replace(text=repaired))


def _syntax_errors(parsed: Parsed, path: str) -> list[int]:
    return [error.offset for error in parsed.errors if error.is_syntax and error.path == path]


def _parse_with_fitting_runtime(request: ParseRequest) -> Parsed:
    """Declares the runtime's types unasked, unless the code turns out to have its own."""
    parsed = _parse(request, invocation(request))
    if not request.language.is_single_source or not _clashes(parsed):
        return parsed
    bare = request._replace(sdk_folders=())
    return min(parsed, _parse(bare, invocation(bare, with_runtime=False)), key=_clashes)


def _clashes(parsed: Parsed) -> int:
    return sum(bool(_CLASH.search(error.message)) for error in parsed.errors)


_CLASH = re.compile(r"redefinition|conflicts with (?:type|target)|does not match previous")


def _parse(request: ParseRequest, command: Invocation) -> Parsed:
    files = {**request.unsaved, request.path: request.text}
    main = request.includer or request.path
    if request.includer:
        files[main] = _read(main, files)[: request.includer_end]
    others = {path: text for path, text in files.items() if path not in (main, request.path)}

    def cached(directives: bytes) -> Precompiled | None:
        # Without a quoted include the folder does not matter, and all files can share the result.
        is_local = b'"' in directives or (b"<" not in directives and b"include" in directives)
        folder = str(Path(main).parent if is_local else STANDINS)
        return precompile(command.prelude + directives, folder, command.arguments, others)

    precompiled, files[main] = _best_preamble(request, files[main], cached)
    if precompiled:
        start = ["-include-pch", precompiled.file, "-Xclang", "-fno-validate-pch"]
    else:
        prelude = str(STANDINS / "abi-lsp-prelude.h")
        start, files[prelude] = ["-include", prelude], command.prelude
    options = Option.VISIT_IMPLICIT_ATTRIBUTES
    options |= Option.RECORD_PREPROCESSING if request.has_header_bodies else 0
    options |= 0 if request.has_bodies else Option.SKIP_BODIES
    unit = Unit(main, [*command.arguments, *start], files, options)
    if refusal := next((error for error in unit.errors if _is_refusal(error)), None):
        raise FrontEndError(refusal.message)
    missing = missing_includes(unit, command.arguments)
    headers = [] if precompiled and b"include" not in files[main] else unit.included_paths()
    headers += [place for include in missing for place in include.places]
    errors = unit.errors
    if precompiled:
        errors, missing = precompiled.errors + errors, precompiled.missing + missing
        headers = [*precompiled.stamps, *headers]
    uses_sdk = bool(request.sdk_folders)
    return Parsed(
        unit, errors, missing, headers, command.has_bundled_library, uses_sdk, request.is_cxx
    )


def _best_preamble(
    request: ParseRequest, text: bytes, cached: Callable[[bytes], Precompiled | None]
) -> tuple[Precompiled | None, bytes]:
    """The longest precompiled start of the file that does not hold the file being edited."""
    stop = 0 if request.has_header_bodies else None
    if request.includer and stop is None:
        stop = text.rfind(b"#", 0, text.find(Path(request.path).name.encode()))
    preamble, rest = split_preamble(text, stop)
    if preamble and (found := cached(preamble)):
        mentioned = (request.path, request.includer)
        if not any(path in found.stamps for path in mentioned):
            return found, rest
    return (None if request.language is Language.OPENCL else cached(b"")), text


def _is_refusal(error: Error) -> bool:
    """An error with no place is about the command line; a byte order mark stops the lexer."""
    is_about_flags = not error.path and error.message.startswith(_FLAG_ERRORS)
    return is_about_flags or "byte order mark" in error.message


_FLAG_ERRORS = ("invalid ", "unknown argument", "unsupported ", "unknown target")


def _read(path: str, files: Mapping[str, bytes]) -> bytes:
    return files[path] if path in files else Path(path).read_bytes()
