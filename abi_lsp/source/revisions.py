"""An earlier state of the files, as what a snapshot has to put over the disk.

What neither state tracks, such as a build folder, is the same for both.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from abi_lsp.resources import limits
from abi_lsp.source.snapshot import Snapshot

if TYPE_CHECKING:
    import pygit2

# These say how to read the sources, so a new one serves the earlier state too.
_BUILD_DESCRIPTIONS = (".toml", ".json", ".txt")
_BINARY_PROBE_BYTES = 8000
_SPARSE = "core.sparseCheckout"


class RevisionError(Exception):
    """The message is for the user."""


class Overlay(NamedTuple):
    """By real paths."""

    texts: dict[str, bytes]  # Of the files that were different, or are gone.
    absent: set[str]  # The files that were not there.
    untracked: set[str]  # Not there either, but a build may have made them for both to include.

    def snapshot(self) -> Snapshot:
        return Snapshot(self.texts, absent=frozenset(self.absent))


def has_revision(folder: str, name: str) -> bool:
    try:
        _tree_of(_repository_at(folder), name)
    except RevisionError:
        return False
    return True


def git_overlay(folder: str, name: str) -> Overlay:
    """Returns the state at a revision of the repository that holds the folder."""
    import pygit2  # Slow to import.

    overlay, repository = Overlay({}, set(), set()), _repository_at(folder)
    try:
        _add_revision(overlay, repository, _tree_of(repository, name))
    except (pygit2.GitError, KeyError, OSError) as error:
        raise RevisionError(f"cannot read the revision `{name}`: {error}") from error
    return overlay


def folder_overlay(
    earlier: str, earlier_files: Iterable[str], root: str, files: Iterable[str]
) -> Overlay:
    """Returns the state in which the folder `earlier` takes the place of `root`."""
    disk, overlay = Snapshot(), Overlay({}, set(), set())
    for path in earlier_files:
        here = str(Path(root, Path(path).relative_to(earlier)))
        if (text := disk.read(path)) is None or b"\0" in text[:_BINARY_PROBE_BYTES]:
            continue
        if path.endswith(_BUILD_DESCRIPTIONS):  # A compile database names its own folder.
            for end in (b"/", b'"', b" "):
                text = text.replace(os.fsencode(earlier) + end, os.fsencode(root) + end)
        if text != disk.read(here):
            overlay.texts[here] = text
    for path in files:
        was_there = disk.is_file(str(Path(earlier, Path(path).relative_to(root))))
        if not was_there and not path.endswith(_BUILD_DESCRIPTIONS):
            overlay.absent.add(path)
    return overlay


def _repository_at(folder: str) -> "pygit2.Repository":
    import pygit2

    try:
        found = pygit2.discover_repository(folder)
        repository = pygit2.Repository(found) if found else None
    except pygit2.GitError as error:
        raise RevisionError(f"cannot open the git repository: {error}") from error
    if not repository or repository.is_bare:
        raise RevisionError(f"{folder} is in no git repository")
    return repository


def _tree_of(repository: "pygit2.Repository", name: str) -> "pygit2.Tree":
    import pygit2

    try:
        if "..." in name:  # As for `git diff`, the last common ancestor.
            first, second = (repository.revparse_single(n or "HEAD").id for n in name.split("..."))
            name = str(repository.merge_base(first, second))
        return repository.revparse_single(name).peel(pygit2.Commit).tree
    except (pygit2.GitError, KeyError, ValueError) as error:
        hint = "; the clone is shallow, so fetch it first" * repository.is_shallow
        raise RevisionError(f"the repository has no revision `{name}`{hint}") from error


def _add_revision(overlay: Overlay, repository: "pygit2.Repository", tree: "pygit2.Tree") -> None:
    import pygit2
    from pygit2.enums import DeltaStatus, DiffOption, FileMode

    disk, listed = Snapshot(), pygit2.Index()
    root = Path(disk.real_path(repository.workdir))
    listed.read_tree(tree)
    names = {Path(entry.path).name for entry in listed}
    is_sparse = _SPARSE in repository.config and repository.config.get_bool(_SPARSE)
    flags = (
        DiffOption.INCLUDE_UNTRACKED
        | DiffOption.RECURSE_UNTRACKED_DIRS
        | DiffOption.IGNORE_SUBMODULES
    )
    for delta in tree.diff_to_workdir(flags).deltas:
        old = delta.old_file
        path = root / os.fsdecode(old.raw_path)
        if delta.status in (DeltaStatus.UNTRACKED, DeltaStatus.ADDED):
            # An untracked namesake may be a header that has moved, and would hide the old one.
            is_new = old.path in repository.index or path.name in names
            if not path.name.endswith(_BUILD_DESCRIPTIONS):
                (overlay.absent if is_new else overlay.untracked).add(str(path))
        elif delta.status is DeltaStatus.DELETED and is_sparse and old.path in repository.index:
            continue  # It is only not checked out.
        elif old.mode == FileMode.LINK:
            raise RevisionError(f"the symbolic link {old.path} has changed; give BASE as a folder")
        elif isinstance(blob := repository[old.id], pygit2.Blob):
            if blob.size <= limits.FILE_BYTES and not blob.is_binary:
                overlay.texts[str(path)] = blob.data
    for entry in (each for each in listed if each.mode == FileMode.COMMIT):
        if disk.entries(str(root / entry.path)):
            inner = _repository_at(str(root / entry.path))
            if entry.id not in inner:
                raise RevisionError(f"the submodule {entry.path} lacks the commit {entry.id}")
            _add_revision(overlay, inner, inner[entry.id].peel(pygit2.Commit).tree)
