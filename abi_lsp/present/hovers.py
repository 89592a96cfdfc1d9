"""Finds what a place in the file stands for, and makes its cards."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from abi_lsp.analysis.jobs import Outline, TargetOutline
from abi_lsp.languages.reading import Mention, NamedType, ParameterOf, Subject, SwitchedOffKernel
from abi_lsp.present.card import Card, and_more
from abi_lsp.present.comparisons import combined_card
from abi_lsp.present.record_cards import record_card
from abi_lsp.present.value_cards import parameter_card, variable_card
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.variables import Variable

_MAX_CARDS = 8


class Hover(NamedTuple):
    start: int
    end: int
    cards: list[Card]


class TargetIndex:
    """Looks up one target's mentions by offset, and its answers by signature."""

    def __init__(self, outline: TargetOutline) -> None:
        self.toolchain = outline.toolchain
        self.mentions = outline.mentions
        self.gaps = outline.gaps
        self._functions = {id(signature): function for signature, function in outline.functions}

    def function(self, signature: Signature) -> FunctionAbi:
        return self._functions[id(signature)]

    def at(self, offset: int) -> list[Mention]:
        """Returns the mentions that start last before the offset, if they reach it."""
        end = bisect_right(self.mentions, offset, key=lambda mention: mention.start)
        last = self.mentions[end - 1].start if end else 0
        start = bisect_left(self.mentions, last, key=lambda mention: mention.start)
        return without_templates([m for m in self.mentions[start:end] if offset <= m.end])


def index_outline(outline: Outline) -> list[TargetIndex]:
    return [TargetIndex(target) for target in outline.targets]


def hover_at(targets: list[TargetIndex], offset: int) -> Hover | None:
    found = [(target, mention) for target in targets for mention in target.at(offset)]
    if not found:
        return None
    cards = subject_cards([(target, mention.subject) for target, mention in found])
    reasons = [gap.reason for t, mention in found if _lists_instances(mention) for gap in t.gaps]
    if reasons and cards:
        note = f"The list of instantiations may be partial: {'; '.join(dict.fromkeys(reasons))}."
        cards[0] = cards[0]._replace(blocks=[*cards[0].blocks, note])
    return Hover(found[0][1].start, found[0][1].end, cards)


def subject_cards(found: list[tuple[TargetIndex, Subject]]) -> list[Card]:
    """Returns the cards for everything that one name stands for."""
    functions = [t.function(subject) for t, subject in found if isinstance(subject, Signature)]
    cards = _function_cards(functions) if functions else _merge_cards(_other_cards(found))
    if len(cards) > _MAX_CARDS + 1:
        cards[_MAX_CARDS:] = [Card([f"And {len(cards) - _MAX_CARDS} more that differ."])]
    return cards


def without_templates(mentions: list[Mention]) -> list[Mention]:
    """Drops a template where it has instantiations, which say more."""
    return [mention for mention in mentions if not _is_template(mention)] or mentions


def _function_cards(functions: list[FunctionAbi]) -> list[Card]:
    """Returns a card for each kernel of other files that a call leads to, then one for the rest."""
    emitted: dict[Span, list[FunctionAbi]] = {}
    # Those with no arguments, such as a library's probe of the device, matter least.
    for function in sorted(functions, key=lambda function: not function.arguments):
        if function.signature.emitted_at and function.signature.span:
            emitted.setdefault(function.signature.span, []).append(function)
    cards = [
        card._replace(blocks=[*card.blocks, f"Defined in `{Path(span.path).name}`."])
        for span, instances in emitted.items()
        for card in [combined_card(instances)]
    ]
    own = [function for function in functions if not function.signature.emitted_at]
    return [*cards, combined_card(own)] if own else cards


def switched_off_card(kernel: SwitchedOffKernel, *targets: str) -> Card:
    return Card([f"kernel `{kernel.name}`", *targets, f"switched off by `{kernel.condition}`"])


def _lists_instances(mention: Mention) -> bool:
    subject = mention.subject
    is_generic = isinstance(subject, Signature) and (subject.is_template or subject.is_instance)
    return is_generic and mention.is_declaration


def _is_template(mention: Mention) -> bool:
    subject = mention.subject
    signature = subject.signature if isinstance(subject, ParameterOf) else subject
    return isinstance(signature, Signature) and signature.is_template


def _other_cards(found: list[tuple[TargetIndex, Subject]]) -> Iterator[tuple[str, Card]]:
    """Yields each card with the full name of its instantiation, which its title may shorten."""
    for target, subject in found:
        match subject:
            case ParameterOf(signature, position) if position < len(signature.parameters):
                yield signature.qualified_name, parameter_card(target.function(signature), position)
            case NamedType() as named:
                yield named.name, record_card(named, target.toolchain.name)
            case Variable() as variable:
                yield variable.name, variable_card(variable, target.toolchain)
            case SwitchedOffKernel() as kernel:
                yield kernel.name, switched_off_card(kernel, target.toolchain.target.name)


def _merge_cards(cards: Iterable[tuple[str, Card]]) -> list[Card]:
    """Merges the cards of targets that agree, and then those of instantiations that do."""
    by_name: dict[tuple[str, object], tuple[Card, dict[str, None]]] = {}
    for name, card in cards:
        _, target, *facts = card.title
        by_name.setdefault((name, (*facts, *card.blocks)), (card, {}))[1][target] = None
    alike: dict[tuple[str, object], list[Card]] = {}
    for (_, content), (card, targets) in by_name.items():
        alike.setdefault((", ".join(targets), content), []).append(card)
    return [
        card._replace(title=[and_more(card.title[0], len(others)), targets, *card.title[2:]])
        for (targets, _), (card, *others) in alike.items()
    ]
