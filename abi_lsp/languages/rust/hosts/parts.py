"""Takes values apart: fields, elements, variants and what a `Reference` leads to."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

from abi_lsp.languages.rust.hosts.host_types import (
    UNKNOWN_TYPE,
    argument_of,
    declaration_of,
    element_of,
    is_number,
    library_name,
    tuple_type,
)
from abi_lsp.languages.rust.hosts.state import Closure, Machine, Reference, State, changed
from abi_lsp.languages.rust.hosts.values import (
    FALSE,
    NEVER,
    TRUE,
    Among,
    Builder,
    Context,
    Entry,
    Items,
    Lazy,
    Number,
    Pool,
    Roots,
    String,
    Struct,
    Test,
    Unknown,
    Value,
    force,
    leaves,
    lift,
    narrowed,
    negated,
)
from abi_lsp.languages.rust.items import attributed, name_of
from abi_lsp.languages.rust.terms import Kind, Term
from abi_lsp.languages.syntax.trees import children

_MAX_VERSIONS = 64  # Of one variable, which each conditional change doubles.
PRESENT, ABSENT = ("Some", "Ok"), ("None", "Err")


def read(state: State, value: Value) -> Value:
    """Returns the value with each `Reference` replaced by what it leads to now."""

    def follow(leaf: Value) -> Value:
        if not isinstance(leaf, Reference):
            return leaf
        found = read(state, state.load(leaf.slot))
        for name in leaf.fields:
            found = read(state, field_of(state.machine, found, name))
        return found

    return lift(follow, value)


def write(state: State, target: Value, update: Callable[[Value], Value]) -> None:
    """Changes what the reference leads to. If it is one of several, each becomes unknown."""
    targets = list(leaves(target))
    for each in targets:
        if not isinstance(each, Reference):
            continue
        slot, held = each.slot, state.load(each.slot)
        change = update if len(targets) == 1 else _forgetting(each)
        if any(isinstance(leaf, Reference) for leaf in leaves(held)):
            write(state, lift(lambda leaf: _within(leaf, each.fields), held), change)  # noqa: B023
        else:
            state.save([(slot, _updated(state, held, each.fields, change, slot.roots))])


def forget(state: State, value: Value) -> None:
    """Makes unknown all that code which is not followed can change through the value."""
    for leaf in leaves(value):
        if isinstance(leaf, Reference) and (leaf.slot.is_mutable or leaf.slot.is_indirect):
            write(state, leaf, _forgetting(leaf))
        if isinstance(leaf, Closure):
            for slot in leaf.state.changed_slots(leaf.node):
                forget(state, Reference(slot))
        inner = leaf.entries if isinstance(leaf, Items) else ()
        held = (
            *(e.value for e in inner),
            *(leaf.fields.values() if isinstance(leaf, Struct) else ()),
        )
        for each in held:
            if not isinstance(each, Lazy):
                forget(state, each)


def _forgetting(target: Reference) -> Callable[[Value], Value]:
    roots = narrowed(target.slot.roots, target.fields[0] if target.fields else "")
    return lambda old: lift(lambda leaf: changed(leaf, roots), old)


def _within(leaf: Value, fields: tuple[str, ...]) -> Value:
    return Reference(leaf.slot, leaf.fields + fields) if isinstance(leaf, Reference) else leaf


def _updated(
    state: State,
    old: Value,
    fields: tuple[str, ...],
    update: Callable[[Value], Value],
    roots: Roots,
) -> Value:
    if not fields:
        cases = list(leaves(new := update(old)))
        is_too_wide = len(cases) > _MAX_VERSIONS and not any(isinstance(e, Builder) for e in cases)
        return Unknown(type_of(state.machine, new), roots=roots) if is_too_wide else new

    def with_field(whole: Value) -> Value:
        inner = force(field_of(state.machine, whole, fields[0]))
        if isinstance(inner, Reference):
            write(state, _within(inner, fields[1:]), update)
            return whole
        own = {fields[0]: _updated(state, inner, fields[1:], update, roots)}
        if isinstance(whole, Struct):
            return replace(whole, fields={**whole.fields, **own})
        return Struct(whole.type, "", own, whole)

    return lift(with_field, old)


def type_of(machine: Machine, value: Value) -> Term | None:
    """Returns the type that all its cases have."""
    return next(filter(None, (_own_type(machine, each) for each in leaves(value))), None)


def _own_type(machine: Machine, leaf: Value) -> Term | None:
    if isinstance(leaf, Pool) and not element_of(leaf.type):
        known = filter(None, (type_of(machine, each) for each in leaf.elements))
        return machine.types.library("Vec", next(known, None))
    if not isinstance(leaf, Items):
        return leaf.type
    types, found = machine.types, (type_of(machine, each.value) for each in leaf.entries)
    if leaf.kind == "tuple":
        return tuple_type(types, found)
    element = element_of(leaf.type) or next(filter(None, found), UNKNOWN_TYPE)
    if leaf.kind == "array":
        return types.term(Kind.ARRAY, "", element, len(leaf.entries))
    return types.library("Vec" if leaf.kind == "vector" else "Iter", element)


def with_type(machine: Machine, value: Value, type_: Term | None) -> Value:
    """Returns the value where the code declares its type."""

    def typed(leaf: Value) -> Value:
        if isinstance(leaf, Number) and not leaf.type and is_number(type_):
            return replace(leaf, type=type_)
        if isinstance(leaf, Pool) and element_of(type_):
            return replace(leaf, type=type_)
        if isinstance(leaf, Items) and type_:
            is_tuple = leaf.kind == "tuple"
            entries = (
                _typed_entry(machine, e, argument_of(type_, n) if is_tuple else element_of(type_))
                for n, e in enumerate(leaf.entries)
            )
            return replace(leaf, entries=tuple(entries), type=None if is_tuple else type_)
        if isinstance(leaf, Unknown) and leaf.type is not type_ and _says_more(type_, leaf.type):
            return replace(leaf, type=type_, parts={})
        return leaf

    return Lazy(lambda: lift(typed, value)) if type_ else value


def _typed_entry(machine: Machine, entry: Entry, type_: Term | None) -> Entry:
    return replace(entry, value=with_type(machine, entry.value, type_))


def _says_more(declared: Term | None, known: Term | None) -> bool:
    if not declared or not known:
        return bool(declared)
    if declared.kind is Kind.PARAMETER:
        return False
    return all(argument_of(declared, n) or not argument_of(known, n) for n in range(2))


def derived(
    whole: Unknown, key: Hashable, type_: Term | None, take: Callable[[Value], Value]
) -> Unknown:
    """Returns a part of an unknown value: the same one each time that it is asked for."""
    part = whole.parts.get(key)
    if not isinstance(part, Unknown):
        source = whole.source
        label = f"{whole.label}.{key}" if isinstance(key, str) else whole.label
        part = replace(whole, type=type_, label=label, tag="", parts={})
        part.source = source and Lazy(lambda: lift(take, source))
        whole.parts[key] = part
    return part


def field_of(machine: Machine, value: Value, name: str, variant: str = "") -> Value:
    """Returns a field of a struct, of a tuple, or of that variant of an enum."""

    def take(leaf: Value) -> Value:
        if isinstance(leaf, Items) and name.isdigit() and int(name) < len(leaf.entries):
            return leaf.entries[int(name)].value
        if isinstance(leaf, Struct):
            if variant and leaf.name not in (variant, "") and _is_variant(leaf):
                return NEVER
            if name in leaf.fields:
                type_ = field_type(machine, leaf.type, name, variant)
                return with_type(machine, leaf.fields[name], type_)
            if leaf.rest:
                return lift(take, leaf.rest)
        if not isinstance(leaf, Unknown):
            return Unknown(field_type(machine, leaf.type, name, variant), name)
        key, whole = (variant, name) if variant else name, leaf.type
        if key in leaf.parts:
            return leaf.parts[key]

        def take_typed(source: Value) -> Value:
            is_vague = isinstance(source, Unknown) and not source.type
            return take(force(with_type(machine, source, whole)) if is_vague else source)

        part = derived(leaf, key, field_type(machine, whole, name, variant), take_typed)
        part.roots, item, through = narrowed(leaf.roots, name), declaration_of(whole), part.source
        if item and item.kind == "struct_item" and (leaf.is_input or not through):

            def source() -> Value:
                if through and not machine.is_made_one_way(item):
                    return through
                return machine.field_source(leaf, name)

            part.source, part.is_input, part.is_parameter = Lazy(source), True, False
        return part

    return lift(take, value)


def field_type(machine: Machine, whole: Term | None, name: str, variant: str = "") -> Term | None:
    if whole and whole.kind is Kind.TUPLE and name.isdigit():
        return argument_of(whole, int(name))
    if not whole or whole.kind is not Kind.DECLARED or not whole.item:
        return None
    body = whole.item.node.child_by_field_name("body")
    if whole.item.kind == "enum_item":
        chosen = next((each for each in children(body) if name_of(each) == variant), None)
        body = chosen and chosen.child_by_field_name("body")
    fields = [node for node, _ in attributed(body, whole.item.module.crate.configuration)]
    found = [
        node.child_by_field_name("type") if node.type == "field_declaration" else node
        for index, node in enumerate(fields)
        if (name_of(node) if node.type == "field_declaration" else str(index)) == name
    ]
    return machine.types.of(found[0], machine.types.scope_of(whole)) if len(found) == 1 else None


def element_at(machine: Machine, value: Value, index: Value) -> Value:
    """Returns an element of a list, which is any of them if the index is not known."""

    def take(leaf: Value) -> Value:
        if isinstance(leaf, Unknown):
            return derived(leaf, (index,), element_of(leaf.type), take)
        if isinstance(leaf, Pool) and leaf.elements:
            any_one = Context([{}] * len(leaf.elements), index.roots, is_loose=True)
            found = Among(any_one, leaf.elements) if len(leaf.elements) > 1 else leaf.elements[0]
            return with_type(machine, found, element_of(leaf.type))
        if not isinstance(leaf, Items) or not leaf.entries:
            return Unknown(element_of(leaf.type))
        options = [each.value for each in leaf.entries]

        def pick(position: Value) -> Value:
            number = position.number if isinstance(position, Number) else None
            if isinstance(number, int):
                return options[number] if 0 <= number < len(options) else NEVER
            new = Context([{}] * len(options), position.roots, is_loose=True)
            return Among(machine.contexts.setdefault((position, len(options)), new), options)

        return lift(pick, index)

    return lift(take, value)


def unwrapped(value: Value) -> Value:
    """Returns what is in a `Some` or an `Ok`."""

    def take(leaf: Value) -> Value:
        if isinstance(leaf, Struct) and leaf.name in (*PRESENT, *ABSENT) and not leaf.type:
            return leaf.fields["0"] if leaf.name in PRESENT else NEVER
        if isinstance(leaf, Unknown) and library_name(leaf.type).endswith(("Option", "Result")):
            return derived(leaf, ("Some",), argument_of(leaf.type), take)
        if isinstance(leaf, Pool):  # It was collected from results.
            return replace(leaf, elements=tuple(Lazy(partial(unwrapped, e)) for e in leaf.elements))
        if isinstance(leaf, Unknown) and leaf.source and not leaf.type:
            return derived(leaf, ("Some",), None, take)
        return leaf

    return lift(take, value)


def tag_of(leaf: Value) -> Hashable:
    """Returns what a pattern tells a value by, or None if that is not known."""
    if isinstance(leaf, Number):
        return leaf.number
    if isinstance(leaf, String):
        return None if leaf.text.has_holes or leaf.file else leaf.text.data
    return leaf.name if isinstance(leaf, Struct) and _is_variant(leaf) else None


def has_tag(value: Value, tag: Hashable) -> Value:
    """Returns the condition that the value is that variant or constant."""
    if tag in ABSENT:
        return negated(has_tag(value, "Some"))
    if tag is False:
        return negated(has_tag(value, True))
    wanted = "Some" if tag == "Ok" else tag

    def test(leaf: Value) -> Value:
        own = tag_of(leaf)
        if wanted == "Some":
            # Exits by `?` are not followed, so an `Ok` may be an error too.
            return TRUE if own == "Some" else FALSE if own in ABSENT else Test(leaf, wanted)
        if isinstance(leaf, Test):
            return leaf
        if own is None or isinstance(own, str) != isinstance(wanted, str):
            return Test(leaf, wanted)
        return TRUE if own == wanted else FALSE

    return lift(test, value)


def _is_variant(value: Struct) -> bool:
    item = value.type and value.type.item
    return item.kind == "enum_item" if item else value.name in (*PRESENT, *ABSENT)
