"""Types as a host's code has them. One of a library has no item, and is known by its name."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.host_crates import HostGraph, is_modelled
from abi_lsp.languages.rust.hosts.signs import word_set
from abi_lsp.languages.rust.items import RECORDS, Item, Namespace, name_of, path_of
from abi_lsp.languages.rust.memo import Memo
from abi_lsp.languages.rust.terms import Argument, Kind, Scope, Term
from abi_lsp.languages.rust.type_reader import TypeReader
from abi_lsp.languages.syntax.trees import children, spelling
from abi_lsp.resources import limits
from gpu_abi.hosts.apis import CUDARC, OCL, OPENCL3
from gpu_abi.layout.rust.values import FLOATS, INTEGERS
from gpu_abi.model.types import Unresolved

Bindings: TypeAlias = Mapping[Term, Argument]  # What generic parameters stand for.
UNKNOWN_TYPE = Unresolved("its type is not known")
MEMORY = word_set(
    """CudaSlice CudaView CudaViewMut UnifiedSlice DeviceBuffer DeviceSlice DeviceBox
    UnifiedBuffer UnifiedBox Buffer SubBuffer"""
)
BUILDERS = {CUDARC: "LaunchArgs", OCL: "KernelBuilder", OPENCL3: "ExecuteKernel"}
SMALL_FLOATS = {"f16": "half", "bf16": "bfloat"}

SMART_POINTERS = word_set(
    "Arc Rc Box Cow Pin Ref RefMut MutexGuard ManuallyDrop Lazy LazyLock LazyCell"
)
_OPENCL_SCALARS = {"half": "u16", "float": "f32", "double": "f64"} | {
    f"{sign}{name}": f"{sign or 'i'}{bits}"
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for sign in ("", "u")
}
_ALIASES = {f"cl_{name}": primitive for name, primitive in _OPENCL_SCALARS.items()} | {
    "cl_bool": "u32",
    "size_t": "usize",
    "CUdeviceptr": "u64",
}
_OCL_VECTOR = re.compile(f"({'|'.join(map(str.title, _OPENCL_SCALARS))})(2|3|4|8|16)")


class HostTypes(TypeReader):
    def __init__(self, graph: HostGraph) -> None:
        super().__init__(graph, Memo(limits.FILE_BYTES), 16)
        self.project: Callable[[Node, Term, Scope], Term | None] = lambda *_: None
        self.promised: dict[Term, tuple[Node | None, Scope]] = {}  # By each `impl Trait`.

    def of(self, node: Node | None, scope: Scope) -> Term | None:
        """Returns the type without the references and smart pointers around it."""
        return bare(self.read(node, scope)) if node else None

    def primitive(self, name: str) -> Term:
        return self.term(Kind.PRIMITIVE, self.sized(name))

    def library(self, name: str, *arguments: Argument | None) -> Term:
        given = (UNKNOWN_TYPE if each is None else each for each in arguments)
        return self.term(Kind.DECLARED, name, *given)

    def open_scope(self, item: Item) -> Scope:
        """Gives each item parameters of its own, since a caller's `T` is not its callee's."""
        bound = dict(self.open_scope(item.owner).bound) if item.owner else {}
        for name in map(name_of, item.generics):
            bound[name] = self.term(Kind.PARAMETER, name, item=item)
        scope = Scope(item.module, bound)
        if item.kind == "impl_item":
            bound["Self"] = self.read(item.node.child_by_field_name("type"), scope)
        elif item.kind == "trait_item":
            bound["Self"] = self.term(Kind.PARAMETER, "Self", item=item)
        elif item.kind in RECORDS:
            bound["Self"] = self.term(Kind.DECLARED, item.name, *bound.values(), item=item)
        return scope

    def substituted(self, term: Argument, bindings: Bindings) -> Argument:
        if not isinstance(term, Term) or not term.arguments or is_parameter(term):
            return bindings.get(term, term) if isinstance(term, Term) else term
        parts = (self.substituted(each, bindings) for each in term.arguments)
        return self.term(term.kind, head(term), *parts, item=term.item)

    def _read(self, node: Node, scope: Scope) -> Term | Unresolved:
        if node.type != "abstract_type":
            return super()._read(node, scope)
        known = (each for each in scope.bound.values() if isinstance(each, Term))
        term = self.term(Kind.PARAMETER, f"{spelling(node)} in {scope.module.tree.path}", *known)
        self.promised[term] = node.child_by_field_name("trait"), scope
        return term

    def _named(self, node: Node, given: Sequence[Node], scope: Scope) -> Term | Unresolved:
        path = path_of(node)
        if (not path or len(path) > 1) and (owner := self.owner_of(node, scope)):
            return (isinstance(owner, Term) and self.project(node, owner, scope)) or UNKNOWN_TYPE
        if not path or path[0] in scope.bound or node.type == "primitive_type":
            return super()._named(node, given, scope)
        name, found = path[-1], self.names.resolve(path, scope.module, Namespace.TYPES)
        if name in ("c_long", "c_ulong") and "windows" in self.graph.platform.triple:
            return self.primitive("i32" if name == "c_long" else "u32")
        if isinstance(found, Item):
            crate = found.module.crate
            is_libraries = is_modelled(crate) or (crate.is_stand_in and found.name == "Opaque")
            if not is_libraries and not (crate.is_stand_in and name in _BY_NAME):
                return super()._named(node, given, scope)
        elif name in (*INTEGERS, "f32", "f64", "bool", "str"):
            return super()._named(node, given, scope)
        if name in _ALIASES:
            return self.primitive(_ALIASES[name])
        if vector := _OCL_VECTOR.fullmatch(name):
            if b"ocl" in scope.module.tree.text:
                element = self.primitive(_OPENCL_SCALARS[vector[1].lower()])
                return self.term(Kind.ARRAY, "", element, int(vector[2].replace("3", "4")))
        return self.library(name, *(self.read(each, scope) for each in given))


_BY_NAME = SMART_POINTERS | {"Result", "Mutex", "RwLock", "RefCell"}


def head(term: Argument | None) -> str:
    """Returns a named type's name, without its arguments."""
    is_named = isinstance(term, Term) and term.kind in (Kind.DECLARED, Kind.PRIMITIVE, Kind.STRING)
    return term.name.partition("<")[0] if is_named and isinstance(term, Term) else ""


