"""Finds the source of each dependency: by its path, or by `Cargo.lock` in Cargo's own folders."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.packages import Manifest, joined, table_at
from abi_lsp.languages.rust import manifests
from abi_lsp.languages.rust.manifests import Dependency, Package, strings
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


class Source(NamedTuple):
    """One package of a build, and where it is."""

    name: str
    folder: str | None  # None if it was not found.
    locked: Locked | None
    is_fetched: bool  # It comes from a registry or git, and is not the user's to change.


class DependencyGraph:
    def __init__(
        self, snapshot: Snapshot, root: Package, configurations: Sequence[Manifest]
    ) -> None:
        self._snapshot = snapshot
        self._root = root
        self._configurations = configurations
        self.resolve = cache(self._resolve)
        self.root = Source(root.name, root.folder, None, False)

    def package(self, source: Source) -> Package | None:
        return manifests.package_in(self._snapshot, source.folder) if source.folder else None

    def locked_users(self, name: str) -> set[Locked]:
        """Returns the entries that depend on a package of that name, directly or not."""
        direct = (user for each in self._lock.get(name, ()) for user in self._direct_users[each])
        return set(reachable(direct, self._direct_users.__getitem__))

    def _resolve(self, user: Source, dependency: Dependency) -> Source:
        name = dependency.package
        if dependency.folder and not user.is_fetched:
            return Source(name, dependency.folder, None, False)
        owner = user.locked or self._entry_of_local(user)
        fitting = [
            each
            for each in (self._entries_needed_by(owner) if owner else ())
            if each.name == name and satisfies(each.version, dependency.requirement)
        ]
        if len(fitting) > 1:
            fitting = [e for e in fitting if e.source.startswith("git+") == dependency.is_from_git]
        locked = fitting[0] if len(fitting) == 1 else None
        if not dependency.folder and not (locked and locked.source):
            if patch := self._patch_for(dependency):
                return Source(name, patch, None, False)
        folder = dependency.folder or (self._fetched_folder(locked) if locked else None)
        return Source(name, folder, locked, True)

    @cached_property
    def _lock(self) -> dict[str, list[Locked]]:
        return _read_lock(self._snapshot, str(self._root.workspace.path.with_name("Cargo.lock")))

    @cached_property
    def _direct_users(self) -> dict[Locked, set[Locked]]:
        users = defaultdict(set)
        for user in (entry for entries in self._lock.values() for entry in entries):
            for needed in self._entries_needed_by(user):
                users[needed].add(user)
        return users

    def _entry_of_local(self, source: Source) -> Locked | None:
        package = self.package(source)
        entries = [each for each in self._lock.get(source.name, ()) if not each.source]
        if len(entries) > 1 and package:
            entries = [each for each in entries if each.version == package.version]
        return entries[0] if entries else None

    def _entries_needed_by(self, user: Locked) -> Iterator[Locked]:
        for name, version, source, *_ in (f"{each}  ".split(" ") for each in user.dependencies):
            for entry in self._lock.get(name, ()):
                if version in ("", entry.version) and entry.source.startswith(source.strip("()")):
                    yield entry

    def _patch_for(self, dependency: Dependency) -> str | None:
        files = [(each.table, each.path.parent.parent) for each in self._configurations]
        files.append((self._root.workspace.table, self._root.workspace.path.parent))
        for table, base in files:
            for patches in table_at(table, "patch").values():
                for entry in map(table_at, table_at(patches).values()):
                    for path in strings(entry.get("path")):
                        package = manifests.package_in(self._snapshot, joined(base, path))
                        if package and package.name == dependency.package:
                            if satisfies(package.version, dependency.requirement):
                                return package.folder
        return None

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
            for file in self._configurations
            for name, source in table_at(file.table, "source").items()
        ]
        in_use = {name for _, source, _ in sources for name in strings(source.get("replace-with"))}
        for name, source, base in sources:
            if name in in_use:
                yield from (base / each for each in strings(source.get("directory")))


@derived(8)
def _read_lock(snapshot: Snapshot, path: str) -> dict[str, list[Locked]]:
    file = manifests.read_toml(snapshot, path)
    entries: dict[str, list[Locked]] = {}
    for entry in map(table_at, manifests.list_of(file.table.get("package")) if file else ()):
        name, version, source, checksum = (str(entry.get(key, "")) for key in Locked._fields[:4])
        if "replace" not in entry:
            needed = tuple(strings(entry.get("dependencies")))
            entries.setdefault(name, []).append(Locked(name, version, source, checksum, needed))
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
    for folder in folders:
        package = manifests.package_in(snapshot, str(folder))
        if package and package.name == name:
            return package.folder
        if len(folders) < _MAX_CHECKOUT_FOLDERS:
            folders += (f for f in _subfolders(snapshot, folder) if not f.name.startswith("."))
    return None


def _subfolders(snapshot: Snapshot, folder: Path) -> list[Path]:
    entries = snapshot.entries(str(folder), ()) or ()
    return [folder / each.name for each in entries if each.kind is Kind.FOLDER]
