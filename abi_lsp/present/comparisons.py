"""Cards that cover several targets, or several instantiations of a template."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

from abi_lsp.present import function_cards, phrases
from abi_lsp.present.card import WIDTH, Card, Code, Table, and_more, clipped, count
from abi_lsp.present.fields import find_field, offset_text, size_text
from abi_lsp.present.names import short_name, without_middle
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.compare import Aspect, compare_layouts
from gpu_abi.model.passing import ByPointer, Ignore, InMemory, Unknown
from gpu_abi.model.signatures import Signature

_MAX_GROUPS = 12
_MAX_DIFFERENCES = 4
_MAX_FIELDS = 8
_LABEL_WIDTH = 20


def group_by_function(functions: Sequence[FunctionAbi]) -> list[list[FunctionAbi]]:
    """Groups the answers that the targets give for the same function."""
    together: dict[object, list[FunctionAbi]] = {}
    seen: dict[object, int] = {}
    for function in functions:
        signature = function.signature
        key = (signature.span, signature.qualified_name, len(signature.parameters))
        # A macro may make overloads, which only their order tells apart.
        overload = seen[key, function.toolchain] = seen.get((key, function.toolchain), -1) + 1
        together.setdefault((key, overload), []).append(function)
    return sorted(together.values(), key=lambda same: same[0].signature.place or ())


def combined_card(functions: Sequence[FunctionAbi]) -> Card:
    """Returns one card for all the instantiations and targets that a name stands for."""
    instances = group_by_function(functions)
    if len(instances) == 1:
        return targets_card(instances[0])
    groups: dict[object, tuple[Card, list[Signature]]] = {}
    for instance in instances:
        card = targets_card(instance)
        alike = groups.setdefault((*card.title[1:], *card.blocks), (card, []))[1]
        alike.append(instance[0].signature)
    stems = {instance[0].signature.bare_name for instance in instances}
    is_template = len(stems) == 1
    # A header's includers may each be built for another GPU.
    middles = list(dict.fromkeys(tuple(card.title[1:-1]) for card, _ in groups.values()))
    middle = middles[0] if len(set(filter(None, middles))) <= 1 else ()
    blocks: list[Table | Code | str] = []
    for card, alike in list(groups.values())[:_MAX_GROUPS]:
        names = [_instance_name(s) if is_template else s.qualified_name for s in alike]
        facts = " · ".join(card.title[-1:] if middle else card.title[1:])
        blocks += [f"{_line_of(names)}: {facts}", *card.blocks]
    if len(groups) > _MAX_GROUPS:
        others = count(len(groups) - _MAX_GROUPS, "more group")
        blocks.append(f"And {others}; see `abi-lsp explain`.")
    kind = phrases.kind_name(instances[0][0].signature)
    subject = f"{kind}s made by a macro"
    if is_template:
        subject = f"{kind} template `{short_name(stems.pop())}`"
    ways = "all passed alike" if len(groups) == 1 else f"passed in {len(groups)} ways"
    noun = "instantiation" if is_template else "function"
    return Card([subject, *middle, f"{count(len(instances), noun)}, {ways}"], blocks)


def targets_card(functions: Sequence[FunctionAbi]) -> Card:
    """Returns the card of one function, with the targets side by side where they differ."""
    # Targets that would show the same share a column.
    groups: dict[tuple[Table, ...], list[FunctionAbi]] = {}
    for function in functions:
        groups.setdefault(function_cards.tables(function), []).append(function)
    subject = function_cards.subject(functions[0])
    notes = [
        note if len(agreeing) == len(functions) else f"{target_names(agreeing)}: {note}"
        for note, agreeing in group_by_text(functions, function_cards.notes).items()
    ]
    by_verdict = group_by_text(functions, lambda f: [function_cards.verdict(f)])
    if len(groups) == len(by_verdict) == 1:
        (shared,) = groups
        return Card([subject, *_toolchain_titles(functions), *by_verdict], [*shared, *notes])

    shown = [group[0] for group in groups.values()]
    labels = max(([label for label, _ in phrases.labelled_values(f)] for f in shown), key=len)
    positions = differing_positions(shown)
    marked = [
        ("≠ " if position in positions else "  ") + without_middle(label, _LABEL_WIDTH)
        for position, label in enumerate(labels)
    ]
    cells = [[_cell(f, value) for value in (*f.arguments, f.result)[: len(labels)]] for f in shown]
    for position, path in reversed(_differing_fields(shown)):
        marked.insert(position + 1, "≠   " + without_middle(".".join(path), _LABEL_WIDTH))
        for function, column in zip(shown, cells, strict=True):
            column.insert(position + 1, _field_cell(function, position, path))
    tables = _side_by_side(marked, list(map(target_names, groups.values())), cells)
    verdicts = [f"{' · '.join(_toolchain_titles(same))}: {v}" for v, same in by_verdict.items()]
    differing = [labels[position] for position in positions]
    headline = _difference_headline(differing) if differing else _agreement_headline(functions)
    return Card([subject, headline], [*tables, *verdicts, *notes])


def differing_positions(functions: Sequence[FunctionAbi]) -> list[int]:
    """Returns the values that any two of the targets place differently."""
    return sorted({at for pair in combinations(functions, 2) for at in _differing_positions(*pair)})


def group_by_text(
    functions: Sequence[FunctionAbi], texts_of: Callable[[FunctionAbi], Iterable[str]]
) -> dict[str, list[FunctionAbi]]:
    """Maps each text to the answers that it holds for."""
    agreeing: dict[str, list[FunctionAbi]] = {}
    for function in functions:
        for text in dict.fromkeys(texts_of(function)):
            agreeing.setdefault(text, []).append(function)
    return agreeing


def target_names(functions: Sequence[FunctionAbi]) -> str:
    return ", ".join(function.toolchain.name for function in functions)


def _instance_name(signature: Signature) -> str:
    """Returns the name, or only its arguments if it is long: the title names the template."""
    name, arguments = signature.qualified_name, signature.template_arguments
    is_redundant = arguments and not signature.is_in_template
    return arguments if len(name) > WIDTH // 2 and is_redundant else name


def _line_of(names: Sequence[str]) -> str:
    """Lists as many names as fit on a line, so that the table stays in sight."""
    shown = [f"`{short_name(names[0], WIDTH - 2)}`"]
    for name in names[1:]:
        shown.append(f"`{short_name(name, WIDTH - 2)}`")
        if len(", ".join(shown)) > WIDTH:
            return and_more(", ".join(shown[:-1]), len(names) - len(shown) + 1)
    return ", ".join(shown)


def _difference_headline(labels: Sequence[str]) -> str:
    shown = [f"`{without_middle(label, _LABEL_WIDTH)}`" for label in labels[:_MAX_DIFFERENCES]]
    return f"the targets differ in {', '.join(shown)}" + ", …" * (len(labels) > len(shown))


def _agreement_headline(functions: Sequence[FunctionAbi]) -> str:
    """Returns the headline where no row differs. It claims only what all targets know."""
    unknown = group_by_text(functions, lambda f: filter(None, [function_cards.first_unknown(f)]))
    for text, agreeing in unknown.items():
        return text if len(agreeing) == len(functions) else f"{text} on {target_names(agreeing)}"
    if not functions[0].signature.is_kernel:
        return "the same passing modes on every target"
    places = [argument for f in functions for argument in f.layout.arguments if argument.slots]
    if any(place.size is None for place in places):
        return "the targets cannot be compared"
    has_offsets = all(place.offset is not None for place in places)
    return f"the same {'places' if has_offsets else 'sizes'} on every target"


def _toolchain_titles(functions: Sequence[FunctionAbi]) -> list[str]:
    """Returns parts of a title: the targets of each compiler, and then that compiler."""
    compilers = group_by_text(
        functions, lambda f: [" · ".join(phrases.compiler_title(f.toolchain))]
    )
    if len(compilers) == 1:
        return [target_names(functions), *compilers]
    return [", ".join(f"{target_names(same)} ({compiler})" for compiler, same in compilers.items())]


def _differing_positions(left: FunctionAbi, right: FunctionAbi) -> Iterator[int]:
    """Yields the values whose cells differ. A kernel's cell is about its place, not its mode."""
    ignored = {Aspect.MODE} if left.signature.is_kernel else set()
    bound = {at for f in (left, right) for at, v in enumerate(f.values) if v.location.binding}
    for aspect, _, _, at in compare_layouts(left.layout, right.layout):
        is_shown = left.signature.is_kernel if at.path else not (at.types or aspect in ignored)
        if is_shown and at.position is not None:
            yield from {at.position} - bound


