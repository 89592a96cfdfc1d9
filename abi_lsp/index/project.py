"""The index itself: the report of each file, and what else has to be read to complete it."""

import re
from collections.abc import Iterator, Mapping, Set
from typing import TYPE_CHECKING

from abi_lsp.analysis.jobs import Job, Report
from abi_lsp.languages.reading import Gap
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage

if TYPE_CHECKING:
    from gpu_abi.classify import FunctionAbi

Index = Mapping[str, Report]  # By the path that each file was analysed under.
_FEW_WORDS = 50  # Searching for each of these is quicker than splitting the text.


def indexing(job: Job) -> Job:
    """Returns the job whose report is the file's entry, so that all who index share one cache."""
    return job._replace(wants_functions=True, wants_links=True, stage=Stage.HOST_PASS)


def for_header(job: Job, real_path: str, includers: Index, unread: int) -> Job:
    """Returns a header's job with what the files that may include it make of its functions."""
    reports = {}
    for path, report in includers.items():
        spans = ((function, function.signature.span) for function in report.functions)
        own = tuple(function for function, span in spans if span and span.path == real_path)
        own += tuple(_device_functions(report, real_path))
        gaps = report.gaps
        if any(links.header_functions.get(real_path, ()) is None for links in report.links):
            unlisted = Gap(Span(path, 0, 0), "the instantiations of device functions are not known")
            gaps += (unlisted,)
        if own or gaps:
            reports[path] = report._replace(functions=own, findings=(), links=(), gaps=gaps)
    return job._replace(includer_reports=reports, unread_includers=unread)


def _device_functions(includer: Report, header: str) -> Iterator["FunctionAbi"]:
    for links in includer.links:
        if links.toolchain and (signatures := links.header_functions.get(header)):
            from gpu_abi.classify import classify  # The server starts sooner without it.

            yield from (classify(signature, links.toolchain) for signature in signatures)


def is_host_code(report: Report) -> bool:
    """Returns whether it is a source file that a host's compiler reads, and we can."""
    return not report.language and bool(report.links) and not report.is_included


def spells_any(text: bytes, words: Set[bytes]) -> bool:
    is_possible = len(words) > _FEW_WORDS or any(word in text for word in words)
    return is_possible and not words.isdisjoint(words_in(text))


def words_in(text: str | bytes) -> Iterator[bytes]:
    """Yields whatever may be a name, in comments and strings too."""
    raw = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    yield from re.findall(rb"[\w$\x80-\xff]+", raw)
