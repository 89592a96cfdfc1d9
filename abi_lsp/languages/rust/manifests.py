"""Reads Cargo's manifests and configuration files. A broken one reads as an empty table."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from abi_lsp.languages.packages import Manifest, Table, joined, table_at
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

MANIFEST = "Cargo.toml"


class Dependency(NamedTuple):
    key: str  # As the manifest and its features spell it.
    package: str
    requirement: str  # Of its version.
    folder: str | None  # Of a path dependency.
    is_from_git: bool
    features: tuple[str, ...]
    is_optional: bool
    platform: str  # The `cfg(...)` or triple that it is listed for, if any.
    is_for_build_script: bool


class Package(NamedTuple):
    name: str
    version: str
    folder: str
    crate_name: str  # Of its library.
    library: str  # Where its library's root is, if it has one.
    programs: tuple[str, ...]  # Other roots that the manifest names.
    dependencies: tuple[Dependency, ...]
    features: Mapping[str, list[str]]
    edition: str
    is_macro_crate: bool
    workspace: Manifest  # The root manifest, which may be its own.
    problems: tuple[str, ...]


def package_around(snapshot: Snapshot, path: str) -> Package | None:
    """Returns the package of the nearest manifest above the file."""
    packages = (package_in(snapshot, str(folder)) for folder in Path(path).parents)
    return next(filter(None, packages), None)


@derived(2048)
def package_in(snapshot: Snapshot, folder: str) -> Package | None:
    manifest = read_toml(snapshot, str(Path(folder, MANIFEST)))
    if not manifest:
        return None
    table, workspace = manifest.table, _workspace_of(snapshot, manifest)

    def field(key: str, default: str) -> str:
        owner = table_at(table, "package")
        if table_at(owner, key):
            owner = table_at(workspace.table, "workspace", "package")
        return str(owner.get(key, default))

    library = table_at(table, "lib")
    programs = [table_at(e) for kind in ("bin", "example") for e in list_of(table.get(kind))]
    return Package(
        field("name", ""),
        field("version", "0.0.0"),
        folder,
        identifier(str(library.get("name", field("name", "")))),
        joined(Path(folder), library.get("path", "src/lib.rs")),
        tuple(joined(Path(folder), each["path"]) for each in programs if "path" in each),
        tuple(_dependencies(manifest, workspace)),
        {name: strings(each) for name, each in table_at(table, "features").items()},
        field("edition", "2015"),
        bool(library.get("proc-macro", library.get("proc_macro"))),
        workspace,
        tuple(dict.fromkeys(filter(None, (manifest.problem, workspace.problem)))),
    )


def configurations(snapshot: Snapshot, path: str) -> list[Manifest]:
    """Returns Cargo's configuration files that apply to the file, the strongest first."""
    folders = [folder / ".cargo" for folder in Path(path).parents]
    found = []
    for folder in dict.fromkeys((*folders, tool_home(snapshot, "CARGO_HOME", ".cargo"))):
        older = read_toml(snapshot, str(folder / "config"))
        found.append(older or read_toml(snapshot, str(folder / "config.toml")))
    return list(filter(None, found))


def tool_home(snapshot: Snapshot, variable: str, default_name: str) -> Path:
    """Returns the folder that the variable names, or else the one in the user's home."""
    if named := snapshot.variable(variable):
        return Path(named).absolute()
    home = snapshot.variable("USERPROFILE" if os.name == "nt" else "HOME")
    return Path(home or Path.home(), default_name)


def read_toml(snapshot: Snapshot, path: str) -> Manifest | None:
    return _parsed_toml(snapshot, path) if snapshot.is_file(path) else None


def list_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def strings(value: object) -> list[str]:
    return [each for each in list_of(value) if isinstance(each, str)]


def identifier(name: str) -> str:
    return name.replace("-", "_")


@derived(2048)
def _parsed_toml(snapshot: Snapshot, path: str) -> Manifest:
    try:
        return Manifest(Path(path), tomllib.loads(snapshot.read_text(path)))
    except (OSError, ValueError, RecursionError) as error:
        return Manifest(Path(path), {}, f"{path}: {error}")


def _workspace_of(snapshot: Snapshot, manifest: Manifest) -> Manifest:
    if "workspace" in manifest.table:
        return manifest
    folder = manifest.path.parent
    named = strings(table_at(manifest.table, "package").get("workspace"))
    for above in [Path(joined(folder, each)) for each in named] or folder.parents:
        root = read_toml(snapshot, str(above / MANIFEST))
        if root and (root.problem or "workspace" in root.table):
            excluded = strings(table_at(root.table, "workspace").get("exclude"))
            if not any(folder.is_relative_to(joined(above, each)) for each in excluded):
                return root
    return manifest


def _dependencies(manifest: Manifest, workspace: Manifest) -> Iterator[Dependency]:
    shared = table_at(workspace.table, "workspace", "dependencies")
    for platform, section in (("", manifest.table), *table_at(manifest.table, "target").items()):
        for kind in ("dependencies", "build-dependencies"):
            for key, value in table_at(section, kind).items():
                own = _as_table(value)
                is_inherited = bool(own.get("workspace"))
                base = _as_table(shared.get(key)) if is_inherited else own
                origin = (workspace if is_inherited else manifest).path.parent
                features = {*strings(base.get("features")), *strings(own.get("features"))}
                if _default_features(base) is not False or _default_features(own):
                    features.add("default")
                yield Dependency(
                    key,
                    str(base.get("package", key)),
                    str(base.get("version", "*")),
                    joined(origin, base["path"]) if "path" in base else None,
                    "git" in base,
                    tuple(sorted(features)),
                    bool(own.get("optional")),
                    platform,
                    kind != "dependencies",
                )


def _as_table(entry: object) -> Table:
    return {"version": entry} if isinstance(entry, str) else table_at(entry)


def _default_features(entry: Table) -> object:
    return entry.get("default-features", entry.get("default_features"))
