"""Parses a request, and again where the SDK, the context or half-typed code calls for it."""

from abi_lsp.languages.c_family.libclang.errors import ErrorKind
from abi_lsp.languages.c_family.libclang.unit import Option, Unit
from abi_lsp.languages.c_family.parse.arguments import PRELUDE, Invocation, invocation
from abi_lsp.languages.c_family.parse.lookups import Lookups
from abi_lsp.languages.c_family.parse.single_parse import Parsed as Parsed
from abi_lsp.languages.c_family.parse.single_parse import parse_once
from abi_lsp.languages.c_family.parse.unfinished_code import without_unfinished_code
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.stored import Stored


def parse(request: ParseRequest) -> Parsed:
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
    command = invocation(request._replace(flags=standard, is_host_pass=False))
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
    offsets = [e.offset for e in parsed.errors if e.is_syntax and e.path == request.path]
    repaired = without_unfinished_code(request.text, offsets) if offsets else request.text
    if repaired == request.text:
        return parsed
    return _parse_with_fitting_runtime(request._replace(text=repaired))


def _parse_with_fitting_runtime(request: ParseRequest) -> Parsed:
    """Declares the runtime's types unasked, unless the code turns out to have its own."""
    parsed = parse_once(request, invocation(request))
    if not request.language.is_single_source or not _clashes(parsed):
        return parsed
    bare = request._replace(sdk_folders=())
    return min(parsed, parse_once(bare, invocation(bare, with_runtime=False)), key=_clashes)


def _clashes(parsed: Parsed) -> int:
    return sum(error.kind is ErrorKind.CLASH for error in parsed.errors)
