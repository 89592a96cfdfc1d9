"""Finds the files in a fix's reach that hold a word, so that only those are parsed."""

from collections.abc import Callable, Collection, Iterable, Iterator

from tree_sitter import Language

from abi_lsp.languages.syntax.trees import SourceTree, parse, words_in
from abi_lsp.project.reach import Reach
from abi_lsp.resources.interruption import stop_if_requested

_SOURCE_SUFFIXES_TEXT = """
    .c .cc .cpp .cxx .h .hh .hpp .hxx .cu .cuh .hip .cl .clcpp .inc .inl .i .py .pyx .pxd .rs .d .di
    .go .zig .cs .jl .java .swift .wgsl .glsl .comp .hlsl .slang .metal
"""
_SOURCE_SUFFIXES = tuple(_SOURCE_SUFFIXES_TEXT.split())


class SourceSearch:
    """The source files of one language."""

    def __init__(
        self,
        reach: Reach,
        language: Language,
        suffixes: tuple[str, ...],
        is_left_out: Callable[[str], bool],
    ) -> None:
        self.reach = reach
        self._language = language
        self._suffixes = suffixes
        self._words: dict[str, frozenset[bytes]] = {}
        self._trees: dict[str, SourceTree] = {}
        for path in reach.files:
            if path.endswith(suffixes) and not is_left_out(path):
                self.add(path)

    @property
    def paths(self) -> Collection[str]:
        return self._words.keys()

    def add(self, path: str) -> None:
        stop_if_requested()
        self._words[path] = words_in(self.reach.text(path))

    def tree(self, path: str) -> SourceTree:
        path = self.reach.name_of(path)
        if path not in self._trees:
            stop_if_requested()
            self._trees[path] = parse(self._language, path, self.reach.text(path))
        return self._trees[path]

    def trees_with_any(
        self, words: Collection[bytes], among: Iterable[str] | None = None
    ) -> list[SourceTree]:
        paths = self._words if among is None else among
        return [self.tree(path) for path in paths if not self._words[path].isdisjoint(words)]

    def trees_with_text(self, pieces: Collection[bytes]) -> list[SourceTree]:
        texts = ((path, self.reach.text(path)) for path in self._words)
        return [self.tree(path) for path, text in texts if any(each in text for each in pieces)]

    def trees_with_all(self, words: Collection[bytes]) -> Iterator[SourceTree]:
        return (self.tree(path) for path, held in self._words.items() if held.issuperset(words))

    def refuse_copy_in_other_language(self, name: bytes, fields: Collection[bytes]) -> None:
        """Refuses if a source file of another language names the struct and all its fields."""
        suffixes = tuple(each for each in _SOURCE_SUFFIXES if each not in self._suffixes)
        for path in self.reach.files:
            if path not in self._words and path.lower().endswith(suffixes):
                text = self.reach.text(path)
                if name in text and words_in(text).issuperset((name, *fields)):
                    problem = "another language may have a copy of it, which must stay the same"
                    raise self.reach.refusal_at(path, text.index(name), problem)
