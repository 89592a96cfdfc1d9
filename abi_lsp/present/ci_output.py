"""Diagnostics for CI: SARIF 2.1.0, and GitHub's workflow commands."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from abi_lsp import __version__
from abi_lsp.present.json_output import finding_json, saved_lines
from abi_lsp.present.render import printable
from abi_lsp.present.rule_texts import rule_description, rule_page, rule_summary
from abi_lsp.source.lines import Lines
from gpu_abi.model.source import Span
from gpu_abi.rules import RULES
from gpu_abi.rules.finding import Finding, Severity

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}


class Located(NamedTuple):
    finding: Finding
    file: str
    lines: Lines


def sarif(located: Sequence[Located]) -> dict[str, Any]:
    rules = [
        {
            "id": name,
            "shortDescription": {"text": rule_summary(name)},
            "fullDescription": {"text": rule_description(name)},
            "help": {"text": rule_page(name), "markdown": rule_page(name)},
        }
        for name in RULES
    ]
    run = {
        "tool": {"driver": {"name": "abi-lsp", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(*each) for each in located],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def github_annotation(finding: Finding, file: str, lines: Lines) -> str:
    place = finding_json(finding, file, lines)
    properties = {
        "file": Path(file).as_posix(),
        "line": place["line"],
        "col": place["column"],
        "endLine": place["end_line"],
        "endColumn": place["end_column"],
        "title": f"abi-lsp ({finding.rule})",
    }
    listed = ",".join(f"{key}={_escaped(str(value), '%:,')}" for key, value in properties.items())
    return f"::{_LEVELS.get(finding.severity, 'notice')} {listed}::{_escaped(finding.message, '%')}"


def _escaped(text: str, special: str) -> str:
    return re.sub(f"[{special}]", lambda found: f"%{ord(found[0]):02X}", printable(text))


def _result(finding: Finding, file: str, lines: Lines) -> dict[str, Any]:
    assert finding.span
    related = [
        {"id": index, "message": _message(message), **_location(span, saved_lines(span.path))}
        for index, (span, message) in enumerate(finding.related)
    ]
    return {
        "ruleId": finding.rule,
        "ruleIndex": RULES.index(finding.rule),
        "level": _LEVELS.get(finding.severity, "note"),
        "message": _message(finding.message),
        "locations": [_location(finding.span._replace(path=file), lines)],
        "relatedLocations": related,
    }


def _message(text: str) -> dict[str, str]:
    """Escapes brackets and braces, which SARIF takes for a link and a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[][\\]", r"\\\g<0>", printable(text)))}


def _location(span: Span, lines: Lines) -> dict[str, Any]:
    path = Path(span.path).absolute()
    is_inside = path.is_relative_to(Path.cwd())
    uri = (
        quote(bytes(path.relative_to(Path.cwd())).replace(b"\\", b"/"))
        if is_inside
        else path.as_uri()
    )
    numbers = (number + 1 for offset in span[1:] for number in lines.position(offset))
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), numbers, strict=True))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
