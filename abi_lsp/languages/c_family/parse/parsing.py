"""Parses a request, and again where the SDK, the context or broken code calls for it."""

from collections.abc import Mapping

from abi_lsp.languages.c_family.libclang.errors import ErrorKind
from abi_lsp.languages.c_family.libclang.unit import Option, Unit
from abi_lsp.languages.c_family.parse.arguments import PRELUDE, Invocation, invocation
from abi_lsp.languages.c_family.parse.lookups import Lookups
from abi_lsp.languages.c_family.parse.pragma_macros import (
    files_with_pragma_macros,
    likely_headers,
    with_headers_mended,
    without_pragma_macros,
)
from abi_lsp.languages.c_family.parse.single_parse import DoubtfulHead, parse_once
from abi_lsp.languages.c_family.parse.single_parse import Parsed as Parsed
from abi_lsp.languages.c_family.parse.tentative_flags import with_flags_settled
from abi_lsp.languages.c_family.parse.unfinished_code import without_unfinished_code
from abi_lsp.languages.c_family.parse.unknown_macros import without_unknown_macros
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.stored import Stored
from gpu_abi.model.targets import Compiler

_TEMPLATES_ON_BOTH_SIDES = "-foffload-implicit-host-device-templates"


def parse(request: ParseRequest) -> Parsed:
    request = with_flags_settled(request)
    if request.sdk_folders and not _sdk_fits(request):
        request = request._replace(sdk_folders=())
    if request.includer:
        parsed = _parse_with_host_calls(request)
        if request.path in parsed.headers:
            return parsed
    return _parse_with_host_calls(request._replace(includers=()))


def _sdk_fits(request: ParseRequest) -> bool:
    """Returns whether the SDK's runtime header parses alone.

    Both passes follow the device's verdict.
    """
    standard = tuple(flag for flag in request.flags if flag.startswith("-std"))
    command = invocation(request._replace(flags=standard, macros=(), is_host_pass=False))
    return _prelude_parses(request.snapshot, command)


@derived(capacity=16)
def _prelude_parses(snapshot: Snapshot, command: Invocation) -> bool:
    stored: Stored[bool] = Stored("sdk", command)
    if (verdict := stored.load(snapshot)) is None:
        files = {PRELUDE: command.prelude}
        unit = Unit(snapshot, PRELUDE, command.arguments, files, Option.SKIP_BODIES)
        Lookups(snapshot, unit, command.arguments).record(frozenset())
        stored.save(snapshot, verdict := not unit.errors)
    return verdict


def _parse_with_host_calls(request: ParseRequest) -> Parsed:
    """nvcc only warns of a `__host__ __device__` function that calls a host's template.

    It emits the kernels that this launches, where clang would not instantiate the template.
    """
    parsed = _parse_repaired(request)
    is_nvcc = request.toolchain.compiler is Compiler.NVCC
    if not is_nvcc or all(error.kind is not ErrorKind.HOST_CALL for error in parsed.errors):
        return parsed
    lenient = _parse_repaired(request._replace(flags=(*request.flags, _TEMPLATES_ON_BOTH_SIDES)))
    return max(parsed, lenient, key=lambda each: len(each.kernels()))


def _parse_repaired(request: ParseRequest) -> Parsed:
    parsed = _parse_with_fitting_runtime(request, {})
    lost = (e.path for e in parsed.errors if e.is_syntax or e.kind is ErrorKind.TWO_PARAMETER_LISTS)
    paths = [each for each in dict.fromkeys(lost) if each and each not in request.includers]
    texts: dict[str, bytes] = {}
    heads: dict[tuple[str, int], DoubtfulHead] = {}
    for path in paths:
        text = request.text if path == request.path else parsed.unit.text(path)
        if path == request.path or (b"__global__" in text and not parsed.is_library(path)):
            repaired, found = without_unknown_macros(text, parsed, path)
            texts |= {path: repaired} if found else {}
            heads |= {(path, offset): head for offset, head in found.items()}
    text = texts.pop(request.path, request.text)
    if heads:
        parsed = _parse_with_fitting_runtime(request._replace(text=text), texts)
    offsets = [e.offset for e in parsed.errors if e.is_syntax and e.path == request.path]
    if offsets and (finished := without_unfinished_code(text, offsets)) != text:
        parsed = _parse_with_fitting_runtime(request._replace(text=finished), texts)
    parsed.doubtful_heads = heads
    return parsed


def _parse_with_fitting_runtime(request: ParseRequest, headers: Mapping[str, bytes]) -> Parsed:
    """Declares the runtime's types unasked, unless the code turns out to have its own.

    `headers` has texts to parse in the place of some.
    """
    mended = tuple(headers.items())
    parsed = _parse_mended(request, invocation(request)._replace(mended=mended))
    if not request.language.is_single_source or not _clashes(parsed):
        return parsed
    bare = request._replace(sdk_folders=())
    # Code for NVRTC may take the C library's names, and still use the runtime's types.
    may_be_nvrtc = request.toolchain.compiler is Compiler.NVCC and not request.sdk_folders
    for with_runtime in (True, False) if may_be_nvrtc else (False,):
        if _clashes(parsed):
            command = invocation(bare, with_runtime=with_runtime, with_c_library=False)
            parsed = min(parsed, _parse_mended(bare, command._replace(mended=mended)), key=_clashes)
    return parsed


def _parse_mended(request: ParseRequest, command: Invocation) -> Parsed:
    """Under nvcc, leaves out the macros that stand for a `#pragma`."""
    if request.toolchain.compiler is not Compiler.NVCC:
        return parse_once(request, command)
    snapshot = request.snapshot
    request = request._replace(text=without_pragma_macros(request.text))
    # Knowing the headers only saves a parse: mending one that is not included changes nothing.
    hint: Stored[set[str]] = Stored("mended", command.arguments)
    known = hint.load(snapshot) or _first_guess(request, command)
    parsed = parse_once(request, with_headers_mended(command, snapshot, known))
    found = files_with_pragma_macros(parsed.unit, parsed.definitions) if parsed.errors else set()
    if found <= known:
        return parsed
    del parsed  # Two at once may not fit into memory.
    hint.save(Snapshot(is_plain=snapshot.is_plain), known | found)
    return parse_once(request, with_headers_mended(command, snapshot, known | found))


def _first_guess(request: ParseRequest, command: Invocation) -> set[str]:
    """Returns `likely_headers`, which are looked for once and not at each edit."""
    guess: Stored[set[str]] = Stored("likely", request.path, command.arguments)
    if (headers := guess.load(request.snapshot)) is None:
        guess.save(Snapshot(is_plain=request.snapshot.is_plain), headers := likely_headers(request))
    return headers


def _clashes(parsed: Parsed) -> int:
    return sum(error.kind is ErrorKind.CLASH for error in parsed.errors)
