"""Tells whether a condition is certain although a macro in it is not."""

from collections.abc import Container, Mapping, Sequence
from functools import partial
from itertools import product

from abi_lsp.languages.c_family.conditions import Macro, outcome
from abi_lsp.languages.c_family.lexer import Directive
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.flags import Doubt
from abi_lsp.languages.reading import ParseRequest


class RangedMacros:
    def __init__(
        self, parsed: Parsed, request: ParseRequest, doubted: Mapping[bytes, Doubt]
    ) -> None:
        self.values = {name: doubt.values for name, doubt in doubted.items() if doubt.values}
        # The definitions that are certain: the compiler's numbers, and the project's own.
        self._certain: dict[bytes, Directive | int] = {
            name.encode(): int(value)
            for name, value in request.macros
            if value and value.isdigit() and name.encode() not in doubted
        }
        definitions = parsed.definitions.values() if doubted else ()
        self._ever_defined = {name for names in definitions for name in names.values()}
        self._ever_defined -= {name for name, value in request.macros if value is None}
        self._ever_defined |= {name.decode() for name in doubted}

    def note(self, directive: Directive, *, is_certain: bool) -> None:
        """Follows a `#define` or an `#undef`."""
        self.values.pop(directive.macro, None)
        self._certain.pop(directive.macro, None)
        self._ever_defined.add(directive.macro.decode(errors="surrogateescape"))
        if is_certain:
            self._certain[directive.macro] = directive

    def is_constant(
        self, condition: Directive, ranged: Sequence[bytes], via: Sequence[bytes]
    ) -> bool:
        """`via` are the macros through which the condition may reach the ranged ones."""
        if not all(map(self._certain.__contains__, via)):
            return False
        outcomes = (
            outcome(condition, partial(self._look_up, dict(zip(ranged, values, strict=True))))
            for values in product(*(self.values[macro] for macro in ranged))
        )
        first = next(outcomes)
        return all(each == first for each in outcomes)

    def is_decided_without(
        self, condition: Directive, doubted: Container[bytes], via: Sequence[bytes]
    ) -> bool:
        """Returns whether they drop out of it, as in `OTHER || (defined(UNSET) && DOUBTED)`."""

        def look_up(name: bytes) -> Directive | int | Macro:
            return Macro.UNKNOWN if name in doubted else self._look_up({}, name)

        def is_free(rest: object) -> bool:
            if isinstance(rest, tuple):
                return all(map(is_free, rest))
            return isinstance(rest, (int, str)) or (isinstance(rest, bytes) and rest not in doubted)

        rest = outcome(condition, look_up)
        is_open = all(each in self._certain or each in doubted for each in via)
        return isinstance(rest, bool) or (is_open and is_free(rest))

    def _look_up(self, chosen: Mapping[bytes, int], name: bytes) -> Directive | int | Macro:
        is_defined = name.decode(errors="surrogateescape") in self._ever_defined
        other = Macro.UNKNOWN if is_defined or name.startswith(b"__has_") else Macro.UNDEFINED
        return chosen.get(name, self._certain.get(name, other))
