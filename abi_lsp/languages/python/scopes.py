"""What the syntax alone tells of scopes, and of where a variable is bound or mentioned."""

from collections.abc import Iterator
from typing import NamedTuple

from abi_lsp.languages.python.footprints import TRAIL
from abi_lsp.languages.python.syntax import Node

SCOPES = frozenset(("function_definition", "lambda", "class_definition", "module"))
COMPREHENSIONS = frozenset(
    ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
)
LOOPS = ("for_statement", "while_statement")
PATTERNS = frozenset(("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"))
_TARGET_PARTS = PATTERNS | {"tuple", "list", "expression_list", "parenthesized_expression"}
_BINDERS = {
    "assignment": "left",
    "augmented_assignment": "left",
    "for_statement": "left",
    "named_expression": "name",
    "function_definition": "name",
    "class_definition": "name",
    "aliased_import": "alias",
}
_EXITS = ("return_statement", "raise_statement", "continue_statement", "break_statement")


class Parameter(NamedTuple):
    name: str
    node: Node
    stars: int = 0
    position: int | None = None  # None if it can only be named.
    default: Node | None = None
    annotation: Node | None = None


def scope_of(node: Node) -> Node:
    """Returns the innermost function, lambda, class or module whose body holds it."""
    while (parent := node.parent) is not node:
        if parent.kind in SCOPES and (parent.kind == "module" or node is parent.children[-1]):
            return parent
        node = parent
    return node


def body_of(scope: Node) -> Node:
    return scope if scope.kind == "module" else scope.children[-1]


def name_of(scope: Node) -> str:
    return scope.token("name")


def class_of(function: Node) -> Node | None:
    """Returns the class of which it is a method."""
    owner = scope_of(function)
    return owner if owner.kind == "class_definition" and function.kind != "lambda" else None


def decorators_of(definition: Node) -> list[Node]:
    is_decorated = definition.parent.kind == "decorated_definition"
    return [each.children[0] for each in definition.parent.children[:-1]] if is_decorated else []


def decorator_names(definition: Node) -> list[str]:
    """Returns the last part of each, without its arguments."""
    called = (d["function"] if d.kind == "call" else d for d in decorators_of(definition))
    return [each.text.rpartition(".")[2] for each in called]


def parameters_of(function: Node) -> dict[str, Parameter]:
    memo = function.file.memo
    if (found := memo.get(("parameters", function))) is None:
        found, is_named_only = {}, False
        listed = function.get("parameters") if function.kind != "module" else None
        for node in listed.children if listed else ():
            inner = node.children[0] if node.children and "splat" not in node.kind else node
            stars = len(inner.data) - len(inner.data.lstrip(b"*"))
            is_named_only |= bool(stars)
            if (name := inner.text.lstrip("* ")) not in ("", "/"):
                position = None if is_named_only else len(found)
                facts = (node.get("value"), node.get("type")) if inner is not node else ()
                found[name] = Parameter(name, node, stars, position, *facts)
        memo["parameters", function] = found
    return found


def mentions(within: Node, name: str) -> Iterator[Node]:
    """Yields the uses and targets of a variable, or of a member spelt like `self.size`."""
    for offset in within.offsets_of(name):
        if node := _variable_at(within.leaf_at(offset), offset + len(name.encode())):
            yield node


def bindings(scope: Node, name: str) -> list[Node]:
    """Returns the targets that bind it in the scope's own statements."""
    memo = scope.file.memo
    TRAIL.bits |= scope.bit
    if (found := memo.get(("bindings", scope, name))) is None:
        found, text, size = [], scope.file.text, len(name.encode())
        body = body_of(scope)
        for offset in body.unnoted_offsets_of(name):
            if text[offset + size : offset + size + 1] in (b".", b"(", b"["):
                # Most mentions end here, before any node is made for them.
                if not text[max(0, offset - 24) : offset].rstrip().endswith(_INTRODUCERS):
                    continue
            leaf = _own_leaf(body, offset)
            node = leaf and _variable_at(leaf, offset + size)
            if node and binder_of(node):
                found.append(node)
        memo["bindings", scope, name] = found
    return found


_INTRODUCERS = (b"def", b"class", b"import", b",")


