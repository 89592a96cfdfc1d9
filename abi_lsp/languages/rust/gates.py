"""Finds the Cargo features without which a file's kernels would not exist."""

import re
from collections.abc import Iterator

from abi_lsp.languages.rust.attributes import Attribute, parse_attribute
from abi_lsp.languages.rust.parsing import children
from abi_lsp.languages.syntax.trees import SourceTree

_KERNEL = re.compile(rb'#\[\s*(?:\w+::)?(?:kernel|spirv)\b|"(?:gpu|ptx)-kernel"')
_NEGATED = re.compile(rb'not\(\s*feature\s*=\s*"([^"]*)"')


def gating_features(tree: SourceTree) -> list[str]:
    """Leaves out a feature that chooses between alternatives: there the default stands."""
    if not re.search(rb"cfg\([^\]]{0,200}feature", tree.text):
        return []
    found = {name for condition in _conditions(tree) for name in _required(condition)}
    negated = {name.decode(errors="replace") for name in _NEGATED.findall(tree.text)}
    return sorted(found - negated)


def _conditions(tree: SourceTree) -> Iterator[Attribute]:
    bodies = [tree.root]
    for body in bodies:
        written = []
        for node in children(body):
            if node.type in ("attribute_item", "inner_attribute_item"):
                written.append(node)
                continue
            start = written[0].start_byte if written else node.start_byte
            has_kernel = _KERNEL.search(tree.text, start, node.end_byte)
            for each in written:
                attribute = parse_attribute(each.text or b"")
                is_gate = has_kernel or each.type == "inner_attribute_item"
                if is_gate and attribute and attribute.name == "cfg":
                    yield from attribute.arguments
            written = []
            if has_kernel and node.type == "mod_item":
                bodies += filter(None, [node.child_by_field_name("body")])


def _required(condition: Attribute) -> Iterator[str]:
    if condition.name == "feature" and condition.value:
        yield condition.value
    elif condition.name == "all":
        for each in condition.arguments:
            yield from _required(each)
