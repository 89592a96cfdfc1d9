"""Reads the signature of one function."""

from collections.abc import Iterator

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import Attributes, undecided
from abi_lsp.languages.rust.gpu_functions import Role
from abi_lsp.languages.rust.items import Item, attributed
from abi_lsp.languages.rust.parsing import matching, modifiers_of
from abi_lsp.languages.rust.shaders import binding_of
from abi_lsp.languages.rust.terms import Argument, Kind, Scope, Term
from abi_lsp.languages.rust.type_reader import TypeReader
from abi_lsp.languages.syntax.trees import children, node_text, spelling
from gpu_abi.layout.rust.values import Layout, thin_pointer_layout
from gpu_abi.lowering.rustc.details import Backend, RustValue
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Type, Unresolved, innermost_element

_NO_BUFFER = Unresolved("rust-gpu lays types out by rules of its own", is_dependent=True)
_OPAQUE = Unresolved("only the function's body says which type it returns", is_dependent=True)
_BROKEN = "its signature has a syntax error"


class FunctionReader:
    def __init__(self, types: TypeReader) -> None:
        self._types = types

    def read(self, item: Item, role: Role) -> Signature:
        node, scope = item.node, self._types.open_scope(item)
        listed = node.child_by_field_name("parameters")
        graph = self._types.graph
        obstacle = role.function.obstacle or graph.obstacle
        details = role.function._replace(added_features=graph.added_features, obstacle=obstacle)
        if node.has_error and any(c.has_error and c.type != "block" for c in node.children):
            details = details._replace(obstacle=_BROKEN)
        if details.backend is Backend.RUST_GPU:
            parameters = list(self._bindings(listed, item))
        else:
            parameters = list(self._parameters(listed, item, scope))
            parameters = list(map(_with_pointee, parameters)) if role.is_kernel else parameters
        name = item.module.tree.span(node.child_by_field_name("name") or node)
        if item.attributes.find("track_caller") and details.abi == "Rust":
            location = thin_pointer_layout(is_nullable=False)
            value = RustValue(location)
            parameters.append(Parameter("(caller)", location.type, "&Location", None, value))
        is_in_template = bool(item.owner and item.owner.generics)
        is_generic = is_in_template or bool(item.generics)
        is_generic |= _has_impl_trait(listed)
        is_generic |= item.owner is not None and item.owner.kind == "trait_item"
        return Signature(
            item.name,
            Language.RUST,
            role.is_kernel,
            tuple(parameters),
            self._result(item, scope, name),
            None if is_generic else role.symbol,
            is_variadic=any(each.type == "variadic_parameter" for each in children(listed)),
            span=name,
            scope=_scope_name(item),
            is_template=is_generic,
            details=details,
            is_in_template=is_in_template,
        )

    def _parameters(self, listed: Node | None, item: Item, scope: Scope) -> Iterator[Parameter]:
        types, tree = self._types, item.module.tree
        for node, attributes in attributed(listed, item.module.crate.configuration):
            term: Argument
            if node.type == "self_parameter":
                term = scope.bound.get("Self", Unresolved("`self` is outside an `impl`"))
                is_borrowed = node.children[0].type == "&"
                term = types.term(Kind.REFERENCE, "", term) if is_borrowed else term
                name, place = "self", node.children[-1]
                written = "&mut Self" if _is_mutable(node) else "&Self"
                written = written if is_borrowed else "Self"
            elif node.type == "parameter":
                type_ = node.child_by_field_name("type")
                term, written = types.read(type_, scope), spelling(type_)
                name, place = _pattern(node)
            else:
                continue
            if attributes.doubt:
                term = Unresolved(undecided(attributes.doubt))
            resolved, value = self._value(term)
            yield Parameter(name, resolved, written, tree.span(place), value)

    def _bindings(self, listed: Node | None, item: Item) -> Iterator[Parameter]:
        for node, attributes in attributed(listed, item.module.crate.configuration):
            if type_ := node.child_by_field_name("type"):
                name, place = _pattern(node)
                is_output = type_.type == "reference_type" and _is_mutable(type_)
                value = RustValue(binding=binding_of(_spirv(attributes), is_output=is_output))
                span = item.module.tree.span(place)
                yield Parameter(name, _NO_BUFFER, spelling(type_), span, value)

    def _result(self, item: Item, scope: Scope, span: Span) -> Parameter | None:
        node = item.node.child_by_field_name("return_type")
        if any(each.type == "async" for each in modifiers_of(item.node)):
            return Parameter("", _OPAQUE, "impl Future", span)
        if node is None:
            return None
        term = self._types.read(node, scope)
        if isinstance(term, Term) and term.kind in (Kind.TUPLE, Kind.NEVER) and not term.arguments:
            return None
        written = spelling(node)
        resolved, value = self._value(term)
        if isinstance(resolved, Unresolved) and _has_impl_trait(node):
            resolved = _OPAQUE
        return Parameter("", resolved, written, item.module.tree.span(node), value)

    def _value(self, term: Argument) -> tuple[Type | Unresolved, RustValue]:
        layouts = self._types.layouts
        if isinstance(layout := layouts.of(term), Unresolved):
            return layout, RustValue()
        if not isinstance(term, Term) or term.kind not in (Kind.REFERENCE, Kind.POINTER):
            return layout.type, RustValue(layout)
        target = term.arguments[0]
        if isinstance(target, Term) and target.kind is Kind.SLICE:
            target = target.arguments[0]
        pointee = layouts.of(target)
        return layout.type, RustValue(layout, pointee if isinstance(pointee, Layout) else None)


def _with_pointee(parameter: Parameter) -> Parameter:
    value = parameter.details
    target = value.pointee if isinstance(value, RustValue) else None
    element = target and innermost_element(target.type)
    return parameter._replace(pointee=element) if isinstance(element, Record) else parameter


def _has_impl_trait(node: Node | None) -> bool:
    return bool(node and b"impl" in (node.text or b"") and matching(node, "(abstract_type) @type"))


def _is_mutable(node: Node) -> bool:
    return any(each.type == "mutable_specifier" for each in node.children)


def _pattern(parameter: Node) -> tuple[str, Node]:
    """Returns the parameter's name, empty unless it has just one, and the node to point at."""
    pattern = parameter.child_by_field_name("pattern") or parameter
    is_name = pattern.type in ("identifier", "self")
    return node_text(pattern).removeprefix("r#") if is_name else "", pattern


def _spirv(attributes: Attributes) -> Attributes:
    marks = [each for each in attributes.active if each.name == "spirv"]
    doubt = attributes.doubt or next((each.doubt for each in marks if each.doubt), "")
    return Attributes(tuple(word for each in marks for word in each.arguments), doubt)


def _scope_name(item: Item) -> str:
    tree = item.module.tree
    names = [m.name for m in item.module.lineage() if m.tree is tree and m.body != tree.root]
    if item.owner:
        names.insert(0, item.owner.name or spelling(item.owner.node.child_by_field_name("type")))
    return "".join(f"{name}::" for name in reversed(names) if name)
