"""Parses every translation unit that can see a file, to find all uses of what it declares."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from abi_lsp.languages.c_family.build.dialects import SOURCE_SUFFIXES
from abi_lsp.languages.c_family.build.discovery import Interest
from abi_lsp.languages.c_family.lexer import code_only
from abi_lsp.languages.c_family.parse.parsing import Parsed, parse
from abi_lsp.languages.interface import FrontEndError, ParseRequest
from abi_lsp.languages.rewriting import Context
from abi_lsp.project.setup import find_setup
from abi_lsp.project.workspace import project_root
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
        return Path(
            project_root(
                self._job.snapshot, self._job.path, self._job.reach.surroundings.roots, None
            )
        )

    def text(self, path: str) -> bytes:
        if path not in self._texts:
            self._texts[path] = self._job.snapshot.read(path) or b""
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
            text, unsaved = (
                changed.get(request.path, request.text),
                {**request.snapshot.buffers, **changed},
            )
            errors = _parse(request._replace(text=text, snapshot=Snapshot(unsaved))).errors
            if len(errors) > before:
                raise Refusal(
                    f"{Path(request.path).name} would no longer compile: {errors[-1].message}"
                )

    @cached_property
    def _requests(self) -> list[ParseRequest]:
        if not all(Path(path).is_relative_to(self.root) for path in self._declared_in):
            raise Refusal("it is declared outside the workspace")
        roots = [path for path in self._job.reach.files if path.endswith(SOURCE_SUFFIXES)]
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
        )
        request = request._replace(sdk_folders=sdk, has_header_bodies=True)
        is_host_only = (
            language in (Language.C, Language.CXX) and "command line" in setup.origins["language"]
        )
        yield request._replace(is_host_pass=is_host_only)
        if language.is_single_source:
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
