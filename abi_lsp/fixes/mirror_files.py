"""Offers to write the host's mirror of a struct or of a kernel's arguments to a new file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.mirrors.model import Mirror, MirrorError, kernel_mirror, record_mirror
from abi_lsp.mirrors.writers import SUFFIXES, mirror_source
from abi_lsp.source.edits import Edit, Refusal
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record


def mirror_offers(subject: Record | FunctionAbi, context: Context) -> Iterator[Offer]:
    try:
        model = record_mirror(subject) if isinstance(subject, Record) else kernel_mirror(subject)
    except MirrorError:
        return
    for language, suffix in SUFFIXES.items():
        path = Path(context.path).with_name(f"{model.name}_mirror{suffix}")
        title = f"Write the host's mirror ({language}) to {path.name}: {model.size} bytes"
        edits = partial(_new_file, path, model, language, context)
        yield Offer(title, edits, is_safe=True, is_cure=False, changes_code=False)


def _new_file(path: Path, model: Mirror, language: str, context: Context) -> list[Edit]:
    # The listing shows a link that leads nowhere too, which writing would follow.
    if any(entry.name == path.name for entry in context.snapshot.entries(str(path.parent)) or ()):
        raise Refusal(f"{path.name} exists already")
    return [Edit(Span(str(path), 0, 0), mirror_source(model, language).encode())]
