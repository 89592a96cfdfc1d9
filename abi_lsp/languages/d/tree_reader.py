"""Turns the tree of one piece, which has no syntax error, into declarations."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

from tree_sitter import Node

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d.attributes import ATTRIBUTE_NODES, read_attributes
from abi_lsp.languages.d.terms import (
    Term,
    qualified,
    read_term,
    read_terms,
    split_at,
    split_qualifiers,
)
from abi_lsp.languages.syntax.trees import node_text, spelling

_MAX_CHAIN = 64  # Of `else version`s and `pragma`s.
_NO_NAME = d.Name("", 0, 0)
_QUALIFIERS = ("const", "immutable", "shared", "inout")
_WITHOUT_EFFECT = (
    *("static_assert", "unittest_declaration", "invariant_declaration", "alias_this", ";", "}"),
    *("mixin_template_declaration", "debug_specification", "directive"),
)
_UNREADABLE = {
    "mixin_declaration": "a string mixin",
    "template_mixin": "a template mixin",
    "static_foreach_declaration": "a `static foreach`",
}
_SPECIAL_NAMES = {"constructor": "this", "destructor": "~this", "postblit": "this(this)"}


class TreeReader:
    def __init__(self, piece: bytes, members_at: Callable[[int], d.Members]) -> None:
        """`members_at` reads the body that starts at a brace. The tree has it blanked."""
        self._piece = piece
        self._members_at = members_at
        self._depth = 0

    def sequence(self, nodes: Sequence[Node]) -> Iterator[d.Declaration]:
        """Yields the declarations among siblings, as `attributes { members }` has no node."""
        pending: list[Node] = []
        for node in nodes:
            if node.type in ATTRIBUTE_NODES:
                pending.append(node)
            elif node.type == "module_def":
                yield from self.sequence(node.children)
            elif node.type == "{":
                yield d.Group(read_attributes(pending), self._members_at(node.start_byte))
                pending = []
            elif node.type not in ("(", "module_fqn", ")"):  # As in `package(a.b)`.
                yield from self._attributed(node, pending)
                pending = []

    def _attributed(self, node: Node, before: list[Node]) -> Iterator[d.Declaration]:
        if node.type in _WITHOUT_EFFECT:
            return
        if self._depth > _MAX_CHAIN:
            yield d.Unreadable(_NO_NAME, "declarations that are nested too deeply")
            return
        self._depth += 1
        children, words = node.children, []
        if node.type in ("conditional_declaration", "pragma_declaration"):
            own = list(takewhile(lambda child: child.type in ATTRIBUTE_NODES, children))
            rest = children[len(own) :]
            is_pragma = node.type == "pragma_declaration"
            found: list[d.Declaration] = [(self._branch if is_pragma else self._conditional)(rest)]
        else:
            own = [child for child in children if child.type in ATTRIBUTE_NODES]
            found = list(self._declared(node, children))
            if node.type == "function_declaration" and (result := _child(children, "type")):
                words = split_qualifiers(result.children)[0]
        self._depth -= 1
        if before or own or words:
            is_open = node.type == "attribute_declaration" or _is_open(found)
            members = tuple((0, each) for each in found)
            yield d.Group(read_attributes([*before, *own], words), members, is_open)
        else:
            yield from found

    def _conditional(self, nodes: Sequence[Node]) -> d.Conditional:
        condition = nodes[0].children[0]
        keyword = condition.type.removesuffix("_condition").replace("_", " ")
        inside = condition.children[-2:-1] if condition.children[-1].type == ")" else []
        if keyword == "static if":
            test = read_terms(inside)
        else:
            test = Term("name", node_text(inside[0]) if inside else "")
        split = next((i for i, node in enumerate(nodes) if node.type == "else"), len(nodes))
        branches = self._branch(nodes[1:split]), self._branch(nodes[split + 1 :])
        return d.Conditional(keyword, test, *branches, " ".join(node_text(condition).split()))

    def _branch(self, nodes: Sequence[Node]) -> d.Group:
        has_colon = bool(nodes) and nodes[0].type == ":"
        found = list(self.sequence(nodes[has_colon:]))
        members = tuple((0, each) for each in found)
        return d.Group(d.NO_ATTRIBUTES, members, has_colon or _is_open(found))

    def _declared(self, node: Node, children: Sequence[Node]) -> Iterator[d.Declaration]:
        match node.type:
            case "function_declaration" | "constructor" | "destructor" | "postblit":
                yield _templated(self._function(node, children), children)
            case "variable_declaration" | "manifest_constant":
                yield from _variables(children, is_manifest=node.type == "manifest_constant")
            case "auto_declaration":
                for run in split_at(children, ",", ";")[:-1]:
                    yield _templated(_variable(run, None, is_manifest=False), run)
            case "struct_declaration" | "union_declaration":
                body = _child(children, "aggregate_body")
                members = self._members_at(body.start_byte) if body else None
                keyword = node.type.partition("_")[0]
                yield _templated(d.Aggregate(_name(children), keyword, members), children)
            case "class_declaration" | "interface_declaration":
                yield _templated(d.Aggregate(_name(children), "class", None), children)
            case "enum_declaration" | "anonymous_enum_declaration":
                yield _enumeration(children)
            case "alias_declaration":
                yield from _aliases(children)
            case "template_declaration" if brace := _child(children, "{"):
                members = self._members_at(brace.start_byte)
                yield d.Template(_name(children), _template_formals(children) or (), members)
            case "import_declaration":
                yield from _imports(children)
            case "module_declaration":
                yield d.ModuleHeader(_path(children), spelling(node).rpartition("module ")[0])
            case "version_specification":
                yield d.VersionSpecification(node_text(children[-2]))
            case "attribute_declaration":
                pass
            case other:
                cause = _UNREADABLE.get(other, "a declaration that is not modelled")
                yield d.Unreadable(_NO_NAME, cause)

    def _function(self, node: Node, children: Sequence[Node]) -> d.Function:
        role = node.type.removesuffix("_declaration")
        name = _name(children)
        if keyword := role != "function" and _child(children, "this"):
            name = d.Name(_SPECIAL_NAMES[role], keyword.start_byte, keyword.end_byte)
        result, result_spelling = None, "auto"
        if written := _child(children, "type"):
            parts = split_qualifiers(written.children)[1]
            result = read_terms(parts)
            result_spelling = self._spelling(parts[0].start_byte, written.end_byte)
        listed = _child(children, "parameters")
        items = listed.named_children if listed else []
        formals = [item for item in items if item.type == "parameter"]
        variadic = "open" if len(formals) < len(items) else ""
        if formals and _child(formals[-1].children, "ellipses"):
            variadic = "typesafe" if _name(formals[-1].children).text else "open"
        body = _child(children, "function_body") or node
        return d.Function(
            name,
            role,
            result,
            result_spelling,
            tuple(map(self._formal, formals)),
            variadic,
            self._piece[body.start_byte : body.end_byte],
            body.start_byte,
            _uses([written, *(_child(formal.children, "type") for formal in formals)]),
        )

    def _formal(self, node: Node) -> d.Formal:
        children = node.children
        written = _child(children, "type") or node
        words = [node_text(each) for each in children if each.type == "parameter_attribute"]
        name = _name(children)
        return d.Formal(
            name if name.text else d.Name("", written.start_byte, written.end_byte),
            qualified(read_term(written), [word for word in words if word in _QUALIFIERS]),
            self._spelling(node.start_byte, written.end_byte),
            tuple(words),
            _child(children, "=") is not None,
        )

    def _spelling(self, start: int, end: int) -> str:
        return " ".join(self._piece[start:end].decode(errors="replace").split())


def _variables(children: Sequence[Node], *, is_manifest: bool) -> Iterator[d.Declaration]:
    written = _child(children, "type")
    uses = _uses([written])
    for each in children:
        if each.type.endswith("declarator"):
            variable = _variable(each.children, written, is_manifest=is_manifest)
            variable = variable._replace(is_bit_field=each.type == "bitfield_declarator", uses=uses)
            yield _templated(variable, each.children)
            uses = ()


def _variable(nodes: Sequence[Node], written: Node | None, *, is_manifest: bool) -> d.Variable:
    type_ = read_term(written) if written else None
    # Only the declarators of `auto` have no node of their own, which the separator would follow.
    last = nodes[-1]
    separator = last.next_sibling or (last.parent and last.parent.next_sibling) or last
    value, end = _after(nodes, "="), separator.end_byte
    return d.Variable(_name(nodes), type_, spelling(written), value, is_manifest, end=end)


def _enumeration(children: Sequence[Node]) -> d.Enumeration:
    members = [each.children for each in children if each.type.endswith("enum_member")]
    values = (_variable(each, _child(each, "type"), is_manifest=True) for each in members)
    base = _child(children, "type")
    return d.Enumeration(_name(children), read_term(base) if base else None, tuple(values))


def _aliases(children: Sequence[Node]) -> Iterator[d.Declaration]:
    written = _child(children, "type")
    for each in children:
        if each.type == "alias_initializer":
            parts = each.children
            words = [node_text(part) for part in parts if part.type == "storage_class"]
            target = qualified(read_term(parts[-1]), [w for w in words if w in _QUALIFIERS])
            yield _templated(d.Alias(_name(parts), target), parts)
        elif each.type == "identifier" and written:
            is_function = _child(children, "parameters")
            target = Term("opaque", "it is a function type") if is_function else read_term(written)
            yield d.Alias(_name([each]), target)


def _imports(children: Sequence[Node]) -> Iterator[d.Import]:
    """Yields each imported module. The names after a colon belong to the last one."""
    modules = [each.children for each in children if each.type == "imported"]
    names = [each.named_children for each in children if each.type == "import_bind"]
    bindings = tuple((node_text(pair[0]), node_text(pair[-1])) for pair in names if pair)
    for each in modules:
        yield d.Import(_path(each), _name(each).text, bindings if each is modules[-1] else ())


def _templated(declared: d.Named, children: Sequence[Node]) -> d.Declaration:
    formals = _template_formals(children)
    return declared if formals is None else d.Template(declared.name, formals, ((0, declared),))


def _template_formals(children: Sequence[Node]) -> tuple[d.TemplateFormal, ...] | None:
    listed = _child(children, "template_parameters")
    return tuple(map(_template_formal, listed.named_children)) if listed else None


def _template_formal(node: Node) -> d.TemplateFormal:
    children = node.children
    kind = {"type": "value", "alias": "alias"}.get(children[0].type, "type")
    return d.TemplateFormal(
        _name(children).text,
        "sequence" if children[-1].type in ("...", "ellipses") else kind,
        read_term(children[0]) if kind == "value" else None,
        _after(children, ":"),
        _after(children, "="),
    )


def _uses(types: Sequence[Node | None]) -> tuple[d.Reference, ...]:
    """Returns the names in the types that may be those of structs."""
    found, pending = [], [node for node in types if node]
    while pending:
        node = pending.pop()
        previous = ""
        for child in node.children:
            if previous != "." and child.type in ("identifier", "template_instance"):
                if node.type != "template_instance":
                    found.append(d.Reference(_name(child.children or [child]), read_term(child)))
            pending += [child] * bool(child.child_count)
            previous = child.type
    return tuple(found)


def _is_open(found: Sequence[d.Declaration]) -> bool:
    return any(
        (isinstance(each, d.Group) and each.is_open)
        or (isinstance(each, d.Conditional) and (each.then.is_open or each.otherwise.is_open))
        for each in found
    )


def _after(nodes: Sequence[Node], token: str) -> Term | None:
    """Returns the term between the token and the end, or the next `=`."""
    kinds = [node.type for node in nodes]
    if token not in kinds:
        return None
    start = kinds.index(token) + 1
    return read_terms(nodes[start : kinds.index("=", start) if "=" in kinds[start:] else None])


def _child(children: Sequence[Node], kind: str) -> Node | None:
    return next((child for child in children if child.type == kind), None)


def _name(children: Sequence[Node]) -> d.Name:
    node = _child(children, "identifier")
    return d.Name(node_text(node), node.start_byte, node.end_byte) if node else _NO_NAME


def _path(children: Sequence[Node]) -> tuple[str, ...]:
    return tuple("".join(node_text(_child(children, "module_fqn")).split()).split("."))
