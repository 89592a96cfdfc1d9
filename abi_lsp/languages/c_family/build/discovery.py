"""Works out from a project's own files what a source file is and how it is compiled."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.builds import Discovery, Inquiry, Interest, Screen
from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build import dialects
from abi_lsp.languages.c_family.build.databases import Database, find_databases
from abi_lsp.languages.c_family.build.hip_or_cuda import shows_hip
from abi_lsp.languages.c_family.build.include_graph import (
    Closure,
    IncludeGraph,
    closure,
    possible_headers,
)
from abi_lsp.languages.c_family.build.keyword_macros import header_facts, possible_keyword_macros
from abi_lsp.languages.c_family.build.runtime_includes import switched_off_headers
from abi_lsp.languages.flags import Build, Doubt, Scope
from abi_lsp.project.workspace import project_root, source_files
from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language


def discover(inquiry: Inquiry, command: Build | None) -> Discovery:
    """Finds the file's dialect and command. `command` replaces its own in the database."""
    return _Search(inquiry).run(inquiry.interest, command)


def screen(inquiry: Inquiry) -> Screen | None:
    return _Search(inquiry).screen()


class _Clue(StrEnum):
    """What tells a file's language."""

    FLAG = "the -x flag"
    COMPILER = "the compiler in its command"
    NAME = "the file name"
    KEYWORDS = "its keywords"
    TARGET = "the --target flag"
    ATTRIBUTES = "its kernel attributes"
    NONE = "neither its name, its flags nor its text says that it is for a GPU"


class _Commands(NamedTuple):
    builds: Sequence[Build]
    origin: str = ""
    is_listed: bool = False  # The build system itself gave them.


