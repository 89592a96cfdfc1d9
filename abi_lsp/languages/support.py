"""All that the rest of abi-lsp knows of a language."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from abi_lsp.languages.builds import Builds
from abi_lsp.languages.reading import ParseRequest, Reading

if TYPE_CHECKING:  # The server starts sooner without the classifier.
    from abi_lsp.languages.rewriting import Rewrites


class Support(NamedTuple):
    """`reader` and `rewrites` load their modules when called, so that only workers load parsers."""

    suffixes: tuple[str, ...]
    builds: Builds
    reader: Callable[[], Callable[[ParseRequest], Reading]]
    rewrites: Callable[[], "Rewrites"]
