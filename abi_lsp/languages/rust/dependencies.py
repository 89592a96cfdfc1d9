"""Finds the source of each dependency: by its path, or by `Cargo.lock` in Cargo's own folders."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.packages import Manifest, Table, joined, table_at
from abi_lsp.languages.rust import manifests
from abi_lsp.languages.rust.manifests import CRATES_IO, Dependency, Package, strings
from abi_lsp.languages.rust.versions import satisfies
from abi_lsp.source.derived import derived
from abi_lsp.source.disk import Kind
from abi_lsp.source.snapshot import Snapshot

_MAX_CHECKOUT_FOLDERS = 5_000
_MAX_ARCHIVE_BYTES = 64 << 20


class Locked(NamedTuple):
    """One entry of `Cargo.lock`."""

    name: str
    version: str
    source: str  # Empty for a path.
    checksum: str
    dependencies: tuple[str, ...]  # Each a name, with version and source where that is ambiguous.
    replacement: str  # Spelt likewise. From `[replace]`.


class Source(NamedTuple):
    """One package of a build, and where it is."""

    name: str
    folder: str | None  # None if it was not found.
    locked: Locked | None
    is_fetched: bool  # It comes from a registry or git, and is not the user's to change.
    is_fork: bool = False  # It may differ from what is published under its name.


class DependencyGraph:
    def __init__(
        self, snapshot: Snapshot, root: Package, configurations: Sequence[Manifest]
    ) -> None:
        self._snapshot = snapshot
        self.root_package = root
        self.configurations = configurations
        self.resolve, self.locked_users = cache(self._resolve), cache(self._locked_users)
        self.root = Source(root.name, root.folder, None, False)

    def package(self, source: Source) -> Package | None:
        return manifests.package_in(self._snapshot, source.folder) if source.folder else None

    def locked_versions(self, name: str) -> list[str]:
        return [each.version for each in self._lock.get(name, ())]

    def _locked_users(self, name: str) -> set[Locked]:
        """Returns the entries that depend on a package of that name, directly or not."""
        direct = (user for each in self._lock.get(name, ()) for user in self._direct_users[each])
        return set(reachable(direct, self._direct_users.__getitem__))

    def _resolve(self, user: Source, dependency: Dependency) -> Source:
        source = self._resolve_by_manifests(user, dependency)
        override = self._path_override(source.name) if source != self.root else None
        return Source(source.name, override, source.locked, False) if override else source

    def _resolve_by_manifests(self, user: Source, dependency: Dependency) -> Source:
        name = dependency.package
        if dependency.folder and not user.is_fetched:
            return Source(name, dependency.folder, None, False)
        owner = user.locked or self._entry_of_local(user)
        fitting = [
            each
            for each in (self._entries(owner.dependencies) if owner else ())
            if each.name == name and _fits(each.version, dependency)
        ]
        if len(fitting) > 1:
            fitting = [e for e in fitting if e.source.startswith("git+") == dependency.is_from_git]
        locked = fitting[0] if len(fitting) == 1 else None
        if dependency.folder:
            return Source(name, dependency.folder, locked, True)
        patches = list(self._patches(dependency))
        for package in filter(None, patches):
            # A lock keeps another version, until it is updated.
            is_free = not locked or not locked.source or locked.version == package.version
            if is_free and _fits(package.version, dependency):
                return Source(name, package.folder, None, False)
        replacements = dict(self._replacements(name))
        if locked and locked.version in replacements:
            if folder := replacements[locked.version]:
                return Source(name, folder, None, False)
            locked = next(self._entries([locked.replacement]), None)
        if locked:
            is_fork = not locked.source.startswith(("registry+", "sparse+"))
        else:
            is_fork = dependency.is_from_git or bool(replacements) or None in patches
        return Source(name, self._fetched_folder(locked) if locked else None, locked, True, is_fork)

    @cached_property
    def _lock(self) -> dict[str, list[Locked]]:
        path = self.root_package.workspace.path.with_name("Cargo.lock")
        return _read_lock(self._snapshot, str(path))

    @cached_property
    def _direct_users(self) -> dict[Locked, set[Locked]]:
        users = defaultdict(set)
        for user in (entry for entries in self._lock.values() for entry in entries):
            for needed in self._entries([*user.dependencies, user.replacement]):
                users[needed].add(user)
        return users

    def _entry_of_local(self, source: Source) -> Locked | None:
        package = self.package(source)
        entries = [each for each in self._lock.get(source.name, ()) if not each.source]
        if len(entries) > 1 and package:
            entries = [each for each in entries if each.version == package.version]
        return entries[0] if entries else None

    def _entries(self, spellings: Sequence[str]) -> Iterator[Locked]:
        for name, version, source, *_ in (f"{each}  ".split(" ") for each in spellings):
            for entry in self._lock.get(name, ()):
                if version in ("", entry.version) and entry.source.startswith(source.strip("()")):
                    yield entry

    def _path_override(self, name: str) -> str | None:
        """Returns the package of that name below a folder of the configuration's `paths`."""
        folders = tuple(
            Path(joined(file.path.parent.parent, path))
            for file in self.configurations
            for path in strings(file.table.get("paths"))
        )
        return _package_below(self._snapshot, folders, name) if folders else None

    def _patches(self, dependency: Dependency) -> Iterator[Package | None]:
        """Yields the `[patch]` entries for the dependency's own source. None is not a path."""
        workspace, origin = self.root_package.workspace, self._address(dependency.origin)
        files = [(each.table, each.path.parent.parent) for each in self.configurations]
        entries: dict[str, tuple[Table, Path]] = {}
        for table, base in (*files, (workspace.table, workspace.path.parent)):
            for patched, patches in table_at(table, "patch").items():
                if self._address(patched) == origin:
                    for key, entry in table_at(patches).items():
                        entries.setdefault(key, (table_at(entry), base))
        for key, (entry, base) in entries.items():
            if entry.get("package", key) == dependency.package:
                folder = joined(base, entry["path"]) if "path" in entry else None
                yield manifests.package_in(self._snapshot, folder) if folder else None

    def _address(self, origin: str) -> str:
        """Returns one spelling for a registry's name or address, or a repository's address."""
        tables = (table_at(each.table, "registries", origin) for each in self.configurations)
        address = next((str(each["index"]) for each in tables if "index" in each), origin)
        address = address.rstrip("/").removesuffix(".git").lower()
        return CRATES_IO if address.endswith("/rust-lang/crates.io-index") else address

    def _replacements(self, name: str) -> Iterator[tuple[str, str | None]]:
        """Yields each version that `[replace]` names, and the folder that takes its place."""
        workspace = self.root_package.workspace
        for specification, entry in table_at(workspace.table, "replace").items():
            *_, package, version = ["", *re.split(r"[/#@:]", specification)]
            if package == name:
                path = table_at(entry).get("path")
                yield version, joined(workspace.path.parent, path) if path else None

    def _fetched_folder(self, locked: Locked) -> str | None:
        if not locked.source:
            return None
        for folder in self._vendor_folders():
            for name in (f"{locked.name}-{locked.version}", locked.name):
                package = manifests.package_in(self._snapshot, str(folder / name))
                if package and (package.name, package.version) == locked[:2]:
                    return package.folder
        home = manifests.tool_home(self._snapshot, "CARGO_HOME", ".cargo")
        if locked.source.startswith("git+"):
            return _git_folder(self._snapshot, home, locked.name, locked.source.rpartition("#")[2])
        return _registry_folder(self._snapshot, home, locked)

    def _vendor_folders(self) -> Iterator[Path]:
        sources = [
            (name, table_at(source), file.path.parent.parent)
            for file in self.configurations
            for name, source in table_at(file.table, "source").items()
        ]
        in_use = {name for _, source, _ in sources for name in strings(source.get("replace-with"))}
        for name, source, base in sources:
            if name in in_use:
                yield from (base / each for each in strings(source.get("directory")))


