"""How a file is parsed as the host's compiler would, with stand-ins for the APIs' headers."""

from abi_lsp.languages.builds import Interest
from abi_lsp.languages.c_family import STANDINS, lexer
from abi_lsp.languages.c_family.build.toolchains import CFamilyBuilds
from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.languages.setup import find_setup
from gpu_abi.model.signatures import Language

_CXX = frozenset({b"::", b"namespace", b"template"})
_RUNTIME_FLAGS = (
    "-D__ABI_LSP_HOST_FILE",
    *(word for api in ("cuda", "hip", "opencl") for word in ("-idirafter", str(STANDINS / api))),
)


def host_request(request: HostRequest, path: str) -> ParseRequest | None:
    snapshot = request.snapshot
    text = request.text if path == request.path else snapshot.read(path) or b""
    setup = find_setup(snapshot, CFamilyBuilds(), path, text, request.surroundings, Interest.FORCED)
    if not setup.passes:
        return None
    parse = setup.passes[0].request(snapshot, path, text, setup.discovery.includers)
    if (
        parse.language is Language.C
        and path.endswith(".h")
        and not _CXX.isdisjoint(lexer.spellings(text))
    ):
        flags = tuple(each for each in parse.flags if not each.startswith("-std="))
        parse = parse.for_host()._replace(language=Language.CXX, flags=flags, host_options=None)
    return parse.for_host() if parse.language.is_single_source else as_host_file(parse)


def as_host_file(request: ParseRequest) -> ParseRequest:
    request = request.for_host()
    return request._replace(flags=(*request.flags, *_RUNTIME_FLAGS))
