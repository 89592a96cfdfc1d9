"""Comments that switch a rule off for a line or a file."""

import re
from collections.abc import Sequence

from abi_lsp.source.lines import Lines
from gpu_abi.rules.finding import Finding

_COMMENT = re.compile(
    rb"(?://|/\*|/\+)[^\r\n]*?abi-lsp:[ \t]*ignore(?P<file>-file)?"
    rb"(?:\[(?P<rules>[^\]\n]*)\]|(?![\w-]))"
)


def without_suppressed(findings: Sequence[Finding], text: bytes) -> tuple[Finding, ...]:
    if not findings or b"abi-lsp:" not in text:
        return tuple(findings)
    lines = Lines(text)
    suppressed: set[tuple[int | None, str | None]] = set()
    for comment in _COMMENT.finditer(text):
        line, column = lines.position(comment.start())
        # On a line of its own, it is about the next line that is no such comment.
        if not lines.line(line)[:column].strip():
            while _COMMENT.match(lines.line(line).lstrip()) and line + 1 < lines.count:
                line += 1
        named = comment["rules"] and re.findall(
            r"[\w-]+", comment["rules"].decode(errors="replace")
        )
        suppressed |= {(None if comment["file"] else line, rule) for rule in named or [None]}

    def is_suppressed(finding: Finding) -> bool:
        line = lines.position(finding.span.start if finding.span else 0)[0]
        return any((at, rule) in suppressed for at in (line, None) for rule in (finding.rule, None))

    return tuple(finding for finding in findings if not is_suppressed(finding))