def _fits(version: str, dependency: Dependency) -> bool:
    return not dependency.requirement or satisfies(version, dependency.requirement)


@derived(8)
def _read_lock(snapshot: Snapshot, path: str) -> dict[str, list[Locked]]:
    file = manifests.read_toml(snapshot, path)
    entries: dict[str, list[Locked]] = {}
    for entry in map(table_at, manifests.list_of(file.table.get("package")) if file else ()):
        name, version, source, checksum = (str(entry.get(key, "")) for key in Locked._fields[:4])
        needed, replacement = tuple(strings(entry.get("dependencies"))), str(entry.get("replace"))
        locked = Locked(name, version, source, checksum, needed, replacement * ("replace" in entry))
        entries.setdefault(name, []).append(locked)
    return entries


@derived(2048)
def _registry_folder(snapshot: Snapshot, home: Path, locked: Locked) -> str | None:
    """Returns where Cargo unpacked the crate. The checksum tells two registries' apart."""
    name, unverified = f"{locked.name}-{locked.version}", []
    for registry in _subfolders(snapshot, home / "registry" / "src"):
        if snapshot.is_file(str(registry / name / manifests.MANIFEST)):
            path = home / "registry" / "cache" / registry.name / f"{name}.crate"
            archive = snapshot.read(str(path), _MAX_ARCHIVE_BYTES) if locked.checksum else None
            if archive is None:
                unverified.append(str(registry / name))
            elif sha256(archive).hexdigest() == locked.checksum:
                return str(registry / name)
    return unverified[0] if len(unverified) == 1 else None


@derived(256)
def _git_folder(snapshot: Snapshot, home: Path, name: str, commit: str) -> str | None:
    """Returns the package's folder in the checkout, which is named after its commit."""
    folders = [
        checkout
        for repository in _subfolders(snapshot, home / "git" / "checkouts")
        for checkout in _subfolders(snapshot, repository)
        if commit.startswith(checkout.name)
    ]
    return _package_below(snapshot, tuple(folders), name)


@derived(256)
def _package_below(snapshot: Snapshot, roots: tuple[Path, ...], name: str) -> str | None:
    folders = list(roots)
    for folder in folders:
        package = manifests.package_in(snapshot, str(folder))
        if package and package.name == name:
            return package.folder
        if len(folders) < _MAX_CHECKOUT_FOLDERS:
            below = _subfolders(snapshot, folder)
            folders += (f for f in below if not f.name.startswith(".") and f.name != "target")
    return None


def _subfolders(snapshot: Snapshot, folder: Path) -> list[Path]:
    entries = snapshot.entries(str(folder), ()) or ()
    return [folder / each.name for each in entries if each.kind is Kind.FOLDER]
