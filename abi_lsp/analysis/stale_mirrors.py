"""Compares the mirrors that abi-lsp wrote with what it would write today."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.modules import Contents
from abi_lsp.mirrors.model import MirrorError
from abi_lsp.mirrors.stamps import (
    Recipe,
    Stamp,
    in_place_of_stamp,
    layout_digest,
    stamped,
    stamps_in,
)
from abi_lsp.mirrors.subjects import View, views_for
from abi_lsp.mirrors.writers import FILE_ENDINGS, SUFFIXES, libraries_for, mirror_source
from abi_lsp.project.named_files import files_named
from abi_lsp.project.settings import Settings, parse_settings
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.edits import Edit
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.rules import stale_mirror
from gpu_abi.rules.finding import Finding


class Renewal(NamedTuple):
    """The cause of a finding: the edit that brings the mirror up to date."""

    edit: Edit
    refusal: str


def mirror_findings(
    job: Job, snapshot: Snapshot, contents_of: Callable[[Job], Contents]
) -> Iterator[Finding]:
    """Yields those of the mirrors in the file, and of its own mirrors that lie beside it."""
    for path, text in _possible_mirrors(job, snapshot):
        for stamp in (each for each in stamps_in(text) if each.recipe.language in SUFFIXES):
            wanted = _source_job(job, snapshot, path, stamp.recipe)
            views = _views(stamp.recipe, contents_of(wanted)) if wanted else []
            agreeing = {v.toolchain.target for v in views if layout_digest(v.model) == stamp.layout}
            if not (stale := [view for view in views if view.toolchain.target not in agreeing]):
                continue
            name, subject = stamp.recipe.name, stale[0].span
            mirror = Span(path, stamp.start, stamp.first_line_end)
            renewal = _renewal(snapshot, path, text, stamp, views)
            if path == job.path:
                yield stale_mirror.in_mirror(name, mirror, subject, renewal)
            elif subject and subject.path == job.path:
                yield stale_mirror.at_subject(name, Path(path).name, mirror, subject, renewal)


def _source_job(job: Job, snapshot: Snapshot, path: str, recipe: Recipe) -> Job | None:
    """Returns how to read the source of a mirror at the path, if one of the two is the job's."""
    if path != job.path and Path(recipe.source).name != Path(job.path).name:
        return None
    sources = files_named(snapshot, path, job.surroundings.roots, recipe.source.encode())
    is_own = sources == [snapshot.real_path(job.path)]
    if len(sources) != 1 or not (is_own or path == job.path):
        return None
    source, text = (job.path, job.text) if is_own else (sources[0], snapshot.read(sources[0]))
    around = _surroundings(job.surroundings, recipe, Path(source))
    if not around or text is None:
        return None
    wanted = Job(source, text, around, job.unsaved, is_named=True, stage=Stage.BODIES)
    return wanted._replace(absent=job.absent, is_plain=job.is_plain, checks_mirrors=False)


def _possible_mirrors(job: Job, snapshot: Snapshot) -> Iterator[tuple[str, bytes]]:
    yield job.path, job.text
    folder = Path(job.path).parent
    # In a folder's check, each mirror has its own turn.
    for name, _ in (job.is_named and snapshot.entries(str(folder), FILE_ENDINGS)) or ():
        if name.endswith(FILE_ENDINGS) and (path := str(folder / name)) != job.path:
            yield snapshot.real_path(path), snapshot.read(path) or b""


def _surroundings(around: Surroundings, recipe: Recipe, source: Path) -> Surroundings | None:
    """Returns them with the recipe's options, or None if one of those is not valid."""
    options = {"targets": [*recipe.targets], "hosts": [*recipe.hosts], "flags": [*recipe.flags]}
    chosen, problems = parse_settings({**options, "compiler": recipe.compiler or None}, "")
    if problems or chosen == Settings():
        return None if problems else around
    layer = around.command_line or Layer(Settings(), "the mirror", source.parent)
    given = {key: value for key, value in chosen._asdict().items() if value}
    layer = layer._replace(settings=layer.settings._replace(**given))
    if recipe.flags:  # Their paths start where the source's does.
        depth = min(len(Path(recipe.source).parts), len(source.parents))
        layer = layer._replace(folder=source.parents[depth - 1])
    return around._replace(command_line=layer)


def _views(recipe: Recipe, contents: Contents) -> list[View]:
    try:
        mentions = ((each.toolchain, each.mentions) for each in contents.outlines)
        return views_for(recipe, contents.report.functions, mentions)
    except MirrorError:
        return []


def _renewal(
    snapshot: Snapshot, path: str, text: bytes, stamp: Stamp, views: list[View]
) -> Renewal:
    recipe, model, refusal = stamp.recipe, views[0].model, ""
    if stamp.is_edited:
        refusal = f"the mirror in {Path(path).name} has been edited"
    elif len({layout_digest(view.model) for view in views}) > 1:
        refusal = f"`{recipe.name}` has several layouts; write a mirror for each"
    source = mirror_source(model, recipe.language, libraries_for(snapshot, [path]))
    mirror = in_place_of_stamp(text, stamped(source, recipe, model))
    return Renewal(Edit(Span(path, stamp.start, stamp.end), mirror), refusal)
