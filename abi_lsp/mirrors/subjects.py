"""Finds the struct or the kernel that a mirror is asked for by name."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.reading import Mention, NamedType
from abi_lsp.mirrors.model import (
    ArgumentList,
    Mirror,
    MirrorError,
    argument_list,
    kernel_mirror,
    record_mirror,
)
from abi_lsp.mirrors.stamps import Recipe
from abi_lsp.mirrors.writers import ARGUMENT_LIST
from abi_lsp.project.settings_file import Layer
from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.source import Span
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Record, Unresolved


class View(NamedTuple):
    """A subject's mirror on one target."""

    toolchain: Toolchain
    model: Mirror | ArgumentList
    span: Span | None


def views_for(
    recipe: Recipe,
    functions: Sequence[FunctionAbi],
    mentions: Iterable[tuple[Toolchain, Sequence[Mention]]],
) -> list[View]:
    """Raises `MirrorError` if anything of that name can have none."""
    if recipe.is_function:
        named = (each for each in functions if each.signature.is_called(recipe.name))
        return [view_of(each.toolchain, each, recipe.language) for each in named]
    types = [
        (t, m.subject) for t, each in mentions for m in each if isinstance(m.subject, NamedType)
    ]
    for toolchain, record in parameter_records(functions):
        types.append((toolchain, NamedType(record.name, trusted_type(record, toolchain.compiler))))
    views = []
    for toolchain, (name, type_) in dict.fromkeys(types):
        bare = untagged(name)
        if recipe.name in (name, bare) or bare.endswith((f"::{recipe.name}", f".{recipe.name}")):
            if isinstance(type_, Unresolved):
                raise MirrorError(f"the layout of `{name}` is unknown: {type_.cause}")
            views.append(view_of(toolchain, type_, recipe.language))
    return views


def view_of(toolchain: Toolchain, subject: Record | FunctionAbi, language: str) -> View:
    if isinstance(subject, Record):
        return View(toolchain, record_mirror(subject), subject.span)
    model = argument_list(subject) if language == ARGUMENT_LIST else kernel_mirror(subject)
    return View(toolchain, model, subject.signature.span)


def parameter_records(functions: Iterable[FunctionAbi]) -> Iterator[tuple[Toolchain, Record]]:
    for function in functions:
        for parameter in function.signature.parameters:
            for _, record in nested_records(parameter.pointee or parameter.type):
                yield function.toolchain, record


def untagged(name: str) -> str:
    return name.removeprefix("struct ").removeprefix("union ")


def with_choices(recipe: Recipe, layer: Layer | None, toolchains: Sequence[Toolchain]) -> Recipe:
    """Adds what the command line or the editor has chosen, which a later check would not know."""
    source = Path(recipe.source)
    if not layer:
        return recipe._replace(source=source.name)
    given, first = layer.settings, toolchains[0]
    is_inside = source.is_relative_to(layer.folder)
    return recipe._replace(
        source=source.relative_to(layer.folder).as_posix() if is_inside else source.name,
        targets=recipe.targets or target_names(toolchains) * bool(given.targets),
        compiler=first.compiler.value * bool(given.compiler),
        hosts=(first.host,) * bool(given.hosts),
        flags=tuple(given.flags or ()),
    )


def target_names(toolchains: Iterable[Toolchain]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.target.name for each in toolchains))
