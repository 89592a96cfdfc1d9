"""Finds the project's files that a host program names, often with a folder that is not known."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from abi_lsp.project.workspace import project_root, source_files
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.texts import HOLE, pattern_of

_BUILT_FROM = (".cu", ".hip", ".cl", ".cpp")


def files_named(snapshot: Snapshot, host: str, roots: Sequence[str], name: bytes) -> list[str]:
    """Returns the real paths that `name`, which may have holes, may stand for in the file `host`.

    Of files with one base name, it takes those that share most of the path, and then the nearest.
    """
    parts = os.fsdecode(name).replace("\\", "/").split("/")
    if not HOLE.search(name):
        beside = str(PurePath(host).parent.joinpath(*parts))
        if not name.startswith(b"/") and snapshot.is_file(beside):
            return [snapshot.real_path(beside)]
    suffix = PurePath(parts[-1]).suffix.lower()
    if not suffix or HOLE.search(os.fsencode(suffix)):
        return []
    wanted = pattern_of(last := os.fsencode(parts[-1]), ".*")
    # A hole at the start of the last part may be a folder with its slash.
    bare = last[leading.end() :] if (leading := HOLE.match(last)) else last
    by_name: dict[str, list[str]] = {}
    for path in source_files(snapshot, project_root(snapshot, host, roots, None), (suffix,)):
        if wanted.fullmatch(base := path.rpartition(os.sep)[2]):
            by_name.setdefault(base, []).append(path)
    groups = [exact] if (exact := by_name.get(os.fsdecode(bare))) else by_name.values()
    best = (each for paths in groups for each in nearest(host, _longest_tails(paths, parts)))
    return list(map(snapshot.real_path, best))


def sources_of(snapshot: Snapshot, host: str, roots: Sequence[str], built: bytes) -> list[str]:
    """Returns the sources with the stem of a build's output, such as `kernels/blur.ptx`."""
    folder, slash, base = built.replace(b"\\", b"/").rpartition(b"/")
    stem = folder + slash + base.partition(b".")[0]
    named = (files_named(snapshot, host, roots, stem + each.encode()) for each in _BUILT_FROM)
    return next(filter(None, named), [])


def nearest(path: str, others: Iterable[str]) -> list[str]:
    """Returns those that share the most folders with the path."""
    folders = set(PurePath(path).parents)
    nearness = {other: len(folders.intersection(PurePath(other).parents)) for other in others}
    most = max(nearness.values(), default=0)
    return [other for other, shared in nearness.items() if shared == most]


def _longest_tails(paths: Sequence[str], parts: Sequence[str]) -> list[str]:
    def shared(path: str) -> int:
        pairs = zip(reversed(PurePath(path).parts[:-1]), reversed(parts[:-1]), strict=False)
        return next((n for n, (ours, theirs) in enumerate(pairs) if ours != theirs), len(parts) - 1)

    most = max(map(shared, paths))
    return [path for path in paths if shared(path) == most]
