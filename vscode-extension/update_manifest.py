"""Copies the server's version, settings and file suffixes into package.json."""

import json
from pathlib import Path
from typing import Any

from abi_lsp import __version__
from abi_lsp.languages.registry import SUFFIXES
from abi_lsp.project.settings import DEFINITIONS, Definition

MANIFEST = Path(__file__).with_name("package.json")
_CLIENT_SETTINGS = ("abi-lsp.path",)


def updated_manifest() -> str:
    manifest = json.loads(MANIFEST.read_text(encoding="utf-8"))
    configuration = manifest["contributes"]["configuration"]
    configuration["properties"] = {
        **{name: configuration["properties"][name] for name in _CLIENT_SETTINGS},
        **{f"abi-lsp.{definition.key}": _setting(definition) for definition in DEFINITIONS},
    }
    manifest |= {"version": __version__, "sourceSuffixes": list(SUFFIXES)}
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def _setting(definition: Definition) -> dict[str, Any]:
    schema = {**definition.schema, "markdownDescription": definition.description}
    if "enum" in schema and "default" not in schema:
        # Otherwise the settings page would show the first choice as if it were in force.
        schema |= {"type": ["string", "null"], "enum": [None, *schema["enum"]], "default": None}
    return schema


if __name__ == "__main__":
    MANIFEST.write_text(updated_manifest(), encoding="utf-8")
