"""Evaluates a kernel's thread limits, which libclang shows only as unevaluated text."""

import re
from collections.abc import Sequence

from abi_lsp.frontends.clang import libclang as cx
from abi_lsp.frontends.clang.attributes import attributes_of
from abi_lsp.frontends.clang.kinds import CursorKind
from abi_lsp.frontends.clang.parsing import parse
from abi_lsp.frontends.facts import ParseRequest
from gpu_abi.signatures import Signature

_DEFAULT_THREADS = 1024
_FLAG = "--gpu-max-threads-per-block="
_PROBE = "__abi_lsp_threads_"


def with_thread_limits(
    kernels: Sequence[tuple[cx.Cursor, Signature]], request: ParseRequest
) -> list[Signature]:
    flags = [flag.removeprefix(_FLAG) for flag in request.flags if flag.startswith(_FLAG)]
    default = flags[-1] if flags else str(_DEFAULT_THREADS)
    expressions = []
    for cursor, signature in kernels:
        attributes = attributes_of(cursor)
        flat = attributes.arguments("amdgpu_flat_work_group_size")
        bounds = attributes.arguments("launch_bounds")
        expressions.append((signature.scope, _split(flat)[-1] if flat else default))
        expressions.append((signature.scope, _split(bounds)[0] if bounds and not flat else "0"))
    values = _evaluate(expressions, request)
    return [
        signature._replace(max_threads=threads, launch_bound=bound)
        for (_, signature), threads, bound in zip(kernels, values[::2], values[1::2], strict=True)
    ]


def _split(arguments: str) -> list[str]:
    parts, depth = [""], 0
    for piece in re.split(r"([(),])", arguments):
        depth += (piece == "(") - (piece == ")")
        if piece == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts]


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
