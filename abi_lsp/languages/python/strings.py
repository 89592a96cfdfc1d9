"""Formats, joins and cuts strings as Python does. What is not known becomes a hole."""

import os
import re
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from abi_lsp.languages.python.containers import item, items_of
from abi_lsp.languages.python.literals import parts_of
from abi_lsp.languages.python.options import UNKNOWN, Lazy, Options, only, sole, then, together
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    SOME_INT,
    Arguments,
    Dtype,
    Frame,
    Items,
    Str,
    Table,
    boolean,
    integer_of,
    string_of,
)
from abi_lsp.resources import limits
from abi_lsp.source.texts import HOLE, Text
from gpu_abi.hosts.python_values import DTYPES, Number, dtype_name

BRACES = re.compile(rb"\{\{|\}\}|\{(?P<name>[^{}!:]*)(?P<spec>[!:][^{}]*)?\}")
PERCENTS = re.compile(rb"%%|%(?:\((?P<name>[^)]*)\))?(?P<spec>[-#0 +]*\d*(?:\.\d+)?l?[a-zA-Z])")
DOLLARS = re.compile(rb"\$\$|\$(\{)?(?P<name>[A-Za-z_]\w*)(?(1)\})")
MAKO = re.compile(
    rb"(?P<gone>^[ \t]*##[^\n]*|<%doc>.*?</%doc>|\\\n)|\$\{(?P<name>(?:[^{}]|\{[^{}]*\})*)\}"
    rb"|<%def\b.*?</%def>|<%[!\s].*?%>|</?%[^>]*>|^[ \t]*%(?!%)[^\n]*",
    re.MULTILINE | re.DOTALL,
)
JINJA = re.compile(rb"(?P<gone>\{#.*?#\})|\{\{(?P<name>.*?)\}\}|\{%.*?%\}", re.DOTALL)
_BLOCKS = {
    MAKO: re.compile(rb"^[ \t]*%[ \t]*(end)?if\b", re.MULTILINE),
    JINJA: re.compile(rb"\{%[-+]?\s*(end)?if\b"),
}
_DECLARATION = re.compile(
    rb"\b(?:typedef\b|using \w+ *=)[\w\s*<>:,\[\]]*;|#[ \t]*define\b[^\n{}\\]*$", re.MULTILINE
)
_TEMPLATE_TARGETS = re.compile(rb"%[-+]?\s*for ([\w, ()]+?) in\b|(?:\{%[-+]?\s*set|<%)\s+(\w+) *=")
# It is not to be searched for in the project, where only its earlier form is.
REWRITTEN = Str(Text.hole("rewritten text"))
_SOURCE_WORDS = ("src", "source", "code", "kernel", "text", "txt", "templ", "read(", '"""')
_MARGIN = re.compile(rb"^[ \t]*(?=[^ \t\n])", re.MULTILINE)


def literal(node: Node, frame: Frame) -> Options:
    strings = node.children if node.kind == "concatenated_string" else [node]
    memo = node.file.memo
    if node not in memo:
        memo[node] = [part for each in strings for part in parts_of(each)]
    parts: list[Text | Node] = memo[node]
    fields = [part for part in parts if isinstance(part, Node)]

    def filled(*values: object) -> Options:
        left = iter(values)
        return _string(
            Text.joined(p if isinstance(p, Text) else field(p, next(left)) for p in parts)
        )

    def field(part: Node, value: object) -> Text:
        inner = part.children[0]
        spec = part.file.text[inner.end : part.end - 1].strip()
        return text_of(value, inner, frame, spec)

    return together((frame.evaluate(each.children[0]) for each in fields), filled)


def text_of(value: object, node: Node | None, frame: Frame, spec: bytes = b"") -> Text:
    """Returns `format(value, spec)`. The spec begins with `:`, `!` or `%`."""
    return _known_text(value, spec) or frame.hole(node)


def percent(template: Str, value: object, frame: Frame) -> Options:
    def field(name: bytes | None, position: int) -> Options:
        if name is not None:
            return item(value, Str.of(name.decode(errors="replace"))) or UNKNOWN
        if isinstance(value, Items) and not value.is_list:
            return item(value, Number(int, position)) or UNKNOWN
        return only(value) if position == 0 else UNKNOWN

    return filled_in(template.text, PERCENTS, field, frame)


