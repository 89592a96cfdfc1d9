"""What a language is asked for fixes, and what it answers.

Each language has a module `rewrite/offers.py` that exports its `REWRITES`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from abi_lsp.project.reach import Reach
from abi_lsp.source.edits import Edit
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.reordering import best_order
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding


class Context(NamedTuple):
    """The file in which a fix is asked for, and the project around it."""

    path: str
    text: bytes
    language: Language
    functions: Sequence[FunctionAbi]
    reach: Reach

    @property
    def snapshot(self) -> Snapshot:
        """Has `text` as the buffer of `path`."""
        return self.reach.snapshot


class Joint(NamedTuple):
    """How a fix is worked out at once with others of its rule, whose owners are different."""

    owner: Span | None  # The declaration that it changes. No other's fix may depend on that.
    part: Any
    edits: Callable[[Sequence[Any]], Iterable[Edit]]  # Of several parts. Raises `Refusal`.


class Offer(NamedTuple):
    """A fix whose edits are worked out only when asked for, since that takes a while."""

    title: str
    edits: Callable[[], Iterable[Edit]]  # Raises `Refusal`. The caller checks where they write.
    is_safe: bool = False  # It cannot change what the program means.
    is_cure: bool = True  # After it, the finding is gone. Only these are applied in bulk.
    changes_code: bool = True  # If so, the file is analysed again to see that it still compiles.
    refusal: str = ""  # Known without working out the edits.
    generated: str = ""  # The file that it generates.
    joint: Joint | None = None


class Rewrites(NamedTuple):
    by_rule: Mapping[str, Callable[[Finding, Context], Iterable[Offer]]]
    # Offered on a record's name, with no finding.
    on_records: Sequence[Callable[[Record, Context], Iterable[Offer]]]
    on_kernels: Sequence[Callable[[FunctionAbi, Context], Iterable[Offer]]] = ()  # Likewise.


class FieldReordering(NamedTuple):
    """The fix that removes padding, given a language's way to move the fields."""

    edits: Callable[[Record, Sequence[int], Context], Iterable[Edit]]  # Takes the old indices.
    # Why a record is sure to be refused.
    obstacle: Callable[[Record, Context], str] = lambda *_: ""

    def on_record(self, record: Record, context: Context) -> Iterator[Offer]:
        if record.span and (better := best_order(record)):
            refusal = self.obstacle(record, context)
            title = "Reorder fields" + f": {record.size} → {better.size} bytes" * (not refusal)
            yield Offer(title, lambda: self.edits(record, better.order, context), refusal=refusal)

    def on_finding(self, finding: Finding, context: Context) -> Iterator[Offer]:
        if isinstance(finding.cause, Record):
            yield from self.on_record(finding.cause, context)


def pinning_offer(record: Record, edits: Callable[[], Iterable[Edit]], refusal: str = "") -> Offer:
    title = "Pin the layout with static asserts" + f": {byte_count(record.size)}" * (not refusal)
    return Offer(title, edits, is_safe=True, is_cure=False, refusal=refusal)


def byte_count(size: int) -> str:
    return f"{size} byte{'s' * (size != 1)}"
