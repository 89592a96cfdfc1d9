"""The fixes for D."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from abi_lsp.languages.d.parsing import language
from abi_lsp.languages.d.rewrite import nodes
from abi_lsp.languages.d.rewrite.modules import ProjectModules
from abi_lsp.languages.d.rewrite.uses import refuse_dependence_on_order
from abi_lsp.languages.rewriting import Context, FieldReordering, Offer, Rewrites
from abi_lsp.languages.syntax.field_moves import moved_fields, swaps_any
from abi_lsp.languages.syntax.layout_asserts import AssertTemplates, layout_assert_offers
from abi_lsp.languages.syntax.trees import SourceTree, ancestors, descendants, node_named_at, parse
from abi_lsp.source.edits import Edit
from gpu_abi.layout.d.types import non_pod_cause_among
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding

_ASSERTS = AssertTemplates(
    "{name}.sizeof", "{name}.alignof", "{name}.{field}.offsetof", "static assert({claim});"
)
_SCOPES = ("source_file", "module_def", "aggregate_body")


def _call_kernel_attribute(finding: Finding, _: Context) -> Iterator[Offer]:
    assert finding.span
    edit = Edit(finding.span._replace(start=finding.span.end), b"()")
    yield Offer("Write `@kernel()`: the function becomes a kernel", lambda: [edit], is_safe=True)


def _pin_layout(record: Record, context: Context) -> Iterator[Offer]:
    if record.span and record.span.path == context.path:
        tree = parse(language(), context.path, context.text)
        struct = node_named_at(tree, record.span)
        is_in_scope = struct.parent is not None and struct.parent.type in _SCOPES
        if struct.type in nodes.AGGREGATES and is_in_scope and not _is_in_template(struct):
            yield from layout_assert_offers(record, tree, struct, _ASSERTS)


def _reorder_fields(record: Record, order: Sequence[int], context: Context) -> Iterator[Edit]:
    assert record.span
    reach, modules = context.reach, ProjectModules(context.reach)
    tree = modules.search.tree(record.span.path)
    struct = node_named_at(tree, record.span)
    fields = _field_declarations(record, tree, struct)
    elaborate = [i for i, field in enumerate(record.fields) if non_pod_cause_among((field,))]
    if struct.type != "struct_declaration" or struct.has_error:
        problem = "it cannot be parsed"
    elif _is_in_template(struct):
        problem = "it is a template, and another instance may need another order"
    elif len(set(fields)) != len(record.fields):
        problem = "a field is unnamed, conditional, or shares its declaration with another"
    elif barrier := next(filter(lambda n: _is_barrier(n, fields), _members(struct)), None):
        problem = "the fields differ in their attributes, or some are conditional"
        raise reach.refusal_at(tree.path, barrier.start_byte, problem)
    elif swapped := swaps_any(order, elaborate):
        first, second = (record.fields[index].name for index in swapped)
        problem = f"`{first}` and `{second}` would be copied and destroyed in another order"
    else:
        refuse_dependence_on_order(modules, tree, struct, [f.name.encode() for f in record.fields])
        return moved_fields(tree, fields, order)
    raise reach.refusal_at(tree.path, record.span.start, problem)


def _field_declarations(record: Record, tree: SourceTree, struct: Node) -> list[Node]:
    """Returns the declaration of each field that stands directly in the struct's body."""
    declarations = {
        name.start_byte: member
        for member in _members(struct)
        for name in nodes.declared_variables(member)
        if len(nodes.declared_variables(member)) == 1
    }
    places = (f.span.start for f in record.fields if f.span and f.span.path == tree.path)
    return [declarations[place] for place in places if place in declarations]


def _is_barrier(member: Node, fields: Sequence[Node]) -> bool:
    """Returns whether it is a label among the fields, or may add a field to another build."""
    if member.type == "conditional_declaration":
        inside = descendants(member, skipped=("function_body",))
        if any(nodes.declared_variables(each) or each.type == ":" for each in inside):
            return True
    is_between = fields[0].start_byte < member.start_byte < fields[-1].start_byte
    return is_between and member.type == "attribute_declaration"


def _members(struct: Node) -> list[Node]:
    body = nodes.child(struct, "aggregate_body")
    return body.named_children if body else []


def _is_in_template(struct: Node) -> bool:
    return any(nodes.child(each, "template_parameters") for each in (struct, *ancestors(struct)))


_REORDERING = FieldReordering(_reorder_fields)
REWRITES = Rewrites(
    {"padding": _REORDERING.on_finding, "bare-kernel": _call_kernel_attribute},
    (_REORDERING.on_record, _pin_layout),
)
