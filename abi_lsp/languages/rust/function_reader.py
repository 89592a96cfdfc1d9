"""Reads the signature of one function."""

from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import Attribute, Attributes, undecided
from abi_lsp.languages.rust.gpu_functions import Role
from abi_lsp.languages.rust.instances import Instance
from abi_lsp.languages.rust.items import Item, attributed
from abi_lsp.languages.rust.parsing import matching, modifiers_of
from abi_lsp.languages.rust.shaders import binding_of, is_buffer
from abi_lsp.languages.rust.terms import Argument, Kind, Scope, Term
from abi_lsp.languages.rust.type_reader import TypeReader
from abi_lsp.languages.syntax.trees import children, node_text, spelling
from gpu_abi.layout.nesting import nested_records
from gpu_abi.layout.rust.values import Layout, thin_pointer_layout
from gpu_abi.lowering.rustc.details import Backend, RustValue
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Type, Unresolved, innermost_element

_NO_BUFFER = Unresolved("the host does not fill it with bytes", is_dependent=True)
_UNLOCKED_GLAM = (
    "`Cargo.lock` names no glam, so its vectors are as in today's. Before 0.30.8, which includes "
    "all that spirv-std 0.9 accepts, a `Vec3` takes 16 bytes in a shader."
)
_OPAQUE = Unresolved("only the function's body says which type it returns", is_dependent=True)
_BROKEN = "its signature has a syntax error"


class FunctionReader:
    def __init__(self, types: TypeReader) -> None:
        self._types = types

    def read(self, item: Item, role: Role, instance: Instance | None = None) -> Signature:
        node, scope = item.node, instance.scope() if instance else self._types.open_scope(item)
        listed = node.child_by_field_name("parameters")
        graph = self._types.graph
        obstacle = role.function.obstacle or graph.obstacle
        details = role.function._replace(added_features=graph.added_features, obstacle=obstacle)
        if node.has_error and any(c.has_error and c.type != "block" for c in node.children):
            details = details._replace(obstacle=_BROKEN)
        if details.backend is Backend.RUST_GPU:
            parameters = list(self._bindings(listed, item, scope))
            if any(map(_holds_vector, parameters)) and not graph.glam_versions:
                details = details._replace(caveat=_UNLOCKED_GLAM)
        else:
            parameters = list(self._parameters(listed, item, scope))
            parameters = list(map(_with_pointee, parameters)) if role.is_kernel else parameters
        name = item.module.tree.span(node.child_by_field_name("name") or node)
        if item.attributes.find("track_caller") and details.abi == "Rust":
            location = thin_pointer_layout(is_nullable=False)
            value = RustValue(location)
            parameters.append(Parameter("(caller)", location.type, "&Location", None, value))
        is_in_template = bool(item.owner and item.owner.generics)
        is_generic = is_in_template or bool(item.generics and not instance)
        is_generic |= _has_impl_trait(listed)
        is_generic |= item.owner is not None and item.owner.kind == "trait_item"
        arguments = f"<{', '.join(instance.spellings)}>" if instance else ""
        symbol = instance.symbol if instance else None if is_generic else role.symbol
        return Signature(
            item.name + arguments,
            Language.RUST,
            role.is_kernel,
            tuple(parameters),
            self._result(item, scope, name),
            symbol,
            is_variadic=any(each.type == "variadic_parameter" for each in children(listed)),
            span=name,
            scope=_scope_name(item),
            is_template=is_generic,
            details=details,
            template_arguments=arguments,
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

    def _bindings(self, listed: Node | None, item: Item, scope: Scope) -> Iterator[Parameter]:
        for node, attributes in attributed(listed, item.module.crate.configuration):
            if type_ := node.child_by_field_name("type"):
                name, place = _pattern(node)
                is_output = type_.type == "reference_type" and _is_mutable(type_)
                words = _spirv(attributes)
                held: Layout | Unresolved = _NO_BUFFER
                is_slice = False
                if is_buffer(words):
                    held, is_slice = self._buffer(self._types.read(type_, scope))
                layout = held if isinstance(held, Layout) else None
                value = RustValue(layout, None, binding_of(words, is_output=is_output), is_slice)
                known = held.type if isinstance(held, Layout) else replace(held, is_reported=False)
                yield Parameter(name, known, spelling(type_), item.module.tree.span(place), value)

    def _buffer(self, term: Argument) -> tuple[Layout | Unresolved, bool]:
        """Returns what a buffer holds, and whether it holds any number of those."""
        if isinstance(term, Term) and term.kind is Kind.REFERENCE:
            term = term.arguments[0]
        for wrapper in ("bindings", "binding"):
            if isinstance(term, Term) and term.item:
                if Attribute("lang", wrapper) in term.item.attributes.active:
                    term = term.arguments[0]
        if isinstance(term, Term) and term.kind is Kind.SLICE:
            return self._types.layouts.of(term.arguments[0]), True
        return self._types.layouts.of(term), False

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
    element = innermost_element(target.type) if target else None
    if isinstance(element, Record):
        return parameter._replace(pointee=element)
    return parameter._replace(scalar_pointee=element)


def _holds_vector(parameter: Parameter) -> bool:
    """Returns whether it holds a library's struct, which for a shader is one of glam's."""
    type_ = parameter.type
    return not isinstance(type_, Unresolved) and any(
        not each.record.span for each in nested_records(type_)
    )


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
    path = item.module.tree.path
    names = [m.name for m in item.module.lineage() if m.tree.path == path and m.body != m.tree.root]
    if item.owner:
        names.insert(0, item.owner.name or spelling(item.owner.node.child_by_field_name("type")))
    return "".join(f"{name}::" for name in reversed(names) if name)
