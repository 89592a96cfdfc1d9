"""Follows the edges of a graph: of calls, macros, imports or dependencies."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Node = TypeVar("Node")


def reachable(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """Returns the starts and all that they lead to, each once and the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        fresh = dict.fromkeys(each for each in successors(node) if each not in seen)
        found += fresh
        seen.update(fresh)
    return found
