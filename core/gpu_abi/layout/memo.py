"""Remembers a fact about a record for as long as the record lives."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from gpu_abi.model.types import Record

Fact = TypeVar("Fact")


def per_record(derive: Callable[[Record], Fact]) -> Callable[[Record], Fact]:
    known: WeakKeyDictionary[Record, Fact] = WeakKeyDictionary()

    @wraps(derive)
    def recall(record: Record) -> Fact:
        try:
            return known[record]
        except KeyError:
            fact = known[record] = derive(record)
            return fact

    return recall