def _differing_fields(functions: Sequence[FunctionAbi]) -> list[tuple[int, tuple[str, ...]]]:
    """Returns the first fields of a kernel's arguments that differ, by position and names."""
    layouts = [function.layout for function in functions if function.signature.is_kernel]
    found = {
        (at.position, tuple(member.name for member in at.path if member.name)): None
        for pair in combinations(layouts, 2)
        for *_, at in compare_layouts(*pair)
        if at.path and at.path[-1].name and at.position is not None
    }
    return sorted(list(found)[:_MAX_FIELDS], key=lambda place: place[0])


def _field_cell(function: FunctionAbi, position: int, path: tuple[str, ...]) -> str:
    """Returns the field's place in its argument."""
    type_ = function.arguments[position].layout.type
    if not type_ or not (found := find_field(type_, path)):
        return "absent" if type_ else "unknown"
    size = size_text(found[1])
    return f"+{offset_text(found[0])} {size}{'B' * size.isdigit()}"


def _cell(function: FunctionAbi, value: Argument | None) -> str:
    if value is None:
        return "void"
    location, passing = value.location, value.passing
    if isinstance(passing, (Ignore, Unknown)) or location.binding:
        return phrases.passed_as(function, value)
    if function.signature.is_kernel:
        offset = "" if location.offset is None else f"@{location.offset} "
        size = "" if location.size is None else f"{location.size}B "
        return f"{offset}{size}{passing.name}"
    place = phrases.short_place(location)
    is_indirect = isinstance(passing, (InMemory, ByPointer))
    return f"{passing.name} {place or ''}".strip() if is_indirect or not place else place


def _side_by_side(labels: list[str], headers: list[str], cells: list[list[str]]) -> Iterator[Table]:
    """Yields tables with as many targets each as fit the width."""
    first = ["  parameter", *labels]
    tables = [[first]]
    for header, column in zip(headers, cells, strict=True):
        texts = [clipped(header, 28), *column]
        width = sum(max(map(len, each)) + 2 for each in (*tables[-1], texts)) - 2
        if len(tables[-1]) > 1 and width > WIDTH:
            tables.append([first])
        tables[-1].append(texts)
    for columns in tables:
        headings, *rows = zip(*columns, strict=True)
        yield Table(headings, tuple(rows))
