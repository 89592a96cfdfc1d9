"""Rewrites the back references in a mangled name that holds a local type, such as a closure.

To clang every template's first parameter is the same `T_`, so it writes one and refers back to it.
nvcc tells apart those of different depths, as a kernel's and that of a class template's member.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from string import ascii_uppercase, digits

_BASE_36 = digits + ascii_uppercase


def with_nvcc_references(symbol: str) -> str | None:
    """Returns None for a name with parts that are not modelled, such as most expressions."""
    try:
        parser = _Parser(symbol)
        parser.expect("_Z")
        whole = parser.encoding()
        parser.expect("$")
        return "_Z" + _written(whole, 0, {})
    except (_NotModelled, RecursionError):
        return None


class _NotModelled(Exception):
    pass


@dataclass(eq=False)
class _Part:
    items: list[_Part | str]
    depth: int | None = None  # That of the template parameters within it, if it declares them.
    is_parameter: bool = False
    is_numbered: bool = False  # A back reference can name it.
    is_nested: bool = False  # As a type it stands between `N` and `E`.
    is_as_type: bool = False  # Its one item is a name that is used as a type.
    is_function: bool = False  # It is `N`, a function's qualified name, and `E`.
    levels: int = 0  # How many lists of template arguments its name has.
    is_open: bool = field(init=False)  # It holds a template parameter that is declared outside.

    def __post_init__(self) -> None:
        holds = any(isinstance(item, _Part) and item.is_open for item in self.items)
        self.is_open = self.is_parameter or (holds and self.depth is None)

    def key(self, depth: int) -> object:
        return self, depth * self.is_open


def _written(part: _Part | str, depth: int, numbers: dict[object, int]) -> str:
    if isinstance(part, str):
        return part
    if (number := numbers.get(part.key(depth))) is not None:
        return f"S{_in_base_36(number - 1) if number else ''}_"
    items, inner = part.items, part.items[0]
    if part.is_as_type and isinstance(inner, _Part):
        items = ["N", inner, "E"] if inner.is_nested and inner.key(depth) not in numbers else items
    elif part.is_function and isinstance(name := items[1], _Part):
        # nvcc leaves out the `N`, `const` and `E` around a template that it has named before.
        template, last = name.items[0], name.items[-1]
        is_instance = isinstance(last, _Part) and last.items[0] == "I"
        if is_instance and isinstance(template, _Part) and template.key(depth) in numbers:
            items = [name]
    text = "".join(_written(each, part.depth or depth, numbers) for each in items)
    if part.is_numbered:
        numbers[part.key(depth)] = len(numbers)
    return text


def _in_base_36(number: int) -> str:
    return (_in_base_36(number // 36) if number >= 36 else "") + _BASE_36[number % 36]


class _Parser:
    """Reads the Itanium ABI's grammar. A back reference gives the very part that it names."""

    def __init__(self, symbol: str) -> None:
        self._symbol, self._position = symbol, 0
        self._numbered: list[_Part] = []

    def expect(self, pattern: str) -> str:
        if (text := self._take(pattern)) is None:
            raise _NotModelled
        return text

    def encoding(self) -> _Part:
        name = self._name(0, is_function=True)
        types = []
        while self._take("(?=E|$)") is None:
            types.append(self._type())
        return _Part([name, *types], depth=name.levels, levels=name.levels)

    def _take(self, pattern: str) -> str | None:
        found = re.compile(pattern).match(self._symbol, self._position)
        self._position = found.end() if found else self._position
        return found and found[0]

    def _number(self, part: _Part) -> _Part:
        if not part.is_numbered and part.items[0] not in ("Sa", "Sb", "Ss", "Si", "So", "Sd"):
            part.is_numbered = True
            self._numbered.append(part)
        return part

    def _name(self, levels: int, *, is_function: bool) -> _Part:
        """`levels` are those of the function that it is local to."""
        if self._take("Z"):
            function = self.encoding()
            self.expect("E")
            name = self._name(function.levels, is_function=is_function)
            index = self._take(r"_\d|__\d+_") or ""
            inner = name if is_function else _Part([name], is_as_type=True)
            return _Part(["Z", function, "E", inner, index], levels=name.levels)
        opening = self._take("N[rVK]*[RO]?")
        name = self._first_component(levels)
        while self._take("(?=I)") is not None or (opening and not self._take("E")):
            is_instance = self._take("(?=I)") is not None
            self._number(name)
            last = self._arguments("I") if is_instance else self._unqualified(name.levels)
            is_nested = name.is_nested or not is_instance
            name = _Part([name, last], is_nested=is_nested, levels=name.levels + is_instance)
        if opening and is_function:
            return _Part([opening, name, "E"], is_function=True, levels=name.levels)
        return name

    def _first_component(self, levels: int) -> _Part:
        if reference := self._take("S[0-9A-Z]*_"):
            index = int(reference[1:-1], 36) + 1 if reference[1:-1] else 0
            if index >= len(self._numbered):
                raise _NotModelled
            return self._numbered[index]
        if text := self._take(r"T\d*_|S[absiod]"):
            return _Part([text], is_parameter=text[0] == "T")
        return _Part([self._take("St") or "", self._unqualified(levels)], levels=levels)

    def _unqualified(self, levels: int) -> _Part:
        if self._take("Ul"):
            return _Part(["Ul", *self._types(), self.expect(r"\d*_")], depth=levels + 1)
        text = self._take(r"Ut\d*_|[CD]\d|(?!cv|li)[a-z][a-zA-Z]") or self._identifier("L?")
        while self._take("(?=B)") is not None:
            text += self._identifier("B")
        return _Part([text])

    def _identifier(self, mark: str) -> str:
        mark, length = self.expect(mark), self.expect(r"\d{1,6}")
        self._position += int(length)
        return mark + length + self._symbol[self._position - int(length) : self._position]

    def _types(self) -> list[_Part | str]:
        types: list[_Part | str] = []
        while not (end := self._take("[RO]?E")):
            types.append(self._type())
        return [*types, end]

    def _type(self) -> _Part | str:
        if builtin := self._take(r"[a-tv-z]|D[acinsu]|DF\d+[_b]"):
            return builtin
        if mark := self._take(r"[PROC]|Dp|A\d*_|Dv\d+_|(?=[rVK])r?V?K?(?!F)"):
            return self._number(_Part([mark, self._type()]))
        if mark := self._take("V?K?(?:Do)?F"):
            return self._number(_Part([mark, *self._types()]))
        if self._take("M"):
            return self._number(_Part(["M", self._type(), self._type()]))
        return _Part([self._number(self._name(0, is_function=False))], is_as_type=True)

    def _arguments(self, opening: str) -> _Part:
        items: list[_Part | str] = [self.expect(opening)]
        while not self._take("E"):
            if self._take("(?=J)") is not None:
                items.append(self._arguments("J"))
            elif mark := self._take("(?:Xad)?L_Z"):
                items += [mark, self.encoding(), self.expect("EE" if "X" in mark else "E")]
            elif self._take("L"):
                items += ["L", self._type(), self.expect("n?[0-9a-f]*E")]
            else:
                items.append(self._take(r"XT\d*_E") or self._type())
        return _Part([*items, "E"])
