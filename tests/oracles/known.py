"""Where abi-lsp may answer "unknown" for valid code, and how often."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple


class Known(NamedTuple):
    """An entry of `known_differences/`."""

    reason: str  # A pattern for abi-lsp's own words.
    why: str
    only: str  # A pattern for the configurations in which it is allowed.
    ceiling: float  # The greatest share of their signatures that it may excuse.
    example_for: str  # A configuration.
    example: str  # A function named `F0`.
    example_types: str = ""

    def applies_to(self, configuration):
        return bool(re.search(self.only, str(configuration)))

    def is_exceeded(self, excused, compared):
        """One type can spoil half of a batch of signatures, so a small run gets room for that."""
        allowed = self.ceiling * compared
        return excused > allowed + 5 * allowed**0.5 + min(compared, 200) / 2


KNOWN = [
    Known(**entry)
    for file in sorted(Path(__file__).parent.glob("known_differences/*.toml"))
    for entry in tomllib.loads(file.read_text())["unknown"]
]


def excuse_for(reason, configuration):
    allowed = (known for known in KNOWN if known.applies_to(configuration))
    return next((known for known in allowed if re.search(known.reason, reason)), None)
