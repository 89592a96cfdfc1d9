"""Offers to write the host's mirror of a struct or of a kernel's arguments to a file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from abi_lsp.analysis.stale_mirrors import Renewal
from abi_lsp.languages.rewriting import Context, Offer, byte_count
from abi_lsp.mirrors.model import Mirror, MirrorError
from abi_lsp.mirrors.stamps import Recipe, in_place_of_stamp, layout_digest, stamped, stamps_in
from abi_lsp.mirrors.subjects import View, target_names, untagged, view_of, with_choices
from abi_lsp.mirrors.writers import ARGUMENT_LIST, SUFFIXES, libraries_for, mirror_source
from abi_lsp.present.card import and_more
from abi_lsp.source.edits import Edit, Refusal
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.source import Span
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Record

Subject = tuple[Toolchain, Record | FunctionAbi]


def mirror_offers(subjects: Sequence[Subject], context: Context) -> Iterator[Offer]:
    """Takes what one name stands for on each target, in each instantiation."""
    has_targets = len({toolchain.name for toolchain, _ in subjects}) > 1
    for language in SUFFIXES:
        by_recipe: dict[Recipe, dict[str, list[View]]] = {}  # Then by layout.
        for toolchain, subject in subjects:
            with suppress(MirrorError):
                if recipe := _recipe(subject, language, context.path):
                    view = view_of(toolchain, subject, language)
                    layouts = by_recipe.setdefault(recipe, {})
                    layouts.setdefault(layout_digest(view.model), []).append(view)
        for recipe, layouts in by_recipe.items():
            for views in layouts.values():
                yield _offer(recipe, views, context, has_targets, has_rivals=len(layouts) > 1)


def renewal_offer(renewal: Renewal) -> Offer:
    edit, refusal = renewal
    title = f"Update the mirror in {Path(edit.span.path).name}"
    return Offer(
        title, lambda: [edit], changes_code=False, refusal=refusal, generated=edit.span.path
    )


def _recipe(subject: Record | FunctionAbi, language: str, path: str) -> Recipe | None:
    if isinstance(subject, Record):
        is_possible, name = language != ARGUMENT_LIST, untagged(subject.name)
    else:
        is_possible = language == ARGUMENT_LIST or subject.signature.language.has_host_buffer
        name = subject.signature.qualified_name
    return Recipe(path, not isinstance(subject, Record), name, language) if is_possible else None


def _offer(
    recipe: Recipe, views: list[View], context: Context, has_targets: bool, *, has_rivals: bool
) -> Offer:
    toolchains, model = [view.toolchain for view in views], views[0].model
    first, *others = dict.fromkeys(each.name for each in toolchains)
    stem = model.name + re.sub(r"\W+", "_", f"_{first}") * has_rivals
    path = Path(context.path).with_name(f"{stem}_mirror{SUFFIXES[recipe.language]}")
    targets = ", ".join([first, *others]) if len(others) < 3 else and_more(first, len(others))
    title = f"Write the host's mirror ({recipe.language}){f' for {targets}' * has_targets}"
    title += f" to {path.name}" + (
        f": {byte_count(model.size)}" if isinstance(model, Mirror) else ""
    )
    around = context.reach.surroundings
    recipe = recipe._replace(targets=target_names(toolchains) * has_rivals)
    recipe = with_choices(recipe, around.command_line or around.editor, toolchains)
    edits, refusal = partial(_edits, path, recipe, views[0], context), ""
    try:
        _place_in(path, recipe, context)
    except Refusal as error:
        refusal = str(error)
    return Offer(title, edits, True, False, False, refusal=refusal, generated=str(path))


def _place_in(path: Path, recipe: Recipe, context: Context) -> Span | None:
    """Returns the earlier mirror, or None if the file is absent or empty."""
    snapshot = context.snapshot
    if (text := snapshot.read(str(path))) is None:
        # The listing shows a link that leads nowhere too, which writing would follow.
        if any(entry.name == path.name for entry in snapshot.entries(str(path.parent)) or ()):
            raise Refusal(f"{path.name} exists already")
    if not text:
        return None
    wanted = (Path(recipe.source).name, recipe.name)
    for stamp in stamps_in(text):
        if (Path(stamp.recipe.source).name, stamp.recipe.name) == wanted:
            if stamp.is_edited:
                raise Refusal(f"the mirror in {path.name} has been edited; delete it first")
            return Span(str(path), stamp.start, stamp.end)
    raise Refusal(f"{path.name} exists already, and holds something else")


def _edits(path: Path, recipe: Recipe, view: View, context: Context) -> list[Edit]:
    libraries = libraries_for(context.snapshot, [str(path)])
    mirror = stamped(mirror_source(view.model, recipe.language, libraries), recipe, view.model)
    if earlier := _place_in(path, recipe, context):
        return [Edit(earlier, in_place_of_stamp(context.snapshot.read_bytes(str(path)), mirror))]
    return [Edit(Span(str(path), 0, 0), mirror.encode(errors="replace"))]
