"""dub's packages and sub-packages, and where it finds those that a package depends on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from abi_lsp.languages.d.recipes import listed, read_recipe, recipe_in
from abi_lsp.languages.packages import Manifest, Table, joined, table_at
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

MAX_PACKAGES = 200


@dataclass(eq=False)
class Package:
    name: str  # As `base:sub` for a sub-package.
    recipe: Manifest  # With the folders and configurations that dub supplies.
    configurations: dict[str, Table]
    family: dict[str, Package] = field(repr=False)  # The base package, then its sub-packages.

    @property
    def folder(self) -> Path:
        return self.recipe.path.parent

    def tables(self, configuration: str) -> tuple[Table, Table]:
        return self.recipe.table, self.configurations.get(configuration, {})

    def named(self, key: str, *tables: Table) -> Table:
        """Returns the entries of a table that is keyed by package, under their full names."""
        base = self.name.partition(":")[0]
        entries = (entry for table in tables for entry in table_at(table, key).items())
        return {base * name.startswith(":") + name: value for name, value in entries}

    def target_type(self, configuration: str) -> object:
        own, chosen = self.tables(configuration)
        return chosen.get("targetType", own.get("targetType"))

    @cached_property
    def all_dependencies(self) -> Table:
        """Those of every configuration. One that is optional in only some is not optional."""
        tables = (*self.configurations.values(), self.recipe.table)
        entries = [entry for table in tables for entry in self.named("dependencies", table).items()]
        return dict(sorted(entries, key=lambda entry: not table_at(entry[1]).get("optional")))


@derived(2 * MAX_PACKAGES)
def family_in(snapshot: Snapshot, folder: Path) -> dict[str, Package]:
    """Returns the folder's package and its sub-packages by name, or nothing without a recipe."""
    family: dict[str, Package] = {}
    if base := recipe_in(snapshot, folder):
        name = str(base.table.get("name", ""))
        family[name] = _package(snapshot, name, base, family)
        for entry in listed(base.table.get("subPackages"))[:MAX_PACKAGES]:
            inline = base._replace(table=table_at(entry))
            is_path = isinstance(entry, str)
            if recipe := recipe_in(snapshot, Path(joined(folder, entry))) if is_path else inline:
                full = f"{name}:{recipe.table.get('name', '')}"
                family[full] = _package(snapshot, full, recipe, family)
    return family


class Project:
    """A root package with all that it depends on, in any configuration."""

    def __init__(self, snapshot: Snapshot, root: Package) -> None:
        self.root = root
        self.packages = {root.name: root}
        self.missing: list[str] = []
        self._snapshot = snapshot
        self._selections = _selections(snapshot, root.folder)
        self._families = {root.name.partition(":")[0]: root.family}
        # Depth first, as in dub: an optional sub-package counts if its base is already loaded.
        pending = [(root, name) for name in sorted(root.all_dependencies, reverse=True)]
        while pending:
            user, name = pending.pop()
            if name not in self.packages:
                if found := self._find(user, name, user.all_dependencies[name]):
                    self.packages[name] = found
                    pending += ((found, n) for n in sorted(found.all_dependencies, reverse=True))

    def _find(self, user: Package, name: str, wanted: object) -> Package | None:
        base, settings = name.partition(":")[0], table_at(wanted)
        if not self._families.get(base):
            if self._selections and base in table_at(self._selections.table, "versions"):
                wanted, folder = self._selections.table["versions"][base], self._selections.path
            elif settings.get("optional") and (self._selections or not settings.get("default")):
                return None
            else:
                # Which of the versions in a range dub would choose, only its registry knows.
                wanted = settings if {"path", "repository"} & set(settings) else None
                folder = user.recipe.path
            folders = self._folders(base, wanted, folder.parent)
            families = (family_in(self._snapshot, each) for each in folders)
            self._families[base] = next(filter(None, families), {})
        found = self._families[base].get(name) if len(self.packages) < MAX_PACKAGES else None
        self.missing += [name] * (not found)
        return found

    def _folders(self, name: str, choice: object, origin: Path) -> Iterator[Path]:
        if "path" in table_at(choice):
            yield Path(joined(origin, table_at(choice)["path"]))
        elif isinstance(version := table_at(choice).get("version", choice), str):
            for cache in (self.root.folder / ".dub", _user_folder(self._snapshot)):
                cache /= "packages"
                local = read_recipe(self._snapshot, cache / "local-packages.json")
                for entry in map(table_at, listed(local and local.table.get("list"))):
                    if (entry.get("name"), entry.get("version")) == (name, version):
                        yield Path(joined(cache, entry.get("path")))
                yield Path(joined(cache, f"{name}/{version}/{name}"))
                older = version.lstrip("~").replace("+", "_")  # How dub named them before 1.33.
                yield Path(joined(cache, f"{name}-{older}/{name}"))


def _package(
    snapshot: Snapshot, name: str, recipe: Manifest, family: dict[str, Package]
) -> Package:
    folder = recipe.path.parent
    usual = [each for each in ("source", "src") if snapshot.is_folder(str(folder / each))]
    table = {"sourcePaths": usual, "importPaths": usual} | recipe.table
    written = map(table_at, listed(table.get("configurations")))
    configurations = {str(each.get("name")): each for each in written}
    if not configurations and table.get("targetType", "autodetect") == "autodetect":
        stems = ("app", "main", f"{table.get('name')}/main", f"{table.get('name')}/app")
        files = (
            f"{each}/{stem}.d" for each in listed(table["sourcePaths"])[::-1] for stem in stems
        )
        if main := next((f for f in files if snapshot.is_file(joined(folder, f))), None):
            configurations["application"] = {"targetType": "executable"}
            configurations["library"] = {"excludedSourceFiles": [main]}
    return Package(name, recipe._replace(table=table), configurations or {"": {}}, family)


def _selections(snapshot: Snapshot, root: Path) -> Manifest | None:
    for folder in (root, *root.parents):
        if file := read_recipe(snapshot, folder / "dub.selections.json"):
            return file if folder == root or file.table.get("inheritable") else None
    return None


def _user_folder(snapshot: Snapshot) -> Path:
    if home := snapshot.variable("DUB_HOME"):
        return Path(home)
    if above := snapshot.variable("DPATH") or (
        os.name == "nt" and snapshot.variable("LOCALAPPDATA")
    ):
        return Path(above, "dub")
    return Path(snapshot.variable("HOME") or Path.home(), ".dub")
