"""Finds the module that a file is, and the crates that it can name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from abi_lsp.languages.rust import cargo, libraries
from abi_lsp.languages.rust.attributes import Configuration
from abi_lsp.languages.rust.gates import gating_features
from abi_lsp.languages.rust.items import INCLUDE, Module
from abi_lsp.languages.rust.parsing import read_tree
from abi_lsp.languages.syntax.trees import SourceTree
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import Family

_MAX_INCLUSIONS = 256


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
        """Files that include each other twice over would otherwise double at every step."""
        self._inclusions += 1
        return self.read(path) if self._inclusions <= _MAX_INCLUSIONS else None


class Crate:
    def __init__(
        self,
        name: str,
        path: str,
        tree: SourceTree,
        package: cargo.Package | None,
        graph: CrateGraph,
        *,
        is_stand_in: bool = False,
    ) -> None:
        self.name = name
        self.package = package
        self.is_stand_in = is_stand_in
        self.files = graph.files
        self.configuration = Configuration(graph.family, graph.features(name, is_stand_in))
        folder = Path(path).parent
        self.root = Module("", self, None, tree, tree.root, folder, folder)
        self.has_known_root = True  # False for a file that no module was found to declare.


class CrateGraph:
    def __init__(self, files: Files, project: cargo.Project, family: Family) -> None:
        self.files = files
        self.family = family
        self._project = project
        self._crates: dict[str, Crate | None] = {}  # By folder, or by a stand-in's name.

    def main_module(self) -> Module:
        main, package = self.files.main, self._project.package
        name = package.name if package else ""
        roots = list(dict.fromkeys(self._possible_roots()))
        real_path = self.files.snapshot.real_path
        own_root = next((root for root in roots if real_path(root) == real_path(main.path)), None)
        for root in () if own_root else roots:
            if tree := self.files.read(root):
                if module := _declared_module(Crate(name, root, tree, package, self).root, main):
                    return module
        crate = Crate(name, own_root or main.path, main, package, self)
        is_in_library = package and Path(main.path).is_relative_to(Path(package.library).parent)
        crate.has_known_root = bool(own_root) or not is_in_library or "bin" in Path(main.path).parts
        return crate.root

    def external(self, name: str, user: Crate) -> Crate | None:
        package = user.package
        dependency = package.dependencies.get(name) if package else None
        if package and not dependency and name == package.name and not libraries.is_known(name):
            return self._from_folder(package.folder)
        real = dependency.package if dependency else name
        # The GPU crates rest on macros and traits, so their source is of no use here.
        if dependency and dependency.folder and real not in cargo.GPU_CRATES:
            return self._from_folder(dependency.folder)
        return self.stand_in(real)

    def stand_in(self, name: str) -> Crate | None:
        if name not in self._crates:
            tree = libraries.stand_in(name)
            self._crates[name] = tree and Crate(name, tree.path, tree, None, self, is_stand_in=True)
        return self._crates[name]

    def features(self, name: str, is_stand_in: bool) -> Mapping[str, bool | None] | None:
        if not self._project.package and not is_stand_in:
            return None
        features = dict(self._features.get(name, {}))
        in_use = {*self._project.gpu_crates, *self._features}
        if name == "glam" and "cuda_std" in in_use:
            features["cuda"] = True
        if "gpu_kernel" in in_use and self._project.package and name == self._project.package.name:
            features["gpu"] = True  # How amdgpu-rs builds the device's copy of a crate.
        return features

    @cached_property
    def added_features(self) -> tuple[str, ...]:
        """Those that the file's kernels need, and a default build lacks."""
        package = self._project.package
        if not package or not (gates := gating_features(self.files.main)):
            return ()
        default = cargo.enabled_features(package, (), self._package_in)[package.name]
        return tuple(name for name in gates if name not in default)

    @cached_property
    def _features(self) -> dict[str, dict[str, bool | None]]:
        package = self._project.package
        return (
            cargo.enabled_features(package, self.added_features, self._package_in)
            if package
            else {}
        )

    def _package_in(self, folder: str) -> cargo.Package | None:
        return cargo.package_in(self.files.snapshot, folder)

    def _from_folder(self, folder: str) -> Crate | None:
        if folder not in self._crates:
            package = self._package_in(folder)
            tree = self.files.read(package.library) if package else None
            self._crates[folder] = (
                package and tree and Crate(package.name, package.library, tree, package, self)
            )
        return self._crates[folder]

    def _possible_roots(self) -> Iterator[str]:
        package, file = self._project.package, Path(self.files.main.path)
        if package:
            yield from (package.library, *package.programs)
        for folder in file.parents:
            yield from (str(folder / name) for name in ("lib.rs", "main.rs"))
            if folder.name == "src" or (package and str(folder) == package.folder):
                break


def _declared_module(root: Module, tree: SourceTree) -> Module | None:
    """Looks where the file's place says that it belongs, and only then everywhere."""
    steps = set(Path(tree.path).with_suffix("").parts)
    for is_thorough in (False, True):
        modules, files = [root], set()
        for module in modules:
            if module.tree is tree:
                return module
            for item in module.items:
                is_on_the_way = item.kind == "mod_item" and item.name in steps
                is_wanted = is_on_the_way or (is_thorough and item.kind in ("mod_item", INCLUDE))
                if is_wanted and (child := item.contents):
                    if child.tree is module.tree or child.tree.path not in files:
                        files.add(child.tree.path)
                        modules.append(child)
    return None
