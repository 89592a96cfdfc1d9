"""Evaluates a kernel's thread limits, which libclang shows only as unevaluated text."""

from collections.abc import Sequence
from itertools import pairwise
from math import prod

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.templates import template_arguments
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.parsing import parse
from abi_lsp.languages.reading import ParseRequest
from gpu_abi.model.signatures import Signature
from gpu_abi.model.targets import Family

_DEFAULT_THREADS = 1024
_FLAG = "--gpu-max-threads-per-block="
_FLAT, _BOUNDS = "amdgpu_flat_work_group_size", "launch_bounds"
_REQUIRED = "reqd_work_group_size"
_PROBE = "__abi_lsp_threads_"


def with_thread_limits(
    kernels: Sequence[tuple[cx.Cursor, Signature]], request: ParseRequest, unit: Unit
) -> list[Signature]:
    flags = [flag.removeprefix(_FLAG) for flag in request.flags if flag.startswith(_FLAG)]
    default = flags[-1] if flags else str(_DEFAULT_THREADS)
    expressions = []
    for cursor, signature in kernels:
        attributes = attributes_of(cursor)
        flat, bound = default, "0"
        if attributes.has(_FLAT):
            flat = _argument(cursor, _FLAT, -1, unit)
        elif attributes.has(_BOUNDS):
            bound = _argument(cursor, _BOUNDS, 0, unit)
        expressions += [(signature.scope, flat), (signature.scope, bound)]
    values = _evaluate(expressions, request)
    return [
        signature._replace(max_threads=threads, launch_bound=bound or signature.launch_bound)
        for (_, signature), threads, bound in zip(kernels, values[::2], values[1::2], strict=True)
    ]


def with_block_limits(
    kernel: cx.Cursor, signature: Signature, unit: Unit, family: Family
) -> Signature:
    """Fills in the limits on its blocks, where they are plain arithmetic. It parses nothing."""
    attributes = attributes_of(kernel)
    name, position = (_BOUNDS, 0) if family is Family.NVPTX else (_FLAT, -1)
    if attributes.has(name):
        signature = signature._replace(
            launch_bound=_product(_argument(kernel, name, position, unit))
        )
    if attributes.has(_REQUIRED):
        sizes = [_product(_argument(kernel, _REQUIRED, at, unit)) for at in range(3)]
        signature = signature._replace(
            required_block=tuple(filter(None, sizes)) if all(sizes) else None
        )
    return signature


def _product(text: str) -> int | None:
    """Returns a product of literals, which may be in parentheses."""
    tokens = [each for each in lexer.spellings(text.encode(errors="replace")) if each not in b"()"]
    factors = [each.rstrip(b"uUlL") for each in tokens[::2]]
    is_plain = set(tokens[1::2]) <= {b"*"} and all(f.isdigit() and f[:1] != b"0" for f in factors)
    return prod(map(int, factors)) if is_plain and factors else None


def _argument(kernel: cx.Cursor, attribute: str, position: int, unit: Unit) -> str:
    """Returns the text of one of the attribute's arguments.

    Nothing, which is no expression, if unknown.
    """
    template = kernel if kernel.kind == CursorKind.FUNCTION_TEMPLATE else cx.template_of(kernel)
    if template.kind != CursorKind.FUNCTION_TEMPLATE:
        printed = cx.printed(kernel) + cx.printed(cx.first_declaration(kernel))
        return next(iter(_split(printed.partition(f"{attribute}(")[2])[position:]), "")
    # libclang prints no attribute of a template, so it is read as written, and then substituted.
    path, start, _ = unit.extent(template)
    head = unit.text(path)[start : unit.position(template)[1]]
    spellings = (b"__launch_bounds__", attribute.encode())
    pairs = pairwise(lexer.tokens(head))
    written = next(((a, b) for a, b in pairs if a.text in spellings and b.text == b"("), None)
    if not written:
        return ""
    arguments = _split(head[written[1].end :].decode(errors="replace"))
    text = "".join(
        arguments[position if written[0].text == attribute.encode() else 0 :][:1]
    ).encode()
    names = [cx.spelling(c) for c in cx.children(template) if c.kind in kinds.TEMPLATE_PARAMETERS]
    values = _split(template_arguments(kernel, cx.spelling(kernel))[1:-1] + ")")
    given = dict(zip(names, values, strict=True)) if len(names) == len(values) else {}
    pieces, end = [], 0
    for token in lexer.tokens(text):
        word = token.text.decode()
        value = given.get(word, "")
        pieces += [
            " " * (token.start > end),
            f"({value if value.isdecimal() else ''})" if word in names else word,
        ]
        end = token.end
    return "".join(pieces)


def _split(text: str) -> list[str]:
    """Returns the arguments, up to the parenthesis that closes them."""
    source = text.encode(errors="replace")
    parts, depth, start, end = [], 0, 0, len(source)
    for token in lexer.tokens(source):
        depth += (token.text == b"(") - (token.text == b")")
        if depth < 0:
            end = token.start
            break
        if token.text == b"," and depth == 0:
            parts.append(source[start : token.start])
            start = token.end
    return [part.decode().strip() for part in (*parts, source[start:end])]


def _evaluate(expressions: Sequence[tuple[str, str]], request: ParseRequest) -> list[int | None]:
    """Has clang compute each one that is no plain number, in the namespace it was written in."""
    values = [int(text) if text.isdecimal() else None for _, text in expressions]
    probes = ""
    for index, (scope, text) in enumerate(expressions):
        if values[index] is None:
            names = scope.split("::")[:-1]
            opening = "".join(f"namespace {name} {{" for name in names)
            probes += f"\n{opening} enum {{ {_PROBE}{index} = ({text}) }}; {'}' * len(names)}"
    if not probes:
        return values
    source = request.text + probes.encode(errors="surrogateescape")
    parsed = parse(request._replace(text=source))
    broken = {source.count(b"\n", 0, e.offset) for e in parsed.errors if e.path == request.path}
    for top in parsed.unit.top_level():
        path, offset = parsed.unit.position(top)
        is_probe = path == request.path and offset > len(request.text)
        if is_probe and source.count(b"\n", 0, offset) not in broken:
            for constant in cx.descendants(top, {CursorKind.ENUM_CONSTANT}):
                values[int(cx.spelling(constant).removeprefix(_PROBE))] = cx.enum_value(constant)
    return values
