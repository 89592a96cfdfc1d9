"""Reads and builds tuples, lists and dicts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from abi_lsp.languages.python.conditions import are_equal
from abi_lsp.languages.python.options import (
    DOUBTFUL,
    UNKNOWN,
    Lazy,
    Option,
    Options,
    Unknown,
    from_another_run,
    one_of,
    only,
    sole,
    then,
    together,
    under,
)
from abi_lsp.languages.python.scopes import PATTERNS
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    ANYTHING,
    SOME_INT,
    Arguments,
    Dtype,
    Entry,
    External,
    Items,
    Kernel,
    Str,
    Table,
    any_of,
    integer_of,
    string_of,
    unknown_from,
)
from abi_lsp.source.texts import HOLE
from gpu_abi.hosts.python_values import Number

ANY_ITEMS = Items((), ANYTHING)
ANY_ENTRY = Entry(ANYTHING, ANYTHING, is_sure=False)
_MAX_LETTERS = 64


def items_of(value: object) -> Items:
    """Returns what iterating over it yields."""
    if isinstance(value, Table):
        return view(value, lambda entry: entry.key)
    if isinstance(value, Str) and (word := string_of(value)) and word.isascii():
        if len(word) <= _MAX_LETTERS:
            return Items(tuple(Lazy.of(Str(value.text.sliced(n, n + 1))) for n in range(len(word))))
    if isinstance(value, Unknown) and value.is_parameter:
        return replace(ANY_ITEMS, is_forwarded=True)
    return value if isinstance(value, Items) else ANY_ITEMS


def any_item(items: Items, *, is_doubt: bool = True) -> Options:
    parts = (each.get() for each in (*items.items, items.rest) if each)
    return one_of(parts, is_doubt=is_doubt or bool(items.rest))


def view(table: Table, part: Callable[[Entry], Lazy]) -> Items:
    """Returns a part of each entry, in the order of the keys for as long as that is known."""
    placed: dict[object, Entry] = {}
    others: list[Entry] = []
    for entry in table.entries:
        key = _constant(sole(entry.key.get()))
        if key is not None and (old := placed.get(key)):
            value = entry.value if entry.is_sure else either(old.value, entry.value)
            placed[key] = old._replace(value=value)
        elif key is not None and entry.is_sure and not others:
            placed[key] = entry
        else:
            others.append(entry)
            if key is None:  # It may replace any of them.
                for name, old in placed.items():
                    placed[name] = old._replace(value=either(old.value, entry.value))
    rest = any_of(list(map(part, others))) if others else None
    return Items(tuple(map(part, placed.values())), rest)


def either(old: Lazy, new: Lazy) -> Lazy:
    return Lazy(lambda: one_of([old.get(), new.get()]), old.node)


def item(owner: object, key: object, missing: Options = ()) -> Options:
    """Returns `owner[key]`."""
    if isinstance(owner, Table):
        return _looked_up(owner, key, missing)
    if not isinstance(owner, Items):
        return unknown_from(owner)
    if (index := integer_of(key)) is None or (index < 0 and owner.rest):
        return any_item(owner) or UNKNOWN
    if -len(owner.items) <= index < len(owner.items):
        return owner.items[index].get()
    return owner.rest.get() if owner.rest else ()


def sliced(owner: Items, bounds: Sequence[object]) -> Items:
    numbers = list(map(integer_of, bounds))
    is_known = all(b is None or n is not None for b, n in zip(bounds, numbers, strict=True))
    if is_known and not owner.rest and numbers[-1] != 0:
        return replace(owner, items=owner.items[slice(*numbers)])
    start, stop = numbers[0] or 0, numbers[1]
    if is_known and numbers[2] is None and start >= 0:
        if stop is None:
            return replace(owner, items=owner.items[start:])
        if 0 <= stop <= len(owner.items):
            return Items(owner.items[start:stop], None, owner.is_list)
    return Items((), any_of([*owner.items, owner.rest]), owner.is_list)


def unpacked(pattern: Node, target: Node, options: Options) -> Options:
    """Returns what the target, which is somewhere in the pattern, gets of the value."""
    if pattern is target:
        return options
    parts = pattern.children
    index = next(n for n, part in enumerate(parts) if part.contains(target))
    if pattern.kind not in PATTERNS | {"tuple", "list"} or (
        len(parts) == 1 and b"," not in pattern.data and not pattern.data.startswith(b"[")
    ):
        return unpacked(parts[index], target, options)
    star = next((n for n, part in enumerate(parts) if part.data.startswith(b"*")), len(parts))

    def part_of(value: object) -> Options:
        items, after = items_of(value), index + 1 - len(parts)
        if value is None or (star == len(parts) != len(items.items) and not items.rest):
            return ()
        if index == star:
            bounds = Number(int, index), Number(int, after) if after else None, None
            return only(replace(sliced(items, bounds), is_list=True))
        return item(items, Number(int, index if index < star else after - 1))

    return unpacked(parts[index], target, then(options, part_of))


def table_from(value: object) -> Table:
    """Returns `dict(value)`."""
    if isinstance(value, Table):
        return value
    items = items_of(value)

    def entry(pair: Lazy, is_sure: bool) -> Entry:
        found = sole(pair.get()) if is_sure else None
        if isinstance(found, Items) and len(found.items) == 2:
            return Entry(*found.items)
        key, value = (pair.mapped(partial(item, key=Number(int, n))) for n in (0, 1))
        return Entry(key, value, is_sure)

    rest = [entry(items.rest, False)] if items.rest else []
    return Table((*(entry(each, True) for each in items.items), *rest))


def keyword_entries(arguments: Arguments) -> tuple[Entry, ...]:
    named = (Entry(Lazy.of(Str.of(name)), value) for name, value in arguments.keywords.items())
    return (*named, *[ANY_ENTRY] * arguments.has_more_keywords)


def pair(*parts: Lazy) -> Lazy:
    return Lazy(lambda: only(Items(parts)), parts[-1].node)


def method(owner: Items | Table, name: str, arguments: Arguments) -> Options:
    """Returns its result. What it changes is followed with the variable."""
    if name == "copy":
        return only(owner)
    if isinstance(owner, Items):
        if name == "pop":
            return then(arguments.options(0, default=only(Number(int, -1))), partial(item, owner))
        return only(SOME_INT) if name in ("index", "count") else UNKNOWN
    if name in ("get", "pop", "setdefault"):
        missing = arguments.options(1, default=() if name == "pop" else only(None))
        return then(arguments.options(0), lambda key: item(owner, key, missing))
    parts: dict[str, Callable[[Entry], Lazy]] = {
        "keys": lambda entry: entry.key,
        "values": lambda entry: entry.value,
        "items": lambda entry: pair(entry.key, entry.value),
    }
    return only(view(owner, parts[name])) if name in parts else UNKNOWN


def without_placeholders(options: Iterable[Option]) -> Options:
    """Drops None and empty containers, which stand for "not yet" beside real values."""
    real = [o for o in options if o.value not in (None, Table(), Items(is_list=True), Items())]
    return real or list(options)


def _looked_up(table: Table, key: object, missing: Options) -> Options:
    return then(_spelt_out(key), partial(_stored_under, table, missing))


def _spelt_out(key: object) -> Options:
    """Returns each tuple that a tuple of varying items may be."""
    if not isinstance(key, Items) or key.rest or all(len(each.get()) == 1 for each in key.items):
        return only(key)
    parts = (each.get() for each in key.items)
    return together(parts, lambda *values: only(Items(tuple(map(Lazy.of, values)))))


def _stored_under(table: Table, missing: Options, wanted: object) -> Options:
    parts: list[Options] = []
    for entry in reversed(table.entries):
        found: list[Option] = []
        is_shadowing = entry.is_sure
        for key, choices, _ in then(entry.key.get(), _spelt_out):
            is_equal = are_equal(key, wanted)
            is_shadowing &= bool(is_equal)
            if is_equal is not False:
                values = under(choices, _renamed(entry.value.get(), key, wanted))
                found += values if is_equal else from_another_run(values)
        parts.append(found if entry.is_sure else under(DOUBTFUL, found))
        if is_shadowing:
            return one_of(parts)
    return one_of([*parts, missing]) or UNKNOWN


def _renamed(options: Options, key: object, wanted: object) -> Options:
    """A kernel that is stored under its own unknown name has the name that it is found by."""
    if not isinstance(wanted, Str) or string_of(key) is not None:
        return options

    def is_named_so(value: object) -> bool:
        if not isinstance(value, Kernel):
            return False
        is_same = isinstance(key, Str) and value.name.data == key.text.data
        return is_same or (isinstance(key, Unknown) and bool(HOLE.fullmatch(value.name.data)))

    return [
        each._replace(value=replace(each.value, name=wanted.text, is_probe=True))
        if is_named_so(each.value)
        else each
        for each in options
    ]


def _constant(value: object) -> object:
    """Returns something that is equal for equal keys, or None."""
    match value:
        case Number(value=number):
            return number
        case Dtype(type=dtype):
            return dtype
        case Items(rest=None):
            parts = tuple(_constant(sole(each.get())) for each in value.items)
            return None if None in parts else parts
    return value if isinstance(value, External) else string_of(value)