class _Search:
    def __init__(self, inquiry: Inquiry) -> None:
        snapshot, path, self._text, _, self._given, roots, self._run_time = inquiry
        self._snapshot, self._path = snapshot, path
        self._build_root, self._databases = find_databases(snapshot, Path(path))
        self._root = project_root(snapshot, path, roots, self._build_root)
        self._problems = [database.problem for database in self._databases if database.problem]

    def run(self, interest: Interest, command: Build | None) -> Discovery:
        snapshot, path, text = self._snapshot, self._path, self._text
        commands = _Commands([command], "a command", True) if command else self._commands_for(path)
        if self._run_time:
            commands = _Commands([self._run_time], "the host's options")
        build = commands.builds[0]
        language, reason = self._language(path, text, build)
        is_header = dialects.is_included_only(path) and not self._run_time
        is_wanted = interest is Interest.FORCED or (
            is_header and interest is Interest.NAMED and self._has_gpu_sources()
        )
        ordinary = Discovery(None, reason, build, commands.origin, self._problems)
        includers = self._includers(build) if is_header and not command else ()
        main = includers[0] if includers else path
        main_text = (snapshot.read(main) or b"") if includers else text
        inherited = None
        if includers:
            commands = self._commands_for(main)
            build = commands.builds[0]
            inherited = self._dialect(
                main, main_text, build, *self._language(main, main_text, build)
            )[0]
        if not language:
            macros = header_facts(snapshot, self._closure(main, main_text, build).headers).macros
            if macros and not macros.isdisjoint(lexer.spellings(text)):
                language, reason = Language.CUDA, _Clue.KEYWORDS
        if inherited and (language or is_wanted) and not self._named_language():
            language, reason = inherited, f"{main}, which includes it"
        else:
            language, reason = self._dialect(path, text, build, language, reason)
        if not language and interest is Interest.FORCED:
            language, reason = _plain_language(path), "the target on the command line"
        if not language:
            return ordinary

        if not commands.origin:
            commands = self._borrowed_commands(language)
        build, *others = commands.builds
        # With the build's own command, the search path is complete.
        folders = [] if commands.is_listed else self._closure(main, main_text, build).folders
        extra = [word for folder in folders for word in ("-idirafter", folder)]
        if not includers:
            forced = switched_off_headers(snapshot, path, text, self._definitions(build))
            extra += [word for header in forced for word in ("-include", header)]
        also = [(self._language(main, main_text, each)[0] or language, each) for each in others]
        return Discovery(
            language, reason, build, commands.origin, self._problems, includers, extra, also
        )

    def screen(self) -> Screen | None:
        search_path = self._search_path(Build())
        project = _project_facts(self._snapshot, self._root, self._build_root, search_path)
        if not project:
            return None
        files, macros = project

        def is_ordinary(path: str, text: bytes) -> bool:
            build = self._commands_for(path).builds[0]
            if self._problems or path not in files or self._language(path, text, build)[0]:
                return False
            return not macros or macros.isdisjoint(lexer.spellings(text))

        return is_ordinary

    def every_search_folder(self, files: Iterable[str]) -> set[str] | None:
        """Returns those of all the files' commands, or None if one has a problem."""
        builds = (self._commands_for(path).builds[0] for path in files if self._databases)
        folders = {folder for build in builds for folder in self._search_path(build)}
        return None if self._problems else folders

    def _commands_for(self, path: str) -> _Commands:
        for database in self._databases:
            if builds := self._read(database, path):
                return _Commands(builds, str(database.path), bool(database.entries))
        return _Commands([Build()])

    def _borrowed_commands(self, language: Language) -> _Commands:
        suffixes = {Language.HIP: (".hip",), Language.CUDA: (".cu",)}.get(language)
        for database in self._databases:
            neighbour = suffixes and database.nearest(self._snapshot, self._path, suffixes)
            if neighbour and (builds := self._read(database, neighbour)):
                return _Commands(builds[:1], f"{database.path}, as for {neighbour}")
        return _Commands([Build()])

    def _read(self, database: Database, path: str) -> list[Build]:
        """Returns the file's builds for a GPU, or else all its others."""
        try:
            builds = database.builds_of(self._snapshot, path)
        except (OSError, ValueError) as error:
            problem = f"{database.path}: cannot read the command for {path}: {error}"
            self._problems.append(problem)
            doubt = Doubt("the command may define", "Mend the database", layout_cause=problem)
            return [Build(doubts=[(doubt._replace(missing_file="command"), Scope())])]
        builds = [build for build in builds if build.is_for_gpu] or builds
        if len(builds) > limits.BUILDS_OF_A_FILE:
            self._problems.append(
                f"{database.path}: only the first {limits.BUILDS_OF_A_FILE} of the "
                f"{len(builds)} commands for {path} are read"
            )
        return builds[: limits.BUILDS_OF_A_FILE]

    def _named_language(self) -> Language | None:
        return next((build.language for build in self._given if build.language), None)

    def _language(self, path: str, text: bytes, build: Build) -> tuple[Language | None, str]:
        """Where only the name or the keywords tell, CUDA stands for HIP too."""
        builds = (*self._given, build)
        named = self._named_language() or build.language
        if named and named not in (Language.C, Language.CXX):
            return named, _Clue.FLAG
        by_suffix = dialects.language_by_suffix(path, text)
        if build.driver_language and by_suffix is not Language.OPENCL and not path.endswith(".c"):
            return build.driver_language, _Clue.COMPILER
        if by_suffix:
            return by_suffix, _Clue.NAME
        by_text = dialects.language_by_text(text)
        if by_text and by_text is not Language.C:
            return by_text, _Clue.KEYWORDS
        if any(each.triple for each in builds):
            return named or _plain_language(path), _Clue.TARGET
        if by_text:
            return named or _plain_language(path), _Clue.ATTRIBUTES
        return None, _Clue.NONE

    def _dialect(
        self, path: str, text: bytes, build: Build, language: Language | None, reason: str
    ) -> tuple[Language | None, str]:
        """Returns the same, or HIP in the place of CUDA."""
        if language is not Language.CUDA or reason not in (_Clue.NAME, _Clue.KEYWORDS):
            return language, reason
        may_be_hip = dialects.names_hip_header(text) or (
            reason is _Clue.KEYWORDS
            and (
                dialects.has_hip_names(text)
                or header_facts(
                    self._snapshot, self._closure(path, text, build).headers
                ).names_hip_header
            )
        )
        graph = IncludeGraph(self._snapshot, self._root, self._search_path(build))
        proof = may_be_hip and shows_hip(
            self._snapshot, graph, path, text, self._definitions(build)
        )
        if not proof:
            return language, reason
        return Language.HIP, "its use of HIP" if proof == path else f"{proof}, which it includes"

    def _definitions(self, build: Build) -> list[str]:
        return [flag for each in (build, *reversed(self._given)) for flag in each.definitions]

    def _has_gpu_sources(self) -> bool:
        files = source_files(self._snapshot, self._root, dialects.C_FAMILY_SUFFIXES)
        return any(path.endswith(dialects.GPU_SUFFIXES) for path in files)

    def _includers(self, build: Build) -> tuple[str, ...]:
        def is_gpu_source(path: str) -> bool:
            if dialects.is_included_only(path):
                return False
            text = self._snapshot.read(path) or b""
            return bool(self._language(path, text, self._commands_for(path).builds[0])[0])

        graph = IncludeGraph(self._snapshot, self._root, self._search_path(build))
        found = graph.includers(self._path, is_gpu_source)
        if not found and self._path.lower().endswith(dialects.FRAGMENT_SUFFIXES):
            return graph.includers(self._path, dialects.is_included_only)
        return found

    def _closure(self, path: str, text: bytes, build: Build) -> Closure:
        search_path = self._search_path(build)
        return closure(self._snapshot, self._root, search_path, path, dialects.includes_in(text))

    def _search_path(self, build: Build) -> tuple[str, ...]:
        flags = (flag.words for each in (*self._given, build) for flag in each.search_flags)
        return tuple(folder for option, folder in flags if option.startswith(("-I", "-i")))


@derived(capacity=64)
def _project_facts(
    snapshot: Snapshot, root: str, build_root: Path | None, search_path: tuple[str, ...]
) -> tuple[frozenset[str], frozenset[bytes]] | None:
    """Returns the project's files, and every macro that may hide a keyword from any of them.

    A header's macros are those of a source that includes it, so all commands count.
    """
    files = source_files(snapshot, root, dialects.C_FAMILY_SUFFIXES)
    folders: set[str] | None = set()
    if build_root:
        inquiry = Inquiry(snapshot, str(build_root / "any"), b"", Interest.IN_FOLDER, (), ())
        folders = _Search(inquiry).every_search_folder(files)
    if folders is None:
        return None
    headers = possible_headers(snapshot, root, files, {*folders, *search_path})
    return frozenset(files), possible_keyword_macros(snapshot, headers)


def _plain_language(path: str) -> Language:
    return Language.C if path.endswith((".c", ".h")) else Language.CXX
