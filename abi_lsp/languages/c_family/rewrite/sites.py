"""What the rewriters of C and C++ have to make sure of before they move text."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from abi_lsp.languages.c_family.lexer import code_only
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.expressions import OPERATORS, assigned
from abi_lsp.languages.c_family.libclang.installed import is_installed_header
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.rewrite.related_names import mentioned
from abi_lsp.source.edits import Refusal
from gpu_abi.model.source import Span


def refusal_at(unit: Unit, cursor: cx.Cursor, problem: str) -> Refusal:
    path, offset = unit.position(cursor)
    line = unit.text(path).count(b"\n", 0, offset) + 1
    return Refusal(f"{problem} ({Path(path).name}:{line})")


def code_to_search(unit: Unit) -> Iterator[cx.Cursor]:
    """The project's declarations, and every instantiation, since a library may use its types."""
    pending = unit.top_level()[::-1]
    while pending:
        cursor = pending.pop()
        is_ours = not is_installed_header(unit.position(cursor)[0])
        if is_ours and cursor.kind in kinds.SCOPES and cursor.kind != CursorKind.UNEXPOSED_DECL:
            pending += cx.children(cursor)[::-1]
        elif is_ours or (cursor.kind in kinds.FUNCTIONS and cx.template_of(cursor).node):
            yield cursor


def own_texts(parsed: Parsed, root: Path) -> list[bytes]:
    """Those of the workspace. A library outside it cannot name what the workspace declares."""
    paths = dict.fromkeys((parsed.unit.path, *parsed.headers))
    return [parsed.unit.text(path) for path in paths if Path(path).is_relative_to(root)]


def refuse_unseen_uses(parsed: Parsed, names: set[bytes], root: Path | None = None) -> None:
    """In code that the preprocessor switched off."""
    unit = parsed.unit
    for path, start, end in unit.skipped_ranges():
        if is_installed_header(path) or (root and not Path(path).is_relative_to(root)):
            continue
        if name := mentioned(code_only(unit.text(path)[start:end]), names):
            raise Refusal(f"`{name}` is used in code that is switched off in {Path(path).name}")


def separate_texts(unit: Unit, parts: Sequence[cx.Cursor], around: cx.Cursor) -> list[Span]:
    """The extents of the items of a list, if nothing but a comma stands between them."""
    spans = [unit.extent(part) for part in parts]
    whole = unit.extent(around)
    text = unit.text(whole.path)
    is_plain = all(
        span.path == whole.path and whole.start < span.start < span.end < whole.end + 1
        for span in spans
    )
    between = (text[one.end : other.start] for one, other in pairwise(spans))
    if not is_plain or any(_COMMENT.sub(b"", gap).strip() != b"," for gap in between):
        raise refusal_at(unit, around, "a list comes from a macro or holds conditional code")
    if is_installed_header(whole.path):
        raise refusal_at(unit, around, "a library relies on the order")
    return spans


def refuse_side_effects(unit: Unit, parts: Sequence[cx.Cursor], around: cx.Cursor) -> None:
    """With one effect among constants, the order of evaluation cannot matter."""
    variable = [part for part in parts if not _is_literal(part)]
    if len(variable) > 1 and any(map(_has_effect, variable)):
        raise refusal_at(unit, around, "the order in which these are evaluated may matter")


_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_EFFECTS = OPERATORS | {CursorKind.CALL}


def _is_literal(part: cx.Cursor) -> bool:
    named = [
        part,
        *cx.descendants(part, {CursorKind.DECL_REF, CursorKind.CALL, CursorKind.MEMBER_REF}),
    ]
    return cx.is_constant(part) or all(each.kind not in range(101, 104) for each in named)


def _has_effect(part: cx.Cursor) -> bool:
    for each in [part] * (part.kind in _EFFECTS) + cx.descendants(part, _EFFECTS):
        if each.kind != CursorKind.CALL:
            if assigned(each):
                return True
        elif not (cx.is_defaulted(cx.referenced(each)) or cx.is_constant(each)):
            return True
    return False
