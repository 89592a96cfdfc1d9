"""Works out from a project's own files what a source file is and how it is compiled."""

from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from abi_lsp.project import languages
from abi_lsp.project.databases import Database, find_databases
from abi_lsp.project.files import FileCache, Stamp, stamp
from abi_lsp.project.flags import Build
from abi_lsp.project.include_graph import Closure, IncludeGraph, Includer, includes_in, read_source
from abi_lsp.project.inference import Inference
from abi_lsp.project.pasted import switched_off_headers
from abi_lsp.project.workspace import Workspace, workspace_of
from gpu_abi.signatures import Language


class Discovery(NamedTuple):
    language: Language | None
    language_origin: str
    build: Build
    origin: str  # Of the build.
    includer: Includer | None
    extra_flags: list[str]  # Found by searching.
    problems: list[str]
    watched: list[str]


def discover(
    path: str, text: bytes, given: Sequence[Build], roots: Sequence[str], *, is_forced: bool
) -> Discovery:
    """`given` are the builds from settings. `is_forced` makes plain C or C++ a GPU program."""
    if language := languages.OTHER_LANGUAGES.get(Path(path).suffix):
        return _from_package(path, text, language, is_forced=is_forced)
    return _Search(path, text, given, roots).run(is_forced=is_forced)


def _from_package(path: str, text: bytes, language: Language, *, is_forced: bool) -> Discovery:
    module = import_module(f"abi_lsp.project.{'cargo' if language is Language.RUST else 'dub'}")
    found: Inference = module.infer(path, text, is_forced=is_forced)
    return Discovery(
        language if found.is_gpu_code else None,
        found.reason,
        Build(processors=list(found.targets), compiler=found.compiler),
        found.origin,
        None,
        [],
        list(found.problems),
        list(found.watched),
    )


