"""How a file is read, and where each choice came from."""

import platform
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from abi_lsp import __version__
from abi_lsp.analysis.jobs import Diagnosis, Report
from abi_lsp.languages.setup import Setup
from abi_lsp.present.render import printable
from abi_lsp.project.sdks import sdk_folders
from abi_lsp.project.settings import default_host
from abi_lsp.resources.cache import cache_folder
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import AMDGPU, NVPTX

_MAX_ERRORS = 10
Row = tuple[str, str, str]


def rows_text(rows: Iterable[Row], faint: Callable[[str], str] = str) -> str:
    return "\n".join(
        f"{label:10} {printable(value)}{faint(printable(f'  (from {origin})')) if origin else ''}"
        for label, value, origin in rows
    )


def file_rows(report: Report, diagnosis: Diagnosis) -> Iterator[Row]:
    yield from _setup(diagnosis)
    if report.language or report.functions:
        complete = sum(function.is_complete for function in report.functions)
        yield "functions", f"{len(report.functions)}, {complete} fully answered", ""
    if launches := {each.span for each in report.launches}:
        unchecked = {each.span for each in report.launches if not each.is_checked}
        yield "launches", f"{len(launches)}, {len(launches - unchecked)} checked", ""


def installation_rows() -> Iterator[Row]:
    from importlib import metadata  # Slow to import.

    yield "abi-lsp", f"{__version__}, Python {platform.python_version()}", ""
    yield "libclang", metadata.version("libclang-ng"), ""
    yield "machine", default_host(), ""
    for name, target in (("CUDA", NVPTX), ("ROCm", AMDGPU)):
        folders = sdk_folders(Snapshot(), "auto", None, target)
        yield name, folders[0] if folders else "not found, and not needed", ""
    yield "cache", str(cache_folder()), ""


def _setup(diagnosis: Diagnosis) -> Iterator[Row]:
    setup, origins = diagnosis.setup, diagnosis.setup.origins
    yield from (("problem", problem, "") for problem in setup.problems)
    if not setup.language:
        yield "language", f"not GPU code: {origins['language']}", ""
        return
    yield "language", setup.language.value, origins["language"]
    toolchains = [each.toolchain for each in setup.passes]
    names = (t.name + f" ({t.target.triple})" * bool(t.target.processor) for t in toolchains)
    yield "targets", ", ".join(names), origins["targets"]
    compilers = dict.fromkeys(toolchain.compiler.value for toolchain in toolchains)
    yield "compiler", ", ".join(compilers), origins["compiler"]
    yield "hosts", ", ".join(setup.hosts), origins["hosts"]
    extra = setup.discovery.extra_flags
    yield from _flags(setup)
    if extra:
        yield "flags", shlex.join(extra), "a search of the workspace"
    if includers := setup.discovery.includers:
        yield "context", includers[0], "a search of the workspace"
    sdks = map(_sdk_in_use, (each.sdk_folders for each in setup.passes), diagnosis.uses_sdk)
    yield "SDK", ", ".join(dict.fromkeys(sdks)), origins["sdk"]
    yield from (("error", error, "") for error in diagnosis.errors[:_MAX_ERRORS])
    if len(diagnosis.errors) > _MAX_ERRORS:
        yield "error", f"and {len(diagnosis.errors) - _MAX_ERRORS} more", ""


def _flags(setup: Setup) -> Iterator[Row]:
    """Yields the flags of each pass that has its own, and then what they leave in doubt."""
    extra = len(setup.discovery.extra_flags)
    users = defaultdict(list)
    for each in setup.passes:
        own = each.toolchain.name
        sides = {each.host.flags: f"the host of {own}"} | {each.device.flags: own}
        for flags, name in reversed(sides.items()):
            users[shlex.join(flags[: len(flags) - extra]) or "none"].append(name)
    for given, names in users.items():
        where = f" (for {', '.join(dict.fromkeys(names))})" if len(users) > 1 else ""
        yield "flags", given + where, setup.origins["flags"]
    doubts = (doubt for each in setup.passes for doubt in (*each.device.doubts, *each.host.doubts))
    for doubt in dict.fromkeys(doubt for doubt in doubts if doubt.layout_cause):
        yield "problem", f"{doubt.layout_cause}. {doubt.remedy}", ""


def _sdk_in_use(folders: tuple[str, ...] | None, is_used: bool) -> str:
    if not folders:
        return "none needed" if folders is None else "stand-in headers"
    return folders[0] if is_used else f"stand-in headers, as {folders[0]} did not fit"
