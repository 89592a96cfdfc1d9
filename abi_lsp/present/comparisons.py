"""Cards that cover several targets, or several instantiations of a template."""

from collections.abc import Iterator, Sequence

from abi_lsp.present import function_cards, phrases
from abi_lsp.present.card import WIDTH, Card, Code, Table, clipped, count
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.passing import ByPointer, Ignore, InMemory, Unknown

_MAX_GROUPS = 12
_MAX_NAMES = 6


def by_function(functions: Sequence[FunctionAbi]) -> list[list[FunctionAbi]]:
    """Brings together the answers that the targets give for the same function."""
    together: dict[object, list[FunctionAbi]] = {}
    seen: dict[object, int] = {}
    for function in functions:
        signature = function.signature
        key = (signature.span, signature.qualified_name, len(signature.parameters))
        # A macro may make overloads, which only their order tells apart.
        overload = seen[key, function.toolchain] = seen.get((key, function.toolchain), -1) + 1
        together.setdefault((key, overload), []).append(function)
    return sorted(together.values(), key=lambda same: same[0].signature.span or ())


def combined_card(functions: Sequence[FunctionAbi]) -> Card:
    """For everything that one name stands for."""
    instances = by_function(functions)
    if len(instances) == 1:
        return targets_card(instances[0])
    groups: dict[str, tuple[Card, list[str]]] = {}
    for instance in instances:
        card = targets_card(instance)
        names = groups.setdefault(repr((card.title[1:], card.blocks)), (card, []))[1]
        names.append(instance[0].signature.qualified_name)
    blocks: list[Table | Code | str] = []
    for card, names in list(groups.values())[:_MAX_GROUPS]:
        shown = [f"`{clipped(name, function_cards.TITLE_WIDTH)}`" for name in names[:_MAX_NAMES]]
        more = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
        blocks += [f"{', '.join(shown)}{more}: {card.title[-1]}", *card.blocks]
    if len(groups) > _MAX_GROUPS:
        blocks.append(
            f"And {count(len(groups) - _MAX_GROUPS, 'more group')}; see `abi-lsp explain`."
        )
    first = instances[0][0]
    stems = {instance[0].signature.name.partition("<")[0] for instance in instances}
    kind = phrases.kind_name(first)
    subject = f"{kind} template `{stems.pop()}`" if len(stems) == 1 else f"{kind}s made by a macro"
    ways = "all passed alike" if len(groups) == 1 else f"passed in {len(groups)} ways"
    noun = "instantiation" if "template" in subject else "function"
    middle = next(iter(groups.values()))[0].title[1:-1]
    return Card([subject, *middle, f"{count(len(instances), noun)}, {ways}"], blocks)


def targets_card(functions: Sequence[FunctionAbi]) -> Card:
    """One function, on each target."""
    groups: dict[str, list[FunctionAbi]] = {}
    for function in functions:
        groups.setdefault(repr(function_cards.tables(function)), []).append(function)
    first = functions[0]
    if len(groups) == 1:
        card = function_cards.function_card(first)
        return card._replace(title=[card.title[0], _names(functions), *card.title[2:]])

    columns = [(_names(group), group[0]) for group in groups.values()]
    labels = [phrases.parameter_name(first, index) for index in range(len(first.arguments))]
    labels += ["returns"] * any(function.result for function in functions)
    cells = [
        [_cell(function, value) for value in _values(function, len(labels))]
        for _, function in columns
    ]
    differing = [label for label, *row in zip(labels, *cells, strict=True) if _differs(row)]
    marked = [("≠ " if label in differing else "  ") + clipped(label, 16) for label in labels]
    summary = ", ".join(f"`{label}`" for label in differing[:4]) + (", …" * (len(differing) > 4))
    notes = dict.fromkeys(note for _, f in columns for note in _notes(f))
    verdicts = [
        f"{names} · {' · '.join(phrases.toolchain_title(f.toolchain)[1:])}: "
        f"{function_cards.verdict(f)}"
        for names, f in columns
    ]
    verdict = f"the targets differ in {summary}" if differing else "the same places on every target"
    tables = _side_by_side(marked, [names for names, _ in columns], cells)
    return Card([function_cards.subject(first), verdict], [*tables, *verdicts, *notes])


def _notes(function: FunctionAbi) -> Iterator[str]:
    for note in function_cards.notes(function):
        yield note if note.startswith("Unknown") else f"{function.toolchain.target.name}: {note}"


def _names(functions: Sequence[FunctionAbi]) -> str:
    return ", ".join(function.toolchain.target.name for function in functions)


def _values(function: FunctionAbi, rows: int) -> list[Argument | None]:
    return [*function.arguments, function.result][:rows]


def _cell(function: FunctionAbi, value: Argument | None) -> tuple[str, object]:
    """The text, and what has to agree with the other targets."""
    if value is None or isinstance(value.passing, (Unknown, Ignore)):
        text = phrases.passed_as(function, value) if value else "void"
        return text, text
    location, passing = value.location, value.passing
    if function.signature.is_kernel:
        offset = "" if location.offset is None else f"@{location.offset} "
        return f"{offset}{location.size}B {passing.name}", (location.offset, location.size)
    place = phrases.short_place(location, function.toolchain.target)
    is_indirect = isinstance(passing, (InMemory, ByPointer))
    text = f"{passing.name} {place or ''}".strip() if is_indirect or not place else place
    return text, (passing.name, location.registers)


def _differs(row: Sequence[tuple[str, object]]) -> bool:
    """A part that a target leaves open, such as SPIR-V's offsets, is no difference."""
    facts = [fact if isinstance(fact, tuple) else (fact, fact) for _, fact in row]
    return any(len(set(parts) - {None}) > 1 for parts in zip(*facts, strict=True))


def _side_by_side(
    labels: list[str], headers: list[str], cells: list[list[tuple[str, object]]]
) -> Iterator[Table]:
    """As many targets to a table as fit the width."""
    first = ["  parameter", *labels]
    shown = [first]
    for header, column in zip(headers, cells, strict=True):
        texts = [clipped(header, 28), *(text for text, _ in column)]
        if len(shown) > 1 and sum(max(map(len, c)) + 2 for c in (*shown, texts)) > WIDTH + 2:
            yield _table(shown)
            shown = [first]
        shown.append(texts)
    yield _table(shown)


def _table(columns: list[list[str]]) -> Table:
    header, *rows = zip(*columns, strict=True)
    return Table(header, rows)
