"""The C and C++ files that are not GPU code, but may launch kernels or share types with them."""

import re

from abi_lsp.languages.c_family import STANDINS, lexer
from abi_lsp.languages.c_family.build.dialects import GPU_SUFFIXES
from abi_lsp.languages.c_family.launch_names import launch_tokens
from abi_lsp.languages.links import Launch, Links
from abi_lsp.languages.reading import ParseRequest
from gpu_abi.model.source import Span

_RUNTIME_FLAGS = (
    "-D__ABI_LSP_HOST_FILE",
    *(word for runtime in ("cuda", "hip") for word in ("-idirafter", str(STANDINS / runtime))),
)
_OTHER_MODELS = {
    "SYCL": ("sycl/", "CL/sycl", "SYCL/", "dpct/"),
    "a Metal shader": ("metal_stdlib",),
}


def unparsed_links(path: str, text: bytes) -> Links:
    launches = (
        Launch(Span(path, start, end), reason=f"`{name.decode()}` in a host file is not checked")
        for _, name, start, end in launch_tokens(text)
    )
    return Links(launches=tuple(launches))


def parsed_links(request: ParseRequest) -> Links:
    """Reads the file as the host's compiler does, with stand-ins for a runtime that is missing."""
    from abi_lsp.languages.c_family.reading import ClangReading

    request = request.for_host()
    request = request._replace(flags=(*request.flags, *_RUNTIME_FLAGS))
    launches = unparsed_links(request.path, request.text).launches
    return ClangReading(request).links()._replace(toolchain=None, launches=launches)


def other_model(path: str, text: bytes) -> str:
    """Returns the programming model that the file is written in, if it is none that we read."""
    marks = (b"sycl", b"SYCL", b"dpct", b"metal_stdlib")
    may_offload = b"target" in text and b"pragma" in text and re.search(rb"omp\b", text)
    if path.lower().endswith(GPU_SUFFIXES) or not (may_offload or any(m in text for m in marks)):
        return ""
    tokens = lexer.spellings(text)
    if b"__global__" in tokens:
        return ""
    is_portable = b"__device__" in tokens  # Then only an include outside every `#if` settles it.
    depth = 0
    for directive in lexer.directives(text):
        depth += (directive.name in lexer.OPENING_DIRECTIVES) - (directive.name == b"endif")
        if is_portable and depth:
            continue
        if directive.name == b"pragma" and directive.words[:2] == [b"omp", b"target"]:
            return "" if is_portable else "OpenMP offloading"
        header = lexer.header_name(directive.operands) if directive.name == b"include" else None
        for model, starts in _OTHER_MODELS.items():
            if header and header.name.startswith(starts):
                return model
    uses_sycl = any(tokens[at : at + 2] == [b"sycl", b"::"] for at in range(len(tokens)))
    return "SYCL" if uses_sycl and not is_portable else ""
