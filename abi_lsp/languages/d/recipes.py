"""Reads dub's recipes, in JSON and in SDL. A broken one reads as an empty table."""

import json
import re
from pathlib import Path
from typing import Any

from abi_lsp.languages.packages import Manifest, Table, table_at
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

_MAX_RECIPE_BYTES = 1 << 20


def recipe_in(snapshot: Snapshot, folder: Path) -> Manifest | None:
    found = (read_recipe(snapshot, folder / name) for name in ("dub.json", "dub.sdl"))
    return next(filter(None, found), None)


def read_recipe(snapshot: Snapshot, path: Path) -> Manifest | None:
    """Returns the file in the shape of `dub.json`. A JSON list is put under the key `list`."""
    return _parsed(snapshot, path) if snapshot.is_file(str(path)) else None


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


@derived(512)
def _parsed(snapshot: Snapshot, path: Path) -> Manifest:
    try:
        text = snapshot.read_text(str(path))
        if len(text) > _MAX_RECIPE_BYTES:
            raise ValueError("it is too large")
        if path.suffix == ".sdl":
            return Manifest(path, _sdl_table(text))
        # dub accepts a comma before a closing bracket, and recipes do have them.
        value = json.loads(_TRAILING_COMMA.sub(r"\1", text), strict=False)
        return Manifest(path, {"list": value} if isinstance(value, list) else table_at(value))
    except (OSError, ValueError, RecursionError) as error:
        return Manifest(path, {}, f"{path}: cannot be read: {error}")


def _sdl_table(text: str) -> Table:
    tables: list[Table] = [{}]
    words: list[str] = []
    for token in filter(None, _SDL_TOKEN.findall(text + "\n")):
        if token not in ("\n", ";", "{", "}"):
            words += [words.pop() + token if words and "=" in (token, words[-1][-1]) else token]
            continue
        inside = _add_sdl_tag(tables[-1], words) if words else {}
        words = []
        if token == "{":
            tables.append(inside)
        elif token == "}" and len(tables) > 1:
            tables.pop()
    if len(tables) > 1:
        raise ValueError("a `{` is not closed")
    return tables[0]


def _add_sdl_tag(table: Table, words: list[str]) -> Table:
    """Adds the tag, and returns the table for its children."""
    tag, *rest = words
    values = [_sdl_value(word) for word in rest if word[0] in '"`']
    pairs = (word.partition("=") for word in rest if word[0] not in '"`')
    named = {key: _sdl_value(value) for key, _, value in pairs}
    inside: Table = {}
    match tag, values:
        case "dependency", [name]:
            inside = table.setdefault("dependencies", {})[name] = named
        case "configuration", [name]:
            table.setdefault("configurations", []).append(inside := {"name": name})
        case "buildType", [name]:
            table.setdefault("buildTypes", {})[name] = inside
        case "subPackage", _:
            table.setdefault("subPackages", []).append(values[0] if values else inside)
        case "subConfiguration", [name, configuration]:
            table.setdefault("subConfigurations", {})[name] = configuration
        case "name" | "targetType" | "mainSourceFile", [value]:
            table[tag] = value
        case _ if tag in _LIST_TAGS:
            suffix = str(named.get("platform", "")).lstrip("-")
            table.setdefault(f"{tag}-{suffix}" if suffix else tag, []).extend(values)
    return inside


def _sdl_value(word: str) -> str | bool:
    if word.startswith('"'):
        return _SDL_ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1] or ""), word[1:-1])
    return word[1:-1] if word.startswith("`") else word in ("true", "on")


_LIST_TAGS = (
    *("versions", "debugVersions", "dflags", "buildOptions", "platforms", "importPaths"),
    *("sourcePaths", "sourceFiles", "excludedSourceFiles"),
)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[\]}])')
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_SDL_ESCAPE = re.compile(r"\\(?:\s*\n\s*|(.))")
# Comments and continued lines match without filling the group.
_SDL_TOKEN = re.compile(
    r"(?://|--|\#)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|\\[ \t\r]*(?:(?://|--|\#)[^\n]*)?\n"
    r'|("(?:[^"\\\n]|\\\s*\n|\\.)*+"?|`[^`]*+`?|[\w:.$-]+|[\n;{}=])'
)
