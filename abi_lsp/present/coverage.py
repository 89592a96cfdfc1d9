"""What a check has covered, as text and as JSON."""

from collections.abc import Iterator

from abi_lsp.index.coverage import Coverage, Skipped
from abi_lsp.present.json_output import Json, place_json
from abi_lsp.present.render import printable

_MAX_REASONS = 8


def coverage_json(coverage: Coverage) -> Json:
    skipped = [place_json(span) | {"reason": reason} for span, reason in coverage.skipped]
    return coverage._asdict() | {"skipped": skipped}


def coverage_lines(coverage: Coverage) -> Iterator[str]:
    kernels, answered, launches, checked, arguments, arguments_checked, skipped = coverage
    shares = [f"{answered} of {kernels} kernels" if kernels else "no kernels"]
    shares += [f"{checked} of {launches} launches" if launches else "no launches"]
    shares += [f"{arguments_checked} of {arguments} launch arguments"] * bool(arguments)
    yield f"Covered {', '.join(shares[:-1])} and {shares[-1]}.{' Not covered:' * bool(skipped)}"
    yield from (f"  {line}" for line in skipped_lines(skipped))


def skipped_lines(skipped: list[Skipped]) -> Iterator[str]:
    """Yields the commonest reasons, each with its first place."""
    by_reason: dict[str, list[Skipped]] = {}
    for each in skipped:
        by_reason.setdefault(each.reason, []).append(each)
    commonest = sorted(by_reason.values(), key=len, reverse=True)
    for first, *others in commonest[:_MAX_REASONS]:
        place = "{file}:{line}".format(**place_json(first.span))
        more = f" (and {len(others)} more like it)" * bool(others)
        yield printable(f"{place}: {first.reason}{more}")
    if rest := sum(map(len, commonest[_MAX_REASONS:])):
        yield f"and {rest} more; `--format json` lists them all"
