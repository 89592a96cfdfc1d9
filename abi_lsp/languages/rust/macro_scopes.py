"""Finds the macro that a call in place of an item means, and expands the call."""

from collections.abc import Iterator, Sequence
from functools import cache

from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.rust.attributes import undecided
from abi_lsp.languages.rust.crates import Crate
from abi_lsp.languages.rust.items import MACRO_DEFINITION, Item, Module, Namespace, path_of
from abi_lsp.languages.rust.macros import Expander, Rule, read_rules
from abi_lsp.languages.rust.names import Names
from abi_lsp.languages.rust.tokens import Expansion, ExpansionError, Token, group_at
from abi_lsp.languages.syntax.trees import SourceTree
from abi_lsp.resources import limits

_PASTING = ("paste", "item")
_ITEM_WORDS = frozenset((b"struct", b"enum", b"union", b"type", b"const", b"use", b"mod", b"!"))


class Macros:
    def __init__(self, names: Names) -> None:
        """`names` sees modules before their macros are expanded, so nothing else may use it."""
        self.failures: dict[Item, str] = {}  # Why each call was not expanded.
        self._names = names
        self._in_text: dict[str, dict[Item, Item | None]] = {}  # By name, as seen from each item.
        self._own, self._of_libraries = (Expander(limits.MACRO_TOKENS) for _ in range(2))
        self._rules, self._exported = cache(self._read_rules), cache(self._find_exported)
        self._declares_names = cache(self._may_declare_names)
        self.definition = cache(self._find_definition)

    def expand(self, call: Item) -> SourceTree | None:
        tree, crate = call.module.tree, call.module.crate
        expander = self._of_libraries if crate.is_library else self._own
        try:
            definition = self.definition(call)
            if not definition and call.name not in _PASTING:
                raise ExpansionError("no `macro_rules!` was found for it")
            brackets = call.node.children[-1]
            given = group_at(tree, brackets.start_byte, brackets.end_byte)
            if not definition:
                tokens = expander.pasted(given)
            elif definition.attributes.doubt:
                raise ExpansionError(undecided(definition.attributes.doubt))
            elif crate.is_library and not self._declares_names(definition):
                return None  # Libraries have thousands of calls that only implement traits.
            else:
                tokens = self.tokens_of(definition, given, crate)
        except ExpansionError as error:
            self.failures[call] = str(error)
            return None
        return Expansion(tokens, tree.span(call.node.children[0])).tree

    def tokens_of(self, definition: Item, given: Sequence[Token], user: Crate) -> list[Token]:
        """Returns the macro's result, or raises an `ExpansionError`."""
        home = definition.module.crate
        path = "crate" if home is user else f"::{home.name}"
        expander = self._of_libraries if user.is_library else self._own
        return expander.expand(self._rules(definition), given, path.encode())

    def _find_definition(self, call: Item) -> Item | None:
        path = path_of(call.node.child_by_field_name("macro")) or ("",)
        if len(path) == 1 and (found := self._nearest_in_text(call)):
            return found
        # A name may be declared again, and then only the order of the text tells which is meant.
        meaning = self._names.resolve(path, call.module, Namespace.MACROS)
        if isinstance(meaning, Item) and meaning.kind == MACRO_DEFINITION:
            is_own = meaning.module is call.module and len(path) == 1
            return None if is_own and not meaning.attributes.find("macro_export") else meaning
        for owner in self._owners(path, call.module):
            if found := self._exported(owner).get(call.name):
                return found
        return None

    def _nearest_in_text(self, call: Item) -> Item | None:
        """Returns the definition that the order of the text puts in scope."""
        known = self._in_text.setdefault(call.name, {})
        item, passed = call.previous, []
        while item and (item.kind, item.name) != (MACRO_DEFINITION, call.name):
            if item in known:
                item = known[item]
                break
            passed.append(item)
            # The items inside it lead back to the one before it.
            inside = item.contents if item.kind == "mod_item" or item.is_expanded else None
            item = inside.last_macro_item if inside else item.previous
        known.update(dict.fromkeys(passed, item))
        return item

    def _owners(self, path: tuple[str, ...], module: Module) -> Iterator[Module]:
        """Yields the roots of the crates that may export the macro."""
        root = module.crate.root
        imports = [
            entry
            for entry in module.named(path[0], Namespace.MACROS)
            if not isinstance(entry, Item)
        ]
        if len(path) > 1 or imports:
            whole = path if len(path) > 1 else imports[0].path
            places = [(whole[:-1], module)] * (len(whole) > 1 and whole[-1] == path[-1])
        else:
            places = [(each, root) for each in root.macro_crates]
        meanings = (self._names.resolve(each, origin, Namespace.TYPES) for each, origin in places)
        yield from (each for each in meanings if isinstance(each, Module) and not each.parent)

    @staticmethod
    def _find_exported(root: Module) -> dict[str, Item]:
        """Returns the crate's `#[macro_export]` macros that are declared once, near its root."""

        def below(module: Module) -> Iterator[Module]:
            for item in module.items:
                if item.kind == "mod_item" and (
                    module is root or item.attributes.find("macro_use")
                ):
                    yield from filter(None, [item.contents])

        found: dict[str, list[Item]] = {}
        for item in (item for module in reachable([root], below) for item in module.items):
            if item.kind == MACRO_DEFINITION and item.attributes.find("macro_export"):
                found.setdefault(item.name, []).append(item)
        return {name: items[0] for name, items in found.items() if len(items) == 1}

    def _read_rules(self, definition: Item) -> list[Rule]:
        return read_rules(_body(definition))

    @staticmethod
    def _may_declare_names(definition: Item) -> bool:
        """Returns False if every rule gives nothing but `impl` blocks."""
        for result in (each for each in _body(definition)[2::4]):
            tokens = list(result.inner)
            for token in tokens:
                tokens += token.inner if token.text == b"(" else ()
            words = {token.text for token in tokens}
            if b"impl" not in words or not _ITEM_WORDS.isdisjoint(words):
                return True
        return False


def _body(definition: Item) -> tuple[Token, ...]:
    parts = [each for each in definition.node.children[2:] if each.type != ";"]
    opening = next((each for each in parts if each.type in ("(", "[", "{")), definition.node)
    return group_at(definition.module.tree, opening.start_byte, (parts or [opening])[-1].end_byte)
