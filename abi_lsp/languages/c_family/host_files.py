"""The C and C++ files that are not GPU code, but may launch kernels or share types with them."""

import os
import re
from collections.abc import Sequence

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build.dialects import GPU_SUFFIXES, is_one_string
from abi_lsp.languages.c_family.hosts.host_pass import as_host_file
from abi_lsp.languages.c_family.hosts.literals import (
    language_of_kernel,
    only_string,
    shows_kernel_in_string,
)
from abi_lsp.languages.c_family.hosts.wrapper_names import Neighbours, calls_api, is_api_header
from abi_lsp.languages.host_code import HostCode, HostRequest, Module
from abi_lsp.languages.links import Links
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.texts import Text

_OTHER_MODELS = {
    "SYCL": ("sycl/", "CL/sycl", "SYCL/", "dpct/"),
    "a Metal shader": ("metal_stdlib",),
}


class _OneString(HostCode):
    """A file that another includes as the value of a string."""

    def __init__(self, request: HostRequest) -> None:
        self._request = request

    def modules(self) -> Sequence[Module]:
        text = only_string(self._request.path, self._request.text)
        # It may be one fragment of several.
        whole = Text.hole("what comes before") + Text.of(b"\n") + text
        return [Module(whole, has_unknown_options=True)] * bool(language_of_kernel(text.data))


def may_be_host(request: HostRequest) -> bool:
    """Returns whether the file's tokens show that it has to do with kernels."""
    text = request.text
    declared = [name for each in request.wrappers if (name := os.fsencode(each.function)) in text]
    return not is_api_header(request.path) and bool(
        calls_api(text)
        or shows_kernel_in_string(text)
        or (declared and not lexer.words(text).isdisjoint(declared))
        or Neighbours(request).may_call_wrapper()
    )


def host_code(request: HostRequest) -> HostCode:
    if not may_be_host(request):
        return HostCode()
    if is_one_string(request.text):
        return _OneString(request)
    from abi_lsp.languages.c_family.hosts.code import CFamilyHostCode
    from abi_lsp.languages.c_family.reading import host_source

    if not (source := host_source(request, request.path)):
        return HostCode()
    return CFamilyHostCode(
        request, Neighbours(request), lambda: source, lambda path: host_source(request, path)
    )


def parsed_links(request: ParseRequest) -> Links:
    from abi_lsp.languages.c_family.reading import ClangReading

    return ClangReading(as_host_file(request)).links()._replace(toolchain=None)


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
