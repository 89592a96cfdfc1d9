"""Cargo's configuration: `.cargo/config.toml` files, what they include, and the environment."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from abi_lsp.languages.packages import Manifest, joined, table_at
from abi_lsp.languages.rust.manifests import list_of, read_toml, strings, tool_home
from abi_lsp.source.snapshot import Snapshot

_MAX_FILES = 64


def configurations(snapshot: Snapshot, path: str) -> list[Manifest]:
    """Returns the configuration files that apply to the file, the strongest first."""
    folders = [folder / ".cargo" for folder in Path(path).parents]
    found: list[Manifest] = []
    for folder in dict.fromkeys((*folders, tool_home(snapshot, "CARGO_HOME", ".cargo"))):
        older = read_toml(snapshot, str(folder / "config"))
        pending = list(filter(None, [older or read_toml(snapshot, str(folder / "config.toml"))]))
        while pending:
            found.append(file := pending.pop())
            if len(found) > _MAX_FILES:
                return [Manifest(file.path, {}, f"{file.path}: too many files are included")]
            pending += _included(snapshot, file)
    return found


def list_setting(snapshot: Snapshot, files: Sequence[Manifest], *keys: str) -> list[str]:
    """Returns a setting that is a list or a string of words, with what its variable adds."""
    values = [table_at(each.table, *keys[:-1]).get(keys[-1]) for each in files]
    nearest = next((each for each in values if each is not None), None)
    # Lists are joined, the strongest last. A string replaces the others.
    is_string = isinstance(nearest, str)
    words = str(nearest).split() if is_string else [w for v in values[::-1] for w in strings(v)]
    if not keys[1].startswith("cfg("):
        variable = re.sub(r"\W", "_", "_".join(("cargo", *keys)).upper())
        words += (snapshot.variable(variable) or "").split()
    return words


def build_triples(snapshot: Snapshot, files: Sequence[Manifest]) -> tuple[list[str], str]:
    """Returns the value of `build.target`, and its origin."""
    naming = [each for each in files if "target" in table_at(each.table, "build")]
    triples = list_setting(snapshot, files, "build", "target")
    if named := snapshot.variable("CARGO_BUILD_TARGET"):
        is_list = bool(naming) and isinstance(naming[0].table["build"]["target"], list)
        return triples if is_list else [named], "`CARGO_BUILD_TARGET`"
    return triples, str(naming[0].path) if naming else ""


def _included(snapshot: Snapshot, file: Manifest) -> Iterator[Manifest]:
    for entry in list_of(file.table.get("include")):
        for name in strings(table_at(entry).get("path", entry)):
            path = joined(file.path.parent, name)
            if included := read_toml(snapshot, path):
                yield included
            elif not table_at(entry).get("optional"):
                yield Manifest(Path(path), {}, f"{file.path}: the included {path} is missing")
