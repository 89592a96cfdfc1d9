"""What a rule reports."""

from enum import Enum
from typing import NamedTuple

from gpu_abi.model.source import Span


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    HINT = "hint"


class Related(NamedTuple):
    span: Span
    message: str


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    span: Span | None
    related: tuple[Related, ...] = ()
    cause: object = None  # The parameter, field, record or member that a fix would change.
