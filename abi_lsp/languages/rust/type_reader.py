"""Turns the syntax of a type into a term: follows aliases and binds generic arguments."""

from collections.abc import Sequence

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import Attribute
from abi_lsp.languages.rust.crates import CrateGraph
from abi_lsp.languages.rust.evaluation import Evaluator
from abi_lsp.languages.rust.items import RECORDS, Item, Module, Namespace, name_of, path_of
from abi_lsp.languages.rust.layouts import Layouts
from abi_lsp.languages.rust.memo import Memo
from abi_lsp.languages.rust.names import Names
from abi_lsp.languages.rust.terms import Argument, Kind, Scope, Term, dependent, spell
from abi_lsp.languages.syntax.trees import children, node_text, spelling
from gpu_abi.layout.rust.values import PRIMITIVES
from gpu_abi.model.types import Unresolved

SYNTAX_ERROR = Unresolved("it has a syntax error")

_PATHS = ("primitive_type", "type_identifier", "identifier", "scoped_type_identifier")
_SIMPLE = {
    "unit_type": (Kind.TUPLE, ""),
    "never_type": (Kind.NEVER, "!"),
    "function_type": (Kind.FUNCTION, "fn(..)"),
    "dynamic_type": (Kind.OBJECT, "dyn _"),
}


