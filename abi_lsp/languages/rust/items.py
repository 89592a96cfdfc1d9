"""The items of a module, gathered the first time that they are asked for."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import NO_ATTRIBUTES, Attributes, Configuration
from abi_lsp.languages.syntax.trees import COMMENTS, SourceTree, children, node_text

if TYPE_CHECKING:
    from abi_lsp.languages.rust.crates import Crate

RECORDS = ("struct_item", "enum_item", "union_item")
FUNCTIONS = ("function_item", "function_signature_item")
INCLUDE = "include!"
MACRO_CALL, MACRO_DEFINITION = "macro_invocation", "macro_definition"
MAX_NESTING = 64


class Namespace(IntEnum):
    TYPES = 0
    VALUES = 1
    MACROS = 2


@dataclass(eq=False)
class Item:
    name: str
    kind: str  # The type of its node, or `INCLUDE`.
    node: Node
    module: Module
    attributes: Attributes
    owner: Item | None = None  # The `impl`, trait or `extern` block around it.
    previous: Item | None = None  # The last one before it that may put macros in scope.
    is_expanded: bool = False  # Of a macro's call.

    @cached_property
    def generics(self) -> list[Node]:
        return generics_of(self.node)

    @cached_property
    def members(self) -> list[Item]:
        """The items inside an `impl`, a trait or an `extern` block."""
        body = self.node.child_by_field_name("body")
        return [
            Item(name_of(node), node.type, node, self.module, attributes, self, self.previous)
            for node, attributes in attributed(body, self.module.crate.configuration)
        ]

    @cached_property
    def contents(self) -> Module | None:
        """The module inside a `mod`, a macro's call or a function. None if there is no source."""
        parent, body = self.module, self.node.child_by_field_name("body")
        crate = parent.crate

        def module(name: str, tree: SourceTree, body: Node | None, *folders: Path) -> Module:
            folder, file_folder = folders or (parent.folder, parent.file_folder)
            return Module(name, crate, parent, tree, body, folder, file_folder, self)

        if len(list(parent.lineage())) > MAX_NESTING:
            crate.macros.failures[self] = "macros are nested too deeply"
            return None
        if self.kind == INCLUDE:
            path = parent.file_folder / self.name
            tree, folder = crate.files.include(str(path)), path.parent
            if tree is None or parent.is_within_file(tree):
                return None
            return module("", tree, tree.root, folder, folder)
        if self.kind == MACRO_CALL:
            tree = crate.macros.expand(self)
            return tree and module("", tree, tree.root)
        if self.kind != "mod_item":
            return module("", parent.tree, body)
        moved = self.attributes.find("path")
        if moved and (moved.doubt or moved.value is None):
            return None
        if body:
            folder = parent.folder / (moved.value or "" if moved else self.name)
            return module(self.name, parent.tree, body, folder, parent.file_folder)
        folder = parent.folder / self.name
        places = [parent.folder / f"{self.name}.rs", folder / "mod.rs"]
        if moved:
            written = next(each for each in parent.lineage() if not each.is_expansion)
            is_in_file = written.body is not None and written.body.parent is None
            base = parent.file_folder if is_in_file else parent.folder
            places = [base / (moved.value or "")]
            folder = places[0].parent
        for path in places:
            if (tree := crate.files.read(str(path))) and not parent.is_within_file(tree):
                return module(self.name, tree, tree.root, folder, path.parent)
        return None


@dataclass(eq=False)
class Import:
    path: tuple[str, ...]  # Starts with "" after a leading `::`.
    node: Node
    module: Module
    attributes: Attributes


@dataclass
class _Gathered:
    items: list[Item] = field(default_factory=list)
    names: dict[tuple[str, Namespace], list[Item | Import]] = field(default_factory=dict)
    globs: list[Import] = field(default_factory=list)
    macro_crates: list[tuple[str, ...]] = field(default_factory=list)
    last_macro_item: Item | None = None


