"""The crates as the host's compiler sees them, and the search for their items by name."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from abi_lsp.languages.graphs import reachable
from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.languages.rust import cargo
from abi_lsp.languages.rust.crates import Crate, CrateGraph, Files, declared_module
from abi_lsp.languages.rust.hosts.signs import LIBRARIES
from abi_lsp.languages.rust.items import MACRO_CALL, MACRO_DEFINITION, Item, Module, Namespace
from abi_lsp.languages.rust.macro_scopes import Macros
from abi_lsp.languages.rust.manifests import identifier
from abi_lsp.languages.rust.memo import Memo
from abi_lsp.languages.rust.names import Names
from abi_lsp.languages.rust.parsing import parse_with_recovery
from abi_lsp.languages.rust.platforms import Platform
from abi_lsp.languages.syntax.trees import SourceTree, words_in
from abi_lsp.project.workspace import source_files
from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import NVPTX, Toolchain
from gpu_abi.model.types import Unresolved

Words = frozenset[bytes]

_MODELLED = Unresolved("it is a type of the launch library")
_DECLARING = frozenset(b"struct enum union mod use trait static".split())


class _SparingMacros(Macros):
    """In other files, a macro that only writes `impl` blocks waits until one is looked for."""

    def __init__(self, graph: CrateGraph) -> None:
        super().__init__(Names(graph, Memo(limits.FILE_BYTES)))
        self._main = graph.files.main.path
        self._asked_for: set[Item | None] = set()
        self.words_of, self.expanded = cache(self._find_words), cache(self._expand_anyway)

    def expand(self, call: Item) -> SourceTree | None:
        is_wanted = call in self._asked_for or call.module.item in self._asked_for
        if is_wanted:
            self._asked_for.add(call)
        elif call.module.tree.path != self._main and (definition := self.definition(call)):
            words = self.words_of(definition) | words_in(call.node.text or b"")
            if b"impl" in words and _DECLARING.isdisjoint(words):
                return None
        return super().expand(call)

    def _expand_anyway(self, call: Item) -> Module | None:
        self._asked_for.add(copy := replace(call))
        return copy.contents

    def _find_words(self, definition: Item) -> Words:
        """Returns the words of the macro, and of those beside it that it may call."""

        def called(macro: Item) -> Iterator[Item]:
            for word in words_in(macro.node.text or b""):
                named = macro.module.named(word.decode(errors="replace"), Namespace.MACROS)
                yield from (each for each in named if isinstance(each, Item))

        macros = reachable([definition], called)
        return frozenset[bytes]().union(*(words_in(each.node.text or b"") for each in macros))


class HostGraph(CrateGraph):
    """Any feature may be on, and those that bring in a launch library are."""

    def __init__(self, request: HostRequest) -> None:
        path, text, snapshot = request.path, request.text, request.snapshot
        files = Files(snapshot, parse_with_recovery(path, text))
        project = cargo.read_project(snapshot, path, text)._replace(gpu_crates=())
        toolchain = Toolchain(NVPTX, host=request.host)
        parse = ParseRequest(path, text, Language.RUST, toolchain, snapshot)
        super().__init__(files, project, parse, self._macros_of)
        self.platform, self.obstacle = Platform(request.host), ""
        self._has_dev_units = True

    def has_option(self, crate: Crate, name: str, value: str | None) -> bool | None:
        if name != "feature" or not crate.package:
            return None if name == "test" else self.platform.has_option(name, value, None)
        keys = {d.key for d in crate.package.dependencies if identifier(d.package) in LIBRARIES}
        enabled = crate.package.features.get(value or "", ())
        return any(each.removeprefix("dep:") in keys for each in enabled) or None

    def _macros_of(self, graph: CrateGraph) -> Macros:
        self.macro_scopes = _SparingMacros(graph)
        return self.macro_scopes

    def _external(self, name: str, user: Crate) -> Crate | Unresolved | None:
        return _MODELLED if name in LIBRARIES else super()._external(name, user)

    def _possible_roots(self) -> Iterator[str]:
        file = Path(self.files.main.path)
        return (root for root in super()._possible_roots() if Path(root).parent in file.parents)


class Search:
    """Reads only the files that spell what is looked for."""

    def __init__(self, graph: HostGraph) -> None:
        self._graph = graph
        self.main = graph.main_module()
        self.spelling, self._files = cache(self._items_spelling), cache(self._list_files)
        self._module = cache(self._find_module)

    @cached_property
    def crates(self) -> list[Crate]:
        """The file's own, and those that it names by a path."""
        own = self.main.crate
        local = [d.key for d in own.package.dependencies if d.folder] if own.package else []
        library = own.package and self._graph.files.read(own.package.library)
        if library and library is not own.root.tree:
            local.append(own.name)
        found = (self._graph.external(identifier(name), own) for name in local)
        return list(dict.fromkeys((own, *(each for each in found if isinstance(each, Crate)))))

    def files_spelling(self, crate: Crate, word: str) -> Iterator[Module]:
        paths = (path for path, spelt in self._files(crate).items() if word.encode() in spelt)
        return filter(None, (self._module(crate, path) for path in paths))

    def items_in(self, module: Module, words: Words) -> Iterator[Item]:
        """Yields the items of a file that have all the words, and the members of those."""
        macros = self._graph.macro_scopes
        for item in module.items:
            spelt = words_in(item.node.text or b"")
            if item.kind == MACRO_CALL:
                definition = macros.definition(item)
                if words <= spelt | (macros.words_of(definition) if definition else spelt):
                    inside = item.contents or (definition and macros.expanded(item))
                    yield from self.items_in(inside, words) if inside else ()
            elif item.kind == "mod_item":
                is_inline = item.node.child_by_field_name("body")
                yield from (
                    self.items_in(item.contents, words) if is_inline and item.contents else ()
                )
            elif words <= spelt:
                yield item
                yield from item.members if item.kind in ("impl_item", "trait_item") else ()

    def _items_spelling(self, crate: Crate, *words: str) -> list[Item]:
        """Returns the crate's items that have all the words, with those that macros write."""
        wanted, files = frozenset(map(str.encode, words)), self._files(crate)
        paths = [path for path, spelt in files.items() if wanted <= spelt]
        modules = filter(None, (self._module(crate, path) for path in paths))
        found = [item for module in modules for item in self.items_in(module, wanted)]
        names = {each.name.encode() for each in found if each.kind == MACRO_DEFINITION}
        callers = (
            p for p, spelt in files.items() if p not in paths and not names.isdisjoint(spelt)
        )
        modules = filter(None, (self._module(crate, path) for path in callers if names))
        return found + [item for module in modules for item in self.items_in(module, wanted)]

    def _list_files(self, crate: Crate) -> dict[str, Words]:
        snapshot, root = self._graph.files.snapshot, crate.root
        if crate.is_stand_in or is_modelled(crate):
            return {}
        found = {snapshot.real_path(root.tree.path): words_in(root.tree.text)}
        if any(each.kind in ("mod_item", MACRO_CALL) for each in root.items):
            found = words_by_file(snapshot, str(root.folder)) | found
        if crate is self.main.crate:
            found[snapshot.real_path(self.main.tree.path)] = words_in(self.main.tree.text)
        return found

    def _find_module(self, crate: Crate, path: str) -> Module | None:
        tree = self._graph.files.read(path)
        if tree is self.main.tree and crate is self.main.crate:
            return self.main
        return tree and declared_module(crate.root, tree)


def is_modelled(crate: Crate) -> bool:
    """Returns whether it is a launch library itself, and not just one of its examples."""
    library = crate.package and crate.name in LIBRARIES and crate.files.read(crate.package.library)
    return library is crate.root.tree


@derived(16)
def words_by_file(snapshot: Snapshot, folder: str) -> dict[str, Words]:
    paths = source_files(snapshot, snapshot.real_path(folder), (".rs",))
    return {path: words_in(snapshot.read(path) or b"") for path in paths}
