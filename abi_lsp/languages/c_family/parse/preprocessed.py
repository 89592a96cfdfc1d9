"""What the preprocessor did in one parse, as plain data that a precompiled header can keep."""

from collections.abc import Mapping
from typing import NamedTuple

from abi_lsp.languages.c_family.libclang.errors import Error
from abi_lsp.languages.c_family.libclang.unit import Inclusion


class Preprocessed(NamedTuple):
    errors: tuple[Error, ...] = ()
    inclusions: tuple[Inclusion, ...] = ()  # In the order in which they were carried out.
    definitions: Mapping[str, Mapping[int, str]] = {}  # Each macro's name, by file and offset.
    probing_macros: frozenset[bytes] = frozenset()  # Those that stand for `__has_include`.
    popping_macros: frozenset[bytes] = frozenset()  # They may expand to `pop_macro`.

    @property
    def headers(self) -> list[str]:
        return list(dict.fromkeys(each.target for each in self.inclusions if each.target))
