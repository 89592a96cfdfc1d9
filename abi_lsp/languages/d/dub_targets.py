"""The settings that one `dub build` gives LDC for a file, as they flow between packages."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.d.dub_configurations import DubPlatform, fits_platform
from abi_lsp.languages.d.dub_packages import Package, Project
from abi_lsp.languages.d.recipes import listed
from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.packages import Table, joined, table_at
from abi_lsp.source.disk import Kind
from abi_lsp.source.snapshot import Snapshot

_MAX_FOLDERS = 1_000
_VARIABLE = re.compile(r"\$(?:\$|(\w+)|\{(\w+)\})")
_FLAGS_OF_OPTIONS = {"unittests": "-unittest", "betterC": "-betterC"}


class Settings(NamedTuple):
    """Reads the settings of a project's packages, for one platform."""

    snapshot: Snapshot
    project: Project
    platform: DubPlatform

    def values(self, package: Package, tables: Sequence[Table], key: str) -> list[str]:
        """Returns a list with its platform's additions. A variable that is not known stays."""

        def expanded(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            return self._variable(package, name) or found[0] if name else "$"

        return [
            _VARIABLE.sub(expanded, value)
            for table in tables
            for written, values in table.items()
            if written.partition("-")[0] == key
            if fits_platform(written.partition("-")[2], self.platform)
            for value in listed(values)
            if isinstance(value, str)
        ]

    def paths(self, package: Package, tables: Sequence[Table], key: str) -> list[str]:
        return [joined(package.folder, each) for each in self.values(package, tables, key)]

    def flags(self, package: Package, tables: Sequence[Table]) -> list[str]:
        """Returns the settings as flags, with versions spelt as DMD does."""
        options = self.values(package, tables, "buildOptions")
        return [
            *(f"-version={name}" for name in self.values(package, tables, "versions")),
            *(f"-debug={name}" for name in self.values(package, tables, "debugVersions")),
            *(flag for option, flag in _FLAGS_OF_OPTIONS.items() if option in options),
            *(f"-I{path}" for path in self.paths(package, tables, "importPaths")),
            *self.values(package, tables, "dflags"),
        ]

    def compiles(self, package: Package, configuration: str, file: str) -> bool:
        """Returns whether the file is among the package's sources."""
        is_source = False
        for table in package.tables(configuration):
            main = [joined(package.folder, table.get("mainSourceFile", ""))]
            folders = self.paths(package, [table], "sourcePaths")
            is_source |= any(map(Path(file).is_relative_to, folders))
            is_source |= _matches(file, main + self.paths(package, [table], "sourceFiles"))
            is_source &= not _matches(file, self.paths(package, [table], "excludedSourceFiles"))
        return is_source

    def has_output(self, package: Package, configuration: str) -> bool:
        """Returns whether it is compiled by itself, and not as part of what depends on it."""
        tables = package.tables(configuration)
        if package.target_type(configuration) in ("sourceLibrary", "none"):
            return False
        if self.values(package, tables, "sourceFiles") or any(
            "mainSourceFile" in t for t in tables
        ):
            return True
        folders = self.paths(package, tables, "sourcePaths")
        for folder in folders:
            for name, kind in self.snapshot.entries(folder, (".d",)) or ():
                if kind is Kind.FILE:
                    return True
                folders += [f"{folder}/{name}"] * (len(folders) < _MAX_FOLDERS)
        return False

    def _variable(self, package: Package, name: str) -> str | None:
        folders = {"PACKAGE_DIR": package, "ROOT_PACKAGE_DIR": self.project.root}
        for each in self.project.packages.values():
            folders.setdefault(f"{each.name.upper().replace('-', '_')}_PACKAGE_DIR", each)
        systems, processors, _ = self.platform
        known = {"ARCH": processors[0], "PLATFORM": systems[0], "PLATFORM_POSIX": systems[-1]}
        if name in folders:
            return str(folders[name].folder)
        return known.get(name) or self.snapshot.variable(name)


def flags_for_file(
    settings: Settings, chosen: dict[str, str], owners: Sequence[tuple[str, str]]
) -> Iterator[list[str]]:
    """Yields the flags of each target that compiles one of the packages and configurations."""
    packages, root = settings.project.packages, settings.project.root.name

    def dependencies(name: str) -> Table:
        package = packages[name]
        named = package.named("dependencies", *package.tables(chosen[name]))
        return {other: named[other] for other in sorted(named) if other in packages}

    active = reachable([root], dependencies)
    built = [n for n in active if n == root or settings.has_output(packages[n], chosen[n])]
    own = {n: settings.flags(packages[n], packages[n].tables(chosen[n])) for n in active}
    parts, needs = {}, {}
    for name in built:
        parts[name] = reachable([name], lambda n: (d for d in dependencies(n) if d not in built))
        needed = (other for part in parts[name] for other in dependencies(part) if other in built)
        takes_programs = packages[name].target_type(chosen[name]) == "none"
        needs[name] = [
            other
            for other in needed
            if takes_programs or packages[other].target_type(chosen[other]) != "executable"
        ]
    needs = {name: needs[name] for name in reachable([root], needs.__getitem__)}
    order = list(TopologicalSorter(needs).static_order())
    # Versions go down to the dependencies first. Then everything goes up to their users.
    inherited: dict[str, dict[str, None]] = {name: {} for name in order}
    for name in reversed(order):
        for other in needs[name]:
            inherited[other] |= dict.fromkeys(filter(_goes_down, (*own[name], *inherited[name])))

    def flags(name: str) -> list[str]:
        below = reachable([name], needs.__getitem__)
        held = dict.fromkeys(part for each in below for part in parts[each])
        return [
            *(flag for part in held for flag in own[part] if part in parts[name] or _goes_up(flag)),
            *(flag for each in below for flag in inherited[each]),
            *("-version=Have_" + re.sub(r"\W", "_", part) for part in held),
        ]

    for name in order:
        if any((part, chosen[part]) in owners for part in parts[name]):
            # The root may force flags on a dependency, and so on all below that.
            forcing = [
                table_at(entry)
                for table in packages[root].tables(chosen[root])
                for other, entry in packages[root].named("dependencies", table).items()
                if other in needs[root] and name in reachable([other], needs.__getitem__)
            ]
            yield flags(name) + settings.values(packages[name], forcing, "dflags")


def _goes_down(flag: str) -> bool:
    """dub knows its settings by DMD's flags. LDC's own are only `dflags` to it."""
    return flag.startswith(("-version=", "-debug="))


def _goes_up(flag: str) -> bool:
    return flag not in _FLAGS_OF_OPTIONS.values()


def _matches(file: str, patterns: Sequence[str]) -> bool:
    """Returns whether one of dub's patterns, in which `*` passes over folders, fits the file."""
    pending = list(patterns)
    for pattern in pending:
        if (choice := re.search(r"\{([^{}]*)\}", pattern)) and len(pending) < _MAX_FOLDERS:
            pending += (pattern.replace(choice[0], each, 1) for each in choice[1].split(","))
    return any(file == each or fnmatchcase(file, each) for each in pending)
