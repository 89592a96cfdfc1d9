"""Finds the modules that a file imports, and the names in them."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d.dub import DubBuild
from abi_lsp.languages.d.entities import Imported, Scope, Source, Symbol
from abi_lsp.languages.d.parsing import parse_module
from abi_lsp.languages.d.scope_filling import Decide, collect
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.types import Unresolved

DCOMPUTE = ("ldc", "dcompute")
_STANDINS = Path(__file__).with_name("standins")
_LIBRARIES = ("std", "core", "ldc", "etc")


class Modules:
    def __init__(self, request: ParseRequest, build: DubBuild, decide: Decide) -> None:
        self._request = request
        self._build = build
        self._decide = decide
        self._loaded: dict[tuple[str, ...], Scope | None] = {}
        self.main = Scope(Source(request.path, (Path(request.path).stem,)))

    def read_main(self) -> None:
        collect(self.main, parse_module(self._request.text), 0, d.NO_ATTRIBUTES, self._decide)

    def load(self, path: tuple[str, ...]) -> Scope | None:
        if path == self.main.source.name:
            return self.main
        if path not in self._loaded:
            self._loaded[path] = None
            if found := self._find(path):
                scope = self._loaded[path] = Scope(found[0])
                collect(scope, found[1], 0, d.NO_ATTRIBUTES, self._decide)
        return self._loaded[path]

    def loaded(self) -> list[Scope]:
        return [self.main, *filter(None, self._loaded.values())]

    def look_up(self, name: str, scope: Scope) -> list[Symbol] | Unresolved | None:
        """Returns the declarations of a name. Every enclosing scope comes before any import."""
        for each in scope.enclosing():
            if found := each.names.get(name):
                return found
        for each in scope.enclosing():
            if imported := self._among(name, each.imports):
                return imported
        return None

    def exported(self, name: str, module: Scope) -> list[Symbol] | Unresolved | None:
        public = [each for each in module.imports if each.is_public]
        return module.names.get(name) or self._among(name, public)

    def not_found(self, name: str, scope: Scope) -> Unresolved:
        cause = f"`{name}` is not declared"
        imports = [each for outer in scope.enclosing() for each in outer.imports]
        missing = [each.path for module, each in self._reachable(imports) if module is None]
        if missing:
            absent = missing_module(min(missing, key=lambda path: path[0] in _LIBRARIES))
            return Unresolved(f"{cause}, and {absent.cause}", absent.remedy)
        for outer in scope.enclosing():
            if outer.unreadable:
                return Unresolved(f"{cause}, unless by {outer.unreadable}")
        return Unresolved(cause, "Import the module that declares it")

    def _among(self, name: str, imports: Sequence[Imported]) -> list[Symbol] | Unresolved | None:
        doubt = None
        for module, imported in self._reachable(imports):
            symbols = module.names.get(name, ()) if module else ()
            if visible := [each for each in symbols if each.attributes.visibility != "private"]:
                if not imported.doubt:
                    return visible
                doubt = imported.doubt
        return doubt

    def _reachable(self, imports: Sequence[Imported]) -> Iterator[tuple[Scope | None, Imported]]:
        """Yields the imported modules and their public imports, loading each only when asked."""
        pending = sorted(imports, key=lambda each: each.path != DCOMPUTE)
        seen = set()
        for each in pending:
            if (key := (each.path, each.doubt is None)) in seen:
                continue
            seen.add(key)
            module = self.load(each.path)
            yield module, each
            for inner in module.imports if module else ():
                if inner.is_public:
                    pending.append(inner._replace(doubt=inner.doubt or each.doubt))

    def _find(self, path: tuple[str, ...]) -> tuple[Source, d.Members] | None:
        if standin := _standins().get(path):
            return Source(str(standin), path, is_standin=True), _read_standin(standin)
        if path[0] in _LIBRARIES:
            return None
        snapshot = self._request.snapshot
        for folder in self._folders():
            stem = folder.joinpath(*path)
            for file in (f"{stem}.di", f"{stem}.d", str(stem / "package.d")):
                if snapshot.is_file(file) and (members := _read_module(snapshot, file)) is not None:
                    return Source(snapshot.real_path(file), path), members
        return None

    def _folders(self) -> list[Path]:
        """Returns the import folders, with the one that the module's own name implies."""
        file = Path(self._request.path)
        levels = len(self.main.source.name) - (file.stem != "package")
        given = [folder for flag, folder in pairwise(self._request.flags) if flag == "-I"]
        listed = (Path(folder) for way in self._build.ways for folder in way.import_folders)
        folders = [*map(Path, given), *file.parents[levels : levels + 1], *listed, file.parent]
        return list(dict.fromkeys(folders))


def missing_module(path: tuple[str, ...]) -> Unresolved:
    name = ".".join(path)
    if path[0] in _LIBRARIES:
        return Unresolved(f"`{name}`, of D's own libraries, is not modelled")
    return Unresolved(
        f"module `{name}` was not found", "Give its import folder with `-I` in `abi-lsp.toml`"
    )


@cache
def _standins() -> dict[tuple[str, ...], Path]:
    files = _STANDINS.rglob("*.d")
    return {file.relative_to(_STANDINS).with_suffix("").parts: file for file in files}


@cache
def _read_standin(file: Path) -> d.Members:
    return parse_module(file.read_bytes())


@derived(512)
def _read_module(snapshot: Snapshot, path: str) -> d.Members | None:
    text = snapshot.read(path)
    return None if text is None else parse_module(text)
