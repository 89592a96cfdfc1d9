"""Parses every translation unit that can see a file, to find all uses of what it declares."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from abi_lsp.languages.c_family.build.dialects import is_included_only
from abi_lsp.languages.c_family.build.discovery import Interest
from abi_lsp.languages.c_family.build.include_graph import read_source, users_of
from abi_lsp.languages.c_family.evidence.host_pass import may_differ_on_host
from abi_lsp.languages.c_family.parse.parsing import Parsed, parse
from abi_lsp.languages.c_family.lexer import code_only
from abi_lsp.languages.interface import FrontEndError, ParseRequest
from abi_lsp.languages.rewriting import Context
from abi_lsp.project.setup import find_setup
from abi_lsp.project.workspace import Workspace, project_root
from abi_lsp.resources import limits
from abi_lsp.source.edits import Refusal
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language


class Survey:
    def __init__(self, job: Context, declared_in: list[str], name: str | None = None) -> None:
        """With a `name`, every file that mentions it is parsed too."""
        self._name = name
        self._job = job
        self._declared_in = declared_in
        self._texts = {**job.snapshot.buffers, job.path: job.text}
        self._errors: dict[tuple[str, bool], int] = {}

    @property
    def root(self) -> Path:
        return self._workspace.root

    def text(self, path: str) -> bytes:
        if path not in self._texts:
            self._texts[path] = read_source(path)
        return self._texts[path]

    def units(self) -> Iterator[Parsed]:
        """One at a time, since each takes much memory."""
        for request in self._requests:
            parsed = _parse(request)
            self._errors[request.path, request.is_host_pass] = len(parsed.errors)
            # The parser blanks out half-typed code, and with it any use in there.
            if _brackets(parsed.unit.text(request.path)) < _brackets(request.text):
                raise Refusal(f"{Path(request.path).name} has unfinished code that may hide a use")
            yield parsed

    def verify(self, changed: Mapping[str, bytes]) -> None:
        """Refuses edits after which a unit has more errors than before."""
        for request in self._requests:
            before = self._errors.get((request.path, request.is_host_pass))
            before = len(_parse(request).errors) if before is None else before
            text, unsaved = changed.get(request.path, request.text), {**request.unsaved, **changed}
            errors = _parse(request._replace(text=text, unsaved=unsaved)).errors
            if len(errors) > before:
                raise Refusal(
                    f"{Path(request.path).name} would no longer compile: {errors[-1].message}"
                )

    def sources(self, suffixes: tuple[str, ...]) -> list[str]:
        """The workspace's files of another language."""
        return [path for path in self._workspace.every_file() if path.endswith(suffixes)]

    @cached_property
    def _workspace(self) -> Workspace:
        # Listed afresh: a file that was missed would keep initialisers with the wrong meaning.
        return Workspace(project_root(Path(self._job.path), self._job.reach.surroundings.roots))

    @cached_property
    def _requests(self) -> list[ParseRequest]:
        if not all(Path(path).is_relative_to(self._workspace.root) for path in self._declared_in):
            raise Refusal("it is declared outside the workspace")
        name = self._name
        naming = [p for p in self._workspace.files if mentions(self.text(p), name)] if name else []
        unsaved = {**self._job.snapshot.buffers, self._job.path: self._job.text}
        users = users_of([*self._declared_in, self._job.path, *naming], self._workspace, unsaved)
        included = {header for headers in users.values() for header in headers}
        # A header is seen through the sources that include it, if there are any.
        roots = [path for path in users if not (is_included_only(path) and path in included)]
        if len(roots) > limits.SURVEYED_FILES:
            raise Refusal(f"more than {limits.SURVEYED_FILES} files can see it")
        return [request for path in roots or [self._job.path] for request in self._passes(path)]

    def _passes(self, path: str) -> Iterator[ParseRequest]:
        text = self.text(path)
        snapshot = Snapshot({**self._job.snapshot.buffers, self._job.path: self._job.text})
        setup = find_setup(snapshot, path, text, self._job.reach.surroundings, Interest.FORCED)
        if not setup.passes:
            return
        toolchain, language, sdk = setup.passes[0]
        request = ParseRequest(
            path,
            text,
            language,
            toolchain,
            snapshot,
            setup.flags,
            {**self._job.snapshot.buffers, self._job.path: self._job.text},
        )
        request = request._replace(sdk_folders=sdk, has_header_bodies=True)
        is_host_only = (
            language in (Language.C, Language.CXX) and "command line" in setup.origins["language"]
        )
        yield request._replace(is_host_pass=is_host_only)
        if language.is_single_source and may_differ_on_host(request, self._declared_in):
            yield request._replace(is_host_pass=True)


def mentions(text: bytes, name: str) -> bool:
    return bool(re.search(rb"\b%b\b" % re.escape(name.encode(errors="replace")), text))


def _brackets(text: bytes) -> int:
    code = code_only(text)
    return code.count(b"{") + code.count(b"(")


def _parse(request: ParseRequest) -> Parsed:
    try:
        return parse(request)
    except FrontEndError as error:
        raise Refusal(f"{Path(request.path).name}: {error}") from error
