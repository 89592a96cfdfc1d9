"""The fixes for Python."""

import math
from collections.abc import Callable, Iterator

from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.python.dtype_names import laid_out
from abi_lsp.languages.python.dtypes import NATURAL
from abi_lsp.languages.python.evaluator import Evaluator
from abi_lsp.languages.python.files import Files
from abi_lsp.languages.python.options import Options, sole
from abi_lsp.languages.python.scopes import binder_of, scope_of, statement_of
from abi_lsp.languages.python.syntax import BrokenSyntax, Node, parsed
from abi_lsp.languages.python.values import Dtype, External, OutOfSteps
from abi_lsp.languages.python.variables import variable
from abi_lsp.languages.rewriting import Context, Offer, Rewrites
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.edits import Edit, Refusal
from gpu_abi.hosts.overlay import first_clash
from gpu_abi.hosts.python_values import DTYPES, dtype_name
from gpu_abi.model.launches import Carrier, Mismatch
from gpu_abi.model.source import Span
from gpu_abi.model.types import Float, Integer, IntegerKind, Record, Type, innermost_element
from gpu_abi.rules.finding import Finding

_LIBRARIES = ("numpy", "cupy")  # CuPy's scalar classes are NumPy's.
_FLOAT_RANGES = {2: (3e-8, 65519.0), 4: (8e-46, 3.4028235e38)}  # Others become 0 or infinite.


def _cast(finding: Finding, context: Context) -> Iterator[Offer]:
    if not isinstance(cause := finding.cause, Mismatch) or not cause.argument.is_in_place:
        return
    name, span = _dtype_for(cause.wanted), cause.argument.span
    # A cast of None, of an array or of a complex number would raise or mean something else.
    if not name or not all(
        each.details or each.carrier is Carrier.UNKNOWN for each in cause.argument.values
    ):
        return
    reader = _reader(context)
    node = _node_at(reader.file.root, span)
    classes = (f"{each}.{name}" for each in _library_names(reader, node))
    cast = next(classes, "")

    def edits() -> Iterator[Edit]:
        if not cast:
            raise Refusal("NumPy is not surely imported here")
        wanted = cause.wanted
        for sent in cause.argument.values:
            if sent.number is not None and not _fits(sent.number, wanted):
                raise Refusal(f"{sent.number} does not fit in `{name}`")
            if sent.number is None and isinstance(wanted, Integer) and sent.details is float:
                raise Refusal("it would drop the fraction")
        if any(each.carrier is Carrier.UNKNOWN for each in cause.argument.values):
            raise Refusal("it may also be something that is not a number")
        function = node.children[0] if node.kind == "call" else None
        is_cast = function and isinstance(sole(_evaluated(reader, function)), Dtype)
        if function and is_cast and len(node.children[-1].children) == 1:
            yield Edit(function.span, cast.encode())
        else:
            yield Edit(span._replace(end=span.start), f"{cast}(".encode())
            yield Edit(span._replace(start=span.end), b")")

    yield Offer(f"Convert to `{cast or f'numpy.{name}'}`", edits)


def _fits(number: float, wanted: Type) -> bool:
    if not isinstance(wanted, Integer):
        least, most = _FLOAT_RANGES.get(wanted.size, (0, math.inf))
        return abs(number) in (0, math.inf) or least <= abs(number) <= most
    least = -(1 << wanted.bits - 1) * wanted.signed
    return not number % 1 and least <= number < least + (1 << wanted.bits)


def _align(finding: Finding, context: Context) -> Iterator[Offer]:
    if not isinstance(cause := finding.cause, Mismatch):
        return
    record, wanted = cause.sent.type, cause.wanted
    if not isinstance(record, Record) or not record.span or record.align > 1:
        return
    types = [each.type for each in record.fields]
    offsets, size, align = laid_out(types, NATURAL)
    pairs = zip(record.fields, offsets, strict=True)
    aligned = Record(size, align, "", tuple(f._replace(bit_offset=at * 8) for f, at in pairs))
    is_flat = not any(isinstance(innermost_element(each), Record) for each in types)
    if not is_flat or size != wanted.size or first_clash(aligned, wanted):
        return

    def edits() -> Iterator[Edit]:
        assert record.span
        context.reach.refuse_writing(record.span.path)
        reader = _reader(context)
        file = reader.file
        if record.span.path != file.path:
            file = parsed(record.span.path, context.snapshot.read(record.span.path) or b"")
        node = _node_at(file.root, record.span)
        made = node.parent.children[-1] if binder_of(node) else node
        given = made.children[-1].children if made.kind == "call" else []
        if (
            len(given) != 1
            or not made.children[0].data.endswith(b"dtype")
            or b"offsets" in made.data
        ):
            raise context.reach.refusal_at(file.path, node.start, "it is not a plain `dtype(...)`")
        yield Edit(Span(file.path, given[0].end, given[0].end), b", align=True")

    yield Offer(f"Align the dtype as C does: {record.size} → {size} bytes", edits)


def _dtype_for(wanted: Type) -> str:
    if isinstance(wanted, Integer) and wanted.kind is IntegerKind.BOOL:
        return "bool_"
    if isinstance(wanted, Integer):
        name = f"{'u' * (not wanted.signed)}int{wanted.size * 8}"
        return name if name in DTYPES else ""
    formats = (each for each in DTYPES.values() if isinstance(each, Float))
    alike = (f for f in formats if isinstance(wanted, Float) and f.format == wanted.format)
    return next(map(dtype_name, alike), "")


def _reader(context: Context) -> Evaluator:
    request = HostRequest(context.path, context.text, context.snapshot, Surroundings(), "")
    return Evaluator(Files(request), (), 8, follows_callers=False)


def _node_at(root: Node, span: Span) -> Node:
    node = root.leaf_at(span.start)
    while node.end < span.end and node.parent is not node:
        node = node.parent
    return node


def _library_names(reader: Evaluator, at: Node) -> Iterator[str]:
    """Yields the names that mean NumPy or CuPy there, and whose import always runs before."""
    root, scopes = at.file.root, set(at.ancestors())
    for library in _LIBRARIES:
        for spelt in (*root.identifiers(library), *root.identifiers("cp")):
            is_aliased = spelt.parent.parent.kind == "aliased_import"
            target = spelt.parent.parent.children[-1] if is_aliased else spelt
            binder = binder_of(target)
            statement = binder and statement_of(binder)
            if (
                statement
                and statement.parent.kind == "block"
                and statement.parent.parent.kind == "try_statement"
            ):
                statement = statement.parent.parent if library == "cupy" else None
            if statement and statement.parent in scopes:
                if statement.start < at.start or scope_of(statement) is not scope_of(at):
                    found = _guarded(lambda t=target: variable(at, reader.frame_at(at), t.text))  # type: ignore[misc]
                    if sole(found) == External(library):
                        yield target.text


def _evaluated(reader: Evaluator, node: Node) -> Options:
    return _guarded(lambda: reader.frame_at(node).evaluate(node))


def _guarded(read: Callable[[], Options]) -> Options:
    try:
        return read()
    except (OutOfSteps, RecursionError, BrokenSyntax):
        return ()


REWRITES = Rewrites({"launch-arg-mismatch": _cast, "host-type-layout": _align}, ())
