"""Cargo's version requirements."""

import re

_COMPARATOR = re.compile(r"\s*([<>]=?|[=~^])?\s*((?:\d{1,20}\.?){0,3})(?:-([\w.-]+))?")
_Tag = tuple[tuple[int, int, str], ...]
_RELEASE: _Tag = ((2, 0, ""),)  # Sorts after every pre-release tag.


def satisfies(version: str, requirement: str) -> bool:
    """Returns whether the version fits. A pre-release needs one of its own version to be named."""
    _, numbers, tag = _parsed(version)
    comparators = [_parsed(each) for each in requirement.split(",")]
    if tag != _RELEASE and not any(n == numbers and t != _RELEASE for _, n, t in comparators):
        return False
    return all(_holds(numbers, tag, *each) for each in comparators)


def _parsed(comparator: str) -> tuple[str, list[int], _Tag]:
    found = _COMPARATOR.match(comparator)
    assert found  # Every part is optional.
    default = "=" if found[2].endswith(".") else "^"  # As in `1.2.*`.
    parts = found[3].split(".") if found[3] else ()
    tag = tuple((0, len(part), part) if part.isdigit() else (1, 0, part) for part in parts)
    numbers = [int(part) for part in found[2].split(".") if part]
    return found[1] or default, numbers, tag or _RELEASE


def _holds(numbers: list[int], tag: _Tag, operator: str, bound: list[int], bound_tag: _Tag) -> bool:
    actual = numbers[: len(bound)], tag if len(bound) == 3 else _RELEASE
    wanted = bound, bound_tag
    if operator in ("^", "~"):
        leading = next((count for count, part in enumerate(bound, 1) if part), len(bound))
        fixed = leading if operator == "^" else 2
        return actual >= wanted and actual[0][:fixed] == bound[:fixed]
    return ("=" if actual == wanted else "<" if actual < wanted else ">") in operator
