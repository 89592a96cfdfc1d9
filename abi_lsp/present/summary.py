"""Ranks a project's kernels and device functions by what is most worth a look."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from abi_lsp.index.coverage import Coverage
from abi_lsp.index.project import Index
from abi_lsp.present import phrases
from abi_lsp.present.card import Table, and_more, count
from abi_lsp.present.comparisons import differing_positions, group_by_function
from abi_lsp.present.json_output import Json, place_json
from abi_lsp.present.names import short_name
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.passing import ByRef
from gpu_abi.model.source import Span
from gpu_abi.rules.param_space_limit import binding_limit

_NAME_WIDTH = 36


class Entry(NamedTuple):
    weight: tuple[float, ...]
    function: FunctionAbi
    figures: Json
    cells: tuple[str, ...]
    keys: tuple[float | str, ...]  # What each cell sorts by.


class Row(NamedTuple):
    cells: tuple[str, ...]
    keys: tuple[float | str, ...]
    place: Span


class Ranking(NamedTuple):
    key: str
    title: str
    header: tuple[str, ...]
    entries: list[Entry]  # The heaviest first.


def rankings(index: Index) -> list[Ranking]:
    """Ranks each function once, by the target and the includer where it weighs most."""
    groups = [same for report in index.values() for same in group_by_function(report.functions)]

    def ranked(entries_of: Callable[[Sequence[FunctionAbi]], Iterator[Entry]]) -> list[Entry]:
        heaviest: dict[object, Entry] = {}
        for entry in sorted(
            (e for g in groups for e in entries_of(g)), key=lambda e: e.weight, reverse=True
        ):
            heaviest.setdefault(_identity(entry.function), entry)
        return list(heaviest.values())

    return [
        Ranking(
            "nearest_limit",
            "Kernels nearest to their limit",
            ("bytes", "limit", "used"),
            ranked(_fullness),
        ),
        Ranking(
            "most_padding",
            "Kernels with the most padding",
            ("padding", "of bytes"),
            ranked(_padding),
        ),
        Ranking(
            "spills", "Device functions that spill", ("stack", "in memory", "VGPRs"), ranked(_spill)
        ),
        Ranking(
            "target_differences",
            "Kernels that differ between targets",
            ("bytes", "in"),
            ranked(_difference),
        ),
    ]


def totals(index: Index, coverage: Coverage) -> Json:
    functions = [function for report in index.values() for function in report.functions]
    return {
        "files": sum(report.has_gpu_code for report in index.values()),
        "kernels": coverage.kernels,
        "kernels_answered": coverage.kernels_answered,
        "device_functions": len({_identity(f) for f in functions if not f.signature.is_kernel}),
        "targets": sorted({function.toolchain.target.name for function in functions}),
    }


def headline(figures: Json) -> str:
    text = f"{count(figures['kernels'], 'kernel')} and "
    text += f"{count(figures['device_functions'], 'device function')} in "
    text += count(figures["files"], "GPU file")
    text += f", for {', '.join(figures['targets'])}" * bool(figures["targets"])
    unknown = figures["kernels"] - figures["kernels_answered"]
    return text + (
        f". {count(unknown, 'kernel')} cannot be ranked; `abi-lsp check` says why."
        if unknown
        else "."
    )


def ranking_json(ranking: Ranking) -> list[Json]:
    return [
        {"name": signature.qualified_name, "symbol": signature.symbol}
        | (place_json(signature.place) if signature.place else {})
        | {"target": function.toolchain.target.name}
        | figures
        for _, function, figures, *_ in ranking.entries
        for signature in [function.signature]
    ]


def ranking_table(ranking: Ranking, top: int, *, with_targets: bool) -> tuple[Table, int]:
    """Returns the first rows, and how many functions they leave out. Like instances share a row."""
    alike = _alike(ranking)
    with_targets &= "sizes" not in ranking.entries[0].figures
    rows = []
    for first, *others in alike[:top]:
        signature = first.function.signature
        name = and_more(f"`{short_name(signature.qualified_name, _NAME_WIDTH)}`", len(others))
        place = "{file}:{line}".format(**place_json(signature.place)) if signature.place else ""
        rows.append(
            (*first.cells, *[first.function.toolchain.target.name] * with_targets, name, place)
        )
    header = (*ranking.header, *["target"] * with_targets, "name", "place")
    numeric = 0 if "sizes" in ranking.entries[0].figures else len(ranking.header)
    return Table(header, rows, numeric), sum(map(len, alike[top:]))


def ranking_rows(ranking: Ranking, *, with_targets: bool) -> tuple[tuple[str, ...], list[Row]]:
    """Returns the header and every row, for a view that sorts them and adds their places."""
    with_targets &= "sizes" not in ranking.entries[0].figures
    rows = []
    for first, *others in _alike(ranking):
        signature = first.function.signature
        name = and_more(f"`{short_name(signature.qualified_name, _NAME_WIDTH)}`", len(others))
        target = [first.function.toolchain.target.name] * with_targets
        if signature.place:
            keys = (signature.qualified_name.lower(), *first.keys, *target)
            rows.append(Row((name, *first.cells, *target), keys, signature.place))
    return ("name", *ranking.header, *["target"] * with_targets), rows


def _alike(ranking: Ranking) -> list[list[Entry]]:
    alike: dict[object, list[Entry]] = {}
    for entry in ranking.entries:
        alike.setdefault((entry.function.signature.span, entry.cells), []).append(entry)
    return list(alike.values())


def _identity(function: FunctionAbi) -> object:
    signature = function.signature
    return signature.span, signature.qualified_name, len(signature.parameters)


def _fullness(same: Sequence[FunctionAbi]) -> Iterator[Entry]:
    for function in (each for each in same if each.signature.is_kernel and each.is_complete):
        size = function.buffer_size or sum(each.location.size or 0 for each in function.arguments)
        if size and (found := binding_limit(function)):
            limit, is_hard = found
            share = f"{size / limit:.0%}" if size * 100 >= limit else "<1%"
            cells = (f"{size:,}", f"{'~' * (not is_hard)}{limit:,}", share)
            figures = {"size": size, "limit": limit, "limit_is_hard": is_hard}
            yield Entry((size / limit,), function, figures, cells, (size, limit, size / limit))


def _padding(same: Sequence[FunctionAbi]) -> Iterator[Entry]:
    for function in same:
        if (size := function.buffer_size) and (padding := function.layout.total_padding):
            figures = {"padding": padding, "size": size}
            yield Entry(
                (padding, -size), function, figures, (f"{padding:,}", f"{size:,}"), (padding, size)
            )


def _spill(same: Sequence[FunctionAbi]) -> Iterator[Entry]:
    """Counts the stack, and the structs that go through memory for want of registers."""
    for function in (each for each in same if each.vgprs is not None):
        in_memory = (each.passing for each in function.arguments)
        memory = sum(each.type.size for each in in_memory if isinstance(each, ByRef))
        if (stack := function.stack_bytes or 0) or memory:
            figures = {"stack_bytes": stack, "memory_bytes": memory, "vgprs": function.vgprs}
            keys = (stack, memory, function.vgprs or 0)
            yield Entry((stack + memory,), function, figures, tuple(map(str, keys)), keys)


def _difference(same: Sequence[FunctionAbi]) -> Iterator[Entry]:
    if same[0].signature.is_kernel and len(same) > 1 and (positions := differing_positions(same)):
        longest = max(same, key=lambda function: len(function.arguments))
        names = [phrases.parameter_name(longest, position) for position in positions]
        sizes = {each.toolchain.name: each.buffer_size for each in same}
        first_of = {size: target for target, size in reversed(sizes.items()) if size is not None}
        shown = ", ".join(f"{size} on {target}" for size, target in sorted(first_of.items()))
        cells = (
            shown if len(first_of) > 1 else str(*first_of or "?"),
            and_more(f"`{names[0]}`", len(names) - 1),
        )
        weight = (max(first_of, default=0) - min(first_of, default=0), len(names))
        figures = {"target": None, "sizes": sizes, "params": names}
        yield Entry(weight, same[0], figures, cells, (max(first_of, default=0), names[0]))