def with_names(text: Text, pattern: re.Pattern[bytes], arguments: Arguments) -> Options:
    """Returns a template's text with the values that keywords or a dict give."""
    bound = _TEMPLATE_TARGETS.findall(text.data) if pattern in _BLOCKS else []
    own = {word.decode() for each in bound for word in re.findall(rb"\w+", b" ".join(each))}

    def field(name: bytes | None, _: int) -> Options:
        key = (name or b"").decode(errors="replace").strip()
        if key in own:
            return UNKNOWN
        if key in arguments.keywords:
            return arguments.keywords[key].get()
        table = sole(arguments.options(0))
        return (item(table, Str.of(key)) if key and isinstance(table, Table) else ()) or UNKNOWN

    return filled_in(text, pattern, field, arguments.frame)


def filled_in(
    text: Text,
    pattern: re.Pattern[bytes],
    value_of: Callable[[bytes | None, int], Options],
    frame: Frame,
) -> Options:
    """`value_of` gets a field's name, or else its position among those without one."""
    text = _without_chosen_types(text, _BLOCKS[pattern], frame) if pattern in _BLOCKS else text
    positions = count()
    fields: dict[int, tuple[bytes | None, int]] = {}
    for found in pattern.finditer(text.data):
        if not (found[0] in (b"{{", b"}}", b"%%", b"$$") or found.groupdict().get("gone")):
            fields[found.start()] = (found["name"], 0) if found["name"] else (None, next(positions))
    distinct = list(dict.fromkeys(fields.values()))

    def filled(*values: object) -> Options:
        by_field = dict(zip(distinct, values, strict=True))

        def replacement(found: re.Match[bytes]) -> Text:
            if not (field := fields.get(found.start())):
                is_gone = found.groupdict().get("gone")
                return Text() if is_gone else text.sliced(found.start(), found.start() + 1)
            spec = b"%" * (pattern is PERCENTS) + (found.groupdict().get("spec") or b"")
            if (known := _known_text(by_field[field], spec)) is not None:
                return known
            label = (field[0] or found[0]).decode(errors="replace").strip()
            return Text.hole(label, text.span_of(*found.span()), (frame.label, field[1]))

        return _string(text.substituted(pattern, replacement))

    return together((value_of(*each) for each in distinct), filled)


def _without_chosen_types(text: Text, marks: re.Pattern[bytes], frame: Frame) -> Text:
    """Makes a hole of each declaration of a type or a macro that a template's `if` holds."""
    pieces, depth, start = [], 0, 0
    for mark in marks.finditer(text.data):
        piece = text.sliced(start, mark.start())

        def hole(found: re.Match[bytes], piece: Text = piece) -> Text:
            return Text.hole("declaration", piece.span_of(*found.span()), frame.label)

        pieces.append(piece.substituted(_DECLARATION, hole) if depth > 0 else piece)
        depth, start = depth + (-1 if mark[1] else 1), mark.start()
    return Text.joined([*pieces, text.sliced(start)]) if pieces else text


def joined(separator: Text, iterable: object, arguments: Arguments) -> Options:
    items, frame = items_of(iterable), arguments.frame

    def join(*values: object) -> Options:
        texts = [
            value.text if isinstance(value, Str) else _numbered_hole(each, index, frame)
            for index, (each, value) in enumerate(zip(items.items, values, strict=True))
        ]
        texts += [frame.hole(arguments.node)] if items.rest else []
        return _string(Text.joined([part for text in texts for part in (separator, text)][1:]))

    return together((each.get() for each in items.items), join)


def dedented(text: Text) -> Text:
    margin = os.path.commonprefix(_MARGIN.findall(text.data))  # noqa: RUF071 - of blanks
    pattern = re.compile(b"^" + re.escape(margin), re.MULTILINE)
    return text.substituted(pattern, lambda _: Text()) if margin else text


def method(owner: Str, name: str, arguments: Arguments) -> Options:
    text, frame = owner.text, arguments.frame
    if name in ("encode", "decode", "expandtabs"):
        return only(owner)
    if name == "join":
        return then(arguments.options(0), lambda value: joined(text, value, arguments))
    if name == "format_map":
        return with_names(text, BRACES, arguments)
    if name == "format":

        def field(key: bytes | None, position: int) -> Options:
            if key and not key.isdigit():
                return arguments.options(None, key.decode(errors="replace"))
            return arguments.options(int(key) if key else position)

        return filled_in(text, BRACES, field, frame)
    if name in ("find", "rfind", "index", "count"):
        return only(SOME_INT)
    given = arguments.positional.items
    if arguments.keywords or arguments.positional.rest:
        return UNKNOWN
    found = together((each.get() for each in given), partial(_with_values, text, name, arguments))
    return (
        only(REWRITTEN)
        if name in ("replace", "translate") and found == UNKNOWN and has_kernel(owner)
        else found
    )


