"""Resolves paths to items, through modules, imports, globs and crates."""

from collections.abc import Sequence

from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.rust.attributes import undecided
from abi_lsp.languages.rust.crates import CrateGraph
from abi_lsp.languages.rust.items import Import, Item, Module, Namespace
from abi_lsp.languages.rust.memo import Memo
from gpu_abi.model.types import Unresolved

Meaning = Item | Module | Unresolved

_BY_MACRO = "If a macro declares it, write the declaration out"
_BY_MANIFEST = "If it comes from a dependency, list that in `Cargo.toml` and run `cargo fetch`"


class Names:
    def __init__(self, graph: CrateGraph, memo: Memo) -> None:
        self._graph = graph
        self._memo = memo
        self._globs: dict[Module, dict[Import, Module]] = {}
        self._unsettled_globs = 0
        self._importing: set[tuple[Import, Namespace]] = set()
        self._imports: dict[tuple[Import, Namespace], Meaning | None] = {}
        self._lookups: dict[tuple[Module, str, Namespace], Meaning | None] = {}

    def resolve(self, path: Sequence[str], module: Module, namespace: Namespace) -> Meaning:
        first, *rest = path
        found: Meaning
        if not first and rest:
            found = self._crate(rest.pop(0), module, is_certain=True)
        elif first in ("crate", "self", "super"):
            found = _relative(first, module)
        else:
            own = Namespace.TYPES if rest else namespace
            found = self.in_scope(first, module, own) or self._crate(
                first, module, is_certain=bool(rest)
            )
        for index, name in enumerate(rest, 1):
            if isinstance(found, Unresolved):
                break
            if isinstance(found, Item):
                return Unresolved(f"`{found.name}::{name}` needs traits, which are not resolved")
            found = self._step(found, name, namespace if index == len(rest) else Namespace.TYPES)
        return found

    def in_scope(self, name: str, module: Module, namespace: Namespace) -> Meaning | None:
        """Returns what a bare name means in a module, without the preludes."""
        for scope in module.lineage():
            found = None if scope.is_included else self._lookup(scope, name, namespace)
            if found or not scope.is_block:
                return found
        return None

    def has_unread_glob(self, module: Module) -> bool:
        """Returns whether a glob may bring in names that cannot be seen."""
        modules = [scope for scope in module.lineage() if scope.is_block]
        modules.append(module.named_lineage()[0])
        reached = reachable(modules, lambda each: self._glob_targets(each).values())
        return any(len(self._glob_targets(each)) < len(each.globs) for each in reached)

    def _step(self, module: Module, name: str, namespace: Namespace) -> Meaning:
        if name in ("self", "super"):
            return _relative(name, module)
        if found := self._lookup(module, name, namespace):
            return found
        if module.crate.is_stand_in:
            return Unresolved(f"`{name}` is not among the modelled types of `{module.crate.name}`")
        place = module.name or module.crate.name or "crate"
        return Unresolved(f"`{name}` was not found in `{place}`", _BY_MACRO)

    def _crate(self, name: str, module: Module, *, is_certain: bool) -> Meaning:
        """Resolves a path's first segment that no module has, as a crate or by the prelude."""
        # Looking for a crate may read `Cargo.lock`, which the prelude's names should not wait for.
        if not is_certain and (found := self._in_prelude(name)):
            return found
        if crate := self._graph.external(name, module.crate):
            return crate if isinstance(crate, Unresolved) else crate.root
        for entry in module.crate.root.named(name, Namespace.TYPES):
            if entry.node.type == "extern_crate_declaration" and isinstance(entry, Import):
                if entry.path[-1] != name:
                    return self._follow(entry, Namespace.TYPES) or Unresolved(f"`{name}` is cyclic")
        if found := self._in_prelude(name):
            return found
        if is_certain:
            return Unresolved(f"no source was found for the crate or module `{name}`", _BY_MANIFEST)
        remedy = _BY_MANIFEST if self.has_unread_glob(module) else _BY_MACRO
        return Unresolved(f"`{name}` was not found", remedy)

    def _in_prelude(self, name: str) -> Item | Module | None:
        core = self._graph.stand_in("core")
        assert core
        (prelude,) = core.root.named("prelude", Namespace.TYPES)
        assert isinstance(prelude, Item) and prelude.contents
        for namespace in (Namespace.TYPES, Namespace.VALUES):
            found = self._lookup(prelude.contents, name, namespace)
            if found and not isinstance(found, Unresolved):
                return found
        return None

    def _resolve_import(self, entry: Import, namespace: Namespace) -> Meaning:
        """Resolves the path of a `use`, which in the 2015 edition starts at the crate's root."""
        path, crate = entry.path, entry.module.crate
        if (
            crate.package
            and crate.package.edition == "2015"
            and entry.node.type == "use_declaration"
        ):
            rooted = path if path[0] else path[1:]
            if rooted and crate.has_known_root and crate.root.named(rooted[0], Namespace.TYPES):
                return self.resolve(rooted, crate.root, namespace)
        return self.resolve(path, entry.module, namespace)

    def _lookup(self, module: Module, name: str, namespace: Namespace) -> Meaning | None:
        key = (module, name, namespace)
        if key in self._lookups:
            return self._lookups[key]
        refusals = self._memo.refusals
        found = self._memo.guarded(lambda: self._search(module, name, namespace))
        # While imports are being followed, a name may only seem to be missing.
        if not self._importing and not self._unsettled_globs and refusals == self._memo.refusals:
            self._lookups[key] = found
        return found

    def _search(self, origin: Module, name: str, namespace: Namespace) -> Meaning | None:
        """Finds a name in a module, then in its globs, which a `cfg` may leave in doubt."""
        tentative: Meaning | None = None
        condition = ""
        pending, seen = [(origin, origin, "")], {origin}
        for module, importer, doubt in pending:
            entries = module.named(name, namespace)
            if module is not origin:
                visible = [e for e in entries if origin.can_see(e) and importer.can_see(e)]
                if not visible and any(isinstance(entry, Item) for entry in entries):
                    continue
                entries = visible
            if found := self._choose(entries, namespace):
                if tentative and found is not tentative:
                    return Unresolved(f"`{name}` has two meanings, and {undecided(condition)}")
                doubts = [entry.attributes.doubt or doubt for entry in entries]
                if not all(doubts):
                    return found
                tentative, condition = found, doubts[0]
            for glob, target in list(self._glob_targets(module).items()):
                if target not in seen and (module is origin or origin.can_see(glob)):
                    seen.add(target)
                    pending.append((target, module, glob.attributes.doubt or doubt))
        return tentative

    def _choose(self, entries: Sequence[Item | Import], namespace: Namespace) -> Meaning | None:
        if len(entries) > 1:
            # Of two with one name, the compiler can only have seen one in this namespace.
            certain = [e for e in entries if isinstance(e, Item) and not e.attributes.doubt]
            doubts = [e.attributes.doubt for e in entries if e.attributes.doubt]
            if len(certain) > 1:
                return Unresolved(f"`{certain[0].name}` is declared more than once")
            if certain:
                entries = certain
            elif doubts:
                return Unresolved(f"its name has several declarations, and {undecided(doubts[0])}")
        meanings = [self._meaning(entry, namespace) for entry in entries]
        resolved = (each for each in meanings if each and not isinstance(each, Unresolved))
        return next(resolved, None) or next(filter(None, meanings), None)

    def _meaning(self, entry: Item | Import, namespace: Namespace) -> Meaning | None:
        if isinstance(entry, Import):
            return self._follow(entry, namespace)
        if entry.kind != "mod_item":
            return entry
        return entry.contents or Unresolved(f"the file of module `{entry.name}` was not found")

    def _follow(self, entry: Import, namespace: Namespace) -> Meaning | None:
        key = (entry, namespace)
        if key in self._importing:
            return None
        if key in self._imports:
            return self._imports[key]
        self._importing.add(key)
        found: Meaning | None = self._resolve_import(entry, namespace)
        if isinstance(found, Unresolved) and self._names_another_kind(entry, namespace):
            found = None
        self._importing.remove(key)
        if isinstance(found, Module) and namespace is not Namespace.TYPES:
            found = None
        if not isinstance(found, Unresolved) or not self._unsettled_globs:
            self._imports[key] = found
        return found

    def _names_another_kind(self, entry: Import, namespace: Namespace) -> bool:
        """Returns whether the import is of another namespace, and so hides nothing in this one."""
        if len(self._importing) > 1 and len(entry.path) > 1:
            # Following it again here could take exponential time, so only declarations count.
            owner = self.resolve(entry.path[:-1], entry.module, Namespace.TYPES)
            if isinstance(owner, Module) and not owner.named(entry.path[-1], namespace):
                named = (e for other in Namespace for e in owner.named(entry.path[-1], other))
                return any(isinstance(each, Item) for each in named)
        others = (self._follow(entry, other) for other in Namespace if other != namespace)
        return len(self._importing) == 1 and any(isinstance(o, (Item, Module)) for o in others)

    def _glob_targets(self, module: Module) -> dict[Import, Module]:
        """Returns each glob's module. They are tried in rounds, as one may rest on another."""
        if module not in self._globs:
            targets = self._globs[module] = {}
            self._unsettled_globs += 1
            known = -1
            while known < len(targets) < len(module.globs):
                known = len(targets)
                for glob in module.globs:
                    if glob not in targets and glob.path:
                        found = self._resolve_import(glob, Namespace.TYPES)
                        if isinstance(found, Module):
                            targets[glob] = found
            self._unsettled_globs -= 1
        return self._globs[module]


def _relative(keyword: str, module: Module) -> Meaning:
    owners = module.named_lineage()
    index = {"self": 0, "super": 1}.get(keyword, len(owners) - 1)
    if index >= len(owners) or (keyword == "crate" and not module.crate.has_known_root):
        return Unresolved(
            f"`{keyword}` leads out of this file, and no `mod` was found that declares it",
            "Declare the file as a module of its crate",
        )
    return owners[index]
