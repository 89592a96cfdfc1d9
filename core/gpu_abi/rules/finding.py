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


class Origin(NamedTuple):
    """Where a finding would be in the file that defines its kernel."""

    span: Span
    is_shared: bool  # Its cause is in a header too, so other includers have the same finding.


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    span: Span | None
    related: tuple[Related, ...] = ()
    cause: object = None  # The parameter, field, record or member that a fix would change.
    subject: str = ""  # Names what it is about, since a macro or a template shares one span.
    origin: Origin | None = None  # If it was moved to the line that has the kernel emitted.

    @property
    def key(self) -> object:
        """Equal for findings that the user cannot tell apart, also from different parses."""
        return self.rule, self.severity, self.message, self.span, self.related
