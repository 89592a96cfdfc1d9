"""Finds out which of the flags for a CPU or a GPU libclang takes, for the pass at hand."""

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.libclang.unit import Rejected, Unit
from abi_lsp.languages.c_family.parse.arguments import invocation
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot


def with_flags_settled(request: ParseRequest) -> ParseRequest:
    """Keeps either each such flag, or the doubt that stands for it."""
    doubted = {doubt.flag for doubt in request.doubts}
    tentative = [flag for flag in request.flags if flag in doubted]
    if not tentative:
        return request
    plain = invocation(request._replace(flags=())).arguments
    refused = set()
    if not _is_accepted(request.snapshot, (*plain, *tentative)):
        refused = {flag for flag in tentative if not _is_accepted(request.snapshot, (*plain, flag))}
    return request._replace(
        flags=tuple(flag for flag in request.flags if flag not in refused),
        doubts=tuple(d for d in request.doubts if d.flag in refused or d.flag not in tentative),
    )


@derived(capacity=256)
def _is_accepted(snapshot: Snapshot, arguments: tuple[str, ...]) -> bool:
    empty = str(STANDINS / "empty")
    try:
        return not Unit(snapshot, empty, arguments, {empty: b""}).errors
    except Rejected:
        return False
