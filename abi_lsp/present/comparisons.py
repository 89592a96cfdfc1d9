"""Cards that cover several targets, or several instantiations of a template."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from abi_lsp.present import function_cards, phrases
from abi_lsp.present.card import WIDTH, Card, Code, Table, and_more, clipped, count
from abi_lsp.present.names import short_name, without_middle
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.model.passing import ByPointer, Ignore, InMemory, Unknown
from gpu_abi.model.signatures import Signature

_MAX_GROUPS = 12
_MAX_DIFFERENCES = 4
_LABEL_WIDTH = 20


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
    groups: dict[str, tuple[Card, list[Signature]]] = {}
    for instance in instances:
        card = targets_card(instance)
        alike = groups.setdefault(repr((card.title[1:], card.blocks)), (card, []))[1]
        alike.append(instance[0].signature)
    stems = {instance[0].signature.name.partition("<")[0] for instance in instances}
    is_template = len(stems) == 1
    blocks: list[Table | Code | str] = []
    for card, alike in list(groups.values())[:_MAX_GROUPS]:
        names = [_instance_name(s) if is_template else s.qualified_name for s in alike]
        blocks += [f"{_line_of(names)}: {card.title[-1]}", *card.blocks]
    if len(groups) > _MAX_GROUPS:
        blocks.append(
            f"And {count(len(groups) - _MAX_GROUPS, 'more group')}; see `abi-lsp explain`."
        )
    kind = phrases.kind_name(instances[0][0]).removesuffix(" template")
    subject = f"{kind}s made by a macro"
    if is_template:
        subject = f"{kind} template `{short_name(stems.pop())}`"
    ways = "all passed alike" if len(groups) == 1 else f"passed in {len(groups)} ways"
    noun = "instantiation" if is_template else "function"
    middle = next(iter(groups.values()))[0].title[1:-1]
    return Card([subject, *middle, f"{count(len(instances), noun)}, {ways}"], blocks)


def targets_card(functions: Sequence[FunctionAbi]) -> Card:
    """One function, on each target."""
    groups: dict[str, list[FunctionAbi]] = {}
    for function in functions:
        groups.setdefault(repr(function_cards.tables(function)), []).append(function)
    first = functions[0]
    subject = function_cards.subject(first)
    notes = [
        note if len(agreeing) == len(functions) else f"{target_names(agreeing)}: {note}"
        for note, agreeing in by_text(functions, function_cards.notes).items()
    ]
    if len(groups) == 1 and len({function_cards.verdict(f) for f in functions}) == 1:
        title = [subject, *_toolchains(functions), function_cards.verdict(first)]
        return Card(title, [*function_cards.tables(first), *notes])

    columns = [(target_names(group), group[0]) for group in groups.values()]
    labels = [phrases.parameter_name(first, index) for index in range(len(first.arguments))]
    labels += ["returns"] * any(function.result for function in functions)
    cells = [
        [_cell(function, value) for value in _values(function, len(labels))]
        for _, function in columns
    ]
    differing = [label for label, *row in zip(labels, *cells, strict=True) if _differs(row)]
    marked = [
        ("≠ " if label in differing else "  ") + without_middle(label, _LABEL_WIDTH)
        for label in labels
    ]
    tables = _side_by_side(marked, [names for names, _ in columns], cells)
    verdicts = [
        f"{' · '.join(_toolchains(agreeing))}: {verdict}"
        for verdict, agreeing in by_text(functions, lambda f: [function_cards.verdict(f)]).items()
    ]
    headline = _difference(differing) if differing else _agreement(functions)
    return Card([subject, headline], [*tables, *verdicts, *notes])


def by_text(
    functions: Sequence[FunctionAbi], texts_of: Callable[[FunctionAbi], Iterable[str]]
) -> dict[str, list[FunctionAbi]]:
    """Each text once, with the targets' answers that it holds for."""
    agreeing: dict[str, list[FunctionAbi]] = {}
    for function in functions:
        for text in dict.fromkeys(texts_of(function)):
            agreeing.setdefault(text, []).append(function)
    return agreeing


def target_names(functions: Sequence[FunctionAbi]) -> str:
    return ", ".join(function.toolchain.target.name for function in functions)


def _instance_name(signature: Signature) -> str:
    """The title names the template, so a long name leaves its room to the arguments."""
    name = signature.qualified_name
    _, opening, arguments = signature.name.partition("<")
    is_redundant = opening and "<" not in signature.scope
    return opening + arguments if len(name) > WIDTH // 2 and is_redundant else name


def _line_of(names: Sequence[str]) -> str:
    """As many as fit on a line, so that the table stays in sight."""
    shown = [f"`{short_name(names[0], WIDTH - 2)}`"]
    for name in names[1:]:
        shown.append(f"`{short_name(name, WIDTH - 2)}`")
        if len(", ".join(shown)) > WIDTH:
            return and_more(", ".join(shown[:-1]), len(names) - len(shown) + 1)
    return ", ".join(shown)


def _difference(labels: Sequence[str]) -> str:
    shown = [f"`{without_middle(label, _LABEL_WIDTH)}`" for label in labels[:_MAX_DIFFERENCES]]
    return f"the targets differ in {', '.join(shown)}" + ", …" * (len(labels) > len(shown))


def _agreement(functions: Sequence[FunctionAbi]) -> str:
    """Where no row differs. It claims only what is known on every target."""
    unknown = by_text(functions, lambda f: filter(None, [function_cards.first_unknown(f)]))
    for text, agreeing in unknown.items():
        return text if len(agreeing) == len(functions) else f"{text} on {target_names(agreeing)}"
    if not functions[0].signature.is_kernel:
        return "the same passing modes on every target"
    places = [
        a.location for f in functions for a in f.arguments if not isinstance(a.passing, Ignore)
    ]
    if any(place.size is None for place in places):
        return "the targets cannot be compared"
    has_offsets = all(place.offset is not None for place in places)
    return f"the same {'places' if has_offsets else 'sizes'} on every target"


def _toolchains(functions: Sequence[FunctionAbi]) -> list[str]:
    """Parts of a title: the targets of each compiler, and then that compiler."""
    compilers = by_text(functions, lambda f: [" · ".join(phrases.toolchain_title(f.toolchain)[1:])])
    if len(compilers) == 1:
        return [target_names(functions), *compilers]
    return [", ".join(f"{target_names(same)} ({compiler})" for compiler, same in compilers.items())]


def _values(function: FunctionAbi, rows: int) -> list[Argument | None]:
    return [*function.arguments, function.result][:rows]


def _cell(function: FunctionAbi, value: Argument | None) -> tuple[str, object]:
    """The text, and what has to agree with the other targets."""
    if value is None or isinstance(value.passing, Ignore):
        text = phrases.passed_as(function, value) if value else "void"
        return text, text
    location, passing = value.location, value.passing
    if isinstance(passing, Unknown) or location.binding:
        return phrases.passed_as(function, value), None
    if function.signature.is_kernel:
        offset = "" if location.offset is None else f"@{location.offset} "
        size = "" if location.size is None else f"{location.size}B "
        return f"{offset}{size}{passing.name}", (location.offset, location.size)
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
