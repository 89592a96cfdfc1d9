"""Offers to write the host's mirror of a struct or of a kernel's arguments to a new file."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.mirrors.model import (
    ArgumentList,
    Mirror,
    MirrorError,
    argument_list,
    kernel_mirror,
    record_mirror,
)
from abi_lsp.mirrors.writers import ARGUMENT_LIST, SUFFIXES, libraries_for, mirror_source
from abi_lsp.source.edits import Edit, Refusal
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record

_STRUCT_LANGUAGES = [language for language in SUFFIXES if language != ARGUMENT_LIST]


def mirror_offers(subject: Record | FunctionAbi, context: Context) -> Iterator[Offer]:
    for language, model in _models(subject).items():
        path = Path(context.path).with_name(f"{model.name}_mirror{SUFFIXES[language]}")
        size = f": {model.size} bytes" if isinstance(model, Mirror) else ""
        title = f"Write the host's mirror ({language}) to {path.name}{size}"
        edits = partial(_new_file, path, model, language, context)
        yield Offer(
            title, edits, is_safe=True, is_cure=False, changes_code=False, generated=str(path)
        )


def _models(subject: Record | FunctionAbi) -> dict[str, Mirror | ArgumentList]:
    """Returns the model for each language that has one. Those that write a struct share it."""
    models: dict[str, Mirror | ArgumentList] = {}
    with suppress(MirrorError):
        if isinstance(subject, Record):
            models |= dict.fromkeys(_STRUCT_LANGUAGES, record_mirror(subject))
        elif subject.signature.language.has_host_buffer:
            models |= dict.fromkeys(_STRUCT_LANGUAGES, kernel_mirror(subject))
    if not isinstance(subject, Record):
        with suppress(MirrorError):
            models[ARGUMENT_LIST] = argument_list(subject)
    return models


def _new_file(
    path: Path, model: Mirror | ArgumentList, language: str, context: Context
) -> list[Edit]:
    # The listing shows a link that leads nowhere too, which writing would follow.
    if any(entry.name == path.name for entry in context.snapshot.entries(str(path.parent)) or ()):
        raise Refusal(f"{path.name} exists already")
    libraries = libraries_for(context.snapshot, [str(path)])
    return [Edit(Span(str(path), 0, 0), mirror_source(model, language, libraries).encode())]
