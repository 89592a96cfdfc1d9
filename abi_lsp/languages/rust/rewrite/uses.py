"""Refuses to change a struct's layout unless nothing in reach can observe it.

Safe Rust reaches a field only by its name. So the search looks for the few ways around that, in
every definition that a value of the struct may pass through. Names are matched by their spelling,
which can only find too much.
"""

from collections.abc import Collection, Iterator
from enum import Enum, auto
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path

from tree_sitter import Node

from abi_lsp.languages.rust.items import FUNCTIONS, RECORDS
from abi_lsp.languages.rust.parsing import RUST, matching
from abi_lsp.languages.rust.rewrite import structs
from abi_lsp.languages.rust.rewrite.definitions import (
    Definition,
    Risk,
    Token,
    definitions_in,
    words_of,
)
from abi_lsp.languages.rust.rewrite.related_files import related_files
from abi_lsp.languages.syntax.search import SourceSearch
from abi_lsp.languages.syntax.trees import SourceTree, children
from abi_lsp.project.reach import Reach
from abi_lsp.source.edits import Refusal
from gpu_abi.layout.rust.values import PRIMITIVES


class Change(Enum):
    ORDER = auto()
    ORDER_AND_DEBUG_OUTPUT = auto()
    REPR = auto()  # It gets `repr(C)`.


class Uses:
    def __init__(self, reach: Reach, path: str) -> None:
        """`path` is the file that declares the struct."""
        self._reach = reach
        # A vendored crate cannot name the project's types.
        vendored = {Path(p).parent for p in reach.files if p.endswith(".cargo-checksum.json")}
        self.search = SourceSearch(
            reach, RUST, (".rs",), lambda path: not vendored.isdisjoint(Path(path).parents)
        )
        self._definitions = cache(lambda path: definitions_in(self.search.tree(path)))
        self._related = sorted(related_files(self.search, reach.name_of(path)))

    def refuse_dependence(self, tree: SourceTree, item: Node, change: Change) -> None:
        """Raises `Refusal` at the first place whose meaning may depend on the item's layout."""
        name = b"".join(words_of(item.child_by_field_name("name")))
        fields = _field_words(item, "name")
        self._refuse_copies(tree, item, name, change)
        if change is not Change.REPR:
            self.search.refuse_copy_in_other_language(name, fields)
        types, users = self._users(name)
        harmless = {Risk.FOREIGN} if change is Change.REPR else set()
        if change is not Change.ORDER_AND_DEBUG_OUTPUT:
            harmless.add(Risk.PRINTED)
        for definition in self._with_generic_callees(users):
            for risk, offset, field in definition.observations:
                if risk not in harmless and (not field or field in fields):
                    problem = f"`{name.decode(errors='replace')}` {risk.value}"
                    raise self._reach.refusal_at(definition.tree.path, offset, problem)
        for definition in users:
            self._refuse_unread_macros(definition, types)
        self._refuse_pinned_size(users, types)

    def may_implement_drop(self, name: bytes) -> bool:
        """Returns whether the type may implement `Drop`.

        A macro that mentions `Drop` counts for every type.
        """
        return any(
            name in each.words or b"macro_rules!" in each.words for each in self._naming({b"Drop"})
        )

    def _naming(self, names: Collection[bytes]) -> Iterator[Definition]:
        for tree in self.search.trees_with_any(names, self._related):
            yield from (d for d in self._definitions(tree.path) if not d.words.isdisjoint(names))

    def _users(self, name: bytes) -> tuple[set[bytes], list[Definition]]:
        """Returns the types that hold it, and every definition that may see one of its values."""
        types, names, fresh = {name}, {name}, {name}
        users: dict[Definition, None] = {}
        while fresh:
            users |= dict.fromkeys(self._naming(fresh))
            count = len(types)
            found = set()
            for definition in users:
                more_types, more_values = _names_passing_it_on(definition, types, names)
                types |= more_types
                found |= more_types | more_values
            fresh = found - names - {b"", b"_", b"main"}
            names |= fresh
            fresh = fresh or (set(types) if len(types) > count else set())
        return types - {b"", b"_"}, list(users)

    def _with_generic_callees(self, users: list[Definition]) -> Iterator[Definition]:
        """Adds what they name that works on any type: generics, macros and pointer aliases."""
        seen, asked, layer = set(users), set[bytes](), users
        while layer:
            yield from layer
            named = {
                word for each in layer for word in each.words if word.isalnum() or b"_" in word
            }
            named -= asked
            asked |= named
            casts = {
                later.text: (each, later.node)
                for each in layer
                for earlier, later in pairwise(each.tokens)
                if earlier.text == b"as"
            }
            layer = []
            for each in self._naming(named | casts.keys()):
                is_pointer = b"*" in each.words and each.node.type == "type_item"
                if is_pointer and each.name in casts:
                    user, node = casts[each.name]
                    raise self._refusal(user, node, "a pointer to it may be cast")
                is_implicit = each.owner is not None and each.owner.child_by_field_name("trait")
                is_named = each.name in named or (is_implicit and each.owner_name in named)
                is_import = any(new in named for _, new in each.renamed)
                if each not in seen and (is_import or (is_named and each.takes_any_type)):
                    seen.add(each)
                    layer.append(each)

    def _refuse_copies(self, tree: SourceTree, item: Node, name: bytes, change: Change) -> None:
        """Refuses if a host crate declares the struct again, since the two must stay the same."""
        names, types = _field_words(item, "name"), _field_words(item, "type")
        candidates = self.search.trees_with_any({name})
        if names:
            candidates += self.search.trees_with_all(names)
            candidates += self.search.trees_with_all({b"repr", *filter(bytes.isalnum, types)})
        for other in {each.path: each for each in candidates}.values():
            for keyword in matching(other.root, '["struct" "enum"] @keyword'):
                if not (node := keyword.parent):
                    continue
                if (other.path, node.start_byte) == (tree.path, item.start_byte):
                    continue
                is_fixed = "C" in structs.arguments_of("repr", node)
                own_types = _field_words(node, "type")
                is_distinct = own_types != types and _PRIMITIVES.issuperset((*own_types, *types))
                is_copy = words_of(keyword.next_sibling) == [name] or (
                    bool(names) and _field_words(node, "name") == names and not is_distinct
                )
                if change is Change.REPR:
                    is_copy &= not is_fixed
                else:
                    is_copy |= is_fixed and own_types == types
                if is_copy:
                    problem = "another struct may be a copy of it, which must stay the same"
                    raise self._reach.refusal_at(other.path, keyword.start_byte, problem)

    def _refuse_unread_macros(self, definition: Definition, types: set[bytes]) -> None:
        """Refuses a macro that is given the type or declares items: it may do anything."""
        node = definition.node
        if node.type == "ERROR" or (node.has_error and node.type not in (*FUNCTIONS, "impl_item")):
            raise self._refusal(definition, node, "a use of it cannot be parsed")
        for macro, bang in pairwise(definition.tokens):
            arguments = bang.node.next_sibling if bang.text == b"!" else None
            if arguments and arguments.type == "token_tree" and macro.node.type == "identifier":
                is_given = not types.isdisjoint(words_of(arguments))
                is_item = node.type in ("macro_invocation", "expression_statement")
                if (is_given or is_item) and macro.text not in _EXPRESSION_MACROS:
                    problem = f"the macro `{macro.text.decode(errors='replace')}!` may use it"
                    raise self._refusal(definition, macro.node, problem)

    def _refuse_pinned_size(self, users: list[Definition], types: set[bytes]) -> None:
        sizes: set[bytes] = set()  # The constants and variables that hold one.
        constants_first = sorted(users, key=lambda each: each.node.type != "const_item")
        for definition in constants_first:
            for statement in _statements(definition):
                words = [token.text for token in statement]
                is_measured = b"size_of" in words and not types.isdisjoint(words)
                if not (is_measured or b"size_of_val" in words or sizes.intersection(words)):
                    continue
                is_checked = any(b"assert" in w or w in (b"==", b"!=") for w in words)
                if is_checked or definition.name == b"_":
                    raise self._refusal(definition, statement[-1].node, "an assert pins its layout")
                sizes.update(b for a, b in pairwise(words) if a in (b"let", b"const", b"static"))

    def _refusal(self, definition: Definition, node: Node, problem: str) -> Refusal:
        return self._reach.refusal_at(definition.tree.path, node.start_byte, problem)


