"""Fills a scope with what its declarations introduce, deciding the conditions on the way."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d.entities import Entry, Imported, Scope, Symbol
from abi_lsp.languages.d.terms import Term
from gpu_abi.model.types import Unresolved

Decide = Callable[[d.Conditional, Scope], bool | Unresolved]
MODULE_FORM = "import "  # Before a module's name, it makes a name that no identifier can hide.


class _State(NamedTuple):
    attributes: d.Attributes
    doubt: Unresolved | None


def collect(
    scope: Scope, members: d.Members, base: int, attributes: d.Attributes, decide: Decide
) -> None:
    collector = _Collector(scope, decide)
    collector.walk(members, base, _State(attributes, None), scope.entries)
    while collector.postponed:
        collector.branch(*collector.postponed.popleft())


class _Collector:
    def __init__(self, scope: Scope, decide: Decide) -> None:
        self._scope = scope
        self._decide = decide
        # A `static if` may test a name that is declared further down.
        self.postponed: deque[tuple[d.Conditional, int, _State, list[Entry]]] = deque()

    def walk(
        self, members: d.Members, base: int, state: _State, into: list[Entry]
    ) -> _State | None:
        """Returns the state for the rest of the scope, or None if a condition switches it off."""
        for offset, each in members:
            at = base + offset
            after: _State | None = state
            if isinstance(each, (d.Variable, d.Function)):
                into.append(self._add(each, at, state))
            elif isinstance(each, d.Group):
                after = self._group(each, at, state, into)
            elif not isinstance(each, d.Conditional):
                self._declare(each, at, state, into)
            elif each.keyword != "static if" or each.then.is_open or each.otherwise.is_open:
                after = self.branch(each, at, state, into)
            else:
                place: list[Entry] = []
                into.append(place)
                self.postponed.append((each, at, state, place))
            if after is None:
                return None
            state = after
        return state

    def branch(
        self, conditional: d.Conditional, base: int, state: _State, into: list[Entry]
    ) -> _State | None:
        branches = (conditional.then, conditional.otherwise)
        holds = self._decide(conditional, self._scope)
        if isinstance(holds, Unresolved):
            results = [
                self._group(each, base, state._replace(doubt=holds), into) for each in branches
            ]
            return next((r for r, b in zip(results, branches, strict=True) if b.is_open), state)
        taken, skipped = branches if holds else branches[::-1]
        after = self._group(taken, base, state, into)
        return None if skipped.is_open else after

    def _group(self, group: d.Group, base: int, state: _State, into: list[Entry]) -> _State | None:
        inner = _State(group.attributes.within(state.attributes, base), state.doubt)
        after = self.walk(group.members, base, inner, into)
        return after if group.is_open else state

    def _declare(self, each: d.Declaration, base: int, state: _State, into: list[Entry]) -> None:
        scope = self._scope
        match each:
            case d.Import():
                self._import(each, state)
            case d.ModuleHeader():
                scope.source.name, scope.source.attribute_text = each
            case d.VersionSpecification():
                if not state.doubt or each.identifier not in scope.source.versions:
                    scope.source.versions[each.identifier] = state.doubt
            case d.Group() | d.Conditional():
                pass
            case _:
                symbol = self._add(each, base, state)
                into.append(symbol)
                if each.name.text:
                    return
                if isinstance(each, d.Aggregate):
                    symbol.entries = []
                    self.walk(each.members or (), base, state, symbol.entries)
                elif isinstance(each, d.Unreadable):
                    scope.unreadable = each.cause
                elif isinstance(each, d.Enumeration):
                    for member in counted_members(each):
                        self._add(member, base, state)

    def _import(self, each: d.Import, state: _State) -> None:
        """Adds an import. Selected and renamed names become aliases, private unless marked."""
        is_public = state.attributes.visibility in ("public", "package", "export")
        self._scope.packages.add(each.path[0])
        if not (each.bindings or each.rename or "static" in state.attributes.words):
            self._scope.imports.append(Imported(each.path, is_public, state.doubt))
        state = _State(d.Attributes(visibility="public" if is_public else "private"), state.doubt)
        module = Term("name", MODULE_FORM + ".".join(each.path))
        aliases = [(here, Term("member", there, (module,))) for here, there in each.bindings]
        for name, target in aliases + [(each.rename, module)] * bool(each.rename):
            self._add(d.Alias(d.Name(name, 0, 0), target), 0, state)

    def _add(self, declared: d.Named, base: int, state: _State) -> Symbol:
        symbol = Symbol(declared, base, state.attributes, self._scope, state.doubt)
        if declared.name.text:
            self._scope.names.setdefault(declared.name.text, []).append(symbol)
        return symbol


def counted_members(enumeration: d.Enumeration) -> list[d.Variable]:
    """Returns an enumeration's members, with implicit values and types spelt out."""
    members = []
    anchor, steps = Term("integer", "0"), 0
    for member in enumeration.members:
        value = member.value
        if value is None:
            value = Term("binary", "+", (anchor, Term("integer", str(steps))))
            steps += 1
        else:
            anchor, steps = Term("name", member.name.text), 1
        members.append(member._replace(value=value, type=member.type or enumeration.base))
    return members