class TypeReader:
    def __init__(self, graph: CrateGraph, memo: Memo, max_integer_align: int) -> None:
        self.graph = graph
        self.has_32_bit_pointers = graph.platform.has_option("target_pointer_width", "32", False)
        self.names = Names(graph, memo)
        self.memo = memo
        self.constants = Evaluator(self)
        self.layouts = Layouts(self, max_integer_align)
        self._terms: dict[object, Term] = {}
        self._by_text: dict[tuple[Module, bytes | None], Term | Unresolved] = {}
        self._members_by_name: dict[Module, dict[str, list[Item]]] = {}
        self._members_by_type: dict[tuple[Module, str], dict[Argument, list[Item]]] = {}

    def read(self, node: Node | None, scope: Scope) -> Term | Unresolved:
        if node is None or node.has_error:
            return SYNTAX_ERROR
        key = (scope.module, node.text)
        if not scope.bound and (known := self._by_text.get(key)):
            return known
        refusals = self.memo.refusals
        term = self.memo.guarded(lambda: self._read(node, scope))
        if not scope.bound and refusals == self.memo.refusals:
            self._by_text[key] = term
        return term

    def term(
        self, kind: Kind, name: str = "", *arguments: Argument, item: Item | None = None
    ) -> Term:
        key = (kind, name, arguments, item)
        if key not in self._terms:
            self._terms[key] = Term(kind, spell(kind, name, arguments), arguments, item)
        return self._terms[key]

    def sized(self, primitive: str) -> str:
        """Returns `u32` for `usize` where pointers have 32 bits. Layouts take it to have 64."""
        return primitive.replace("size", "32") if self.has_32_bit_pointers else primitive

    def argument(self, parameter: Node, given: Node, scope: Scope) -> Argument:
        """Reads what is given for a type or const parameter."""
        if parameter.type != "const_parameter":
            return self.read(given, scope)
        return self.constants.evaluate(
            given, scope, node_text(parameter.child_by_field_name("type"))
        )

    def open_scope(self, item: Item) -> Scope:
        """Returns the scope inside an item, with its generic parameters standing for themselves."""
        bound = dict(self.open_scope(item.owner).bound) if item.owner else {}
        for node in item.generics:
            name = name_of(node)
            kind = Kind.UNSIZED_PARAMETER if _may_be_unsized(node, item) else Kind.PARAMETER
            bound[name] = (
                dependent(name) if node.type == "const_parameter" else self.term(kind, name)
            )
        scope = Scope(item.module, bound)
        if item.kind == "impl_item":
            bound["Self"] = self.read(item.node.child_by_field_name("type"), scope)
        elif item.kind == "trait_item":
            bound["Self"] = self.term(Kind.UNSIZED_PARAMETER, "Self")
        elif item.kind in RECORDS:
            bound["Self"] = self.term(Kind.DECLARED, item.name, *bound.values(), item=item)
        return scope

    def scope_of(self, term: Term) -> Scope:
        """Returns the scope inside a struct, enum or union, with the term's arguments bound."""
        assert term.item
        names = map(name_of, term.item.generics)
        bound = dict(zip(names, term.arguments, strict=True))
        if bound or b"Self" in (term.item.node.text or b""):
            bound["Self"] = term
        return Scope(term.item.module, bound)

    def owner_of(self, path: Node, scope: Scope) -> Term | Unresolved | None:
        """Returns the type before the last `::`, or None if that is a module."""
        node = path.child_by_field_name("path")
        if node and node.type == "bracketed_type" and (inner := children(node)):
            is_qualified = inner[0].type == "qualified_type"
            return self.read(
                inner[0].child_by_field_name("type") if is_qualified else inner[0], scope
            )
        segments = path_of(node)
        if segments and segments[0] not in scope.bound and segments[-1] not in PRIMITIVES:
            if not isinstance(self.names.resolve(segments, scope.module, Namespace.TYPES), Item):
                return None
        return self.read(node, scope)

    def associated(self, owner: Term, name: str, kind: str, scope: Scope) -> Item | Unresolved:
        """Finds a member of a non-generic `impl` in the type's module, or in that of the use."""
        if owner.kind in (Kind.PARAMETER, Kind.UNSIZED_PARAMETER):
            return dependent(owner.name)
        home = owner.item.module if owner.item else scope.module
        found = [
            member
            for module in dict.fromkeys((scope.module.named_lineage()[0], home))
            for member in self._members(module, name).get(owner, ())
            if member.kind == kind
        ]
        if len(found) == 1:
            return found[0]
        return Unresolved(f"`{owner.name}::{name}` needs traits, which are not resolved")

    def _members(self, module: Module, name: str) -> dict[Argument, list[Item]]:
        """Returns the members with that name in the module's `impl` blocks, by their type."""
        if module not in self._members_by_name:
            by_name = self._members_by_name[module] = {}
            for item in module.items:
                for member in item.members if item.kind == "impl_item" else ():
                    by_name.setdefault(member.name, []).append(member)
        if (module, name) not in self._members_by_type:
            by_type = self._members_by_type[module, name] = {}
            for member in self._members_by_name[module].get(name, ()):
                if member.owner and not member.owner.attributes.doubt:
                    by_type.setdefault(self.open_scope(member.owner).bound["Self"], []).append(
                        member
                    )
        return self._members_by_type[module, name]

    def _read(self, node: Node, scope: Scope) -> Term | Unresolved:
        kind, field = node.type, node.child_by_field_name
        if kind in _PATHS or kind == "scoped_identifier":
            return self._named(node, (), scope)
        if kind in ("generic_type", "generic_type_with_turbofish") and (name := field("type")):
            given = [each for each in children(field("type_arguments")) if each.type != "lifetime"]
            return self._named(name, given, scope)
        if kind in ("reference_type", "pointer_type"):
            own = Kind.REFERENCE if kind == "reference_type" else Kind.POINTER
            return self.term(own, "", self.read(field("type"), scope))
        if kind == "array_type":
            element, length = self.read(field("element"), scope), field("length")
            if length is None:
                return self.term(Kind.SLICE, "", element)
            return self.term(
                Kind.ARRAY, "", element, self.constants.evaluate(length, scope, "usize")
            )
        if kind == "tuple_type":
            parts = [self.read(child, scope) for child in children(node)]
            is_bracketed = len(parts) == 1 and all(child.type != "," for child in node.children)
            return parts[0] if is_bracketed else self.term(Kind.TUPLE, "", *parts)
        if kind in _SIMPLE:
            return self.term(*_SIMPLE[kind])
        if kind == "bounded_type":
            first = self.read(node.named_child(0), scope)
            is_loosened = (
                isinstance(first, Term) and first.kind is Kind.PARAMETER and _lifts_sized(node)
            )
            return self.term(Kind.UNSIZED_PARAMETER, "impl _") if is_loosened else first
        if kind == "abstract_type":
            own = Kind.UNSIZED_PARAMETER if _lifts_sized(node) else Kind.PARAMETER
            return self.term(own, spelling(node).replace("{", "").replace("}", ""))
        if kind == "macro_invocation":
            return Unresolved(f"it needs the macro `{node_text(field('macro'))}!` to be expanded")
        return Unresolved(f"`{spelling(node)[:40]}` is not a type that is modelled")

    def _named(self, node: Node, given: Sequence[Node], scope: Scope) -> Term | Unresolved:
        path = path_of(node)
        if path and len(path) == 1 and path[0] in scope.bound:
            bound = scope.bound[path[0]]
            return Unresolved(f"`{path[0]}` is not a type") if isinstance(bound, int) else bound
        if not path or len(path) > 1:
            if owner := self.owner_of(node, scope):
                return self._projected(owner, name_of(node), scope)
        if not path:
            return SYNTAX_ERROR
        name, module = path[-1], scope.module
        if name in PRIMITIVES or name == "str":
            found = self.names.in_scope(name, module, Namespace.TYPES) if len(path) == 1 else None
            is_builtin = len(path) == 1 or path[-2] == "primitive"
            # These two are not stable, and libraries have their own types of the same name.
            if not found and name in ("f16", "f128") and self.names.has_unread_glob(module):
                return Unresolved(f"`{name}` may come from a glob import that was not read")
            if is_builtin and (not found or isinstance(found, Module)):
                return self.term(Kind.STRING if name == "str" else Kind.PRIMITIVE, self.sized(name))
        meaning = self.names.resolve(path, module, Namespace.TYPES)
        if isinstance(meaning, Unresolved):
            return meaning
        if isinstance(meaning, Module) or meaning.kind not in (*RECORDS, "type_item"):
            return Unresolved(f"`{name}` is not a type with a layout")
        if Attribute("lang", "opaque") in meaning.attributes.active:
            private = Unresolved(f"the layout of `{name}` is private to its library")
            return self.term(Kind.SIZED_UNRESOLVED, name, private)
        return self._instance(meaning, given, scope)

    def _projected(self, owner: Term | Unresolved, name: str, scope: Scope) -> Term | Unresolved:
        if isinstance(owner, Unresolved):
            return owner
        member = self.associated(owner, name, "type_item", scope)
        if isinstance(member, Unresolved):
            return member
        node = member.node.child_by_field_name("type")
        return self.memo.once(member, name, lambda: self.read(node, self.open_scope(member)))

    def _instance(self, item: Item, given: Sequence[Node], scope: Scope) -> Term | Unresolved:
        parameters = item.generics
        if len(given) > len(parameters):
            return Unresolved(f"`{item.name}` is given too many generic arguments")
        bound: dict[str, Argument] = {}
        for index, parameter in enumerate(parameters):
            is_constant = parameter.type == "const_parameter"
            default = parameter.child_by_field_name("value" if is_constant else "default_type")
            node = given[index] if index < len(given) else default
            where = scope if index < len(given) else Scope(item.module, dict(bound))
            if node is None:
                return Unresolved(f"`{item.name}` is given too few generic arguments")
            argument = self.argument(parameter, node, where)
            # rustc does not enforce the bounds of an alias.
            if isinstance(argument, Unresolved) and item.kind != "type_item" and not is_constant:
                if not _may_be_unsized(parameter, item):
                    argument = self.term(Kind.SIZED_UNRESOLVED, "_", argument)
            bound[name_of(parameter)] = argument
        if item.kind != "type_item":
            return self.term(Kind.DECLARED, item.name, *bound.values(), item=item)
        aliased, inner = item.node.child_by_field_name("type"), Scope(item.module, bound)
        if item.node.has_error:
            return Unresolved(f"`{item.name}` has a syntax error")
        return self.memo.once((item, *bound.values()), item.name, lambda: self.read(aliased, inner))


def _may_be_unsized(parameter: Node, item: Item) -> bool:
    bounds = [parameter.child_by_field_name("bounds")]
    for clause in item.node.named_children:
        for predicate in children(clause) if clause.type == "where_clause" else ():
            if node_text(predicate.child_by_field_name("left")) == name_of(parameter):
                bounds.append(predicate.child_by_field_name("bounds"))
    return any(map(_lifts_sized, filter(None, bounds)))


def _lifts_sized(bounds: Node) -> bool:
    """Returns whether `?Sized`, or one of the weaker traits that replace it, is among them."""
    pending = children(bounds)
    for bound in pending:
        name = (path_of(bound) or ("",))[-1]
        if bound.type == "removed_trait_bound" or name in ("MetaSized", "PointeeSized"):
            return True
        if bound.type in ("bounded_type", "abstract_type"):
            pending += children(bound)
    return False
