"""Finds what a place in the file stands for, and makes its cards."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from abi_lsp.frontends.facts import Mention, NamedType, ParameterOf
from abi_lsp.present.card import Card
from abi_lsp.present.comparisons import combined_card
from abi_lsp.present.record_cards import record_card
from abi_lsp.present.value_cards import parameter_card, variable_card
from abi_lsp.reports import Outline, TargetOutline
from gpu_abi.classify import FunctionAbi
from gpu_abi.signatures import Signature
from gpu_abi.variables import Variable

_MAX_CARDS = 8


class Hover(NamedTuple):
    start: int
    end: int
    cards: list[Card]


class TargetIndex:
    def __init__(self, outline: TargetOutline) -> None:
        self.toolchain = outline.toolchain
        self.mentions = outline.mentions
        self._functions = {id(signature): function for signature, function in outline.functions}

    def function(self, signature: Signature) -> FunctionAbi:
        return self._functions[id(signature)]

    def at(self, offset: int) -> list[Mention]:
        """The mentions that start last before the offset, if they reach it."""
        end = bisect_right(self.mentions, offset, key=lambda mention: mention.start)
        start = end
        while start and self.mentions[start - 1].start == self.mentions[end - 1].start:
            start -= 1
        return without_templates([m for m in self.mentions[start:end] if offset <= m.end])


def index_outline(outline: Outline) -> list[TargetIndex]:
    return [TargetIndex(target) for target in outline.targets]


def hover_at(targets: list[TargetIndex], offset: int) -> Hover | None:
    found = [(target, mention) for target in targets for mention in target.at(offset)]
    if not found:
        return None
    functions = [t.function(m.subject) for t, m in found if isinstance(m.subject, Signature)]
    cards = [combined_card(functions)] if functions else _merged(list(_other_cards(found)))
    return Hover(found[0][1].start, found[0][1].end, cards[:_MAX_CARDS])


def without_templates(mentions: list[Mention]) -> list[Mention]:
    """Where there are instantiations, they say more than their template."""
    return [mention for mention in mentions if not _is_template(mention)] or mentions


def _is_template(mention: Mention) -> bool:
    subject = mention.subject
    signature = subject.signature if isinstance(subject, ParameterOf) else subject
    return isinstance(signature, Signature) and signature.is_template


def _other_cards(found: list[tuple[TargetIndex, Mention]]) -> Iterator[Card]:
    for target, mention in found:
        match mention.subject:
            case ParameterOf(signature, position) if position < len(signature.parameters):
                yield parameter_card(target.function(signature), position)
            case NamedType() as named:
                yield record_card(named, target.toolchain.target.name)
            case Variable() as variable:
                yield variable_card(variable, target.toolchain)


def _merged(cards: list[Card]) -> list[Card]:
    """One card for the targets that agree. A title's second part names the target."""
    names: dict[str, tuple[Card, dict[str, None]]] = {}
    for card in cards:
        key = repr((card.title[0], card.title[2:], card.blocks))
        names.setdefault(key, (card, {}))[1][card.title[1]] = None
    return [
        card._replace(title=[card.title[0], ", ".join(targets), *card.title[2:]])
        for card, targets in names.values()
    ]
