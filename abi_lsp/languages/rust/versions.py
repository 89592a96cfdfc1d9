"""Cargo's version requirements."""

import re

_COMPARATOR = re.compile(r"\s*([<>]=?|[=~^])?\s*((?:\d{1,20}\.?){0,3})[^,]*")


def satisfies(version: str, requirement: str) -> bool:
    """Returns whether the version's three numbers fit. Pre-release tags are not compared."""
    actual = _parsed(version)[1]
    return all(_holds(actual, *_parsed(each)) for each in requirement.split(","))


def _parsed(comparator: str) -> tuple[str, list[int]]:
    found = _COMPARATOR.match(comparator)
    assert found  # Every part is optional.
    default = "=" if found[2].endswith(".") else "^"  # As in `1.2.*`.
    return found[1] or default, [int(part) for part in found[2].split(".") if part]


def _holds(actual: list[int], operator: str, wanted: list[int]) -> bool:
    actual = actual[: len(wanted)]
    if operator in ("^", "~"):
        leading = next((count for count, part in enumerate(wanted, 1) if part), len(wanted))
        fixed = leading if operator == "^" else 2
        return actual >= wanted and actual[:fixed] == wanted[:fixed]
    return ("=" if actual == wanted else "<" if actual < wanted else ">") in operator
