"""Picks the flags of rustc and LDC out of settings that every language of a project shares."""

import re
from collections.abc import Iterable

from gpu_abi.model.signatures import Language

_FLAGS = {
    Language.RUST: re.compile(r"--(?:cfg|check-cfg|codegen|edition)=.*|-[CZ][a-z][a-z_-]+(?:=.*)?"),
    Language.D: re.compile(
        r"""--?(?:d-version|d-debug|preview|revert|transition|mdcompute-[a-z-]+|mtriple|unittest
        |betterC|release|dip\d+|boundscheck|checkaction|extern-std)(?:=.*)?""",
        re.VERBOSE,
    ),
}
_BEFORE_VALUE = re.compile(
    r"-[CZ]|--(?:cfg|check-cfg|codegen|edition)"
    r"|--?(?:d-version|preview|revert|mdcompute-targets|mtriple)"
)


def by_language(words: Iterable[str]) -> dict[Language | None, list[str]]:
    """Each of their flags becomes one word. None stands for the C family, which gets the rest."""
    found: dict[Language | None, list[str]] = {None: [], **{language: [] for language in _FLAGS}}
    pending = list(words)[::-1]
    while pending:
        word = pending.pop()
        if pending and _BEFORE_VALUE.fullmatch(word):
            joined = word + "=" * (len(word) > 2) + pending[-1]
            if _owner(joined):
                word, _ = joined, pending.pop()
        found[_owner(word)].append(word)
    return found


def _owner(word: str) -> Language | None:
    return next((language for language, flags in _FLAGS.items() if flags.fullmatch(word)), None)
