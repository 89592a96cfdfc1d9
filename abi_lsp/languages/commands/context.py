"""The build that a command is being read into, and the passes that the next flags apply to."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from abi_lsp.languages.commands import measured
from abi_lsp.languages.commands.words import split_words
from abi_lsp.languages.flags import Build, Doubt, Flag, Scope, Side
from abi_lsp.project.settings import SettingError, parse_host
from abi_lsp.resources import limits
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import Target, find_target

_IGNORE_IT = "If it changes nothing, list it under `ignored-flags` in abi-lsp.toml"
_EXPAND_IT = "Put the flags that it stands for in its place"
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_COMMENT_OR_CONTINUATION = re.compile(r"^[ \t]*#.*|\\\r?\n", re.MULTILINE)


@dataclass
class Context:
    snapshot: Snapshot
    folder: Path
    is_windows: bool = False
    build: Build = field(default_factory=Build)
    scope: Scope = field(default_factory=Scope)
    response_files: list[str] = field(default_factory=list)  # Each time that one was read.

    def on(self, side: Side, targets: str | None = None) -> "Context":
        """Returns the same context, for flags that apply to fewer passes."""
        return replace(self, scope=Scope(side, targets or self.scope.targets))

    def add(self, *words: str) -> None:
        self.build.other_flags.append(Flag(words, self.scope))

    def add_folder(self, option: str, folder: str) -> None:
        self.build.search_flags.append(Flag((option, self.absolute(folder)), self.scope))

    def add_doubt(self, doubt: Doubt) -> None:
        self.build.doubts.append((doubt, self.scope))

    def doubt_macros(self, flag: str, macros: Iterable[str]) -> None:
        if macros := tuple(macros):
            self.add_doubt(Doubt(f"`{flag}` may change", _IGNORE_IT, macros, flag=flag))

    def doubt_everything(self, flag: str) -> None:
        cause = f"`{flag}` may change"
        layouts = f"the flag `{flag}` is not modelled, and may change the layout"
        self.add_doubt(Doubt(cause, _IGNORE_IT, measured.all_macros(), (), layouts, flag=flag))

    def note_operand(self, word: str) -> None:
        """Takes a word that is no option: a file's name, unless a shell was to expand it."""
        if word.startswith(("$", "`")) and word not in ("$<", "$^", "$@"):
            name = word.strip("`")
            self._doubt_missing(name, f"`{name}` is not expanded", _EXPAND_IT)

    def processor(self, name: str) -> Target | None:
        """Returns the GPU, or notes that it is unknown."""
        if not (target := find_target(name)):
            self.build.unknown_processors.append(name)
        return target

    def set_host(self, triple: str) -> None:
        try:
            self.build.host, self.build.unknown_host = parse_host(triple), None
        except SettingError:
            self.build.unknown_host = triple

    def note_native(self, flag: str) -> None:
        self.build.problems.append(
            f"`{flag}` means the GPU of the machine that builds; name it in `targets`"
        )

    def absolute(self, path: str) -> str:
        path = path.replace("\\", "/") if self.is_windows else path
        return self.snapshot.normal_path(str(self.folder / path))

    def expanded(self, words: Iterable[str], outer: tuple[str, ...] = ()) -> Iterator[str]:
        """Yields the words, with those of each `@file` in its place."""
        for word in words:
            if not word.startswith("@"):
                yield word
            elif (path := self.absolute(word[1:])) not in outer:
                yield from self.expanded(self.words_in(word[1:]), (*outer, path))

    def words_in(self, name: str, *, is_configuration: bool = False) -> list[str]:
        path = self.absolute(name)
        self.response_files.append(path)
        if len(self.response_files) > limits.RESPONSE_FILES:
            raise ValueError(f"it reads more than {limits.RESPONSE_FILES} response files")
        if self.snapshot.is_file(path):
            text = self.snapshot.read_text(path)
            if (written := text.encode(errors="surrogateescape")).startswith(_UTF_16_MARKS):
                text = written.decode("utf-16")
            if is_configuration:
                text = _COMMENT_OR_CONTINUATION.sub("", text)
            words = split_words(text, is_windows=self.is_windows)
            folder = str(Path(path).parent)
            return (
                [each.replace("<CFGDIR>", folder) for each in words] if is_configuration else words
            )
        if not name.endswith(".modmap"):  # CMake lists C++ modules there, when it builds.
            remedy = "Run the step of the build that writes it"
            self._doubt_missing(name, f"the response file `{name}` is missing", remedy)
        return []

    def _doubt_missing(self, name: str, problem: str, remedy: str) -> None:
        cause, layouts = (
            f"the flags in `{name}` may change",
            f"{problem}, and may change the layout",
        )
        self.add_doubt(Doubt(cause, remedy, measured.all_macros(), (), layouts, name))
