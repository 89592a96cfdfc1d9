"""Turns what a host hands to a compiler at run time into a source file and its build."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from abi_lsp.languages.builds import RunTimeBuild
from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build import dialects
from abi_lsp.languages.c_family.build.databases import find_databases
from abi_lsp.languages.c_family.module_texts import tests_own_macros
from abi_lsp.languages.flags import Doubt
from abi_lsp.languages.host_code import HostRequest, Module
from abi_lsp.languages.support import ModuleSource
from abi_lsp.source.texts import HOLE, HOLE_PREFIX, Text
from gpu_abi.model.signatures import Language

_SUFFIXES = {Language.OPENCL: ".cl", Language.HIP: ".hip"}
_HOLES = Doubt("is known only at run time", "", (f"{HOLE_PREFIX}*",), explains_errors=True)
_COMPILER = Doubt("depends on the compiler that the host uses", "", ("__CUDACC_RTC__",))
_OPTIONS = Doubt("", "", missing_file="build options", explains_errors=True)
# NVRTC's own, which change no type.
_IDLE_OPTIONS = (
    *("default-device", "device-as-default", "builtin-", "minimal", "device-int128", "pch"),
    *("device-float128", "no-source-include", "dlink-time-opt", "dlto", "no-cache"),
)
_DECLARATION_STARTS = frozenset(
    b"""__global__ __device__ __constant__ __host__ __kernel kernel __constant constant extern
    template typedef struct union enum using namespace static inline const constexpr void # }
    """.split()
)


def sources_of(request: HostRequest, module: Module) -> list[ModuleSource]:
    words = list(_words(module.options))
    is_open = module.has_unknown_options or None in words
    if not module.text:
        return [_built(request, path, words, is_open=is_open) for path in module.files]
    text, language = module.text, module.language or _language_of(module.text.data)
    whole = text.span_of() if len(text.spans) == 1 else None
    path = f"{request.path}{_SUFFIXES.get(language, '.cu')}"
    if whole and whole.path != request.path and request.snapshot.read(whole.path) == text.data:
        path = whole.path
    text = _with_holes_included(text) if text.has_holes else text
    if module.is_extern_c:
        text = Text.of(b'extern "C" {\n') + text + Text.of(b"\n}\n")
    for number, name in enumerate(each for each in module.name_expressions if not each.has_holes):
        text += Text.of(
            b"\nconst void *__abi_lsp_named_%d = (const void *)%b;" % (number, name.data)
        )
    has_holes = text.has_holes or any(HOLE_PREFIX in word for word in words if word)
    doubts = (*[_HOLES] * has_holes, *[_OPTIONS] * is_open)
    doubts += (_COMPILER,) * (b"__CUDACC_RTC__" in text.data)
    needs_sdk = bool(dialects.includes_in(module.text.data))
    build = RunTimeBuild(language, tuple(filter(None, words)), doubts, needs_sdk)
    return [ModuleSource(path, text, build)]


def _built(
    request: HostRequest, path: str, words: Sequence[str | None], *, is_open: bool
) -> ModuleSource:
    """Unless a database has the file's command, its build may define any macro."""
    snapshot = request.snapshot
    text = snapshot.read(path) or b""
    build = None
    if path.lower().endswith(dialects.C_FAMILY_SUFFIXES):
        databases = find_databases(snapshot, Path(path))[1]
        is_listed = any(each.common_flags or each.entries_for(snapshot, path) for each in databases)
        is_open = is_open or not is_listed
        if words or (is_open and tests_own_macros(request, path, text)):
            has_holes = any(HOLE_PREFIX in word for word in words if word)
            doubts = (*[_HOLES] * has_holes, *[_OPTIONS] * is_open)
            build = RunTimeBuild(None, tuple(filter(None, words)), doubts, needs_sdk=True)
    return ModuleSource(path, Text.of(text), build)


def _language_of(text: bytes) -> Language:
    if dialects.language_by_text(text) is Language.OPENCL:
        return Language.OPENCL
    return Language.HIP if dialects.names_hip_header(text) else Language.CUDA


def _words(options: Sequence[bytes]) -> Iterator[str | None]:
    """Yields those that can be applied, and None for one that may define an unknown macro."""
    words = iter(options)
    for word in words:
        if word in (b"-D", b"-U", b"-I"):
            word += next(words, b"")
        name, hole = word.partition(b"=")[0], HOLE.search(word)
        if not hole:
            if not os.fsdecode(word).lstrip("-").startswith(_IDLE_OPTIONS):
                yield os.fsdecode(word)
        elif not word.startswith(b"-") or word.startswith((b"-D", b"-U", b"--define-macro")):
            yield os.fsdecode(word) if word.startswith(b"-D") and not HOLE.search(name) else None


def _with_holes_included(text: Text) -> Text:
    """Makes a missing header of each hole between declarations, since it may define anything."""
    code = lexer.code_only(text.data)
    parts, done, position = list[Text](), 0, 0
    is_scope: list[bool] = []  # For each open bracket: it is that of a namespace or of `extern`.
    head: list[bytes] = []  # The tokens of the declaration so far.
    for hole in HOLE.finditer(code):
        for token in lexer.spellings(code[position : hole.start()]):
            if token in (b"{", b"("):
                is_scope.append(token == b"{" and (head == [b"extern"] or b"namespace" in head))
            elif token in (b"}", b")"):
                del is_scope[-1:]
            head = [] if token in (b";", b"{", b"}") else [*head[-2:], token]
        position, after = hole.end(), lexer.first_token(text.data, hole.end())
        is_last = not after.text or b"\n" in text.data[hole.end() : after.start]
        is_whole = is_last or after.text in _DECLARATION_STARTS or HOLE.match(after.text)
        if all(is_scope) and not head and is_whole:
            line = b'\n#include "%b"\n' % hole[0]
            parts += text.sliced(done, hole.start()), Text.of(line, text.span_of(*hole.span()))
            done = hole.end()
        else:
            head.append(hole[0])
    return Text.joined([*parts, text.sliced(done)])