@dataclass(eq=False)
class Module:
    name: str  # Empty for a crate's root, a function's body and an included file.
    crate: Crate
    parent: Module | None
    tree: SourceTree
    body: Node | None
    folder: Path  # Where the files of its child modules are.
    file_folder: Path  # Where its own file was found, which for a link is not where that leads.
    item: Item | None = None  # What it is the contents of.
    _found: _Gathered | None = None

    @property
    def is_block(self) -> bool:
        return not self.name and self.parent is not None

    @property
    def is_included(self) -> bool:
        """Whether it is from `include!` or another macro, and so shares its parent's names."""
        return self.is_block and self.body == self.tree.root

    @property
    def is_expansion(self) -> bool:
        return self.item is not None and self.item.kind == MACRO_CALL

    @property
    def macro_crates(self) -> list[tuple[str, ...]]:
        """The path of each `#[macro_use] extern crate`."""
        return self._gathered.macro_crates

    @property
    def last_macro_item(self) -> Item | None:
        return self._gathered.last_macro_item

    @property
    def items(self) -> list[Item]:
        return self._gathered.items

    @property
    def globs(self) -> list[Import]:
        return self._gathered.globs

    def named(self, name: str, namespace: Namespace) -> list[Item | Import]:
        return self._gathered.names.get((name, namespace), [])

    def lineage(self) -> Iterator[Module]:
        module: Module | None = self
        while module:
            yield module
            module = module.parent

    def named_lineage(self) -> list[Module]:
        return [module for module in self.lineage() if not module.is_block]

    def is_within_file(self, tree: SourceTree) -> bool:
        return any(module.tree is tree for module in self.lineage())

    def can_see(self, entry: Item | Import) -> bool:
        first = entry.node.named_child(0)
        is_marked = first is not None and first.type == "visibility_modifier"
        visibility = "".join(node_text(first).split()) if is_marked else "pub(self)"
        if visibility == "pub":
            return True
        owners = entry.module.named_lineage()
        steps = {"pub(self)": 0, "pub(super)": 1}.get(visibility, len(owners))
        return owners[min(steps, len(owners) - 1)] in self.lineage()

    @property
    def _gathered(self) -> _Gathered:
        """Finding a macro may ask for the module again, and then sees it as far as it is known."""
        if self._found is None:
            self._found = found = _Gathered(last_macro_item=self.item and self.item.previous)
            doubt = self._inherited_doubt()
            for node, attributes in attributed(self.body, self.crate.configuration):
                self._add(found, node, attributes._replace(doubt=doubt) if doubt else attributes)
            for item in found.items:
                if item.kind in (INCLUDE, MACRO_CALL) and item.contents:
                    inner = item.contents._gathered
                    item.is_expanded = True
                    found.globs += inner.globs
                    for key, entries in inner.names.items():
                        found.names.setdefault(key, []).extend(entries)
        return self._found

    def _inherited_doubt(self) -> str:
        return self.item.attributes.doubt if self.item and self.is_expansion else ""

    def _add(self, found: _Gathered, node: Node, attributes: Attributes) -> None:
        node = node.children[0] if node.type == "expression_statement" else node
        kind, name = node.type, name_of(node)
        if kind in ("use_declaration", "extern_crate_declaration"):
            for name, path in _imported(node):
                entry = Import(path, node, self, attributes)
                found.macro_crates += [path] * bool(attributes.find("macro_use"))
                if name == "*":
                    found.globs.append(entry)
                    continue
                for namespace in Namespace:
                    found.names.setdefault((name, namespace), []).append(entry)
            return
        if kind == MACRO_CALL and (file := _included_file(node)):
            if attributes.doubt:
                return
            kind, name = INCLUDE, file
        elif kind == MACRO_CALL and (not self.is_block or self.is_included):
            name = (path_of(node.child_by_field_name("macro")) or ("",))[-1]
        elif kind not in _KINDS:
            return
        item = Item(name, kind, node, self, attributes, previous=found.last_macro_item)
        found.items.append(item)
        if kind in (INCLUDE, MACRO_CALL, MACRO_DEFINITION) or attributes.find("macro_use"):
            found.last_macro_item = item
        for each in item.members if kind == "foreign_mod_item" else (item,):
            if (own := _namespace(each)) is not None:
                found.names.setdefault((each.name, own), []).append(each)


