"""The macros that a parse defined, for text that has no cursors."""

from collections.abc import Callable, Iterable, Mapping

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.graphs import reachable
from gpu_abi.model.source import Span


class Macros:
    """Each goes by its last definition."""

    def __init__(
        self, definitions: Mapping[str, Mapping[int, str]], text_of: Callable[[str], bytes]
    ) -> None:
        self._places = {
            name.encode(errors="surrogateescape"): (path, offset)
            for path, names in definitions.items()
            for offset, name in names.items()
        }
        self._text_of = text_of
        self._bodies: dict[bytes, list[bytes]] = {}

    def __contains__(self, word: bytes) -> bool:
        return word in self._places

    def body(self, word: bytes) -> list[bytes]:
        """Returns the tokens of its `#define`, or none if it is no macro."""
        if word not in self._bodies:
            path, offset = self._places.get(word, ("", 0))
            lines = (line for line in lexer.directives(self._text_of(path)) if offset < line.end)
            self._bodies[word] = next((lexer.spellings(line.operands) for line in lines), [])
        return self._bodies[word]

    def span(self, word: bytes) -> Span:
        """Returns its `#define`, from its name on."""
        path, offset = self._places[word]
        lines = (line for line in lexer.directives(self._text_of(path)) if offset < line.end)
        return Span(path, offset, next((line.end for line in lines), offset))

    def expanded(self, words: Iterable[bytes]) -> list[bytes]:
        """Returns the words, and every token that they may expand to."""
        return reachable(words, self.body)
