"""Works out which Cargo features a build turns on, by following Cargo's feature resolver."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from abi_lsp.languages.packages import table_at
from abi_lsp.languages.rust import libraries
from abi_lsp.languages.rust.dependencies import DependencyGraph, Source
from abi_lsp.languages.rust.manifests import Dependency, Package, Purpose
from abi_lsp.languages.rust.platforms import Platform

ANY_OTHER = "*"  # Present if a package that was not read may turn on more.
Features = dict[str, bool | None]  # None stands for "cannot tell".


class FeatureBuild(NamedTuple):
    """A `cargo build` of the graph's root package."""

    graph: DependencyGraph
    target: Platform
    host: Platform
    has_dev_units: bool = False  # It is of an example, a test or a benchmark.


def enabled_features(
    build: FeatureBuild, name: str, chosen: Iterable[str]
) -> dict[Source, Features]:
    """Returns the features of each package of that name, with the default ones and `chosen`."""
    wanted = (_ITSELF, "default", *chosen)
    surely, possibly = (_Resolver(build, name, is_generous=each) for each in (False, True))
    surely.activate(wanted)
    possibly.activate(wanted)
    doubt: Features = {ANY_OTHER: None} if possibly.is_incomplete else {}
    return {
        source: {each: each in surely.enabled.get(source, ()) or None for each in features} | doubt
        for source, features in possibly.enabled.items()
        if source.name == name
    }


_ITSELF = ""  # Stands for the package, whatever its features.
_Request = tuple[Source, str]  # A feature, `dep:name`, `name/feature` or `name?/feature`.


class _Resolver:
    def __init__(self, build: FeatureBuild, name: str, *, is_generous: bool) -> None:
        """With `is_generous`, whatever cannot be decided is taken to apply."""
        self.enabled: dict[Source, set[str]] = {}
        self._build, self._graph = build, build.graph
        self._name = name
        self._is_generous = is_generous
        self._weak: dict[_Request, list[str]] = {}  # Features that wait for a `dep:name`.
        unstable = {
            key for f in self._graph.configurations for key in table_at(f.table, "unstable")
        }
        self.is_incomplete = "feature-unification" in unstable
        self._unifies_all = _has_first_resolver(self._graph.root_package) and (
            is_generous or "features" not in unstable
        )

    def activate(self, features: Iterable[str]) -> None:
        pending = [(self._graph.root, each) for each in features]
        while pending:
            source, feature = pending.pop()
            known = self.enabled.setdefault(source, set())
            if feature in known:
                continue
            package = self._graph.package(source)
            if not package or package.problems:
                is_harmless = not package and libraries.is_known(source.name)
                self.is_incomplete |= not is_harmless and (
                    bool(package) or source.name != self._name
                )
            if feature != "default" or not package or feature in package.features:
                known.add(feature)
                pending += self._implied(source, package, feature) if package else ()

    def _implied(self, source: Source, package: Package, feature: str) -> Iterator[_Request]:
        key, slash, wanted = feature.removeprefix("dep:").partition("/")
        if feature and not slash and not feature.startswith("dep:"):
            yield from ((source, each) for each in package.features.get(feature, ()))
            return
        is_weak, key = key.endswith("?"), key.rstrip("?")
        activation = (source, f"dep:{key}")
        for dependency in package.dependencies:
            is_named = dependency.key == key if feature else not dependency.is_optional
            if not is_named or not self._counts(source, dependency):
                continue
            if not slash:
                waiting = self._weak.get(activation, ())
                yield from self._passed_on(source, dependency, *dependency.features, *waiting)
            elif is_weak and dependency.is_optional and activation[1] not in self.enabled[source]:
                self._weak.setdefault(activation, []).append(wanted)
            else:
                if dependency.is_optional and not is_weak:
                    yield activation
                    yield from [(source, key)] * (key in package.features)
                yield from self._passed_on(source, dependency, wanted)

    def _counts(self, user: Source, dependency: Dependency) -> bool:
        build = self._build
        if dependency.purpose is Purpose.DEVELOPMENT:
            if user != self._graph.root or not (self._unifies_all or build.has_dev_units):
                return False
        platform = build.host if dependency.purpose is Purpose.BUILD else build.target
        fits = self._unifies_all or platform.fits(dependency.platform)
        return self._is_generous if fits is None else fits

    def _passed_on(self, user: Source, dependency: Dependency, *features: str) -> list[_Request]:
        graph = self._graph
        if dependency.purpose is Purpose.BUILD and not self._unifies_all:
            return []
        # Only a development dependency can lead back to the root.
        if self._name == graph.root.name and user == graph.root:
            if dependency.purpose is not Purpose.DEVELOPMENT:
                return []
        source = graph.resolve(user, dependency)
        if source.is_fetched and source.name != self._name:
            if source.locked not in graph.locked_users(self._name):
                return []  # Most of a large build has no bearing on the package.
        package = graph.package(source)
        if package and package.is_macro_crate and not self._unifies_all:
            return []
        return [(source, each) for each in (_ITSELF, *features)]


def _has_first_resolver(root: Package) -> bool:
    table = root.workspace.table
    package, workspace = table_at(table, "package"), table_at(table, "workspace")
    edition = package.get("edition", "2015")
    if isinstance(edition, dict):
        edition = table_at(workspace, "package").get("edition")
    default = "1" if edition in ("2015", "2018") else "2"
    return bool(workspace.get("resolver", package.get("resolver", default)) == "1")
