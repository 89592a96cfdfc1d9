"""Takes choices apart: yields each thing that a value may be, with the facts that lead to it."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, TypeAlias

from abi_lsp.languages.rust.hosts.host_types import Bindings, is_number
from abi_lsp.languages.rust.hosts.parts import has_tag
from abi_lsp.languages.rust.hosts.state import Machine
from abi_lsp.languages.rust.hosts.values import (
    FALSE,
    NEVER,
    TRUE,
    Among,
    Choice,
    Context,
    FileText,
    Joined,
    Number,
    Path,
    Replaced,
    Roots,
    Same,
    String,
    Test,
    TooIntricateError,
    Unknown,
    Value,
    force,
)
from abi_lsp.project.named_files import files_named
from abi_lsp.resources import limits
from abi_lsp.source.texts import HOLE, Text
from gpu_abi.model.source import Span


class _NoneOf(NamedTuple):
    tags: frozenset[Hashable]


class Shared(NamedTuple):
    """Marks a fact that a callee has assumed, for an arm that its caller may never take."""

    subject: Value
    roots: Roots


# For a context, which of its ways it is. For a value, its tag or those that it does not have.
Facts: TypeAlias = Mapping[Value | Context | Shared, Hashable]


class Cases:
    def __init__(self, machine: Machine, *, follows_inputs: bool) -> None:
        self.machine = machine
        self._follows_inputs = follows_inputs
        self._has_tag = lru_cache(None, typed=True)(has_tag)

    def of(self, value: Value, facts: Facts) -> Iterator[tuple[Value, Facts]]:
        self.machine.spend()
        value = force(value)
        if isinstance(value, Among):
            known = facts.get(value.context)
            for index, option in enumerate(value.options) if known is None else ():
                yield from self.of(option, {**facts, value.context: index})
            if isinstance(known, int):
                yield from self.of(value.options[known], facts)
        elif isinstance(value, Choice):
            pending = [facts]
            for condition, option in value.arms:
                outcomes = [each for own in pending for each in self._truths(condition, own)]
                pending = [own for holds, own in outcomes if not holds]
                for own in (own for holds, own in outcomes if holds):
                    yield from self.of(option, _loosened(own, facts) if value.is_shared else own)
        elif value is not NEVER:
            yield value, facts

    def followed(self, value: Value, facts: Facts) -> Iterator[tuple[Value, Facts]]:
        """Goes on through calls, fields and callers."""
        for leaf, own in self.of(value, facts):
            source = leaf.source if isinstance(leaf, Unknown) else None
            is_wanted = self._follows_inputs and not is_number(leaf.type)  # Callers have too many.
            if not source or (getattr(leaf, "is_input", False) and not is_wanted):
                yield leaf, own
                continue
            depth = self.machine.depth
            self.machine.depth += 1
            try:
                found = list(self.followed(source, own))
            except TooIntricateError:  # If the steps are spent, the next one says so again.
                found = [(leaf, own)]
            self.machine.depth = depth
            is_vain = all(type(each) is Unknown and not each.tag for each, _ in found)
            is_stored = any(getattr(each, "is_stored", False) for each, _ in found)
            yield from [(leaf, own)] if found and is_vain and not is_stored else found

    def texts(self, value: Value, facts: Facts, limit: int) -> list[tuple[Text, Facts]]:
        """Returns each text of a string. Past the limit, the parts that vary become holes."""
        found = list(islice(self._texts(value, facts, is_flat=False), limit + 1))
        return found if len(found) <= limit else list(self._texts(value, facts, is_flat=True))

    def file_names(self, value: FileText, facts: Facts) -> list[bytes]:
        return [text.data for text, _ in self.texts(value.path, facts, limits.MODULE_FILES)]

    def is_possible(self, path: Path, facts: Facts) -> bool:
        return not facts or all(
            any(holds for holds, _ in self._truths(c.holds, facts)) for c in path
        )

    def undecided(self, condition: Value, facts: Facts) -> Roots | None:
        """Returns what a condition depends on beyond the facts, or None if they decide it."""
        outcomes = list(islice(self._truths(condition, facts), _MAX_OUTCOMES))
        if len({holds for holds, _ in outcomes}) < 2 and len(outcomes) < _MAX_OUTCOMES:
            return None
        return frozenset().union(*(k.roots for _, own in outcomes for k in own if k not in facts))

    def _truths(self, condition: Value, facts: Facts) -> Iterator[tuple[bool, Facts]]:
        for leaf, own in self.of(condition, facts):
            if leaf is TRUE or leaf is FALSE:
                yield leaf is TRUE, own
            elif isinstance(leaf, Same):
                yield from self._equalities(leaf, own)
            else:
                subject, tag = (leaf.subject, leaf.tag) if isinstance(leaf, Test) else (leaf, True)
                yield from self._tested(subject, tag, own)

    def _tested(self, subject: Value, tag: Hashable, facts: Facts) -> Iterator[tuple[bool, Facts]]:
        if source := _deciding_source(subject, facts):
            chosen = force(source)
            index = facts.get(chosen.context) if isinstance(chosen, Among) else None
            if isinstance(chosen, Among) and isinstance(index, int):
                holds = self._has_tag(chosen.options[index], tag)
                if holds is TRUE or holds is FALSE:  # As it mostly is, and for each arm in turn.
                    yield holds is TRUE, facts
                    return
            for leaf, own in self.of(source, facts):
                yield from self._truths(self._has_tag(leaf, tag), own)
            return
        known = facts.get(subject, _NoneOf(frozenset()))
        if not isinstance(known, _NoneOf) or tag in known.tags:
            yield known == tag, facts
            return
        yield True, {**facts, subject: tag}
        yield False, {**facts, subject: _NoneOf(known.tags | {tag})}

    def _equalities(self, test: Same, facts: Facts) -> Iterator[tuple[bool, Facts]]:
        for second, own in self.texts(test.second, facts, limits.KERNEL_NAMES):
            firsts = self.texts(test.first, own, limits.KERNEL_NAMES)
            equal = (
                more for first, more in firsts if first.data == second.data and not first.has_holes
            )
            yield next(((True, more) for more in equal), (False, own))

    def _texts(self, value: Value, facts: Facts, is_flat: bool) -> Iterator[tuple[Text, Facts]]:
        leaves = self.followed(value, facts)
        if is_flat and len(both := list(islice(leaves, 2))) > 1:
            yield Text.hole(getattr(force(value), "label", "...")), facts
            return
        for leaf, own in both if is_flat else leaves:
            if isinstance(leaf, Joined):
                yield from self._joined(leaf.parts, own, is_flat, Text.joined)
            elif isinstance(leaf, Replaced):
                yield from self._joined((leaf.whole, leaf.old, leaf.new), own, is_flat, _replaced)
            elif isinstance(leaf, FileText):
                yield self._file_text(leaf, own), own
            elif isinstance(leaf, String) and not leaf.file:
                yield leaf.text, own
            elif isinstance(leaf, Number) and isinstance(leaf.number, int):
                yield Text.of(str(leaf.number).lower().encode()), own
            else:
                yield Text.hole(getattr(leaf, "label", "...")), own

    def _joined(
        self,
        parts: tuple[Value, ...],
        facts: Facts,
        is_flat: bool,
        join: Callable[[list[Text]], Text],
    ) -> Iterator[tuple[Text, Facts]]:
        ways: list[tuple[list[Text], Facts]] = [([], facts)]
        self.machine.depth += 1
        for part in parts:
            longer = (
                ([*texts, text], more)
                for texts, own in ways
                for text, more in self._texts(part, own, is_flat)
            )
            ways = list(islice(longer, limits.KERNEL_NAMES + 1))
        self.machine.depth -= 1
        for texts, own in ways:
            self.machine.spend(sum(len(each.data) for each in texts) // 1000)
            yield join(texts), own

    def _file_text(self, value: FileText, facts: Facts) -> Text:
        request = self.machine.request
        snapshot, roots = request.snapshot, request.surroundings.roots
        names = self.file_names(value, facts)
        paths = {
            path for name in names for path in files_named(snapshot, value.reader, roots, name)
        }
        data = snapshot.read(path := paths.pop()) if len(paths) == 1 else None
        return Text.hole("a file") if data is None else Text.of(data, Span(path, 0, len(data)))


_MAX_OUTCOMES = 64


def bindings_of(facts: Facts) -> Iterator[Bindings]:
    for key, index in facts.items():
        if isinstance(key, Context) and isinstance(index, int):
            yield key.bindings[index]


def may_be_exhausted(facts: Facts) -> bool:
    """Returns whether a value is none of several variants, which may be all that it has."""
    return any(isinstance(each, _NoneOf) and len(each.tags) > 1 for each in facts.values())


def _loosened(facts: Facts, before: Facts) -> Facts:
    new = (key for key in facts if key not in before and isinstance(key, Value))
    return {**facts, **{Shared(key, key.roots): facts[key] for key in new}}


def _deciding_source(subject: Value, facts: Facts) -> Value | None:
    """Returns the value of a constant, or of a parameter once its caller is chosen."""
    if not isinstance(subject, Unknown) or not subject.source:
        return None
    if subject.is_constant:
        return subject.source
    has_caller = any(isinstance(key, Context) and subject.roots <= key.roots for key in facts)
    source = force(subject.source) if has_caller and subject.is_parameter else None
    return source if isinstance(source, Among) and source.context in facts else None


def _replaced(texts: list[Text]) -> Text:
    whole, old, new = texts
    if old.has_holes or not old.data:
        return Text.hole("replace")
    if whole.data.count(old.data) * len(new.data) > limits.FILE_BYTES:
        return Text.hole("replace")
    if whole.has_holes and re.fullmatch(rb"\w+", old.data):  # It might cut a hole's own bytes.
        return whole.substituted(
            re.compile(HOLE.pattern + b"|" + re.escape(old.data)),
            lambda found: new if found[0] == old.data else whole.sliced(*found.span()),
        )
    return whole.substituted(re.compile(re.escape(old.data)), lambda _: new)
