"""Small questions about the nodes of D's grammar."""

from tree_sitter import Node

from abi_lsp.languages.syntax.trees import ancestors, children, descendants

AGGREGATES = (
    "struct_declaration",
    "union_declaration",
    "class_declaration",
    "interface_declaration",
)
FUNCTIONS = ("function_declaration", "constructor", "destructor", "postblit", "function_literal")
TEMPLATES = ("template_declaration", "mixin_template_declaration")
DECLARATORS = ("declarator", "manifest_declarator", "bitfield_declarator")


def child(node: Node, *types: str) -> Node | None:
    return next((each for each in node.children if each.type in types), None)


def enclosing(node: Node, *types: str) -> Node | None:
    return next((each for each in ancestors(node) if each.type in types), None)


def text(node: Node | None) -> bytes:
    return (node.text or b"") if node else b""


def name_of(declaration: Node) -> bytes:
    return text(child(declaration, "identifier"))


def identifiers(node: Node | None) -> set[bytes]:
    found = descendants(node) if node else ()
    return {text(each) for each in found if each.type in ("identifier", "this")}


def before(node: Node) -> str:
    """Returns the type of the sibling before it, comments aside."""
    sibling = node.prev_sibling
    while sibling and sibling.type == "comment":
        sibling = sibling.prev_sibling
    return sibling.type if sibling else ""


def declared_variables(declaration: Node) -> list[Node]:
    """Returns the names that a declaration of variables or constants introduces."""
    if declaration.type == "auto_declaration":
        return declaration.children_by_field_name("variable")
    return [each.children[0] for each in declaration.children if each.type in DECLARATORS]


def parameters_of(function: Node) -> list[Node]:
    return children(child(function, "parameters"))


def last_name(node: Node) -> bytes:
    """Returns what a callee is called: `c` for `a.b.c!int` and for `c(1)`."""
    while node.type not in ("identifier", "this") and (parts := node.named_children):
        is_first = node.type in ("template_instance", "call_expression")
        node = parts[0] if is_first else parts[-1]
    return text(node)
