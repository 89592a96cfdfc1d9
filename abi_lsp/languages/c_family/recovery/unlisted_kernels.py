"""What a file may have besides the listed kernels: those switched off, and those behind errors."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterator
from functools import cache, partial
from pathlib import Path

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import is_device_only
from abi_lsp.languages.c_family.libclang.errors import Error
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.arguments import PRELUDE
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.parse.void_heads import KERNEL_KEYWORDS, void_heads
from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.reading import Gap, ParseRequest, SwitchedOffKernel
from abi_lsp.source.texts import HOLE_PREFIX
from gpu_abi.model.source import Span

_MAX_HEADERS = 3
_KERNEL_WORDS = re.compile(rb"<<<|__global__")
_LAUNCH_WORDS = re.compile(rb"<<<|__global__|Launch\w*Kernel")


def switched_off_kernels(
    parsed: Parsed, request: ParseRequest, listed: Container[str]
) -> Iterator[SwitchedOffKernel]:
    """Yields those that no other branch defines. `listed` has the names of the active ones."""
    path, text = request.path, request.text
    lines = deque(lexer.directives(text))
    opened: list[list[lexer.Directive]] = []
    for _, start, end in sorted(parsed.skipped_in(path, holding=b"void")):
        for head in void_heads(lexer.code_only(text[start:end])):
            span = Span(path, start + head.name.start, start + head.name_end)
            name = text[span.start : span.end].decode(errors="replace")
            if head.is_definition and name not in listed and _is_kernel(head.words, parsed):
                while lines and lines[0].start < span.start:
                    _note_branch(lines.popleft(), opened)
                branches = next((each for each in opened if each[-1].end > start), [])
                shown = map(_without_comments, branches[:1] + branches[1:][-1:])
                yield SwitchedOffKernel(name, span, " … ".join(shown))


def gaps(parsed: Parsed, request: ParseRequest) -> Iterator[Gap]:
    """Yields the missing headers, or else the first other thing that may hide a kernel."""
    path, unit = request.path, parsed.unit

    def place(file: str, offset: int) -> Span:
        if file == path:
            return Span(path, offset, offset)
        return parsed.inclusion_of(file) if unit.path == path else Span(path, 0, 0)

    missing = {each.name: each for each in reversed(parsed.missing)}
    if names := [f"`{name}`" for name in reversed(missing)]:
        shown = ", ".join(names[:_MAX_HEADERS]) + ", …" * (len(names) > _MAX_HEADERS)
        is_hole = all(name.startswith(HOLE_PREFIX) for name in missing)
        reason = f"only the running host knows {shown}" if is_hole else f"could not find {shown}"
        yield Gap(place(*parsed.missing[0][:2]), reason)
        return
    for (file, _), head in parsed.doubtful_heads.items():
        if head.may_hide_kernel:
            name, start, *_ = head.macro
            yield Gap(place(file, start), f"`{name.decode(errors='replace')}` is an unknown macro")
            return
    safe, may_launch = Span("", 0, 0), cache(partial(_may_launch, parsed, path))
    for error in parsed.errors:
        is_inside = error.path == safe.path and safe.start <= error.offset <= safe.end
        if not error.path or error.is_harmless or is_inside:
            continue
        if not (rest := _rest_of_harmless_function(error, unit, request, may_launch)):
            where = f", in `{Path(error.path).name}`" * (error.path != path)
            yield Gap(place(error.path, error.offset), error.cause + where)
            return
        safe = rest


def _is_kernel(words: list[bytes], parsed: Parsed) -> bool:
    """Looks at the macros last, since listing them takes a while."""
    if not words or KERNEL_KEYWORDS.intersection(words):
        return bool(words)
    return not KERNEL_KEYWORDS.isdisjoint(parsed.macros.expanded(words))


def _may_launch(parsed: Parsed, path: str, file: str) -> bool:
    """Returns False for a header of a library that spells no kernel and no launch, as Eigen."""
    if Path(file).parent == Path(path).parent or parsed.unit.path != path:
        return True
    targets = defaultdict(list)
    for each in parsed.inclusions:
        targets[each.path].append(each.target)
    _, start, end = parsed.inclusion_of(file)
    tops = [i.target for i in parsed.inclusions if i.path == path and start <= i.offset < end]
    headers = set(reachable(tops, targets.__getitem__))
    headers -= set(reachable([PRELUDE], targets.__getitem__))  # The runtime's own.
    return not tops or any(_spells_a_launch(parsed, each) for each in headers)


def _spells_a_launch(parsed: Parsed, header: str) -> bool:
    """The SDK's own headers declare the functions that launch, so those do not count there."""
    text = parsed.unit.text(header)
    pattern = _KERNEL_WORDS if parsed.is_library(header) else _LAUNCH_WORDS
    return bool(pattern.search(text)) and any(map(pattern.search, lexer.spellings(text)))


def _rest_of_harmless_function(
    error: Error, unit: Unit, request: ParseRequest, may_launch: Callable[[str], bool]
) -> Span | None:
    """Returns what follows the error in its function, if that is one that launches nothing."""
    # What is at the error itself may have been dropped, but the block around it is kept.
    brace = unit.text(error.path).rfind(b"{", 0, error.offset)
    at_error = unit.cursor_at(error.path, error.offset)
    around = (at_error, cx.parent(at_error), cx.parent(unit.cursor_at(error.path, max(brace, 0))))
    for function in around[2 * error.is_syntax :]:  # In a head, that may cost what follows.
        if function.kind in kinds.FUNCTIONS:
            name, end = unit.position(function)[1], unit.extent(function).end
            is_on_device = not request.language.is_single_source or is_device_only(function)
            if name < error.offset <= end and (is_on_device or not may_launch(error.path)):
                return Span(error.path, error.offset, end if name < brace else error.offset)
    return None


def _note_branch(line: lexer.Directive, opened: list[list[lexer.Directive]]) -> None:
    """`opened` has the branches so far of each open conditional."""
    if line.name in lexer.OPENING_DIRECTIVES:
        opened.append([line])
    elif line.name == b"endif":
        del opened[-1:]
    elif line.name.startswith((b"elif", b"else")) and opened:
        opened[-1].append(line)


def _without_comments(line: lexer.Directive) -> str:
    written, end = b"#" + line.name, -1
    for token in line.tokens:
        written, end = written + b" " * (token.start > end) + token.text, token.end
    return written.decode(errors="replace")
