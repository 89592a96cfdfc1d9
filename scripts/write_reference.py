"""Writes the files that are made from the settings' definitions and the rules' docstrings.

python -m scripts.write_reference
"""

import json
from pathlib import Path

from abi_lsp.project.settings import DEFINITIONS
from gpu_abi.rules import RULES, rule

ROOT = Path(__file__).parent.parent
_MARK = "<!-- Written by `python -m scripts.write_reference`. -->"

_SETTINGS = """\
# Settings

Settings live in `abi-lsp.toml`; the nearest one above a file applies, and its paths and patterns
start at its folder. The same keys are the editor's settings. The command line wins, then the file,
then the editor, then what is inferred from the project. A bad setting gets a message with its file
and key, and the others still apply.

[`abi-lsp.schema.json`](../abi-lsp.schema.json) is the file's JSON schema.
"""

_RULES = """\
# Rules

`abi-lsp rule NAME` prints any of these. The [`rules` setting](settings.md#rules) changes a
severity or switches a rule off. So does a comment, in the syntax of the file's language:

```cpp
__global__ void step(Body body) {}  // abi-lsp: ignore[kernel-byref]
// abi-lsp: ignore[padding, kernel-byref]     on a line of its own: the next line
// abi-lsp: ignore-file[padding]              the whole file
```

With no list in brackets, the comment is about every rule.
"""


def settings_page() -> str:
    sections = (
        f"## {each.key}\n\n{each.description}\n\n```toml\n{each.key} = {each.example}\n```\n"
        for each in DEFINITIONS
    )
    return "\n".join([_MARK, _SETTINGS, *sections])


def rules_page() -> str:
    rows = ["| rule | severity | what it finds |", "|---|---|---|"]
    sections = []
    for name in RULES:
        text = rule(name).__doc__ or ""
        summary = text.partition("\n")[0]
        rows.append(f"| [`{name}`](#{name}) | {rule(name).SEVERITY} | {summary} |")
        sections.append(f"## {name}\n\n" + text.replace("\n## ", "\n### "))
    return "\n".join([_MARK, _RULES, *rows, "", *sections])


def schema() -> str:
    properties = {
        each.key: {"description": each.description, **each.schema} for each in DEFINITIONS
    }
    document = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "abi-lsp.toml",
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
    }
    return json.dumps(document, indent=2) + "\n"


def contents() -> dict[Path, str]:
    return {
        ROOT / "docs/settings.md": settings_page(),
        ROOT / "docs/rules.md": rules_page(),
        ROOT / "abi-lsp.schema.json": schema(),
    }


if __name__ == "__main__":
    for path, text in contents().items():
        path.write_text(text, encoding="utf-8")
