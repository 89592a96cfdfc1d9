"""Matches a value against a pattern, and declares the pattern's variables."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.parts import (
    PRESENT,
    element_at,
    field_of,
    has_tag,
    tag_of,
    unwrapped,
    with_type,
)
from abi_lsp.languages.rust.hosts.state import Slot, State
from abi_lsp.languages.rust.hosts.values import (
    TRUE,
    Lazy,
    Number,
    Unknown,
    Value,
    all_of,
    any_of,
    choose,
    force,
    roots_in,
)
from abi_lsp.languages.rust.items import identifier, name_of
from abi_lsp.languages.syntax.trees import children

_WRAPPERS = ("reference_pattern", "ref_pattern", "mut_pattern")
_Found = list[tuple[Node, Value, bool]]  # Each name, with its value and whether it is `mut`.


def bind(state: State, pattern: Node | None, value: Value, like: Slot) -> Callable[[], Value]:
    """Declares each variable as a copy of `like`. Returns what finds the condition of a match."""
    found: _Found = []
    condition = _match(state.fork(), pattern, value, found) if pattern else TRUE
    for name, part, is_mutable in found:
        slot = replace(like, initial=part, is_mutable=like.is_mutable or is_mutable)
        slot.roots = like.roots or roots_in(slot)
        slot.place = like.place if name == pattern else None
        state.declare(name, slot)
    return lambda: force(condition)


def _match(state: State, pattern: Node, value: Value, found: _Found) -> Value:
    kind, parts = pattern.type, children(pattern)
    if kind == "self" or (kind == "identifier" and _is_variable(pattern)):
        found.append((pattern, value, False))
        return TRUE
    if kind in ("_", "remaining_field_pattern"):
        return TRUE
    if kind in _WRAPPERS:
        start = len(found)
        condition = _match(state, pattern.children[-1], value, found)
        if kind == "mut_pattern":
            found[start:] = [(name, part, True) for name, part, _ in found[start:]]
        return condition
    if kind == "captured_pattern":
        found.append((parts[0], value, False))
        return _match(state, pattern.children[-1], value, found)
    if kind == "or_pattern":
        return _match_any(state, pattern, value, found)
    if kind in ("tuple_pattern", "tuple_struct_pattern", "struct_pattern", "slice_pattern"):
        return _match_parts(state, pattern, value, found)

    def equals() -> Value:
        constant = force(state.evaluate(pattern))
        tag = constant.tag or None if isinstance(constant, Unknown) else tag_of(constant)
        return Unknown(roots=force(value).roots) if tag is None else has_tag(value, tag)

    return Lazy(equals)


def _is_variable(name: Node) -> bool:
    parent = name.parent or name
    is_declared = parent.type in ("let_declaration", "parameter")
    return not identifier(name)[:1].isupper() or (
        is_declared and not parent.child_by_field_name("alternative")
    )


def _match_any(state: State, pattern: Node, value: Value, found: _Found) -> Value:
    sides: list[tuple[Value, _Found]] = []
    for side in _subpatterns(pattern):
        own: _Found = []
        sides.append((_match(state, side, value, own), own))
    for name, _, is_mutable in sides[0][1] if sides else ():
        arms = [(c, part) for c, own in sides for n, part, _ in own if n.text == name.text]
        found.append((name, Lazy(partial(choose, arms)), is_mutable))
    return Lazy(lambda: any_of([force(each) for each, _ in sides]))


def _match_parts(state: State, pattern: Node, value: Value, found: _Found) -> Value:
    machine, named = state.machine, pattern.child_by_field_name("type")
    parts = [each for each in _subpatterns(pattern) if each != named]
    if pattern.type == "tuple_pattern" and len(pattern.children) == 3:
        return _match(state, parts[0], value, found) if parts else TRUE
    variant = (name_of(named) or identifier(named)) if named else ""
    owner = named and named.child_by_field_name("path")
    # The pattern names the type, which the value may not know.
    whole = Lazy(lambda: with_type(machine, value, state.type(owner or named)))

    def part(name: str) -> Value:
        if variant in (*PRESENT, "Borrowed", "Owned"):
            return unwrapped(value) if variant in PRESENT else value
        if pattern.type == "slice_pattern":
            return element_at(machine, value, Number(None, int(name)))
        is_typed = not named or any(each.type for each in [force(value)])
        return field_of(machine, value if is_typed else whole, name, variant)

    def own_condition() -> Value:
        if pattern.type == "slice_pattern":
            return Unknown(roots=force(value).roots)
        type_ = state.type(named) if named else None
        is_struct = not named or bool(type_ and type_.item and type_.item.kind == "struct_item")
        return TRUE if is_struct else has_tag(value, variant)

    conditions: list[Value] = [Lazy(own_condition)]
    is_placed = True
    for index, each in enumerate(parts):
        name, inner = str(index), each
        is_placed &= not (each.text or b"").endswith(b"..")
        if each.type == "field_pattern":
            name, written = name_of(each), each.child_by_field_name("pattern")
            inner = written or each.named_children[-1]
        held = Lazy(partial(part, name)) if is_placed else Unknown()
        if inner.type == "shorthand_field_identifier":
            found.append((inner, held, each.child_count > 1))
        else:
            conditions.append(_match(state, inner, held, found))
    return Lazy(lambda: all_of([force(each) for each in conditions]))


def _subpatterns(pattern: Node) -> Iterator[Node]:
    return (each for each in pattern.children if each.type == "_" or each in children(pattern))