class _Search:
    def __init__(
        self, path: str, text: bytes, given: Sequence[Build], roots: Sequence[str]
    ) -> None:
        self._path = path
        self._text = text
        self._given = given
        self._roots = roots
        self._databases = find_databases(Path(path))
        self._problems = [database.problem for database in self._databases if database.problem]
        self._watched = [str(d.path) for d in self._databases]

    def run(self, *, is_forced: bool) -> Discovery:
        path, text = self._path, self._text
        build, origin, is_listed = self._command_for(path)
        language, reason = self._language(path, text, build)
        is_candidate = language or is_forced or languages.may_hide_keywords(text)
        if not is_candidate:
            return Discovery(None, reason, build, origin, None, [], self._problems, self._watched)

        includer = self._includer(build) if languages.is_included_only(path) else None
        main, main_text = (includer.path, read_source(includer.path)) if includer else (path, text)
        if includer:
            build, origin, is_listed = self._command_for(main)
            self._watched.append(main)
            if (
                inherited := self._language(main, main_text, build)[0]
            ) and not self._named_language():
                language, reason = inherited, f"{main}, which includes it"
        closure = self._closure(main, main_text, build)
        if not language or reason == _BY_KEYWORDS:
            language, reason = _language_from_headers(closure, language, reason)
        if not language and is_forced:
            language, reason = _plain_language(path), "the target on the command line"
        if language and not origin:
            build, origin = self._borrowed_command(language)
            closure = self._closure(main, main_text, build) if origin else closure
        extra = [] if is_listed else [w for f in closure.folders for w in ("-idirafter", f)]
        if language and not includer:
            flags = [flag for each in (*self._given, build) for flag in each.other_flags]
            extra += [w for h in switched_off_headers(path, text, flags) for w in ("-include", h)]
        return Discovery(
            language, reason, build, origin, includer, extra, self._problems, self._watched
        )

    def _command_for(self, path: str) -> tuple[Build, str, bool]:
        """The build, its origin, and whether the build system itself gave it."""
        for database in self._databases:
            if database.lists(path):
                return self._read(database, path), str(database.path), bool(database.entries)
        return Build(), "", False

    def _borrowed_command(self, language: Language) -> tuple[Build, str]:
        suffixes = {Language.HIP: (".hip",), Language.CUDA: (".cu",)}.get(language)
        for database in self._databases:
            if suffixes and (neighbour := database.nearest(self._path, suffixes)):
                return self._read(database, neighbour), f"{database.path}, as for {neighbour}"
        return Build(), ""

    def _read(self, database: Database, path: str) -> Build:
        try:
            return database.build_of(path)
        except (OSError, ValueError) as error:
            self._problems.append(f"{database.path}: cannot read the command for {path}: {error}")
            return Build()

    def _named_language(self) -> Language | None:
        return next((build.language for build in self._given if build.language), None)

    def _language(self, path: str, text: bytes, build: Build) -> tuple[Language | None, str]:
        builds = (*self._given, build)
        named = self._named_language() or build.language
        if named and named not in (Language.C, Language.CXX):
            return named, "the -x flag"
        by_suffix = languages.language_by_suffix(path, text)
        if build.driver_language and by_suffix is not Language.OPENCL and not path.endswith(".c"):
            return build.driver_language, "the compiler in its command"
        if by_suffix:
            return by_suffix, "the file name"
        by_text = languages.language_by_text(text)
        if by_text and by_text is not Language.C:
            return by_text, _BY_KEYWORDS
        if any(each.triple for each in builds):
            return named or _plain_language(path), "the --target flag"
        if by_text:
            return named or _plain_language(path), "its kernel attributes"
        return None, "neither its name, its flags nor its text says that it is for a GPU"

    def _includer(self, build: Build) -> Includer | None:
        def is_gpu_source(path: str) -> bool:
            if languages.is_included_only(path):
                return False
            return bool(self._language(path, read_source(path), self._command_for(path)[0])[0])

        workspace = self._workspace()
        remembered = _includers.get(self._path)
        if remembered and remembered.holds(workspace):
            return remembered.includer
        graph = IncludeGraph(workspace, self._search_path(build))
        found = graph.includer(self._path, is_gpu_source)
        if not found and self._path.lower().endswith(languages.FRAGMENT_SUFFIXES):
            found = graph.includer(self._path, languages.is_included_only)
        _includers[self._path] = _KnownIncluder(found, workspace, found and stamp(found.path))
        return found

    def _closure(self, path: str, text: bytes, build: Build) -> Closure:
        includes = includes_in(text)
        if not includes:
            return Closure([], [], True)
        search_path = self._search_path(build)
        key = ([include[:2] for include in includes], search_path)
        remembered = _closures.get(path)
        if remembered and remembered.key == key and remembered.holds(self._workspace()):
            return remembered.closure
        workspace = self._workspace()
        closure = IncludeGraph(workspace, search_path).closure(path, includes)
        _closures[path] = _KnownClosure(closure, key, workspace, list(map(stamp, closure.headers)))
        return closure

    def _search_path(self, build: Build) -> list[str]:
        flags = [flag for each in (*self._given, build) for flag in each.search_flags]
        return [folder for flag, folder in pairwise(flags) if flag.startswith(("-I", "-i"))]

    def _workspace(self) -> Workspace:
        return workspace_of(Path(self._path), self._roots)


_BY_KEYWORDS = "its keywords"


class _KnownIncluder(NamedTuple):
    includer: Includer | None
    workspace: Workspace
    stamp: Stamp

    def holds(self, workspace: Workspace) -> bool:
        if self.includer:
            return stamp(self.includer.path) == self.stamp
        return workspace is self.workspace


class _KnownClosure(NamedTuple):
    closure: Closure
    key: object
    workspace: Workspace
    stamps: list[Stamp]

    def holds(self, workspace: Workspace) -> bool:
        is_settled = self.closure.is_complete or workspace is self.workspace
        return is_settled and list(map(stamp, self.closure.headers)) == self.stamps


_includers: dict[str, _KnownIncluder] = {}
_closures: dict[str, _KnownClosure] = {}


def _plain_language(path: str) -> Language:
    return Language.C if path.endswith((".c", ".h")) else Language.CXX


def _language_from_headers(
    closure: Closure, language: Language | None, reason: str
) -> tuple[Language | None, str]:
    """Headers may hold the keywords behind a macro, or show that `__global__` is HIP's."""
    found = {header: _header_language(header) for header in closure.headers}
    for wanted in (Language.HIP, Language.CUDA):
        header = next((header for header, dialect in found.items() if dialect is wanted), None)
        if header and language in (None, Language.CUDA) and wanted is not language:
            return wanted, f"{header}, which it includes"
    return language, reason


def _read_header_language(path: Path) -> Language | None:
    text = read_source(path)
    return (
        Language.HIP
        if b"<hip/hip_runtime.h>" in text and languages.mentions_hip(text)
        else (languages.language_by_text(text))
    )


_header_language = FileCache(_read_header_language)
