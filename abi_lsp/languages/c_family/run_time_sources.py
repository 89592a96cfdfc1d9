"""Turns what a host hands to a compiler at run time into a source file and its build."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from abi_lsp.languages.builds import RunTimeBuild
from abi_lsp.languages.c_family import OWN_INTEGERS, STANDINS, lexer, standin_names
from abi_lsp.languages.c_family.build import dialects
from abi_lsp.languages.c_family.build.databases import find_databases
from abi_lsp.languages.c_family.module_texts import tests_own_macros
from abi_lsp.languages.flags import Doubt
from abi_lsp.languages.host_code import HostRequest, Module
from abi_lsp.languages.support import ModuleSource
from abi_lsp.source.texts import HOLE, HOLE_PREFIX, Text
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span

_SUFFIXES = {Language.OPENCL: ".cl", Language.HIP: ".hip"}
_COMPILER = Doubt("depends on the compiler that the host uses", "", ("__CUDACC_RTC__",))
_OPTIONS = Doubt(
    "the options of its build may define", "", missing_file="build options", explains_errors=True
)
_HOST_LIBRARY_HEADERS = ("cupy/", "pycuda-", "pyopencl-")
_NEWEST_GPU = b"-arch=sm_100a"  # Later numbers lack some of its features.
_INTEGER_NAMES = {b"int8_t", b"int64_t", b"uint64_t", b"intptr_t", b"uintptr_t", b"ulong"}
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
    given = list(_words(module.options))
    is_open = module.has_unknown_options or None in given
    words = [word for word in given if word and HOLE_PREFIX not in word]
    # As directives, since only there is it seen that a condition leads to a hole.
    holes = (os.fsencode(word[2:]) for word in given if word and HOLE_PREFIX in word)
    head = Text.of(b"".join(b"#define %b\n" % each.replace(b"=", b" ", 1) for each in holes))
    if not module.text:
        return [_built(request, path, head, words, is_open=is_open) for path in module.files]
    text, language = module.text, module.language or _language_of(module.text.data)
    whole = text.span_of() if len(text.spans) == 1 else None
    path = f"{request.path}{_SUFFIXES.get(language, '.cu')}"
    if whole and whole.path != request.path and request.snapshot.read(whole.path) == text.data:
        path = whole.path
    headers = {each.name for each in dialects.includes_in(text.data)} - standin_names()
    needs_sdk = not all(name.startswith(_HOST_LIBRARY_HEADERS) for name in headers)
    if language is Language.CUDA and not needs_sdk and _defines_integers(text.data):
        words.append(OWN_INTEGERS)
    if any(name.startswith(_HOST_LIBRARY_HEADERS) for name in headers):
        words += "-idirafter", str(STANDINS / "hosts")
    text = _with_holes_included(text) if text.has_holes else text
    if module.is_extern_c:
        text = Text.of(b'extern "C" {\n') + _without_mark(text) + Text.of(b"\n}\n")
    for number, name in enumerate(each for each in module.name_expressions if not each.has_holes):
        text += Text.of(b"\nconst void *__abi_lsp_named_%d = (void *)%b;" % (number, name.data))
    text = head + _without_mark(text) if head.data else text
    build = RunTimeBuild(language, tuple(words), _doubts(text.data, is_open=is_open), needs_sdk)
    return [ModuleSource(path, text, build)]


def for_newest_gpu(module: Module, sources: Sequence[ModuleSource]) -> Module | None:
    """Returns the module as built for a GPU that has most kernels, if that makes a difference."""
    is_chosen = any(b"arch" in word for word in module.options if not word.startswith(b"-D"))
    if is_chosen or not any(b"__CUDA_ARCH" in source.text.data for source in sources):
        return None
    is_open = module.has_unknown_options or not module.text  # The options replace a command.
    return module._replace(options=(*module.options, _NEWEST_GPU), has_unknown_options=is_open)


def _built(
    request: HostRequest, path: str, head: Text, words: Sequence[str], *, is_open: bool
) -> ModuleSource:
    """Unless a database has the file's command, its build may define any macro."""
    snapshot = request.snapshot
    data = snapshot.read(path) or b""
    if path.lower().endswith(dialects.C_FAMILY_SUFFIXES):
        databases = find_databases(snapshot, Path(path))[1]
        is_listed = any(each.common_flags or each.entries_for(snapshot, path) for each in databases)
        is_open = is_open or not is_listed
        if words or head.data or (is_open and tests_own_macros(request, path, data)):
            text = Text.of(data, Span(path, 0, len(data)))
            text = head + _without_mark(text) if head.data else text
            doubts = _doubts(head.data, is_open=is_open)
            return ModuleSource(path, text, RunTimeBuild(None, tuple(words), doubts, True))
    return ModuleSource(path, Text.of(data), None)


def _without_mark(text: Text) -> Text:
    return text.sliced(len(BOM_UTF8)) if text.data.startswith(BOM_UTF8) else text


def _doubts(text: bytes, *, is_open: bool) -> tuple[Doubt, ...]:
    doubts = [_OPTIONS] * is_open + [_COMPILER] * (b"__CUDACC_RTC__" in text)
    if holes := {hole[0] for hole in HOLE.finditer(text)}:
        tokens = lexer.spellings(text)
        # What stands for a function's name says nothing about its parameters.
        names = {
            n for a, n, b in zip(tokens, tokens[1:], tokens[2:], strict=False) if a + b == b"void("
        }
        macros = tuple(sorted(each.decode() for each in holes - names))
        doubts.append(Doubt("is known only at run time", "", macros, explains_errors=True))
    return tuple(doubts)


def _defines_integers(text: bytes) -> bool:
    pairs = pairwise(lexer.spellings(text) if b"typedef" in text or b"using" in text else ())
    return any(name in _INTEGER_NAMES and after in (b";", b"=") for name, after in pairs)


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
