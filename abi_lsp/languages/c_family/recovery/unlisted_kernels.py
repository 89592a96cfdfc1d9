"""What a file may have besides the listed kernels: those switched off, and those behind errors."""

from collections.abc import Container, Iterator
from pathlib import Path

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import is_device_only
from abi_lsp.languages.c_family.libclang.errors import Error
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.parse.void_heads import KERNEL_KEYWORDS, void_heads
from abi_lsp.languages.reading import Gap, ParseRequest, SwitchedOffKernel
from gpu_abi.model.source import Span

_MAX_HEADERS = 3


def switched_off_kernels(
    parsed: Parsed, request: ParseRequest, listed: Container[str]
) -> Iterator[SwitchedOffKernel]:
    """Yields those that no other branch defines. `listed` has the names of the active ones."""
    path, text = request.path, request.text
    for _, start, end in parsed.skipped_in(path, holding=b"void"):
        code = bytes(start) + lexer.code_only(text[start:end])
        for head in void_heads(code, start):
            name = text[head.name.start : head.name_end].decode(errors="replace")
            if head.is_definition and name not in listed and _is_kernel(head.words, parsed):
                span = Span(path, head.name.start, head.name_end)
                yield SwitchedOffKernel(name, span, _condition(text, start, span.start))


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
        yield Gap(place(*parsed.missing[0][:2]), f"could not find {shown}")
        return
    for head in parsed.doubtful_heads.values():
        if head.may_hide_kernel:
            name, start, *_ = head.macro
            yield Gap(place(path, start), f"`{name.decode(errors='replace')}` is an unknown macro")
            return
    for error in parsed.errors:
        if error.path and not error.is_harmless and not _is_in_device_code(error, unit, request):
            where = f", in `{Path(error.path).name}`" * (error.path != path)
            yield Gap(place(error.path, error.offset), error.cause + where)
            return


def _is_kernel(words: list[bytes], parsed: Parsed) -> bool:
    """Looks at the macros last, since listing them takes a while."""
    if not words or KERNEL_KEYWORDS.intersection(words):
        return bool(words)
    return not KERNEL_KEYWORDS.isdisjoint(parsed.macros.expanded(words))


def _is_in_device_code(error: Error, unit: Unit, request: ParseRequest) -> bool:
    """Returns whether it is within a function from which no kernel is launched."""
    # What is at the error itself may have been dropped, but the block around it is kept.
    brace = unit.text(error.path).rfind(b"{", 0, error.offset)
    at_error = unit.cursor_at(error.path, error.offset)
    around = (at_error, cx.parent(at_error), cx.parent(unit.cursor_at(error.path, max(brace, 0))))
    return any(
        not request.language.is_single_source or is_device_only(function)
        for function in around[2 * error.is_syntax :]  # In a head, that may cost what follows.
        if function.kind in kinds.FUNCTIONS
        if unit.position(function)[1] < error.offset <= unit.extent(function).end
    )


def _condition(text: bytes, skipped: int, offset: int) -> str:
    """Returns the directive of the branch that holds the offset, in the range that is skipped."""
    opened: list[list[lexer.Directive]] = []  # The branches so far of each open conditional.
    for line in lexer.directives(text):
        if line.start > offset:
            break
        if line.name in lexer.OPENING_DIRECTIVES:
            opened.append([line])
        elif line.name == b"endif":
            del opened[-1:]
        elif line.name.startswith((b"elif", b"else")) and opened:
            opened[-1].append(line)
    branches = next((each for each in opened if each[-1].end > skipped), [])
    shown = branches[:1] + branches[1:][-1:]
    return " … ".join(map(_without_comments, shown))


def _without_comments(line: lexer.Directive) -> str:
    written, end = b"#" + line.name, -1
    for token in line.tokens:
        written, end = written + b" " * (token.start > end) + token.text, token.end
    return written.decode(errors="replace")
