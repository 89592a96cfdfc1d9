"""The fixes for Rust."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tree_sitter import Node

from abi_lsp.languages.rewriting import Context, FieldReordering, Offer, Rewrites
from abi_lsp.languages.rust import libraries
from abi_lsp.languages.rust.items import RECORDS, generics_of, name_of
from abi_lsp.languages.rust.parsing import parse_with_recovery
from abi_lsp.languages.rust.rewrite import structs
from abi_lsp.languages.rust.rewrite.casts import cast_argument
from abi_lsp.languages.rust.rewrite.uses import Change, Uses
from abi_lsp.languages.syntax.field_moves import moved_fields, swaps_any
from abi_lsp.languages.syntax.layout_asserts import AssertTemplates, layout_assert_offers
from abi_lsp.languages.syntax.trees import SourceTree, node_named_at
from abi_lsp.source.edits import Edit, indentation, line_end
from gpu_abi.hosts.overlay import first_clash
from gpu_abi.layout.nesting import nested_records
from gpu_abi.layout.rust.values import RustRecord
from gpu_abi.model.launches import Mismatch
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Type, align_up
from gpu_abi.rules.finding import Finding

_ASSERTS = AssertTemplates(
    "core::mem::size_of::<{name}>()",
    "core::mem::align_of::<{name}>()",
    "core::mem::offset_of!({name}, {field})",
    "const _: () = assert!({claim});",
)
# `Debug` does depend on the order, but matters only where a value is printed with it.
_DERIVES_WITHOUT_ORDER = frozenset(
    ("Clone", "Copy", "Debug", "Default", "DeviceCopy", "Eq", "PartialEq", "Zeroable")
)


def _add_repr_c(finding: Finding, context: Context) -> Iterator[Offer]:
    return _repr_c_offers([related.span for related in finding.related], context)


def _keep_order_for_kernel(finding: Finding, context: Context) -> Iterator[Offer]:
    """Offers `repr(C)` for a host's struct, if that gives it the kernel's layout."""
    cause = finding.cause
    record = cause.sent.type if isinstance(cause, Mismatch) and cause.sent.lacks_c_layout else None
    if not isinstance(cause, Mismatch) or not isinstance(record, RustRecord) or not record.span:
        return
    fields, end = [], 0
    for field in record.fields:
        offset = align_up(end, field.type.align)
        fields.append(field._replace(bit_offset=offset * 8))
        end = offset + field.type.size
    ordered = replace(record, size=align_up(end, record.align), fields=tuple(fields))
    is_equal = ordered.size == cause.wanted.size and not first_clash(ordered, cause.wanted)
    if is_equal and record.repr and not record.repr.is_c and not record.repr.pack:
        yield from _repr_c_offers([record.span], context)


def _repr_c_offers(names: Sequence[Span], context: Context) -> Iterator[Offer]:
    def edits() -> Iterator[Edit]:
        for name in dict.fromkeys(names):
            context.reach.refuse_writing(name.path)
            uses = Uses(context.reach, name.path)
            tree, item = _declaration(uses, name)
            if "Rust" in structs.arguments_of("repr", item):
                raise context.reach.refusal_at(tree.path, name.start, "it has `#[repr(Rust)]`")
            uses.refuse_dependence(tree, item, Change.REPR)
            gap = line_end(tree.text) + indentation(tree.text, item.start_byte)
            yield Edit(Span(tree.path, item.start_byte, item.start_byte), b"#[repr(C)]" + gap)

    if names:
        yield Offer("Add `#[repr(C)]`: the fields stay in the order written", edits)


def _pin_layout(record: Record, context: Context) -> Iterator[Offer]:
    is_fixed = isinstance(record, RustRecord) and record.repr and record.repr.is_c
    if is_fixed and record.span and record.span.path == context.path:
        tree = parse_with_recovery(context.path, context.text)
        item = node_named_at(tree, record.span)
        is_plain = not item.child_by_field_name("type_parameters")
        if is_plain and structs.named_fields(item) and not structs.is_conditional(item):
            yield from layout_assert_offers(record, tree, item, _ASSERTS)


def _reorder_fields(record: Record, order: Sequence[int], context: Context) -> Iterator[Edit]:
    assert record.span
    uses = Uses(context.reach, record.span.path)
    tree, item = _declaration(uses, record.span)
    fields, derives = structs.named_fields(item), structs.arguments_of("derive", item)
    if item.type != "struct_item" or not fields:
        problem = "its fields are known by their positions"
    elif generics_of(item):
        problem = "it is generic, and another instance may need another order"
    elif len(fields) != len(record.fields) or any(map(structs.is_conditional, fields)):
        problem = "some of its fields are conditional"
    elif ordered := sorted(derives - _DERIVES_WITHOUT_ORDER):
        problem = f"the derived `{ordered[0]}` may depend on the order of the fields"
    elif macro := structs.unknown_attribute(item):
        problem = f"`#[{macro}]` may depend on the order of the fields"
    elif "Copy" not in derives and (swapped := swaps_any(order, _dropped_fields(record, uses))):
        first, second = (record.fields[index].name for index in swapped)
        problem = f"`{first}` would no longer be dropped before `{second}`"
    else:
        change = Change.ORDER_AND_DEBUG_OUTPUT if "Debug" in derives else Change.ORDER
        uses.refuse_dependence(tree, item, change)
        return moved_fields(tree, fields, order, ",")
    raise context.reach.refusal_at(tree.path, record.span.start, problem)


def _declaration(uses: Uses, name: Span) -> tuple[SourceTree, Node]:
    tree = uses.search.tree(name.path)
    item = node_named_at(tree, name)
    if item.type not in RECORDS or item.has_error:
        raise uses.search.reach.refusal_at(tree.path, name.start, "it cannot be parsed")
    return tree, item


def _dropped_fields(record: Record, uses: Uses) -> list[int]:
    """Returns the indices of the fields that may run code when they are dropped."""
    searched = set(uses.search.reach.files)

    def may_drop(part: Type) -> bool:
        if not isinstance(part, RustRecord) or part.repr is None:
            return False  # Not a declared type.
        if not part.span:
            return not libraries.is_dropped_without_code(part.bare_name)
        tree = uses.search.tree(part.span.path)
        name = name_of(node_named_at(tree, part.span))
        # A macro's result has no name in the file.
        return not name or tree.path not in searched or uses.may_implement_drop(name.encode())

    return [
        index
        for index, field in enumerate(record.fields)
        if any(may_drop(each.record) for each in nested_records(field.type))
    ]


_REORDERING = FieldReordering(_reorder_fields)
REWRITES = Rewrites(
    {
        "padding": _REORDERING.on_finding,
        "rust-repr": _add_repr_c,
        "launch-arg-mismatch": cast_argument,
        "host-type-layout": _keep_order_for_kernel,
    },
    (_REORDERING.on_record, _pin_layout),
)