def binder_of(target: Node) -> Node | None:
    """Returns what binds the variable, member or subscript, if it is a target at all."""
    node = target
    while node.parent.kind in _TARGET_PARTS:
        node = node.parent
    parent = node.parent
    if field := _BINDERS.get(parent.kind):
        return parent if parent.get(field) is node else None
    if parent.kind in ("as_pattern_target", "delete_statement", "splat_pattern"):
        return parent
    if parent.kind == "dotted_name" and parent.children[0] is node:
        holder = parent.parent
        if holder.kind == "import_from_statement":
            return None if holder.children[0] is parent else holder
        is_capture = holder.kind in ("case_pattern", "keyword_pattern") and parent.end == node.end
        return holder if is_capture or holder.kind == "import_statement" else None
    return parent if parent.kind == "as_pattern" and parent.children[0] is not node else None


def declarers(scope: Node, name: str) -> list[Node]:
    """Returns the functions within it, or itself, that declare the name `global` or `nonlocal`."""
    root, found = scope.file.root, []
    for offset in root.offsets_of("global") + root.offsets_of("nonlocal"):
        if scope.start <= offset < scope.end and name in _declared_at(root, offset):
            found.append(scope_of(root.leaf_at(offset)))
    return found


def _declared_at(root: Node, offset: int) -> list[str]:
    memo = root.file.memo
    if ("declared", offset) not in memo:
        statement = root.leaf_at(offset)
        is_one = statement.kind in ("global_statement", "nonlocal_statement")
        memo["declared", offset] = [each.text for each in statement.children] if is_one else []
    names: list[str] = memo["declared", offset]
    return names


def statement_of(node: Node) -> Node:
    while node.parent.kind not in ("block", "module") and node.parent is not node:
        node = node.parent
    return node


def exit_of(block: Node) -> str:
    """Returns the kind of statement by which the block always ends early, or nothing."""
    last = block.children[-1] if block.children else block
    if last.kind == "call" and last.data.startswith((b"sys.exit(", b"exit(")):
        return "raise_statement"
    if last.kind == "with_statement":
        return exit_of(last.children[-1])
    return last.kind if last.kind in _EXITS else exit_of_every_arm(last)


def exit_of_every_arm(statement: Node) -> str:
    """The same for an `if` or a `try`."""
    arms = []
    if statement.kind == "if_statement" and statement.children[-1].kind == "else_clause":
        arms = [arm for _, arm in arms_of(statement)]
    elif statement.kind == "try_statement":
        clauses = (c for c in statement.children[1:] if c.kind.startswith("except"))
        arms = [statement.children[0], *(each.children[-1] for each in clauses)]
    return min(map(exit_of, arms), default="")


def arms_of(statement: Node) -> list[tuple[Node | None, Node]]:
    """Returns the conditions and blocks of an `if`. The condition of `else` is None."""
    arms: list[tuple[Node | None, Node]] = [(statement["condition"], statement.children[1])]
    for clause in statement.children[2:]:
        condition = clause.children[0] if clause.kind == "elif_clause" else None
        arms.append((condition, clause.children[-1]))
    return arms


def is_meant_to_fail(call: Node) -> bool:
    """Returns whether a test expects it to raise."""
    statement = statement_of(call)
    block = statement.parent
    if block.parent.kind == "try_statement" and block is block.parent.children[0]:
        following = block.children[block.children.index(statement) + 1 :][:1]
        if any(each.data.startswith((b"raise", b"assert False")) for each in following):
            return True
    withs = (each for each in call.ancestors() if each.kind == "with_statement")
    return any(b"aises" in each.children[0].data for each in withs)


def call_of(node: Node) -> Node | None:
    """Returns the call whose function is that name or member."""
    if node.parent.kind == "attribute" and node.parent.children[-1] is node:
        node = node.parent
    return node.parent if node.parent.kind == "call" and node.parent.children[0] is node else None


def _own_leaf(body: Node, offset: int) -> Node | None:
    node = body
    while child := node.child_at(offset):
        if node.kind in SCOPES and node is not body and child is not node.get("name"):
            return None
        node = child
    return node


def _variable_at(leaf: Node, end: int) -> Node | None:
    parent = leaf.parent
    if leaf.kind != "identifier":
        return None
    if parent.kind == "attribute":
        if parent.children[0] is not leaf:
            return None
        return leaf if leaf.end == end else parent if parent.end == end else None
    is_keyword = parent.kind == "keyword_argument" and parent.children[0] is leaf
    return None if is_keyword or leaf.end != end else leaf
