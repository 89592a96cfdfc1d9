"""Finds the module that a file is, and the crates that it can name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Protocol

from abi_lsp.languages.reading import ParseRequest
from abi_lsp.languages.rust import cargo, libraries
from abi_lsp.languages.rust.attributes import Configuration
from abi_lsp.languages.rust.dependencies import DependencyGraph, Source
from abi_lsp.languages.rust.features import ANY_OTHER, FeatureBuild, Features, enabled_features
from abi_lsp.languages.rust.items import INCLUDE, MACRO_CALL, Item, Module
from abi_lsp.languages.rust.kernel_features import gating_features
from abi_lsp.languages.rust.manifests import Dependency, Purpose, identifier
from abi_lsp.languages.rust.parsing import read_tree
from abi_lsp.languages.rust.platforms import ANY_SPIRV, Platform
from abi_lsp.languages.rust.versions import satisfies
from abi_lsp.languages.syntax.trees import SourceTree
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.types import Unresolved

_MAX_INCLUSIONS = 256
_STANDARD_CRATES = ("core", "alloc", "std")
_FETCH = "Run `cargo fetch`, which writes `Cargo.lock` and downloads the source"


class MacroExpander(Protocol):
    failures: dict[Item, str]  # Why each call was not expanded.

    def expand(self, call: Item) -> SourceTree | None: ...


class Files:
    """The source files of one reading. Every path to a file gives the same tree."""

    def __init__(self, snapshot: Snapshot, main: SourceTree) -> None:
        self.snapshot = snapshot
        self.main = main
        self._trees: dict[str, SourceTree | None] = {snapshot.real_path(main.path): main}
        self._inclusions = 0

    def read(self, path: str) -> SourceTree | None:
        real_path = self.snapshot.real_path(path)
        if real_path not in self._trees:
            self._trees[real_path] = read_tree(self.snapshot, real_path)
        return self._trees[real_path]

    def include(self, path: str) -> SourceTree | None:
        """Reads an included file, up to a limit: nested inclusions can double at each level."""
        self._inclusions += 1
        return self.read(path) if self._inclusions <= _MAX_INCLUSIONS else None


class Crate:
    def __init__(
        self,
        name: str,
        path: str,
        tree: SourceTree,
        source: Source | None,
        graph: CrateGraph,
        *,
        is_stand_in: bool = False,
    ) -> None:
        self.name = name
        self.source = source
        self.package = graph.dependencies.package(source) if graph.dependencies and source else None
        self.is_stand_in = is_stand_in
        self.is_library = is_stand_in or bool(source and source.is_fetched)  # Not the user's code.
        self.files, self.macros = graph.files, graph.macros
        self.configuration = Configuration(partial(graph.has_option, self))
        folder = Path(path).parent
        self.root = Module("", self, None, tree, tree.root, folder, folder)
        self.has_known_root = True  # False for a file that no module was found to declare.


class CrateGraph:
    def __init__(
        self,
        files: Files,
        project: cargo.Project,
        request: ParseRequest,
        macros: Callable[[CrateGraph], MacroExpander],
    ) -> None:
        self.files = files
        self.macros = macros(self)
        self.platform = cargo.platform_of(request, project)
        self.obstacle = cargo.build_obstacle(project, self.platform)
        self.dependencies = project.package and DependencyGraph(
            files.snapshot, project.package, project.configurations
        )
        self._project = project
        self._has_dev_units = bool(project.program and project.program.is_for_development)
        self._build = self.dependencies and FeatureBuild(
            self.dependencies, self.platform, Platform(request.toolchain.host), self._has_dev_units
        )
        # Crates are compared by identity, so each is made once.
        self.external, self.stand_in = cache(self._external), cache(self._stand_in)
        self._library_of = cache(self._read_library)
        self._features_of = cache(self._find_features)

    def main_module(self) -> Module:
        main, package = self.files.main, self._project.package
        name = package.crate_name if package else ""
        source = self.dependencies.root if self.dependencies else None
        roots = list(dict.fromkeys(self._possible_roots()))
        real_path = self.files.snapshot.real_path
        own_root = next((root for root in roots if real_path(root) == real_path(main.path)), None)
        for root in () if own_root else roots:
            if tree := self.files.read(root):
                if module := declared_module(Crate(name, root, tree, source, self).root, main):
                    return module
        crate = Crate(name, own_root or main.path, main, source, self)
        is_in_library = package and Path(main.path).is_relative_to(Path(package.library).parent)
        crate.has_known_root = bool(own_root) or not is_in_library or "bin" in Path(main.path).parts
        return crate.root

    def _stand_in(self, name: str) -> Crate | None:
        tree = libraries.stand_in(name)
        return tree and Crate(name, tree.path, tree, None, self, is_stand_in=True)

    def has_option(self, crate: Crate, name: str, value: str | None) -> bool | None:
        """Returns whether a `cfg` option is set, or None if that cannot be told."""
        # A build script or a command line may set any other.
        by_cargo = self._has_feature(crate, value) if name == "feature" and value else None
        if by_cargo is False and crate.package:
            script = self.files.snapshot.read(crate.package.build_script) or b""
            by_cargo = None if b"rustc-cfg=feature" in script else False
        return self.platform.has_option(name, value, by_cargo)

    def _has_feature(self, crate: Crate, feature: str) -> bool | None:
        source, gpu_crates = crate.source, self._project.gpu_crates
        if crate.is_stand_in and (crate.name, feature) == ("glam", libraries.SIMD_VECTORS):
            return self._has_simd_vectors()
        if (crate.name, feature) == ("glam", "cuda"):
            if "cuda_std" in gpu_crates or self._features_of("cuda_std"):
                return True
        if crate.is_stand_in:
            versions = list(self._features_of(crate.name).values()) or [{}]
        elif not source or not self.dependencies:
            return None
        elif feature == "gpu" and "gpu_kernel" in gpu_crates and source == self.dependencies.root:
            return True  # How amdgpu-rs builds the device's copy of a crate.
        else:
            versions = [self._features_of(source.name).get(source, {ANY_OTHER: None})]
        answers = {each.get(feature, each.get(ANY_OTHER, False)) for each in versions}
        return answers.pop() if len(answers) == 1 else None

    @cached_property
    def glam_versions(self) -> list[str]:
        return self.dependencies.locked_versions("glam") if self.dependencies else []

    def _has_simd_vectors(self) -> bool | None:
        """Returns whether glam is older than 0.30.8, and so has `repr(simd)` on SPIR-V."""
        if not self.platform.triple.startswith(ANY_SPIRV):
            return False
        answers = {satisfies(each, "<0.30.8") for each in self.glam_versions} or {False}
        return answers.pop() if len(answers) == 1 else None

    @cached_property
    def added_features(self) -> tuple[str, ...]:
        """The features that the file's kernels need, and a default build lacks."""
        build, program = self._build, self._project.program
        gates = (*gating_features(self.files.main), *(program.required_features if program else ()))
        if not build or not gates:
            return ()
        default = enabled_features(build, build.graph.root.name, ())[build.graph.root]
        return tuple(name for name in dict.fromkeys(gates) if name not in default)

    def _find_features(self, name: str) -> dict[Source, Features]:
        return enabled_features(self._build, name, self.added_features) if self._build else {}

    def _external(self, name: str, user: Crate) -> Crate | Unresolved | None:
        """Returns the crate that `user` knows by that name, or None if there is none."""
        graph, package, source = self.dependencies, user.package, user.source
        if not graph or not package or not source or name in _STANDARD_CRATES:
            return self.stand_in(name)
        purposes = [Purpose.NORMAL]
        purposes += [Purpose.DEVELOPMENT] * (self._has_dev_units and source == graph.root)
        usable = [each for each in package.dependencies if each.purpose in purposes]
        listed = [each for each in usable if identifier(each.key) == name]
        listed = [each for each in listed if self._crate_name(graph, source, each) == name]
        if not listed and name == package.crate_name and not libraries.is_known(name):
            return self._library_of(source)
        if not listed:
            listed = [each for each in usable if self._crate_name(graph, source, each) == name]
        if len(listed) > 1:
            listed = [d for d in listed if self.platform.fits(d.platform) is not False] or listed
        found = {graph.resolve(source, each) for each in listed}
        if not found:
            return self.stand_in(name)
        if len(found) > 1:
            return Unresolved(f"the crate `{name}` has several sources in `Cargo.toml`")
        (dependency,) = found
        real = identifier(dependency.name)
        # The GPU crates rest on macros and traits, so their source is of no use here.
        is_published = dependency.is_fetched and (not dependency.is_fork or real.startswith("cust"))
        if real in cargo.GPU_CRATES or (is_published and libraries.is_known(real)):
            return self.stand_in(real)
        remedy = _FETCH if dependency.is_fetched else "Check its `path` in `Cargo.toml`"
        missing = Unresolved(f"the source of the crate `{name}` was not found", remedy)
        return self._library_of(dependency) or missing

    def _read_library(self, source: Source) -> Crate | None:
        package = self.dependencies.package(source) if self.dependencies else None
        tree = self.files.read(package.library) if package else None
        return package and tree and Crate(package.crate_name, package.library, tree, source, self)

    @staticmethod
    def _crate_name(graph: DependencyGraph, user: Source, dependency: Dependency) -> str:
        """Returns the key of a renamed dependency, and otherwise the name of its library."""
        package = None if dependency.is_renamed else graph.package(graph.resolve(user, dependency))
        return (package and package.crate_name) or identifier(dependency.key)

    def _possible_roots(self) -> Iterator[str]:
        package, file = self._project.package, Path(self.files.main.path)
        if package:
            yield from (package.library, *(each.path for each in package.programs))
        for folder in file.parents:
            yield from (str(folder / name) for name in ("lib.rs", "main.rs"))
            if folder.name == "src" or (package and str(folder) == package.folder):
                break


def declared_module(root: Module, tree: SourceTree) -> Module | None:
    """Returns the module that is the file, looking first along the file's own path."""
    steps = set(Path(tree.path).with_suffix("").parts)
    for is_thorough in (False, True):
        modules, files = [root], set()
        for module in modules:
            if module.tree is tree:
                return module
            for item in module.items:
                is_on_the_way = item.kind == "mod_item" and item.name in steps
                is_wanted = is_on_the_way or (is_thorough and item.kind in ("mod_item", INCLUDE))
                is_wanted |= item.kind == MACRO_CALL
                if is_wanted and (child := item.contents):
                    if (
                        child.tree is module.tree
                        or child.is_expansion
                        or child.tree.path not in files
                    ):
                        files.add(child.tree.path)
                        modules.append(child)
    return None
