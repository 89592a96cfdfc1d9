"""Works out from a project's own files what a source file is and how it is compiled."""

from collections.abc import Sequence
from enum import Enum
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family.build import dialects as languages
from abi_lsp.languages.c_family.build.databases import Database, find_databases
from abi_lsp.languages.c_family.build.flags import Build
from abi_lsp.languages.c_family.build.include_graph import (
    Closure,
    IncludeGraph,
    Includer,
    includes_in,
    read_source,
)
from abi_lsp.languages.c_family.build.keyword_macros import HeaderFacts, header_facts, uses_any
from abi_lsp.languages.c_family.build.runtime_includes import switched_off_headers
from abi_lsp.project.files import Stamp, stamp
from abi_lsp.project.inference import Inference
from abi_lsp.project.workspace import Workspace, workspace_of
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language


class Interest(Enum):
    """How hard to look for a reason to read the file as GPU code."""

    IN_FOLDER = "it has to hold GPU functions"
    NAMED = "a header that GPU code includes counts too, for its structs"
    FORCED = "the user named a target as well, so even plain C counts"


class Discovery(NamedTuple):
    language: Language | None
    language_origin: str
    build: Build
    origin: str  # Of the build.
    includer: Includer | None
    extra_flags: list[str]  # Found by searching.
    problems: list[str]
    watched: list[str]
    uses_standard_library: bool = False
    compiler_origin: str = ""  # If it is not `origin`.


def discover(
    snapshot: Snapshot,
    path: str,
    text: bytes,
    given: Sequence[Build],
    roots: Sequence[str],
    interest: Interest,
) -> Discovery:
    """`given` are the builds from settings."""
    if language := languages.OTHER_LANGUAGES.get(Path(path).suffix):
        return _from_package(snapshot, path, text, language, is_forced=interest is Interest.FORCED)
    return _Search(path, text, given, roots).run(interest)


def _from_package(
    snapshot: Snapshot, path: str, text: bytes, language: Language, *, is_forced: bool
) -> Discovery:
    module = import_module(
        f"abi_lsp.languages.{'rust.cargo' if language is Language.RUST else 'd.dub'}"
    )
    found: Inference = module.infer(snapshot, path, text, is_forced=is_forced)
    return Discovery(
        language if found.is_gpu_code else None,
        found.reason,
        Build(processors=list(found.targets), compiler=found.compiler),
        found.origin,
        None,
        [],
        list(found.problems),
        list(found.watched),
        compiler_origin=found.compiler_origin,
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

    def run(self, interest: Interest) -> Discovery:
        path, text = self._path, self._text
        build, origin, is_listed = self._command_for(path)
        language, reason = self._language(path, text, build)
        is_header = languages.is_included_only(path)
        may_hide = not language and languages.may_hide_keywords(text)
        is_wanted = interest is Interest.FORCED or (
            is_header and interest is Interest.NAMED and self._workspace.has_gpu_sources
        )
        ordinary = Discovery(None, reason, build, origin, None, [], self._problems, self._watched)
        if not (language or may_hide or is_wanted):
            return ordinary

        includer = self._includer(build) if is_header else None
        main, main_text = (includer.path, read_source(includer.path)) if includer else (path, text)
        inherited = None
        if includer:
            build, origin, is_listed = self._command_for(main)
            inherited = self._language(main, main_text, build)[0]
            self._watched.append(main)
        if not language and may_hide and uses_any(text, self._facts(main, main_text, build).macros):
            language, reason = Language.CUDA, _BY_KEYWORDS
        if inherited and (language or is_wanted) and not self._named_language():
            language, reason = inherited, f"{main}, which includes it"
        if language is Language.CUDA and reason == _BY_KEYWORDS:
            if hip_header := self._facts(main, main_text, build).hip_header:
                language, reason = Language.HIP, f"{hip_header}, which it includes"
        if not language and interest is Interest.FORCED:
            language, reason = _plain_language(path), "the target on the command line"
        if not language:
            return ordinary

        if not origin:
            build, origin = self._borrowed_command(language)
        # With the build's own command, the search path is complete.
        folders = [] if is_listed else self._closure(main, main_text, build).closure.folders
        extra = [word for folder in folders for word in ("-idirafter", folder)]
        graph = IncludeGraph(self._workspace, self._search_path(build))
        is_standard = language.is_single_source and graph.reaches_standard_library(main, main_text)
        if not includer:
            flags = [flag for each in (*self._given, build) for flag in each.other_flags]
            extra += [w for h in switched_off_headers(path, text, flags) for w in ("-include", h)]
        return Discovery(
            language,
            reason,
            build,
            origin,
            includer,
            extra,
            self._problems,
            self._watched,
            is_standard,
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

        workspace = self._workspace
        remembered = _includers.get(self._path)
        if remembered and remembered.holds(workspace):
            return remembered.includer
        graph = IncludeGraph(workspace, self._search_path(build))
        found = graph.includer(self._path, is_gpu_source)
        if not found and self._path.lower().endswith(languages.FRAGMENT_SUFFIXES):
            found = graph.includer(self._path, languages.is_included_only)
        _includers[self._path] = _KnownIncluder(found, workspace, found and stamp(found.path))
        return found

    def _facts(self, path: str, text: bytes, build: Build) -> HeaderFacts:
        return self._closure(path, text, build).facts

    def _closure(self, path: str, text: bytes, build: Build) -> "_KnownClosure":
        includes, search_path = includes_in(text), self._search_path(build)
        key = ([include[:2] for include in includes], search_path)
        workspace = self._workspace
        known = _closures.get(path)
        if not (known and known.key == key and known.holds(workspace)):
            closure = IncludeGraph(workspace, search_path).closure(path, includes)
            known = _closures[path] = _KnownClosure(closure, key, workspace)
        return known

    def _search_path(self, build: Build) -> list[str]:
        flags = [flag for each in (*self._given, build) for flag in each.search_flags]
        return [folder for flag, folder in pairwise(flags) if flag.startswith(("-I", "-i"))]

    @cached_property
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


class _KnownClosure:
    def __init__(self, closure: Closure, key: object, workspace: Workspace) -> None:
        self.closure = closure
        self.key = key
        self.workspace = workspace
        self.stamps = list(map(stamp, closure.headers))

    @cached_property
    def facts(self) -> HeaderFacts:
        return header_facts(self.closure.headers)

    def holds(self, workspace: Workspace) -> bool:
        is_settled = self.closure.is_complete or workspace is self.workspace
        return is_settled and list(map(stamp, self.closure.headers)) == self.stamps


_includers: dict[str, _KnownIncluder] = {}
_closures: dict[str, _KnownClosure] = {}


def _plain_language(path: str) -> Language:
    return Language.C if path.endswith((".c", ".h")) else Language.CXX
