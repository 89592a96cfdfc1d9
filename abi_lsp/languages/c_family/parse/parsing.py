"""Parses a request, and again where the SDK, the context or broken code calls for it."""

from abi_lsp.languages.c_family.libclang.errors import ErrorKind
from abi_lsp.languages.c_family.libclang.unit import Option, Unit
from abi_lsp.languages.c_family.parse.arguments import PRELUDE, Invocation, invocation
from abi_lsp.languages.c_family.parse.lookups import Lookups
from abi_lsp.languages.c_family.parse.pragma_macros import (
    files_with_pragma_macros,
    likely_headers,
    mended_headers,
    without_pragma_macros,
)
from abi_lsp.languages.c_family.parse.single_parse import Parsed as Parsed
from abi_lsp.languages.c_family.parse.single_parse import parse_once
from abi_lsp.languages.c_family.parse.tentative_flags import with_flags_settled
from abi_lsp.languages.c_family.parse.unfinished_code import without_unfinished_code
from abi_lsp.languages.c_family.parse.unknown_macros import without_unknown_macros
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.stored import Stored
from gpu_abi.model.targets import Compiler


def parse(request: ParseRequest) -> Parsed:
    request = with_flags_settled(request)
    if request.sdk_folders and not _sdk_fits(request):
        request = request._replace(sdk_folders=())
    if request.includer:
        parsed = _parse_repaired(request)
        if request.path in parsed.headers:
            return parsed
    return _parse_repaired(request._replace(includers=()))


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


def _parse_repaired(request: ParseRequest) -> Parsed:
    parsed = _parse_with_fitting_runtime(request)
    own = (each for each in parsed.errors if each.path == request.path)
    if not any(each.is_syntax or each.kind is ErrorKind.TWO_PARAMETER_LISTS for each in own):
        return parsed
    text, heads = without_unknown_macros(request.text, parsed, request.path)
    if heads:
        parsed = _parse_with_fitting_runtime(request._replace(text=text))
    offsets = [e.offset for e in parsed.errors if e.is_syntax and e.path == request.path]
    if offsets and (finished := without_unfinished_code(text, offsets)) != text:
        parsed = _parse_with_fitting_runtime(request._replace(text=finished))
    parsed.doubtful_heads = heads
    return parsed


def _parse_with_fitting_runtime(request: ParseRequest) -> Parsed:
    """Declares the runtime's types unasked, unless the code turns out to have its own."""
    parsed = _parse_mended(request, invocation(request))
    if not request.language.is_single_source or not _clashes(parsed):
        return parsed
    bare = request._replace(sdk_folders=())
    return min(parsed, _parse_mended(bare, invocation(bare, with_runtime=False)), key=_clashes)


def _parse_mended(request: ParseRequest, command: Invocation) -> Parsed:
    """Under nvcc, leaves out the macros that stand for a `#pragma`."""
    if request.toolchain.compiler is not Compiler.NVCC:
        return parse_once(request, command)
    snapshot = request.snapshot
    request = request._replace(text=without_pragma_macros(request.text))
    # Knowing the headers only saves a parse: mending one that is not included changes nothing.
    hint: Stored[set[str]] = Stored("mended", command.arguments)
    known = hint.load(snapshot) or _first_guess(request, command)
    parsed = parse_once(request, command._replace(mended=mended_headers(snapshot, known)))
    found = files_with_pragma_macros(parsed.unit, parsed.definitions) if parsed.errors else set()
    if found <= known:
        return parsed
    del parsed  # Two at once may not fit into memory.
    hint.save(Snapshot(is_plain=snapshot.is_plain), known | found)
    return parse_once(request, command._replace(mended=mended_headers(snapshot, known | found)))


def _first_guess(request: ParseRequest, command: Invocation) -> set[str]:
    """Returns `likely_headers`, which are looked for once and not at each edit."""
    guess: Stored[set[str]] = Stored("likely", request.path, command.arguments)
    if (headers := guess.load(request.snapshot)) is None:
        guess.save(Snapshot(is_plain=request.snapshot.is_plain), headers := likely_headers(request))
    return headers


def _clashes(parsed: Parsed) -> int:
    return sum(error.kind is ErrorKind.CLASH for error in parsed.errors)
