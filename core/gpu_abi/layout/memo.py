"""Remembers a fact about a record for as long as the record lives."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Key = TypeVar("Key")
Fact = TypeVar("Fact")


def per_record(derive: Callable[[Key], Fact]) -> Callable[[Key], Fact]:
    known: WeakKeyDictionary[Key, Fact] = WeakKeyDictionary()

    @wraps(derive)
    def recall(record: Key) -> Fact:
        try:
            return known[record]
        except KeyError:
            return known.setdefault(record, derive(record))

    return recall
