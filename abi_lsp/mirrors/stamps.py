"""The comments around a mirror, which tell how it was written and of which layout."""

import re
import shlex
from collections.abc import Iterator
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

from abi_lsp.mirrors.model import ArgumentList, Member, Mirror
from abi_lsp.source.edits import line_end

_COMMAND = "abi-lsp mirror"
_START = re.compile(rb"(//|#) Written by abi-lsp\.[^\r\n]*")
_END = re.compile(rb"(?://|#) End of the mirror: layout (\w+), text (\w+)\.")


class Recipe(NamedTuple):
    """The arguments of the `abi-lsp mirror` that writes it."""

    source: str
    is_function: bool
    name: str
    language: str
    targets: tuple[str, ...] = ()
    compiler: str = ""
    hosts: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    @property
    def command(self) -> str:
        words = [self.source, "--function" if self.is_function else "--type", self.name]
        words += ["--lang", self.language, *["--compiler", self.compiler] * bool(self.compiler)]
        for option, values in (("--target", self.targets), ("--host", self.hosts)):
            words += (word for value in values for word in (option, value))
        words += ["--", *self.flags] * bool(self.flags)
        return " ".join(f"{_COMMAND} {shlex.join(words)}".splitlines())


class Stamp(NamedTuple):
    start: int
    first_line_end: int
    end: int
    recipe: Recipe
    layout: str
    is_edited: bool  # By more than a formatter.


def stamped(source: str, recipe: Recipe, model: Mirror | ArgumentList) -> str:
    """Takes what `mirror_source` gives."""
    note, _, body = source.partition("\n")
    comment = note.split()[0]
    digests = f"layout {layout_digest(model)}, text {_text_digest(body.encode())}"
    return f"{note}\n{comment} {recipe.command}\n{body}{comment} End of the mirror: {digests}.\n"


def in_place_of_stamp(text: bytes, mirror: str) -> bytes:
    """Returns the mirror as it replaces a stamp's range of the text."""
    return mirror.rstrip("\n").encode(errors="replace").replace(b"\n", line_end(text))


def may_be_stamped(text: bytes) -> bool:
    return b"End of the mirror" in text


def stamps_in(text: bytes) -> Iterator[Stamp]:
    starts = [*_START.finditer(text)] if may_be_stamped(text) else []
    for start, following in pairwise([*starts, None]):
        assert start
        end = _END.search(text, start.end(), following.start() if following else len(text))
        lines = text[start.end() : end.start()].splitlines()[1:] if end else []
        # A formatter may have folded the command.
        is_comment = (line.lstrip().startswith(start[1] + b" ") for line in lines)
        length = next((index for index, each in enumerate(is_comment) if not each), 0)
        command = b" ".join(line.strip()[len(start[1]) :].strip() for line in lines[:length])
        if end and (recipe := _recipe(command.decode(errors="replace"))):
            is_edited = _text_digest(b"\n".join(lines[length:])) != end[2].decode()
            yield Stamp(start.start(), start.end(), end.end(), recipe, end[1].decode(), is_edited)


def layout_digest(model: Mirror | ArgumentList) -> str:
    """Changes with the names, places and types of the members, however they are written."""
    numbers = {each: number for number, each in enumerate(model.with_dependencies())}

    def described(member: Member) -> str:
        element = member.element
        type_ = numbers[element] if isinstance(element, Mirror) else f"{element.kind}{element.size}"
        return f"{member.name} {member.offset} {type_} {member.shape}"

    parts = [f"{m.size} {m.align} {[*map(described, m.named_members)]}" for m in numbers]
    if isinstance(model, ArgumentList):
        parts += (f"{name} {value and described(value)}" for name, value in model.arguments)
    return _digest("\n".join(parts).encode(errors="replace"))


def _text_digest(body: bytes) -> str:
    """Formatters change blanks, quotes, commas and the order of includes, but no word."""
    return _digest(b" ".join(sorted(re.findall(rb"\w+", body))))


def _digest(text: bytes) -> str:
    return blake2b(text, digest_size=4).hexdigest()


def _recipe(comments: str) -> Recipe | None:
    try:
        source, *words = shlex.split(comments.partition(_COMMAND)[2])
        cut = words.index("--") if "--" in words else len(words)
        pairs = list(zip(words[:cut:2], words[1:cut:2], strict=True))
    except ValueError:
        return None
    given = dict(pairs)
    targets, hosts = (tuple(v for k, v in pairs if k == key) for key in ("--target", "--host"))
    if not (name := given.get("--function") or given.get("--type")) or "--lang" not in given:
        return None
    facts = (source, "--function" in given, name, given["--lang"])
    return Recipe(*facts, targets, given.get("--compiler", ""), hosts, tuple(words[cut + 1 :]))
