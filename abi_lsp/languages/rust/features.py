"""Works out which Cargo features a build turns on. None stands for "cannot tell"."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from abi_lsp.languages.packages import table_at
from abi_lsp.languages.rust import libraries
from abi_lsp.languages.rust.dependencies import DependencyGraph, Source
from abi_lsp.languages.rust.manifests import Dependency, Package

ANY_OTHER = "*"  # Present if a package that was not read may turn on more.
Features = dict[str, bool | None]
PlatformTest = Callable[[str], bool | None]


def enabled_features(
    graph: DependencyGraph, name: str, chosen: Iterable[str], fits: PlatformTest
) -> dict[Source, Features]:
    """Returns the features of each package of that name, in a default build with `chosen`."""
    enabled: dict[Source, Features] = {}
    pending = [_Request(graph.root, each, True) for each in (_ITSELF, "default", *chosen)]
    weak: dict[tuple[Source, str], list[_Request]] = {}  # Each waits for an optional dependency.
    is_for_root = name == graph.root.name
    users = set() if is_for_root else graph.locked_users(name)
    root = graph.package(graph.root)
    unifies_build_tools = root is not None and _has_first_resolver(root)
    is_incomplete = False

    def passed_on(request: _Request, dependency: Dependency, wanted: str) -> Iterator[_Request]:
        if is_for_root or (dependency.is_for_build_script and not unifies_build_tools):
            return
        source = graph.resolve(request.source, dependency)
        if source.is_fetched and source.name != name and source.locked not in users:
            return  # Most of a large build has no bearing on the package.
        package = graph.package(source)
        if package and package.is_macro_crate and not unifies_build_tools:
            return
        is_certain = request.is_certain and not dependency.is_for_build_script
        is_certain &= not dependency.platform or bool(fits(dependency.platform))
        for feature in (_ITSELF, wanted, *dependency.features):
            yield _Request(source, feature, is_certain)

    while pending:
        request = source, feature, is_certain = pending.pop()
        known = enabled.setdefault(source, {})
        if feature in known and (known[feature] or not is_certain):
            continue
        known[feature] = is_certain or None
        package = graph.package(source)
        if not package or (package.problems and not package.name):
            if source.name != name:
                is_incomplete |= not libraries.is_known(source.name)
            elif package:
                known[ANY_OTHER] = None
            continue
        is_incomplete |= bool(package.problems) and not is_for_root
        key, slash, wanted = feature.removeprefix("dep:").partition("/")
        named = [each for each in package.dependencies if each.key == key.rstrip("?")]
        implied: list[str] = []
        if feature == _ITSELF:
            implied = [f"dep:{each.key}" for each in package.dependencies if not each.is_optional]
        elif key.endswith("?"):
            needed = f"dep:{key[:-1]}"
            weak.setdefault((source, needed), []).append(request)
            if needed in known:
                sure = request._replace(is_certain=is_certain and bool(known[needed]))
                pending += (each for d in named for each in passed_on(sure, d, wanted))
        elif slash or feature.startswith("dep:"):
            pending += (each for d in named for each in passed_on(request, d, wanted))
            for waiting in weak.get((source, feature), ()):
                sure = request._replace(is_certain=is_certain and waiting.is_certain)
                later = waiting.feature.partition("/")[2]
                pending += (each for d in named for each in passed_on(sure, d, later))
            if slash:
                implied = [f"dep:{key}"]
                if any(each.is_optional for each in named) and _has_own_feature(package, key):
                    implied.append(key)
        else:
            implied = package.features.get(feature, [f"dep:{feature}"])
        pending += (request._replace(feature=each) for each in implied)
    doubt: Features = {ANY_OTHER: None} if is_incomplete else {}
    return {source: found | doubt for source, found in enabled.items() if source.name == name}


class _Request(NamedTuple):
    source: Source
    feature: str  # Or `dep:name`, `name/feature` or `name?/feature`, as in a manifest.
    is_certain: bool


_ITSELF = ""


def _has_own_feature(package: Package, key: str) -> bool:
    """Returns whether an optional dependency is a feature too. Any `dep:` for it ends that."""
    is_hidden = any(f"dep:{key}" in entries for entries in package.features.values())
    return key in package.features or not is_hidden


def _has_first_resolver(root: Package) -> bool:
    table = root.workspace.table
    package, workspace = table_at(table, "package"), table_at(table, "workspace")
    edition = package.get("edition", "2015")
    if isinstance(edition, dict):
        edition = table_at(workspace, "package").get("edition")
    default = "1" if edition in ("2015", "2018") else "2"
    return bool(workspace.get("resolver", package.get("resolver", default)) == "1")
