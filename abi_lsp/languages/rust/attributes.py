"""Attributes as data, and the `cfg` conditions among them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

Option = tuple[str, str | None]  # `name` or `name = "value"`.
OptionTest = Callable[[str, str | None], bool | None]


class Attribute(NamedTuple):
    """`name`, `name = "value"` or `name(arguments)`."""

    name: str
    value: str | None = None
    arguments: tuple["Attribute", ...] = ()
    doubt: str = ""  # The condition under which it applies, if that could not be decided.

    def __str__(self) -> str:
        if self.value is not None:
            return f'{self.name} = "{self.value}"'
        listed = ", ".join(map(str, self.arguments))
        return f"{self.name}({listed})" if listed else self.name


class Attributes(NamedTuple):
    """What is left once `cfg` and `cfg_attr` are applied."""

    active: tuple[Attribute, ...] = ()
    doubt: str = ""  # A `cfg` that could not be decided.

    def find(self, name: str) -> Attribute | None:
        return next((each for each in self.active if each.name == name), None)


NO_ATTRIBUTES = Attributes()


class Configuration:
    """Decides conditions for one crate on one target. None stands for "cannot tell"."""

    def __init__(self, has_option: OptionTest) -> None:
        self._has_option = has_option
        self.apply = cache(self._apply)

    def _apply(self, written: tuple[bytes, ...]) -> Attributes | None:
        """Returns the attributes in force, or None if a `cfg` removes the item."""
        active, doubt = [], ""
        for each in self._expanded(filter(None, map(parse_attribute, written)), ""):
            if each.name != "cfg":
                active.append(each)
                continue
            is_met = holds(each.arguments[0], self._has_option) if each.arguments else None
            if is_met is False and not each.doubt:
                return None
            if not is_met:
                doubt = each.doubt or str(each)
        return Attributes(tuple(active), doubt)

    def _expanded(self, attributes: Iterable[Attribute], doubt: str) -> Iterator[Attribute]:
        for each in attributes:
            if each.name == "cfg_attr" and each.arguments:
                is_met = holds(each.arguments[0], self._has_option)
                if is_met is not False:
                    own = doubt if is_met else f"cfg({each.arguments[0]})"
                    yield from self._expanded(each.arguments[1:], own)
            elif each.name == "unsafe":
                yield from self._expanded(each.arguments, doubt)
            else:
                yield each._replace(doubt=doubt)


def holds(condition: Attribute, has_option: OptionTest) -> bool | None:
    name, value = condition.name, condition.value
    if name in ("all", "any", "not") and value is None:
        results = {holds(each, has_option) for each in condition.arguments}
        decisive = name == "any"
        result = decisive if decisive in results else None if None in results else not decisive
        return not result if name == "not" and result is not None else result
    return None if condition.arguments or condition == _UNREADABLE else has_option(name, value)


def undecided(condition: str) -> str:
    return f"it depends on `{condition}`, which only the build decides"


@lru_cache(maxsize=4096)
def parse_attribute(text: bytes) -> Attribute | None:
    """Parses the whole text of `#[...]` or `#![...]`."""
    inside = text.partition(b"[")[2][:-1].decode(errors="replace")
    lists: list[list[Attribute]] = [[]]
    awaits_value = False
    for match in _TOKEN.finditer(inside):
        token, current = match[0], lists[-1]
        if token == "(":
            if len(lists) > _MAX_DEPTH:
                return Attribute(lists[0][0].name if lists[0] else "", arguments=(_UNREADABLE,) * 2)
            lists.append([])
        elif token == ")" and len(lists) > 1:
            arguments = tuple(lists.pop())
            if lists[-1]:
                lists[-1][-1] = lists[-1][-1]._replace(arguments=arguments)
        elif token in "=,":
            awaits_value = token == "="
        elif match["word"] or match["string"] is not None:
            word = "".join(match["word"].split()) if match["word"] else match["string"]
            if awaits_value and current:
                current[-1] = current[-1]._replace(value=word)
            else:
                current.append(Attribute(word))
            awaits_value = False
    return lists[0][0] if lists[0] else None


_MAX_DEPTH = 32
_UNREADABLE = Attribute("...")
_TOKEN = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|r?"(?P<string>(?:[^"\\]+|\\.)*+)"?'
    r"|(?P<word>(?:::)?[\w$]+(?:\s*::\s*\w+)*!?)|[(),=]",
    re.DOTALL,
)
