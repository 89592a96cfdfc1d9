"""The index itself: the report of each file, and what else has to be read to complete it."""

import re
from collections.abc import Iterator, Mapping

from abi_lsp.analysis.jobs import Job, Report
from gpu_abi.model.stages import Stage

Index = Mapping[str, Report]  # By the path that each file was analysed under.


def indexing(job: Job) -> Job:
    """Returns the job whose report is the file's entry, so that all who index share one cache."""
    return job._replace(wants_functions=True, wants_links=True, stage=Stage.HOST_PASS)


def for_header(job: Job, real_path: str, includers: Index, unread: int) -> Job:
    """Returns a header's job with what the files that may include it make of its functions."""
    reports = {}
    for path, report in includers.items():
        spans = ((function, function.signature.span) for function in report.functions)
        own = tuple(function for function, span in spans if span and span.path == real_path)
        if own or report.gaps:
            reports[path] = report._replace(functions=own, findings=(), links=())
    return job._replace(includer_reports=reports, unread_includers=unread)


def is_host_code(report: Report) -> bool:
    """Returns whether it is a source file that a host's compiler reads, and we can."""
    return not report.language and bool(report.links) and not report.is_included


def words_in(text: str | bytes) -> Iterator[bytes]:
    """Yields whatever may be a name, in comments and strings too."""
    raw = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    yield from re.findall(rb"[\w$\x80-\xff]+", raw)
