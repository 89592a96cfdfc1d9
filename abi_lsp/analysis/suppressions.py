"""Comments that switch a rule off for a line or a file."""

import re
from collections.abc import Sequence
from functools import lru_cache

from abi_lsp.languages.registry import support_for
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding

_COMMENT = (
    rb"(?:%b|//|/\*|/\+)[^\r\n]*?abi-lsp:[ \t]*ignore(?P<file>-file)?"
    rb"(?:\[(?P<rules>[^\]\n]*)\]|(?![\w-]))"
)


def without_suppressed(
    findings: Sequence[Finding], text: bytes, snapshot: Snapshot
) -> tuple[Finding, ...]:
    """A finding about another file's kernel also heeds the comments in that file."""

    def is_suppressed(finding: Finding) -> bool:
        places = [(text, finding.span)]
        if origin := finding.origin:
            places.append((snapshot.read(origin.span.path) or b"", origin.span))
        return any(_is_suppressed(finding.rule, *place) for place in places)

    return tuple(finding for finding in findings if not is_suppressed(finding))


def _is_suppressed(rule: str, text: bytes, span: Span | None) -> bool:
    mark = support_for(span.path if span else "").line_comment
    if not (found := _suppressions(text, mark)):
        return False
    lines, suppressed = found
    line = lines.position(span.start if span else 0)[0]
    return any((at, name) in suppressed for at in (line, None) for name in (rule, None))


@lru_cache(maxsize=16)
def _suppressions(
    text: bytes, mark: bytes
) -> tuple[Lines, set[tuple[int | None, str | None]]] | None:
    """Returns each line and rule that is switched off. None stands for all."""
    if b"abi-lsp:" not in text:
        return None
    lines, pattern = Lines(text), re.compile(_COMMENT % mark)
    suppressed: set[tuple[int | None, str | None]] = set()
    for comment in pattern.finditer(text):
        line, column = lines.position(comment.start())
        # On a line of its own, it is about the next line that is no such comment.
        if not lines.line(line)[:column].strip():
            while pattern.match(lines.line(line).lstrip()) and line + 1 < lines.count:
                line += 1
        named = comment["rules"] and re.findall(
            r"[\w-]+", comment["rules"].decode(errors="replace")
        )
        suppressed |= {(None if comment["file"] else line, rule) for rule in named or [None]}
    return lines, suppressed
