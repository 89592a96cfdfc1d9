"""Finds the Cargo features without which a file's kernels would not exist."""

from collections.abc import Iterator

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import Attribute, parse_attribute
from abi_lsp.languages.rust.parsing import matching
from abi_lsp.languages.syntax.trees import SourceTree, ancestors, children

_ATTRIBUTES = "[(attribute_item) (inner_attribute_item)] @attribute"
_KERNEL_ABIS = """(extern_modifier (_ (string_content) @abi)
    (#any-of? @abi "gpu-kernel" "ptx-kernel"))"""


def gating_features(tree: SourceTree) -> list[str]:
    """Returns those features, except any that is also negated and so selects an alternative."""
    if b"feature" not in tree.text or b"cfg" not in tree.text:
        return []
    parsed = (
        (node, parse_attribute(node.text or b"")) for node in matching(tree.root, _ATTRIBUTES)
    )
    attributes = {node: attribute for node, attribute in parsed if attribute}
    kernels = matching(tree.root, _KERNEL_ABIS)
    kernels += (n for n, a in attributes.items() if a.name.split("::")[-1] in ("kernel", "spirv"))
    holders = {holder for mark in kernels for holder in (mark, *ancestors(mark))}
    gates = (attributes.get(node) for node in _attributes_above_kernels(tree.root, holders))
    conditions = (each for gate in gates if gate and gate.name == "cfg" for each in gate.arguments)
    found = {name for condition in conditions for name in _required(condition)}
    return sorted(found - {name for each in attributes.values() for name in _negated(each)})


def _attributes_above_kernels(root: Node, holders: set[Node]) -> Iterator[Node]:
    """Finds the attributes above `holders`: the nodes that mark a kernel, and all around them."""
    bodies = [root]
    for body in bodies:
        written = []
        for node in children(body):
            if node.type == "inner_attribute_item":
                yield node
            elif node.type == "attribute_item":
                written.append(node)
            else:
                if not holders.isdisjoint((node, *written)):
                    yield from written
                    if node.type == "mod_item":
                        bodies += filter(None, [node.child_by_field_name("body")])
                written = []


def _negated(attribute: Attribute) -> Iterator[str]:
    for each in attribute.arguments:
        if attribute.name == "not" and each.name == "feature" and each.value:
            yield each.value
        yield from _negated(each)


def _required(condition: Attribute) -> Iterator[str]:
    if condition.name == "feature" and condition.value:
        yield condition.value
    elif condition.name == "all":
        for each in condition.arguments:
            yield from _required(each)
