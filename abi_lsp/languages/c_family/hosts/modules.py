"""Turns the programs that a host creates into modules, and finds the kernels that none takes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.hosts.literals import language_of_kernel
from abi_lsp.languages.c_family.hosts.memory import leaves
from abi_lsp.languages.c_family.hosts.nodes import Node
from abi_lsp.languages.c_family.hosts.program import HostProgram
from abi_lsp.languages.c_family.hosts.strings import BUILT_SUFFIXES, REWRITTEN, NamedFile
from abi_lsp.languages.c_family.hosts.values import Program
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.host_code import Module
from abi_lsp.project.named_files import files_named, sources_of
from abi_lsp.source.texts import HOLE, Text
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span

_MAX_BUILDS = 4  # Sets of options for one text.


class Modules:
    def __init__(self, host: HostProgram) -> None:
        self._host, self._request = host, host.request
        self._known: dict[Program, tuple[Module, ...]] = {}
        self._builds: dict[Program, dict[tuple[Text, ...] | None, None]] = defaultdict(dict)
        self._expressions: dict[Program, dict[Text, None]] = defaultdict(dict)
        for events in host.events:
            for program, words in events.builds:
                self._builds[program][words] = None
            for program, name in events.expressions:
                self._expressions[program][name] = None

    def of(self, programs: Sequence[Program]) -> tuple[Module, ...]:
        """Returns the candidates, or none if any of them is not known."""
        for program in programs:
            if program not in self._known:
                found = [list(self._modules(program, source)) for source in program.sources]
                self._known[program] = tuple(m for each in found for m in each) * all(found)
        # A binary from nowhere, beside a source, is what was kept of an earlier build of that.
        known = [self._known[p] for p in programs if self._known[p] or not p.is_built]
        return tuple(dict.fromkeys(m for each in known for m in each)) * all(known)

    @cached_property
    def written(self) -> list[Module]:
        """Those with a kernel in the file's own strings."""
        path = self._request.path
        programs = dict.fromkeys(p for events in self._host.events for p in events.programs)
        used = (m for p in programs for source in p.sources for m in self._modules(p, source))
        found = [m for m in used if m.text and _own_kernels(m.text, path)]
        taken = {
            span for module in found if module.text for span in _own_kernels(module.text, path)
        }
        for text in sorted(self._other_strings(), key=lambda each: -len(each.data)):
            if not taken.issuperset(kernels := _own_kernels(text, path)):
                taken.update(kernels)
                found.append(Module(text, has_unknown_options=True))
        return found

    def _other_strings(self) -> Iterator[Text]:
        """Yields what the file builds, its arrays of fragments, and its literals."""
        source = self._host.source
        for value in self._host.machine.stored_texts.values():
            yield from (each for each in leaves(value) if isinstance(each, Text))
        for entity in (*source.functions, *source.variables):
            top = entity.definition or Node(entity.cursor, source)
            is_worth_it = (
                b'"' in top.written
                or b"__" in top.written
                or b"kernel" in top.written
                or entity.kind == CursorKind.VARIABLE
            )
            for node in top.descendants() if is_worth_it else ():
                if node.kind == CursorKind.STRING and node.type.inner.size == 1:
                    yield node.text
                elif node.kind == CursorKind.INITIALIZER_LIST and node.type.is_array:
                    items = [each.bare for each in node.operands]
                    if all(each.kind == CursorKind.STRING for each in items):
                        texts = [each.text for each in items]
                        if not all(language_of_kernel(each.data) for each in texts):
                            yield Text.joined(texts)

    def _modules(self, program: Program, source: Text) -> Iterator[Module]:
        files = self._host.machine.files
        builds = list(self._builds.get(program, ()))
        builds = builds if 0 < len(builds) <= _MAX_BUILDS and None not in builds else [None]
        is_hip = program.node.target and "hip" in program.node.target.name
        language = Language.OPENCL if program.api.is_opencl else Language.HIP if is_hip else None
        if file := files.get(source.data):
            is_built = file.name.data.endswith(BUILT_SUFFIXES)
            whole = Module(files=tuple(self._paths(file)), is_guess=is_built or not file.is_exact)
            if not whole.files or is_built or program.is_built:
                yield from [whole] * bool(whole.files)
                return
            # A helper that reads the file may put anything before it.
            builds = builds if file.is_exact else [each and (*each, _ANY_OPTION) for each in builds]
            builds = [each if each or file.is_exact else None for each in builds]
        else:
            text = source.substituted(HOLE, lambda hole: self._contents(hole, source))
            if program.is_built or not (
                language_of_kernel(text.data) or REWRITTEN.data in text.data
            ):
                return
            whole = Module(text, language)
        names = tuple(self._expressions.get(program, ()))
        for words in builds:
            given = tuple(each.data for each in words or ())
            yield whole._replace(
                options=given, has_unknown_options=words is None, name_expressions=names
            )

    def _paths(self, file: NamedFile) -> list[str]:
        request = self._request
        place = (request.snapshot, request.path, request.surroundings.roots)
        if not file.name.data.endswith(BUILT_SUFFIXES):
            return files_named(*place, file.name.data)
        return sources_of(*place, file.name.data)

    def _contents(self, hole: re.Match[bytes], source: Text) -> Text:
        file = self._host.machine.files.get(hole[0])
        paths = self._paths(file) if file and file.is_exact else []
        data = self._request.snapshot.read(paths[0]) if len(paths) == 1 else None
        if data is None:
            return source.sliced(*hole.span())
        start = 3 * data.startswith(b"\xef\xbb\xbf")
        return Text.of(data[start:], Span(paths[0], start, len(data)))


_ANY_OPTION = Text.hole("options")


def _own_kernels(text: Text, path: str) -> set[Span]:
    """Returns where the file spells the keyword of each kernel in the text."""
    if not language_of_kernel(text.data):
        return set()
    words = (
        t for t in lexer.tokens(text.data) if t.text in (b"__global__", b"__kernel", b"kernel")
    )
    spans = {text.span_of(each.start, each.end) for each in words}
    # A macro may spell the keyword.
    return {each for each in spans if each and each.path == path}
