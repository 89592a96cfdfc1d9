"""A fix that is on offer. Its edits take a while, so they are worked out only when asked for."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from abi_lsp.analysis.jobs import Job
from abi_lsp.source.edits import Edit
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.signatures import Language


class Scene(NamedTuple):
    job: Job
    language: Language
    functions: list[FunctionAbi]


class Offer(NamedTuple):
    title: str
    edits: Callable[[], Iterable[Edit]]
    is_safe: bool = False
    is_cure: bool = True  # After it, the finding is gone. Only these are applied in bulk.
