"""Keeps what was computed from a project's files, for as long as those stay the same."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from abi_lsp.source.snapshot import Record, Snapshot

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
_Computation = Callable[Concatenate[Snapshot, Arguments], Value]


def derived(
    capacity: int,
) -> Callable[[_Computation[Arguments, Value]], _Computation[Arguments, Value]]:
    """Caches a function of a snapshot and of hashable, positional arguments, as `lru_cache` does.

    The result must be complete when it is returned: what it asks of the snapshot later is lost.
    """

    def decorate(compute: _Computation[Arguments, Value]) -> _Computation[Arguments, Value]:
        shared: dict[object, tuple[Record, Value]] = {}

        @wraps(compute)
        def lookup(snapshot: Snapshot, *arguments: Any) -> Value:
            own = snapshot.memo.setdefault(compute, {}) if snapshot.is_plain else shared
            results = cast(dict[object, tuple[Record, Value]], own)
            result = results.pop(arguments, None)
            if result is None or not snapshot.confirms(result[0]):
                branch = snapshot.branch()
                try:
                    result = branch.record, cast(Any, compute)(branch, *arguments)
                finally:
                    snapshot.adopt(branch.record)  # A failure rests on what was read too.
            results[arguments] = result
            if len(results) > capacity:
                del results[next(iter(results))]
            snapshot.adopt(result[0])
            return result[1]

        return cast(_Computation[Arguments, Value], lookup)

    return decorate
