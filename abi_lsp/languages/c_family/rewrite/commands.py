"""Parses a file in each way that it may be compiled."""

from collections.abc import Iterator, Sequence

from abi_lsp.languages.builds import Interest
from abi_lsp.languages.c_family.build.toolchains import CFamilyBuilds
from abi_lsp.languages.c_family.parse.parsing import Parsed, parse
from abi_lsp.languages.c_family.rewrite.search import Search
from abi_lsp.languages.flags import Build
from abi_lsp.languages.reading import FrontEndError, ParseRequest
from abi_lsp.languages.rewriting import Context
from abi_lsp.languages.setup import Setup, find_setup
from abi_lsp.source.edits import Refusal
from gpu_abi.model.signatures import Language

_PLAIN = (Language.C, Language.CXX)


def parses(path: str, search: Search, context: Context) -> Iterator[tuple[ParseRequest, Parsed]]:
    """Yields a parse for each command, target and side, one at a time as each takes much memory."""
    try:
        for request in _requests(path, search, context):
            yield _best_guess(request, context)
    except (FrontEndError, OSError, ValueError) as error:
        raise Refusal(f"{context.reach.shown(path)} may use it, and {error}") from error


def _requests(path: str, search: Search, context: Context) -> Iterator[ParseRequest]:
    snapshot, around = context.snapshot, context.reach.surroundings
    text = context.reach.text(path)
    if b"\0" in text:
        raise FrontEndError("it is not in an encoding that compilers read")
    entries = [entry for each in search.databases for entry in each.entries_for(snapshot, path)]
    seen = set()
    commands: Sequence[Build | None] = [entry.build(snapshot) for entry in entries]
    for command in commands or [None]:
        setup = find_setup(snapshot, CFamilyBuilds(command), path, text, around, Interest.IN_FOLDER)
        is_host_code = not setup.language and path != context.path
        if not setup.language:
            setup = find_setup(
                snapshot, CFamilyBuilds(command), path, text, around, Interest.FORCED
            )
        for request in _passes(path, text, setup, context, is_host_code=is_host_code):
            if (
                key := (request.flags, request.toolchain._replace(build=""), request.is_host_pass)
            ) not in seen:
                seen.add(key)
                yield request


def _passes(
    path: str, text: bytes, setup: Setup, context: Context, *, is_host_code: bool
) -> Iterator[ParseRequest]:
    hosts = set()
    for each in setup.passes:
        request = each.request(context.snapshot, path, text, setup.discovery.includers)
        request = request._replace(lists_headers=True)
        is_host_only = is_host_code and each.language in _PLAIN
        if not is_host_only:
            yield request
        if each.host.flags not in hosts and (is_host_only or each.language.is_single_source):
            hosts.add(each.host.flags)
            yield request.for_host()


def _best_guess(request: ParseRequest, context: Context) -> tuple[ParseRequest, Parsed]:
    """Where errors may stem from what we had to guess, tries the other guess."""
    parsed = parse(request)
    is_plain_host = request.is_host_pass and request.language in _PLAIN
    if parsed.errors and is_plain_host and not request.path.endswith(".c"):
        # Host code gets the runtime's headers from the SDK, for which we have stand-ins.
        language = context.language if context.language.is_single_source else Language.CXX
        toolchain = context.functions[0].toolchain if context.functions else request.toolchain
        other = request._replace(language=language, toolchain=toolchain)
        if language is not request.language and (parsed.missing or not request.is_cxx):
            if len((again := parse(other)).errors) < len(parsed.errors):
                request, parsed = other, again
    has_standard = any(flag.startswith("-std=") for flag in request.flags)
    if parsed.errors and not has_standard and request.language not in (Language.C, Language.OPENCL):
        # From C++20, parentheses initialise a struct by position. Before, that is an error.
        other = request._replace(flags=(*request.flags, "-std=gnu++20"))
        places = {(error.path, error.offset) for error in parsed.errors}
        if len(places) > len(parsed.missing):
            again = parse(other)
            if places - {(error.path, error.offset) for error in again.errors}:
                request, parsed = other, again
    return request, parsed
