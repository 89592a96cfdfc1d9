"""Chooses a configuration for each package of a dub project, by dub's process of elimination."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from abi_lsp.languages.d.dub_packages import Package, Project
from abi_lsp.languages.d.recipes import listed

DubPlatform = tuple[Sequence[str], ...]  # The names of its system, its processor and its compiler.
_Choice = tuple[str, str]  # A package and one of its configurations.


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
    users = {name: [user for user in needs if name in needs[user]] for name in packages}
    try:
        lowest_first = list(TopologicalSorter(needs).static_order())
    except CycleError:
        return None
    # For each choice that is left, the choices that it accepts for each of its dependencies.
    accepted: dict[_Choice, dict[str, list[str]]] = {}
    for name in lowest_first:
        package, is_root = packages[name], name == project.root.name
        usable = usable_configurations(package, platform, is_root=False)
        for configuration in [root_configuration] if is_root else usable:
            asked = package.named("subConfigurations", *package.tables(configuration))
            accepted[name, configuration] = {
                other: [c for p, c in accepted if p == other and asked.get(other, c) == c]
                for other in needs[name]
            }

    def is_viable(name: str, configuration: str) -> bool:
        own = accepted[name, configuration].items()
        wanting = {
            p for (p, _), wanted in accepted.items() if configuration in wanted.get(name, ())
        }
        is_served = all(any((other, c) in accepted for c in wanted) for other, wanted in own)
        return is_served and wanting.issuperset(users[name])

    order = _depth_first(project.root.name, needs)
    while True:
        surplus = [choice for choice in accepted if not is_viable(*choice)]
        for name in () if surplus else order:
            if surplus := [choice for choice in accepted if choice[0] == name][1:]:
                break
        if not surplus:
            chosen = dict(accepted.keys())
            return chosen if len(chosen) == len(packages) else None
        for choice in surplus:
            del accepted[choice]


def _depth_first(root: str, needs: dict[str, list[str]]) -> list[str]:
    found: dict[str, None] = {}
    pending = [root]
    while pending:
        if (name := pending.pop()) not in found:
            found[name] = None
            pending += reversed(needs[name])
    return list(found)