def has_kernel(value: object) -> bool:
    words = (b"__global__", b"__kernel", b"kernel void", REWRITTEN.text.data)
    return isinstance(value, Str) and any(word in value.text.data for word in words)


def unknown_result(arguments: Arguments, otherwise: Options) -> Options:
    """Returns what an unknown function gives. A kernel's source that it is given may be changed."""
    for given in (*arguments.positional.items, *arguments.keywords.values()):
        name = given.node.text[:80].lower() if given.node else ""
        if given.node and (
            given.node.text.isupper() or any(word in name for word in _SOURCE_WORDS)
        ):
            if any(has_kernel(each.value) for each in given.get()):
                return only(REWRITTEN)
    return otherwise


def _with_values(text: Text, name: str, arguments: Arguments, *values: Any) -> Options:
    words = [None if (word := string_of(each)) is None else word.encode() for each in values]
    data, is_whole = text.data, not text.has_holes
    if name == "replace" and len(words) == 2 and words[0]:
        new = text_of(values[1], arguments.positional.items[1].node, arguments.frame)
        if data.count(words[0]) * len(new.data) > limits.FILE_BYTES:
            return UNKNOWN
        pattern = re.compile(re.escape(words[0]) + (b"" if is_whole else b"|" + HOLE.pattern))
        return _string(
            text.substituted(pattern, lambda m: new if m[0] == words[0] else text.sliced(*m.span()))
        )
    if None in words:
        return UNKNOWN
    if name in ("strip", "lstrip", "rstrip") and (is_whole or not words):
        start = 0 if name == "rstrip" else len(data) - len(data.lstrip(*words))
        end = len(data) if name == "lstrip" else len(data.rstrip(*words))
        return _string(text.sliced(start, max(start, end)))
    if name in ("startswith", "endswith") and len(words) == 1 and words[0] is not None:
        edge = HOLE.split(data)[0 if name == "startswith" else -1]
        is_known = is_whole or len(edge) >= len(words[0])
        return boolean(getattr(edge, name)(words[0]) if is_known else None)
    if is_whole and name in ("lower", "upper", "capitalize") and not words:
        return _string(Text.of(getattr(data, name)()))
    if is_whole and name == "split" and len(words) < 2 and b"" not in words:
        return _pieces(text, data.split(words[0] if words else None))
    if is_whole and name in ("splitlines", "readlines") and not words:
        return _pieces(text, data.splitlines(keepends=name == "readlines"))
    return UNKNOWN


def repeated(owner: Str, times: object) -> Options:
    number = integer_of(times)
    is_small = number is not None and number <= limits.PYTHON_ROUNDS
    return _string(Text.joined([owner.text] * (number or 0))) if is_small else UNKNOWN


def _pieces(text: Text, pieces: list[bytes]) -> Options:
    if len(pieces) > limits.PYTHON_ITEMS:
        return UNKNOWN
    found, end = [], 0
    for piece in pieces:
        end = (start := text.data.index(piece, end)) + len(piece)
        found.append(Lazy.of(Str(text.sliced(start, end))))
    return only(Items(tuple(found), is_list=True))


def _numbered_hole(each: Lazy, index: int, frame: Frame) -> Text:
    label = " ".join(each.node.text[:200].split()) if each.node else "?"
    return Text.hole(label, each.node.span if each.node else None, (frame.label, index))


def _string(text: Text) -> Options:
    return only(Str(text)) if len(text.data) <= limits.FILE_BYTES else UNKNOWN


def _known_text(value: object, spec: bytes) -> Text | None:
    is_plain = spec in (b"", b"!s", b":s", b"%s")
    if isinstance(value, Str):
        return value.text if is_plain else None
    if isinstance(value, Dtype) and not value.is_class and value.type in DTYPES.values():
        return Text.of(dtype_name(value.type).encode()) if is_plain and value.type else None
    if not isinstance(value, Number) or value.value is None or re.search(rb"\d{3}", spec):
        return None
    try:
        form = spec.decode()
        written = form % value.value if form[:1] == "%" else f"{{{form}}}".format(value.value)
    except (ValueError, TypeError, OverflowError, IndexError, KeyError):
        return None
    return Text.of(written.encode())
