"""Reads Cargo's manifests. A broken one reads as an empty table."""

import os
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

import tomli  # Cargo takes TOML 1.1, and `tomllib` before Python 3.15 does not.

from abi_lsp.languages.packages import Manifest, Table, joined, table_at
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

MANIFEST = "Cargo.toml"
CRATES_IO = "crates-io"


class Purpose(Enum):
    """What a dependency is for, by the name of its table."""

    NORMAL = "dependencies"
    BUILD = "build-dependencies"
    DEVELOPMENT = "dev-dependencies"


class Dependency(NamedTuple):
    key: str  # As the manifest and its features spell it.
    package: str
    is_renamed: bool  # Its crate goes by the key, and not by its library's name.
    requirement: str  # Of its version. Empty if there is none.
    folder: str | None  # Of a path dependency.
    origin: str  # Its registry's name or its repository's address.
    is_from_git: bool
    features: tuple[str, ...]
    is_optional: bool
    platform: str  # The `cfg(...)` or triple that it is listed for, if any.
    purpose: Purpose


class Program(NamedTuple):
    """A binary, example, test or benchmark that the manifest lists."""

    path: str
    required_features: tuple[str, ...]
    is_for_development: bool


class Package(NamedTuple):
    name: str
    version: str
    folder: str
    crate_name: str  # Of its library.
    library: str  # Where its library's root is, if it has one.
    build_script: str  # Where that is, if it has one.
    programs: tuple[Program, ...]
    dependencies: tuple[Dependency, ...]
    features: Mapping[str, list[str]]  # With those that optional dependencies imply.
    edition: str
    is_macro_crate: bool
    triple: str  # Of `forced-target` or `default-target`.
    workspace: Manifest  # The root manifest, which may be its own.
    problems: tuple[str, ...]


def package_around(snapshot: Snapshot, path: str) -> Package | None:
    """Returns the package of the nearest manifest above the file."""
    folder = os.path.dirname(path)  # noqa: PTH120 - quicker, for every file of a folder
    return _package_from(snapshot, folder) if folder != path else None


@derived(2048)
def _package_from(snapshot: Snapshot, folder: str) -> Package | None:
    return package_in(snapshot, folder) or package_around(snapshot, folder)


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
    dependencies = tuple(_dependencies(manifest, workspace, field("edition", "2015")))
    features = {name: strings(each) for name, each in table_at(table, "features").items()}
    explicit = {entry for entries in features.values() for entry in entries}
    implied = {d.key: [f"dep:{d.key}"] for d in dependencies if d.is_optional}
    return Package(
        field("name", ""),
        field("version", "0.0.0"),
        folder,
        identifier(str(library.get("name", field("name", "")))),
        joined(Path(folder), library.get("path", "src/lib.rs")),
        joined(Path(folder), (*strings(table_at(table, "package").get("build")), "build.rs")[0]),
        tuple(_programs(manifest)),
        dependencies,
        {key: each for key, each in implied.items() if each[0] not in explicit} | features,
        field("edition", "2015"),
        bool(library.get("proc-macro", library.get("proc_macro"))),
        field("forced-target", field("default-target", "")),
        workspace,
        tuple(dict.fromkeys(filter(None, (manifest.problem, workspace.problem)))),
    )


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
        return Manifest(Path(path), tomli.loads(snapshot.read_text(path)))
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
            is_excluded, is_member = (
                any(folder.is_relative_to(joined(above, each)) for each in strings(listed))
                for listed in map(table_at(root.table, "workspace").get, ("exclude", "members"))
            )
            if is_member or not is_excluded:
                return root
    return manifest


def _programs(manifest: Manifest) -> Iterator[Program]:
    for kind, folder in _PROGRAM_FOLDERS.items():
        for entry in filter(None, map(table_at, list_of(manifest.table.get(kind)))):
            stem = f"{folder}/{entry.get('name')}"
            usual = [f"{stem}.rs", f"{stem}/main.rs"]
            if kind == "bin" and entry.get("name") == table_at(manifest.table, "package").get(
                "name"
            ):
                usual.append("src/main.rs")
            for path in strings(entry.get("path")) or usual:
                required = tuple(strings(entry.get("required-features")))
                yield Program(joined(manifest.path.parent, path), required, kind != "bin")


_PROGRAM_FOLDERS = {"bin": "src/bin", "example": "examples", "test": "tests", "bench": "benches"}


def _dependencies(manifest: Manifest, workspace: Manifest, edition: str) -> Iterator[Dependency]:
    shared = table_at(workspace.table, "workspace", "dependencies")
    for platform, section in (("", manifest.table), *table_at(manifest.table, "target").items()):
        for purpose in Purpose:
            listed = table_at(section, purpose.value) or table_at(
                section, identifier(purpose.value)
            )
            for key, value in listed.items():
                own = _as_table(value)
                is_inherited = bool(own.get("workspace"))
                base = _as_table(shared.get(key)) if is_inherited else own
                folder = (workspace if is_inherited else manifest).path.parent
                features = {*strings(base.get("features")), *strings(own.get("features"))}
                asked, inherited = _default_features(own), _default_features(base)
                # Before the 2024 edition, a member can turn them on but not off.
                if asked or (inherited is not False and (asked is None or edition < "2024")):
                    features.add("default")
                yield Dependency(
                    key,
                    str(base.get("package", key)),
                    "package" in base,
                    str(base.get("version", "")),
                    joined(folder, base["path"]) if "path" in base else None,
                    str(
                        base.get("git", base.get("registry", base.get("registry-index", CRATES_IO)))
                    ),
                    "git" in base,
                    tuple(sorted(features)),
                    bool(own.get("optional")),
                    platform,
                    purpose,
                )


def _as_table(entry: object) -> Table:
    return {"version": entry} if isinstance(entry, str) else table_at(entry)


def _default_features(entry: Table) -> object:
    return entry.get("default-features", entry.get("default_features"))
