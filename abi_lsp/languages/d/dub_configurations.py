"""Chooses a configuration for each package of a dub project, by dub's process of elimination."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import islice

from abi_lsp.languages.d.dub_packages import Package, Project
from abi_lsp.languages.d.recipes import listed
from abi_lsp.languages.packages import Table

DubPlatform = tuple[Sequence[str], ...]  # The names of its system, its processor and its compiler.


def dub_platform(host: str) -> DubPlatform:
    is_windows, processor = "windows" in host, host.partition("-")[0]
    processors = {"x86_64": ["x86_64"], "aarch64": ["aarch64"]}.get(processor)
    if not processors:
        is_arm = processor.startswith("arm")
        processors = ["arm", "arm_hardfloat"] if is_arm else ["x86", *["x86_mscoff"] * is_windows]
    return ["windows"] if is_windows else ["linux", "posix"], processors, ["ldc"]


def fits_platform(suffix: str, platform: DubPlatform) -> bool:
    """Returns whether a suffix such as `linux-x86_64-ldc` applies. Its parts come in that order."""
    parts = suffix.split("-") if suffix else []
    for names in platform:
        parts = parts[1:] if parts and parts[0] in names else parts
    return not parts


def usable_configurations(package: Package, platform: DubPlatform, *, is_root: bool) -> list[str]:
    fitting = [
        name
        for name, table in package.configurations.items()
        if any(
            fits_platform(str(each), platform) for each in listed(table.get("platforms")) or [""]
        )
    ]
    libraries = [name for name in fitting if package.target_type(name) != "executable"]
    return (fitting if is_root else libraries or fitting) or [""]


def choose_configurations(
    project: Project, root_configuration: str, platform: DubPlatform
) -> dict[str, str] | None:
    """Returns each package's configuration, or None if they conflict or form a cycle."""
    packages = project.packages
    needs = {name: sorted(packages.keys() & p.all_dependencies) for name, p in packages.items()}
    users: dict[str, list[str]] = {name: [] for name in packages}
    for user, needed in needs.items():
        for name in needed:
            users[name].append(user)
    try:
        lowest_first = list(TopologicalSorter(needs).static_order())
    except CycleError:
        return None
    # For each package, the configurations that are left, each with its `subConfigurations`.
    left: dict[str, dict[str, Table]] = {}
    for name in lowest_first:
        package = packages[name]
        usable = usable_configurations(package, platform, is_root=False)
        left[name] = {
            each: package.named("subConfigurations", *package.tables(each))
            for each in ([root_configuration] if package is project.root else usable)
        }

    def is_viable(name: str, configuration: str) -> bool:
        def accepts(asked: Table, other: str, choice: str) -> bool:
            return bool(asked.get(other, choice) == choice)

        own = left[name][configuration]
        is_served = all(any(accepts(own, n, c) for c in left[n]) for n in needs[name])
        return is_served and all(
            any(accepts(asked, name, configuration) for asked in left[user].values())
            for user in users[name]
        )

    def eliminate(pending: list[str]) -> None:
        for name in pending:
            viable = {each: asked for each, asked in left[name].items() if is_viable(name, each)}
            if len(viable) < len(left[name]):
                left[name] = viable
                pending += (*needs[name], *users[name])

    eliminate(lowest_first)
    for name in _depth_first(project.root.name, needs):
        if len(left[name]) > 1:
            left[name] = dict(islice(left[name].items(), 1))
            eliminate([*needs[name], *users[name]])
    return {name: next(iter(left[name])) for name in left} if all(left.values()) else None


def _depth_first(root: str, needs: dict[str, list[str]]) -> list[str]:
    found: dict[str, None] = {}
    pending = [root]
    while pending:
        if (name := pending.pop()) not in found:
            found[name] = None
            pending += reversed(needs[name])
    return list(found)