def attributed(
    parent: Node | None, configuration: Configuration
) -> Iterator[tuple[Node, Attributes]]:
    """Yields the children that `cfg` leaves, each with the attributes written before it."""
    written: tuple[bytes, ...] = ()
    pending = parent.named_children[::-1] if parent else []
    while pending:
        node = pending.pop()
        kind = node.type
        if kind == "attribute_item":
            written += (node.text or b"",)
        elif kind == "inner_attribute_item":
            if configuration.apply((node.text or b"",)) is None:
                return
        elif kind == "ERROR":
            # The parser often puts sound items inside the error of a broken one.
            pending += node.named_children[::-1]
        elif kind not in COMMENTS and kind != "visibility_modifier":
            attributes = configuration.apply(written) if written else NO_ATTRIBUTES
            written = ()
            if attributes is not None:
                yield node, attributes


def identifier(node: Node | None) -> str:
    return node_text(node).removeprefix("r#")


def name_of(node: Node) -> str:
    return identifier(node.child_by_field_name("name"))


def generics_of(item: Node) -> list[Node]:
    """Returns the type and const parameters."""
    listed = children(item.child_by_field_name("type_parameters"))
    return [node for node in listed if node.type in ("type_parameter", "const_parameter")]


def path_of(node: Node | None) -> tuple[str, ...] | None:
    """Returns the segments of a path, or None if it has type arguments or brackets."""
    segments = []
    while node and node.type in ("scoped_identifier", "scoped_type_identifier"):
        segments.append(name_of(node))
        node = node.child_by_field_name("path")
    if node and node.named_child_count:
        return None
    return (identifier(node), *reversed(segments))


_TYPES = (*RECORDS, "type_item", "mod_item", "trait_item", "associated_type")
_VALUES = (*FUNCTIONS, "const_item", "static_item")
_KINDS = frozenset((*_TYPES, *_VALUES, "impl_item", "foreign_mod_item", MACRO_DEFINITION))


def _included_file(call: Node) -> str | None:
    """Returns the path in `include!("path")`, unless it has an escape."""
    if node_text(call.child_by_field_name("macro")) != "include":
        return None
    parts = [
        part for argument in children(call.children[-1]) for part in (argument, *children(argument))
    ]
    is_plain = [part.type for part in parts] == ["string_literal", "string_content"]
    return os.fsdecode(parts[1].text or b"") if is_plain else None


def _namespace(item: Item) -> Namespace | None:
    if item.kind in _TYPES:
        return Namespace.TYPES
    if item.kind == MACRO_DEFINITION or item.attributes.find("proc_macro_attribute"):
        return Namespace.MACROS
    return Namespace.VALUES if item.kind in _VALUES else None


def _imported(declaration: Node) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yields each name that the declaration binds, or `*`, with the path that it stands for."""
    if declaration.type == "extern_crate_declaration":
        name = name_of(declaration)
        path = ("crate",) if name == "self" else ("", name)
        yield identifier(declaration.child_by_field_name("alias")) or name, path
        return
    pending: list[tuple[tuple[str, ...], Node | None]]
    pending = [((), declaration.child_by_field_name("argument"))]
    while pending:
        prefix, node = pending.pop()
        if not node or len(prefix) > MAX_NESTING:
            continue
        if node.type == "use_list":
            pending += [(prefix, child) for child in children(node)]
        elif node.type == "scoped_use_list":
            more = path_of(node.child_by_field_name("path")) or ()
            pending.append(((*prefix, *more), node.child_by_field_name("list")))
        elif node.type == "use_wildcard":
            yield "*", (*prefix, *(s for child in children(node) for s in path_of(child) or ()))
        else:
            is_renamed = node.type == "use_as_clause"
            own = path_of(node.child_by_field_name("path") if is_renamed else node) or ("",)
            whole = prefix if prefix and own == ("self",) else (*prefix, *own)
            yield identifier(node.child_by_field_name("alias")) if is_renamed else whole[-1], whole
