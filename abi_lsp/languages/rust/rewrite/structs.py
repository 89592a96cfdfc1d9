"""What a declaration says as it is written, in every configuration at once."""

from collections.abc import Iterator

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import Attribute, parse_attribute
from abi_lsp.languages.rust.declarations import is_inert
from abi_lsp.languages.syntax.trees import COMMENTS, children


def named_fields(item: Node) -> list[Node]:
    body = item.child_by_field_name("body")
    return [child for child in children(body) if child.type == "field_declaration"]


def is_conditional(node: Node) -> bool:
    return any(each.name == "cfg" for each in _attributes(node))


def arguments_of(name: str, item: Node) -> set[str]:
    """Returns the last segment of each argument of the item's attributes with that name."""
    named = (each for each in _attributes(item) if each.name == name)
    return {argument.name.rpartition("::")[2] for each in named for argument in each.arguments}


def unknown_attribute(item: Node) -> str | None:
    """Returns the name of an attribute that may be a macro."""
    names = (each.name for each in _attributes(item))
    return next((name for name in names if name != "cfg" and not is_inert(name)), None)


def _attributes(node: Node) -> Iterator[Attribute]:
    pending = []
    before = node.prev_sibling
    while before and before.type in ("attribute_item", *COMMENTS):
        if before.type == "attribute_item":
            pending.append(parse_attribute(before.text or b""))
        before = before.prev_sibling
    for each in filter(None, pending):
        if each.name == "cfg_attr":
            pending += each.arguments[1:]
        else:
            yield each
