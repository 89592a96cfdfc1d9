"""What the editor shows at a launch: each argument beside its parameter."""

from collections.abc import Iterator, Sequence

from abi_lsp.analysis.jobs import ArgumentView, LaunchView
from abi_lsp.present.card import Card, Table, and_more, clipped, count
from abi_lsp.present.hovers import Hover
from abi_lsp.present.inlays import Inlay
from gpu_abi.model.launches import Transport
from gpu_abi.model.source import Span

_MAX_CARDS = 4
_MAX_TEXT = 22
_MARKS = {True: "✓", False: "✗", None: "?"}


def launch_hover(views: Sequence[LaunchView], text: bytes, offset: int) -> Hover | None:
    """Returns the cards of the innermost launch that has an argument or its first line there."""
    found: dict[Span, list[LaunchView]] = {}
    for view in views:
        line_end = text.find(b"\n", view.span.start, view.span.end)
        head = view.span._replace(end=line_end) if line_end >= 0 else view.span
        for span in (head, *filter(None, (each.span for each in view.arguments))):
            if span.start <= offset <= span.end and view not in found.setdefault(span, []):
                found[span].append(view)
    if not found:
        return None
    span = min(found, key=lambda each: each.end - each.start)
    cards = [_card(view, text) for view in sorted(found[span], key=lambda v: not _wrong(v))]
    if len(cards) > _MAX_CARDS + 1:
        cards[_MAX_CARDS:] = [Card([f"And {len(cards) - _MAX_CARDS} more ways to reach it."])]
    return Hover(span.start, span.end, cards)


def launch_inlays(
    views: Sequence[LaunchView], text: bytes, start: int, end: int
) -> Iterator[Inlay]:
    """Yields the parameter's name before each argument that has one in every launch."""
    names: dict[Span, set[str]] = {}
    for view in views:
        # A typed launch is a call, whose parameters the language's own server names.
        for argument in view.arguments if view.api.transport is not Transport.TYPED else ():
            if (span := argument.span) and start <= span.start <= end and span != view.span:
                names.setdefault(span, set()).update(argument.names or [""])
    for span, (name, *others) in names.items():
        written = text[span.start : span.end].decode(errors="replace").lstrip("&")
        if name and not others and written != name:
            shorter = tuple(f"{clipped(name, width)}:" for width in (10, 7, 5))
            yield Inlay(span.start, f"{name}:", is_before=True, shorter=shorter)


def _card(view: LaunchView, text: bytes) -> Card:
    first, *others = view.kernels or ("",)
    subject = f"launch of {and_more(f'`{first}`', len(others))}" if first else "launch"
    known = sum(argument.is_right is not None for argument in view.arguments)
    if wrong := _wrong(view):
        verdict = f"{count(wrong, 'argument')} {'is' if wrong == 1 else 'are'} wrong"
    elif view.reason:
        verdict = f"{known} of {count(len(view.arguments), 'argument')} checked"
    else:
        verdict = f"{count(known, 'argument')} checked"
    rows = [_row(argument, text) for argument in view.arguments]
    blocks: list[Table | str] = [Table(("", "argument", "parameter", "arrives as"), rows)] * bool(
        rows
    )
    blocks += [f"Not wholly checked: {view.reason}."] * bool(view.reason)
    return Card([subject, view.api.title, verdict], blocks)


def _row(argument: ArgumentView, text: bytes) -> tuple[str, ...]:
    span = argument.span
    written = " ".join(text[span.start : span.end].decode(errors="replace").split()) if span else ""
    types, names = (_one_of(each) for each in (argument.types, argument.names))
    parameter = f"{types}{' ' * (not types.endswith('*'))}{names}".strip()
    values = " or ".join(argument.values).replace("`", "") or ("?" if span else "nothing")
    return _MARKS[argument.is_right], clipped(written, _MAX_TEXT), clipped(parameter, 32), values


def _one_of(words: Sequence[str]) -> str:
    return f"{words[0]} or …" if len(words) > 1 else "".join(words)


def _wrong(view: LaunchView) -> int:
    return sum(argument.is_right is False for argument in view.arguments)
