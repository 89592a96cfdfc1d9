"""`abi-lsp diff`: what has changed for a host or a caller that was built before."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Container, Iterable, Sequence
from pathlib import Path

from abi_lsp.cli.batch import Batch, Input, Result, inputs_in
from abi_lsp.cli.explain import explanation_json
from abi_lsp.cli.options import UsageError
from abi_lsp.cli.terminal import complain, with_code_marked
from abi_lsp.index.changes import Status, changes_between, with_symbols_in_use
from abi_lsp.index.folders import files_in
from abi_lsp.index.interfaces import Interface, interfaces_in
from abi_lsp.languages.registry import SUFFIXES
from abi_lsp.present.card import count
from abi_lsp.present.changes import changes_json, changes_markdown, changes_text
from abi_lsp.present.json_output import VERSION, Json
from abi_lsp.project.workspace import project_root, source_files
from abi_lsp.source.disk import Kind
from abi_lsp.source.revisions import (
    Overlay,
    RevisionError,
    folder_overlay,
    git_overlay,
    has_revision,
)
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import Worker

_EVERY_SUFFIX = ("",)


def run(options: Namespace, worker: Worker) -> int:
    options.paths = options.paths or ["."]
    disk, base, paths = Snapshot(), options.base, options.paths
    is_saved = disk.kind(base) in (Kind.FILE, Kind.SPECIAL) and not base.lower().endswith(SUFFIXES)
    overlay = Overlay({}, set(), set()) if is_saved else _overlay(base, paths)
    earlier = overlay.snapshot()
    for path in paths:
        if disk.kind(path) is earlier.kind(path) is Kind.ABSENT:
            raise UsageError(f"{path}: no such file or folder")
    batch = Batch(options, worker, inputs=_inputs(disk, options, ()))
    if problems := batch.settings_problems():
        raise UsageError(problems[0])
    results = batch.interfaces()
    new, failed = _interfaces(results), _failed(batch, results)
    if is_saved:
        old, old_gaps = _saved(base, paths, new)
        old_results = results
    else:
        inputs = _inputs(earlier, options, overlay.untracked)
        old_batch = Batch(options, worker, inputs=inputs, earlier=earlier)
        old_results = old_batch.interfaces()
        old = _interfaces(old_results)
        old_gaps = {gap.reason for result in old_results for gap in result.report.gaps}
        failed |= _failed(old_batch, old_results)
    gaps = {r.name: {gap.reason for gap in r.report.gaps} for r in results if r.report.gaps}
    partial = {name: not reasons <= old_gaps for name, reasons in gaps.items()}
    changes = changes_between(old, new, unread=failed, partial=partial)
    changes = with_symbols_in_use(changes, lambda symbol: _use_of(symbol, options, old_results))
    if unsupported := len(batch.unread) - len(batch.failed):
        complain(
            f"{count(unsupported, 'file')} in other languages left out; `check` lists them", "note"
        )
    if options.format == "json":
        document = {"version": VERSION, "base": base, **changes_json(changes)}
        print(json.dumps(document | {"unread": sorted(failed)}, indent=1))
    elif options.format == "markdown":
        print(changes_markdown(changes, base, len(failed)))
    else:
        print(with_code_marked(changes_text(changes, base, len(failed))))
    if not failed and any(change.status.is_breaking for change in changes):
        return 1
    return 2 if failed or any(change.status is Status.UNKNOWN for change in changes) else 0


def _inputs(files: Snapshot, options: Namespace, untracked: Container[str]) -> list[Input]:
    """Returns those that the state has, without a BASE that lies among them."""
    paths = [path for path in options.paths if files.kind(path) is not Kind.ABSENT]
    base = Path(files.real_path(options.base))
    is_among = files.is_folder(str(base)) and not any(
        Path(files.real_path(path)).is_relative_to(base) for path in paths
    )
    return [
        source
        for source in inputs_in(files, paths)
        if (real := files.real_path(source.name)) not in untracked
        if not (is_among and Path(real).is_relative_to(base))
    ]


def _use_of(symbol: str, options: Namespace, files: Iterable[Result]) -> str | None:
    """Says what needs the mangled symbol itself. A host that is built with its kernels does not."""
    if options.symbols:
        return "with `--symbols`, that counts"
    spelt = symbol.encode(errors="surrogateescape")
    return next(
        (f"`{each.name}` names the old symbol" for each in files if spelt in each.text), None
    )


def _failed(batch: Batch, results: Sequence[Result]) -> set[str]:
    return {*batch.failed, *(result.name for result in results if result.report.failed_targets)}


def _interfaces(results: Sequence[Result]) -> list[Interface]:
    return list(interfaces_in(explanation_json([(r, r.report.functions) for r in results])))


def _saved(
    path: str, chosen: Sequence[str], new: Sequence[Interface]
) -> tuple[list[Interface], set[str]]:
    """Returns those of the chosen files, or all if they were saved under other names.

    With them come the reasons why the list may be partial.
    """
    disk = Snapshot()
    try:
        document = json.loads(disk.read_bytes(path, sys.maxsize))
        if document["version"] != VERSION:
            raise UsageError(f"{path} is of version {document['version']}, which is not known")
        saved = list(interfaces_in(document, _folder_of_run(document)))
        gaps = {gap["reason"] for gap in document.get("partial", ())}
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise UsageError(f"{path} is not the output of `abi-lsp explain --format json`") from error
    roots = [Path(disk.real_path(each)) for each in chosen]
    places = ((each, Path(disk.real_path(each.file))) for each in saved)
    if inside := [each for each, file in places if any(map(file.is_relative_to, roots))]:
        return inside, gaps
    names, files = {each.name for each in new}, {each.file for each in saved}
    is_elsewhere = len(files) == 1 or not any(map(disk.is_file, files))
    return saved if is_elsewhere or any(each.name in names for each in saved) else [], gaps


def _folder_of_run(document: Json) -> Path:
    """Returns the current folder, or one above it from which more of the saved paths are found."""
    disk, here = Snapshot(), Path.cwd()
    files = {each["file"] for each in document["functions"]}
    return max((here, *here.parents), key=lambda f: sum(disk.is_file(str(f / n)) for n in files))


def _overlay(base: str, paths: Sequence[str]) -> Overlay:
    disk = Snapshot()
    chosen = [Path(disk.real_path(path)) for path in paths]
    shared = Path(os.path.commonpath(chosen))
    folder = next(each for each in (shared, *shared.parents) if disk.is_folder(str(each)))
    if disk.kind(base) is Kind.ABSENT:
        try:
            return git_overlay(str(folder), base)
        except RevisionError as error:
            raise UsageError(f"{base} is no file or folder, and {error}") from error
    if (
        not base.startswith(".")
        and not Path(base).is_absolute()
        and has_revision(str(folder), base)
    ):
        raise UsageError(f"`{base}` is both a path and a revision; write ./{base} or {base}~0")
    if not disk.is_folder(base):
        if len(paths) > 1 or not disk.is_file(paths[0]) or (text := disk.read(base)) is None:
            raise UsageError(f"{base} is a source file, so name the one file to compare it with")
        return Overlay({str(chosen[0]): text}, set(), set())
    earlier, root = _counterparts(Path(disk.real_path(base)), folder)

    def outside(files: Iterable[str], top: Path, other: Path) -> list[str]:
        """Either folder may lie inside the other."""
        is_nested = top in other.parents
        return [f for f in files if not (is_nested and Path(f).is_relative_to(other))]

    try:
        today = outside((each.path for each in files_in(disk, root, _EVERY_SUFFIX)), root, earlier)
    except OSError as error:
        raise UsageError(str(error)) from error
    before = outside(source_files(disk, str(earlier), _EVERY_SUFFIX), earlier, root)
    return folder_overlay(str(earlier), before, str(root), today)


def _counterparts(base: Path, folder: Path) -> tuple[Path, Path]:
    """Returns the top of the earlier state, and the folder that it is an earlier state of."""
    disk, here = Snapshot(), Path.cwd()
    top = Path(project_root(disk, str(folder / "any"), [str(here)], None))
    # The highest one in the project from which the way down to the folder is found in the base too.
    above = (each for each in reversed(folder.parents) if each.is_relative_to(top))
    twins = ((each, base / folder.relative_to(each)) for each in above)
    root = next(
        (each for each, twin in twins if twin != folder and disk.is_folder(str(twin))), folder
    )
    while base.name == root.name and base != root and top in root.parents:  # `old/src`, `new/src`
        base, root = base.parent, root.parent
    return base, root
