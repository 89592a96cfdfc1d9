"""What `diff` has found, as text, Markdown and JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from abi_lsp.index.changes import Change, Status
from abi_lsp.present.card import count
from abi_lsp.present.json_output import Json
from abi_lsp.present.names import short_name
from abi_lsp.present.render import markdown_prose, printable

_HEADINGS = {
    Status.CHANGED: "Changed",
    Status.REMOVED: "Removed",
    Status.UNKNOWN: "Could not be compared",
    Status.RENAMED: "Same bytes, but a renamed type is in the symbol",
    Status.ADDED: "Added",
    Status.PARTLY_COMPARED: "Compared only in part",
}
_MAX_NAMES = 5
_MAX_DETAILS = 12
_NAME_WIDTH = 100
_COMMENT_CHARACTERS = 60_000  # GitHub takes 65,536.


def changes_json(changes: Sequence[Change]) -> Json:
    listed = [
        {
            "change": status.value,
            "breaking": status.is_breaking,
            **{key: getattr(interface, key) for key in ("kind", "name", "symbol", "file", "line")},
            "targets": targets,
            "details": [detail._asdict() for detail in details],
        }
        for status, interface, details, targets in changes
        if status is not Status.UNCHANGED
    ]
    tally = Counter(change.status for change in changes)
    return {"changes": listed, "summary": {status.value: tally[status] for status in Status}}


def changes_text(changes: Sequence[Change], base: str, failures: int) -> str:
    lines = []
    for status, groups in _sections(changes):
        lines.append(f"{_HEADINGS[status]}:")
        for names, details in groups:
            lines += [*(f"  {name}" for name in names), *(f"      {each}" for each in details)]
        lines.append("")
    return "\n".join(map(printable, [*lines, _verdict(changes, base, failures)]))


def changes_markdown(changes: Sequence[Change], base: str, failures: int) -> str:
    lines = ["### GPU ABI", "", markdown_prose(_verdict(changes, base, failures))]
    room = _COMMENT_CHARACTERS
    for status, groups in _sections(changes):
        is_folded = status in (Status.ADDED, Status.PARTLY_COMPARED)
        heading = _HEADINGS[status]
        lines += [
            "",
            f"<details><summary>{heading}</summary>" if is_folded else f"#### {heading}",
            "",
        ]
        for position, (names, details) in enumerate(groups):
            item = ["- " + "<br>".join(map(markdown_prose, names))]
            item += (f"  - {markdown_prose(detail)}" for detail in details)
            if (room := room - len("\n".join(item).encode())) < 0:
                lines.append(f"- and {len(groups) - position} more; `abi-lsp diff` lists them")
                break
            lines += item
        lines += ["", "</details>"] * is_folded
    return "\n".join(lines)


def _sections(
    changes: Sequence[Change],
) -> Iterator[tuple[Status, list[tuple[list[str], list[str]]]]]:
    """Yields the lines of each group that has the same details, as one struct changes many."""
    has_several = len({target for change in changes for target in change.targets}) > 1
    for status in _HEADINGS:
        groups: dict[tuple[tuple[str, ...], int], list[Change]] = {}
        for position, change in enumerate(c for c in changes if c.status is status):
            key = tuple(dict.fromkeys(detail.message for detail in change.details))
            groups.setdefault((key, 0 if key else position), []).append(change)
        shown = []
        for (messages, _), alike in groups.items():
            names = [_title(change, with_targets=has_several) for change in alike]
            shown.append((_first(names, _MAX_NAMES), _first(list(messages), _MAX_DETAILS)))
        if shown:
            yield status, shown


def _first(lines: list[str], room: int) -> list[str]:
    return lines if len(lines) <= room + 1 else [*lines[:room], f"and {len(lines) - room} more"]


def _title(change: Change, *, with_targets: bool) -> str:
    each = change.interface
    where = f" on {', '.join(change.targets)}" * with_targets
    return f"{each.file}:{each.line}: {each.kind} `{short_name(each.name, _NAME_WIDTH)}`{where}"


def _verdict(changes: Sequence[Change], base: str, failures: int) -> str:
    tally = Counter(change.status for change in changes)
    breaking = sum(number for status, number in tally.items() if status.is_breaking)
    is_unsure = failures or tally[Status.UNKNOWN]
    found = count(breaking, "breaking change") if breaking else "No breaking change"
    parts = [f"{tally[status]} {status.value}" for status in Status if tally[status]]
    parts += [f"{count(failures, 'file')} could not be read"] * bool(failures)
    known = " is known" * bool(is_unsure and not breaking)
    return f"{found}{known} since `{base}`: {', '.join(parts) or 'there was nothing to compare'}."