def declaration_of(term: Term | None) -> Item | None:
    """Returns the struct or enum that the type is, if it is not a library's."""
    item = term.item if term and term.kind is Kind.DECLARED else None
    return item if item and not item.module.crate.is_stand_in else None


def derives(term: Term | None, trait: str) -> bool:
    item = declaration_of(term)
    lists = (e.arguments for e in item.attributes.active if e.name == "derive") if item else ()
    return any(each.name.rpartition("::")[2] == trait for listed in lists for each in listed)


def library_name(term: Term | None) -> str:
    return "" if declaration_of(term) else head(term)


def bare(term: Argument | None) -> Term | None:
    while isinstance(term, Term):
        if term.kind is not Kind.REFERENCE and library_name(term) not in SMART_POINTERS:
            return None if term.kind is Kind.SIZED_UNRESOLVED or term.name == "_" else term
        term = next(iter(term.arguments), None)
    return None


def argument_of(term: Term | None, index: int = 0) -> Term | None:
    return bare(term.arguments[index]) if term and index < len(term.arguments) else None


def element_of(term: Term | None) -> Term | None:
    """Returns the type of the elements of a slice, an array, a vector or device memory."""
    is_sequence = term and term.kind in (Kind.SLICE, Kind.ARRAY)
    return argument_of(term) if is_sequence or library_name(term) in ("Vec", *MEMORY) else None


def item_type(term: Term | None) -> Term | None:
    """Returns the type of what a loop over it takes."""
    return argument_of(term) if library_name(term) in ("Iter", "Range") else element_of(term)


def tuple_type(types: HostTypes, parts: Iterable[Term | None]) -> Term:
    return types.term(Kind.TUPLE, "", *(each or UNKNOWN_TYPE for each in parts))


def is_integer(term: Term | None) -> bool:
    return bool(term and term.kind is Kind.PRIMITIVE and term.name in INTEGERS)


def is_number(term: Term | None) -> bool:
    return is_integer(term) or library_name(term) in (*FLOATS, *SMALL_FLOATS)


def is_parameter(term: Argument | None) -> bool:
    return isinstance(term, Term) and term.kind in (Kind.PARAMETER, Kind.UNSIZED_PARAMETER)


def has_parameters(term: Argument) -> bool:
    parts = term.arguments if isinstance(term, Term) else ()
    return is_parameter(term) or any(map(has_parameters, parts))


def unify(pattern: Argument | None, actual: Argument | None, found: dict[Term, Argument]) -> bool:
    """Binds the pattern's parameters. Returns False only if the two are surely different."""
    if isinstance(pattern, int) and isinstance(actual, int):
        return pattern == actual
    ours, theirs = bare(pattern), bare(actual)
    if ours and is_parameter(ours) and (theirs or isinstance(actual, int)):
        known = found.setdefault(ours, theirs or actual or 0)
        return known is theirs or has_parameters(known) or unify(known, actual, {})
    if not ours or not theirs or is_parameter(theirs):
        return True
    if ours.kind is Kind.SLICE and element_of(theirs):
        return unify(ours.arguments[0], element_of(theirs), found)
    is_alike = (ours.kind, head(ours), ours.item) == (theirs.kind, head(theirs), theirs.item)
    pairs = zip(ours.arguments, theirs.arguments, strict=False)
    return is_alike and all(unify(a, b, found) for a, b in pairs)


def type_arguments(node: Node | None) -> list[Node]:
    listed = children(node and node.child_by_field_name("type_arguments"))
    return [each for each in listed if each.type not in ("lifetime", "type_binding")]
