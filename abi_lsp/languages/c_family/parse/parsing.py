"""Parses a request: the preamble from the cache, the rest afresh, and again if it is half typed."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.build.include_graph import read_source
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.unit import Error, Option, Rejected, Unit
from abi_lsp.languages.c_family.parse.arguments import Invocation, invocation
from abi_lsp.languages.c_family.parse.hoisting import Hoisted, hoistings
from abi_lsp.languages.c_family.parse.missing_includes import MissingInclude, missing_includes
from abi_lsp.languages.c_family.parse.precompiled import (
    Part,
    Precompiled,
    Recipe,
    cached,
    precompile,
)
from abi_lsp.languages.c_family.parse.standard_library import has_clash, standard_library
from abi_lsp.languages.c_family.recovery.unfinished_code import without_unfinished_code
from abi_lsp.languages.interface import FrontEndError, ParseRequest
from abi_lsp.resources.interruption import stop_if_requested
from gpu_abi.model.signatures import Language


class Parsed(NamedTuple):
    unit: Unit
    errors: list[Error]  # Of the preamble too.
    missing: list[MissingInclude]
    headers: list[str]
    has_bundled_library: bool
    uses_sdk: bool
    is_cxx: bool


def parse(request: ParseRequest) -> Parsed:
    try:
        return _parse_with_fitting_sdk(request)
    except Rejected:  # Another process may have just pruned the cache.
        return _parse_with_fitting_sdk(request)


def _parse_with_fitting_sdk(request: ParseRequest) -> Parsed:
    """Stand-ins replace an SDK that does not parse. It is tried alone only once it seems so."""
    if not request.sdk_folders:
        return _parse_in_context(request)
    standard = tuple(flag for flag in request.flags if flag.startswith("-std"))
    runtime = _recipe(invocation(request._replace(flags=standard)), ())
    alone = cached(runtime, {})
    if not (alone and alone.errors):
        parsed = _parse_in_context(request)
        suspects = (*request.sdk_folders, str(cx.NATIVE), str(STANDINS))
        if alone or not any(not e.path or e.path.startswith(suspects) for e in parsed.errors):
            return parsed
        if (alone := precompile(runtime, {})) and not alone.errors:
            return parsed
    return _parse_in_context(request._replace(sdk_folders=()))


def _parse_in_context(request: ParseRequest) -> Parsed:
    if request.includer:
        parsed = _parse_repaired(request)
        if request.path in parsed.headers:
            return parsed
    return _parse_repaired(request._replace(includers=()))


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
    stop_if_requested()
    files = {**request.unsaved, request.path: request.text}
    main = request.includer or request.path
    if request.includer and main not in files:
        files[main] = read_source(main)[: request.includer_end]
    headers, hoisted = _precompiled_start(request, command, files)
    files |= hoisted.remains
    if headers:
        start = headers[-1].arguments
    else:
        prelude = str(STANDINS / "abi-lsp-prelude.h")
        start, files[prelude] = ("-include", prelude), command.prelude
    options = Option.VISIT_IMPLICIT_ATTRIBUTES
    options |= Option.RECORD_PREPROCESSING if request.has_header_bodies else 0
    options |= 0 if request.has_bodies else Option.SKIP_BODIES | Option.INCOMPLETE
    unit = Unit(main, [*command.arguments, *start], files, options)
    for header in headers:
        unit.texts |= header.texts
    if refusal := next((error for error in unit.errors if _is_refusal(error)), None):
        raise FrontEndError(refusal.message)
    errors = [*(error for header in headers for error in header.errors), *unit.errors]
    if len(headers) > 1 and has_clash(errors, headers[0]):
        return _parse(request._replace(uses_standard_library=False), command)
    missing = missing_includes(unit, command.arguments)
    read = [path for header in headers for path in header.stamps]
    read += unit.included_paths() if not headers or b"include" in files[main] else []
    if not {main, *read}.issuperset(hoisted.remains) and len(request.includers) > 1:
        return _parse(request._replace(includers=(main,)), command)  # clang took another way.
    read += [place for include in missing for place in include.places]
    missing = [*(include for header in headers for include in header.missing), *missing]
    uses_sdk = bool(request.sdk_folders)
    return Parsed(
        unit, errors, missing, read, command.has_bundled_library, uses_sdk, request.is_cxx
    )


def _precompiled_start(
    request: ParseRequest, command: Invocation, files: Mapping[str, bytes]
) -> tuple[list[Precompiled], Hoisted]:
    """The longest that holds none of the files being parsed. Each header builds on the last."""
    chain = (*request.includers, request.path)
    others = {path: text for path, text in files.items() if path not in (chain[0], request.path)}
    for hoisted in hoistings(request, files):
        if request.language is Language.OPENCL and not hoisted.parts:
            continue
        own = _recipe(command, hoisted.parts)
        # An include that is left is read on every edit, and may lead to the library.
        if not hoisted.leaves_includes and (found := cached(own, others)):
            headers = [found]
        elif library := _library_for(request, command):
            on_top = Recipe(hoisted.parts, (*command.arguments, *library.arguments))
            headers = [library, found] if (found := precompile(on_top, others)) else []
        else:
            headers = [found] if (found := precompile(own, others)) else []
        if not headers:
            break
        if not any(path in header.stamps for header in headers for path in chain):
            return headers, hoisted
    return [], Hoisted((), {})


def _library_for(request: ParseRequest, command: Invocation) -> Precompiled | None:
    is_useful = request.language.is_single_source and request.uses_standard_library
    return standard_library(request, command) if is_useful else None


def _recipe(command: Invocation, parts: tuple[Part, ...]) -> Recipe:
    return Recipe((Part(str(STANDINS), command.prelude), *parts), command.arguments)


def _is_refusal(error: Error) -> bool:
    """An error with no place is about the command line; a byte order mark stops the lexer."""
    is_about_flags = not error.path and error.message.startswith(_FLAG_ERRORS)
    return is_about_flags or "byte order mark" in error.message


_FLAG_ERRORS = ("invalid ", "unknown argument", "unsupported ", "unknown target")
