"""Finds the dub builds that compile a file, and what they agree on. Nothing is run."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.d.dub_configurations import (
    choose_configurations,
    dub_platform,
    usable_configurations,
)
from abi_lsp.languages.d.dub_packages import Package, Project, family_in
from abi_lsp.languages.d.dub_targets import Settings, flags_for_file
from abi_lsp.languages.d.ldc_flags import LdcFlags, sort_flags
from abi_lsp.languages.packages import table_at
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import Target

_MAX_CONFIGURATIONS = 32
_MAX_ROOTS = 16


class DubBuild(NamedTuple):
    """The ways in which dub compiles one file."""

    recipe: str = ""
    ways: tuple[LdcFlags, ...] = (LdcFlags(),)  # One for each root package and build type.
    configuration: str = ""  # Of the first root package, if it had a choice.
    gap: str = ""  # Why any other `version` may be set too.

    def with_flags(self, words: Sequence[str]) -> "DubBuild":
        ways = (sort_flags(words, Path(), deepcopy(way)) for way in self.ways)
        return self._replace(ways=tuple(ways))


class DubBuilds(NamedTuple):
    """For each package that may be built with the file in it, one for each configuration."""

    by_root: tuple[tuple[DubBuild, ...], ...] = ()
    problems: tuple[str, ...] = ()

    def for_target(self, target: Target) -> DubBuild:
        """Joins each root's first build that names the target, or else any GPU, or else none."""
        tests: tuple[Callable[[LdcFlags], object], ...] = (
            lambda way: target in way.targets.values(),
            lambda way: way.targets,
            lambda _: True,
        )
        for is_wanted in tests:
            fitting = (
                (b for b in builds if any(map(is_wanted, b.ways))) for builds in self.by_root
            )
            if found := list(filter(None, (next(each, None) for each in fitting))):
                ways = tuple(way for each in found for way in each.ways if is_wanted(way))
                return found[0]._replace(ways=ways, gap=max(each.gap for each in found))
        return DubBuild()


@derived(64)
def builds_of(snapshot: Snapshot, path: str, host: str) -> DubBuilds:
    above = (family_in(snapshot, folder).values() for folder in Path(path).parents)
    # A sub-package with a folder of its own is not the package that the folder alone would be.
    roots: dict[tuple[Path, str], Package] = {}
    for package in (package for family in above for package in family):
        roots[package.recipe.path, str(package.recipe.table.get("name"))] = package
    if not roots:
        return DubBuilds()
    platform = dub_platform(host)
    projects = [Settings(snapshot, Project(snapshot, root), platform) for root in roots.values()]
    smallest_first = sorted(projects, key=lambda each: len(each.project.packages))
    builds = filter(None, (_builds(each, path) for each in smallest_first))
    nearest = projects[0].project.root
    unbuilt = DubBuild(str(nearest.recipe.path), gap=f"dub finds no way to build `{nearest.name}`")
    # A file that is only imported is read as its nearest package would read it.
    found = list(islice(builds, _MAX_ROOTS)) or [_builds(projects[0], None) or [unbuilt]]
    gap = _unreadable(list(roots.values()))
    if next(builds, None):
        gap = f"more than {_MAX_ROOTS} packages build it"
    return DubBuilds(
        tuple(tuple(each._replace(gap=each.gap or gap) for each in own) for own in found),
        tuple(dict.fromkeys(filter(None, (each.recipe.problem for each in roots.values())))),
    )


def _builds(settings: Settings, path: str | None) -> list[DubBuild]:
    """Returns the root's default build and those that name a GPU, if they compile the file."""
    project, root = settings.project, settings.project.root
    owners = [
        (name, configuration)
        for name, package in project.packages.items()
        for configuration in (*package.configurations, "")
        if (settings.compiles(package, configuration, path) if path else package is root)
    ]
    gap = _unreadable(list(project.packages.values()))
    if project.missing:
        gap = f"the dub package `{project.missing[0]}` was not found"
    usable = usable_configurations(root, settings.platform, is_root=True) if owners else []
    has_choice = len(usable) > 1 and "configurations" in root.recipe.table
    builds = []
    for configuration in usable[:_MAX_CONFIGURATIONS]:
        # A source library is compiled only as part of another package.
        if path and root.target_type(configuration) == "sourceLibrary":
            continue
        if chosen := choose_configurations(project, configuration, settings.platform):
            ways = tuple(
                sort_flags(flags + added, root.folder)
                for flags in flags_for_file(settings, chosen, owners)
                for added in _build_types(settings)
            )
            builds.append(DubBuild(str(root.recipe.path), ways, configuration * has_choice, gap))
    is_own = any(name == root.name for name, _ in owners)
    return [
        each
        for each in builds
        if each.ways and (is_own or each is builds[0] or any(way.targets for way in each.ways))
    ]


def _build_types(settings: Settings) -> Iterator[list[str]]:
    """Yields the flags that each build type adds, except for those that only run tests."""
    root = settings.project.root
    added = (settings.snapshot.variable("DFLAGS") or "").split()
    written = table_at(root.recipe.table, "buildTypes")
    for name in dict.fromkeys(("debug", "release", *written)):
        flags = settings.flags(root, [table_at(written, name)])
        if not name.startswith("unittest") or sort_flags(flags, root.folder).targets:
            yield flags + added


def _unreadable(packages: list[Package]) -> str:
    broken = (each.recipe.path for each in packages if each.recipe.problem)
    return next((f"{path} cannot be read" for path in broken), "")
