"""What forbids reordering a struct where only the text can tell. There, any doubt does."""

import re
from collections.abc import Sequence
from pathlib import Path

from abi_lsp.fixes.fields import code_of
from abi_lsp.languages.c_family.rewrite.related_names import mentioned, related_names
from abi_lsp.languages.c_family.rewrite.survey import Survey
from abi_lsp.source.edits import Refusal
from gpu_abi.model.types import Record

_VARIABLE_TEMPLATE = re.compile(
    rb"\btemplate\s*<[^;{}]*?>(?![^;{}]*\b(?:struct|class|union)\b)[^;{}()=]*?\b(\w+)\s*"
    rb"(?:=[^;{}()]*)?\{\s*[^}\s]"
)
_INSTANCE = re.compile(rb"\b(\w+)\s*<(?=([^;()]*))")
# Braces around values, not statements. Nested ones are found one by one.
_D_INITIALIZER = re.compile(rb"[=:,\[{]\s*(?=\{([^;{}]*)[{}])")
_D_NAMED = re.compile(rb"\s*(?:\w+\s*:|$)")
# These templates hold values, and build none.
_D_HOLDERS = rb"(?:\w*Pointer|Buffer|Copy|Constant|Shared|Global|Private|Generic|Variable)"


def refuse_hidden_lists(name: str, names: set[bytes], texts: Sequence[bytes]) -> None:
    """libclang shows neither a macro that is not expanded nor a variable template's value."""
    code = b"\n".join(map(code_of, texts))
    in_macro = rb"#[ \t]*define\b(?:.*\\\r?\n)*.*\b%b\b[ \t)]*(?:\w+\s*=?\s*)?\{\s*[^\s}.]"
    if re.search(in_macro % re.escape(name.encode()), code):
        raise Refusal(f"a macro initialises a `{name}` by position")
    variables = set(_VARIABLE_TEMPLATE.findall(code))
    for use in _INSTANCE.finditer(code) if variables else ():
        if use[1] in variables and mentioned(use[2], names):
            raise Refusal(f"the variable template `{use[1].decode()}` may initialise it")


def refuse_rust_uses(record: Record, survey: Survey) -> None:
    assert record.span
    before = re.split(rb"[;}]", code_of(survey.text(record.span.path))[: record.span.start])[-1]
    if derived := re.search(rb"\b(?:PartialOrd|Ord)\b", before):
        raise Refusal(f"the derived `{derived[0].decode()}` compares the fields in order")
    name = _own_name(record)
    pin = re.compile(
        rb"\bassert\w*!\s*\([^;]*(?:size_of\s*::\s*<|offset_of!\s*\()[\w:\s]*\b%b\b" % name
    )
    for path in sorted({record.span.path, *survey.sources((".rs",))}):
        if name in (text := survey.text(path)) and (found := pin.search(code_of(text))):
            raise _refusal("an assert pins its layout", path, found)


def refuse_d_uses(record: Record, survey: Survey) -> None:
    assert record.span
    paths = sorted({record.span.path, *survey.sources((".d", ".di"))})
    names = related_names(_own_name(record).decode(), map(survey.text, paths))
    any_name = rb"\b(?:%b)\b" % b"|".join(sorted(names))
    pin = re.compile(rb"\bassert\s*\([^;]*%b[\w.]*\.(?:sizeof|offsetof)" % any_name)
    aliases = rb"\balias\b[^;]*\b%b\b" % _own_name(record)
    unseen = re.compile(
        rb"\.tupleof\b|\btypeof\s*\([^;()]*\)\s*\(\s*[^)\s]|%b|\b(?!%b\b)\w+\s*!\s*(?:\([^()]*)?%b"
        % (aliases, _D_HOLDERS, any_name)
    )
    literal = re.compile(rb"\b%b\s*(?:!\w+|!\([^()]*\))?\((?=([^;]*))" % _own_name(record))
    for path in paths:
        code = code_of(survey.text(path))
        if not mentioned(code, names):
            continue
        if found := pin.search(code):
            raise _refusal("an assert pins its layout", path, found)
        lists = (*literal.finditer(code), *_D_INITIALIZER.finditer(code))
        positional = (each for each in lists if not _is_all_named(code, each.start(1)))
        if found := unseen.search(code) or next(positional, None):
            raise _refusal("it may be initialised by position", path, found)


def _is_all_named(code: bytes, start: int) -> bool:
    """Of the items in the list whose bracket is just before `start`."""
    depth = 0
    for mark in re.compile(rb"[][(){},]").finditer(code, start):
        if not depth and mark[0] in b",)}":
            if not _D_NAMED.match(code[start : mark.start()]):
                return False
            if mark[0] != b",":
                break
            start = mark.end()
        depth += (mark[0] in b"[({") - (mark[0] in b"])}")
    return True


def _own_name(record: Record) -> bytes:
    return re.split(r"[.:]", re.split("[<!]", record.name)[0])[-1].encode()


def _refusal(problem: str, path: str, found: re.Match[bytes]) -> Refusal:
    line = found.string.count(b"\n", 0, found.start()) + 1
    return Refusal(f"{problem} ({Path(path).name}:{line})")