_PRIMITIVES = frozenset(name.encode() for name in PRIMITIVES)
_EXPRESSION_MACROS_TEXT = """
    assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne dbg eprint eprintln
    format launch cuda_launch matches panic print println vec write writeln
"""
_EXPRESSION_MACROS = frozenset(_EXPRESSION_MACROS_TEXT.encode().split())


def _names_passing_it_on(
    definition: Definition, types: set[bytes], names: set[bytes]
) -> tuple[set[bytes], set[bytes]]:
    """Returns the names by which the definition hands the struct on: of types, and of others."""
    node, name = definition.node, definition.name
    if renamed := definition.renamed:
        return {n for o, n in renamed if o in types}, {n for o, n in renamed if o in names}
    if node.type in (*RECORDS, "type_item") and not types.isdisjoint(words_of(node)):
        variants = children(node.child_by_field_name("body")) if node.type == "enum_item" else []
        held = (each for each in variants if not types.isdisjoint(words_of(each)))
        values = {word for each in held for word in words_of(each.child_by_field_name("name"))}
        return {definition.owner_name or name}, values
    if definition.owner_name in types:
        return set(), set()  # Whoever uses a member has the type already.
    if node.type in FUNCTIONS:
        head = [word for each in node.children if each.type != "block" for word in words_of(each)]
        is_opaque = not {b"impl", b"dyn"}.isdisjoint(
            words_of(node.child_by_field_name("return_type"))
        )
        return set(), {name} if is_opaque or not types.isdisjoint(head) else set()
    is_value = node.type in ("const_item", "static_item", "macro_definition")
    return set(), {name} if is_value else set()


def _statements(definition: Definition) -> list[list[Token]]:
    if definition.node.type in ("const_item", "static_item"):
        return [definition.tokens]  # Its type may be an array, with a `;` of its own.
    return [list(group) for _, group in groupby(definition.tokens, lambda t: t.text == b";")]


def _field_words(item: Node, part: str) -> list[bytes]:
    fields = structs.named_fields(item)
    return [word for field in fields for word in words_of(field.child_by_field_name(part))]
