"""Rewrites what depends on the order of a C or C++ record's fields, or refuses."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from abi_lsp.languages.c_family.lexer import code_only
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.expressions import operands, unwrapped
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.rewrite.lists import comments_following, permuted_items
from abi_lsp.languages.c_family.rewrite.related_names import mentioned, related_names
from abi_lsp.languages.c_family.rewrite.sites import (
    code_to_search,
    own_texts,
    refusal_at,
    refuse_side_effects,
    refuse_unseen_uses,
    separate_texts,
)
from abi_lsp.languages.c_family.rewrite.text_checks import refuse_hidden_lists
from abi_lsp.source.edits import Edit
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record

_LISTS = frozenset({CursorKind.INITIALIZER_LIST, CursorKind.PARENTHESIZED_LIST})
_BRACED = kinds.RECORDS | {CursorKind.COMPOUND_STATEMENT, CursorKind.ENUM}
_SEARCHED = _LISTS | _BRACED | {CursorKind.UNEXPOSED_DECL, CursorKind.CONSTRUCTOR}
_AGGREGATES = kinds.ARRAY_TYPES | {TypeKind.RECORD, TypeKind.VECTOR}
_DESIGNATOR = re.compile(rb"\.\s*(\w+)|\[")
Order = Sequence[int | None]  # The old index of each field; None for a new one.


class InitializerRewriter:
    def __init__(self, parsed: Parsed, record: Record, order: Order) -> None:
        self._parsed = parsed
        self._unit: Unit = parsed.unit
        self._record = record
        self._order = order
        self._is_c = not parsed.is_cxx
        self._name = record.name.rpartition("::")[2].rpartition(" ")[2]
        self._holds: dict[int, bool] = {}

    def edits(self, root: Path) -> Iterator[Edit]:
        unit = self._unit
        texts = own_texts(self._parsed, root)
        names = related_names(self._name, texts)
        refuse_unseen_uses(self._parsed, names, root)
        refuse_hidden_lists(self._name, names, texts)
        ours: dict[tuple[str, int], bool] = {}
        untyped: list[tuple[cx.Cursor, cx.Cursor]] = []
        for top in code_to_search(unit):
            found = [top] * (top.kind in _SEARCHED) + cx.descendants(top, _SEARCHED)
            self._refuse_lists_lost_to_errors(top, found)
            for cursor in found:
                type_ = _bare(cx.type_of(cursor))
                if cursor.kind not in _LISTS:
                    yield from self._in_declaration(cursor, type_)
                elif type_.kind == TypeKind.VOID or cx.size_of(type_) == kinds.DEPENDENT_SIZE:
                    untyped.append((top, cursor))
                elif ours.setdefault(unit.position(cursor), self._is_ours(type_)) != self._is_ours(
                    type_
                ):
                    raise refusal_at(
                        unit, cursor, "a template uses one initialiser for several types"
                    )
                elif self._is_ours(type_):
                    yield from self._in_list(cursor, type_)
                elif self._is_held_by(type_):
                    self._refuse_elided_braces(cursor, type_)
        for top, cursor in untyped:
            path, start, end = unit.extent(top)
            if unit.position(cursor) not in ours and operands(cursor):
                if mentioned(unit.text(path)[start:end], names) or _is_generic_default(
                    top, cursor, unit
                ):
                    raise refusal_at(
                        unit, cursor, "an initialiser has a type that is not known yet"
                    )

    def _is_ours(self, type_: cx.Type) -> bool:
        span = self._record.span
        is_record = type_.kind == TypeKind.RECORD and span
        return bool(is_record and self._unit.name_span(cx.declaration_of(type_)) == span)

    def _is_held_by(self, type_: cx.Type) -> bool:
        if type_.node not in self._holds:
            inner = self._member_types(type_, 1)
            self._holds[type_.node] = any(
                self._is_ours(each) or self._is_held_by(each) for each in inner
            )
        return self._holds[type_.node]

    def _member_types(self, type_: cx.Type, count: int) -> list[cx.Type]:
        if type_.kind in kinds.ARRAY_TYPES:
            return [_bare(cx.element(type_))] * count
        members = (*cx.bases(type_), *cx.fields(type_)) if type_.kind == TypeKind.RECORD else ()
        return [cx.unqualified(cx.canonical(cx.type_of(member))) for member in members]

    def _in_declaration(self, cursor: cx.Cursor, type_: cx.Type) -> Iterator[Edit]:
        if cursor.kind == CursorKind.UNEXPOSED_DECL and (
            self._is_ours(type_) or self._derives(type_)
        ):
            raise refusal_at(
                self._unit, cursor, "a structured binding names the fields by position"
            )
        if cursor.kind == CursorKind.CONSTRUCTOR and self._is_ours(
            _bare(cx.type_of(cx.parent(cursor)))
        ):
            yield from self._in_constructor(cursor)
        elif cursor.kind in kinds.RECORDS and self._is_ours(type_) and cx.is_definition(cursor):
            fields = [member for member in cx.children(cursor) if member.kind == CursorKind.FIELD]
            refuse_side_effects(self._unit, [v for f in fields for v in operands(f)], cursor)
            for member in cx.children(cursor):
                if member.kind == CursorKind.FIELD and self._reads_fields(member):
                    raise refusal_at(
                        self._unit, member, "a default initialiser reads another field"
                    )
                path, start, end = self._unit.extent(member)
                if re.search(
                    rb"<=>.*=\s*default", self._unit.text(path)[start : end + 12], re.DOTALL
                ):
                    raise refusal_at(
                        self._unit, member, "a defaulted `<=>` compares the fields in order"
                    )

    def _derives(self, type_: cx.Type) -> bool:
        bases = (
            map(_bare, map(cx.type_of, cx.bases(type_))) if type_.kind == TypeKind.RECORD else ()
        )
        return any(self._is_ours(base) or self._derives(base) for base in bases)

    def _reads_fields(self, cursor: cx.Cursor) -> bool:
        """Through `this`, written or not. A member of another object has that as its operand."""
        uses = [cursor, *cx.descendants(cursor, {CursorKind.MEMBER_REF, CursorKind.THIS})]
        return any(
            use.kind == CursorKind.THIS or (use.kind == CursorKind.MEMBER_REF and not operands(use))
            for use in uses
        )

    def _in_constructor(self, constructor: cx.Cursor) -> Iterator[Edit]:
        parts = cx.children(constructor)
        named = [
            (part, parts[i + 1])
            for i, part in enumerate(parts)
            if part.kind == CursorKind.FIELD_REF
        ]
        values = [value for _, value in named]
        if any(map(self._reads_fields, values)):
            raise refusal_at(
                self._unit, constructor, "a constructor initialises one field from another"
            )
        refuse_side_effects(self._unit, values, constructor)
        slots = [self._through_brackets(self._unit.name_span(field)) for field, _ in named]
        if len(set(slots)) < len(slots):
            raise refusal_at(self._unit, constructor, "a constructor comes from a macro")
        yield from self._sorted_by_field(slots, [cx.spelling(field) for field, _ in named])

    def _through_brackets(self, name: Span) -> Span:
        depth = 0
        code = code_only(self._unit.text(name.path)[name.end :])
        for bracket in re.finditer(rb"[(){}]", code):
            depth += 1 if bracket[0] in b"({" else -1
            if depth == 0:
                return name._replace(end=name.end + bracket.end())
        return name

    def _sorted_by_field(self, slots: Sequence[Span], names: Sequence[str]) -> list[Edit]:
        ranks = {
            self._record.fields[old].name: new
            for new, old in enumerate(self._order)
            if old is not None
        }
        order = sorted(range(len(slots)), key=lambda slot: ranks[names[slot]])
        return permuted_items(self._unit.text(slots[0].path), slots, order) if slots else []

    def _in_list(self, list_: cx.Cursor, type_: cx.Type) -> Iterator[Edit]:
        unit, items = self._unit, operands(list_)
        if not items or (len(items) == 1 and self._is_ours(_bare(cx.type_of(unwrapped(items[0]))))):
            return
        if list_.kind == CursorKind.PARENTHESIZED_LIST:
            raise refusal_at(unit, list_, "it is initialised by position with parentheses")
        spans = separate_texts(unit, items, list_)
        text = unit.text(spans[0].path)
        texts = [text[span.start : span.end] for span in spans]
        designated = [found[1].decode() for item in texts if (found := _DESIGNATOR.match(item))]
        is_c = self._is_c
        if is_c and (texts == [b"0"] or len(designated) == len(items)):
            if any(re.match(rb"\.\s*\w+\s*[.\[]", item) for item in texts):
                self._refuse_elided_braces(list_, type_)
            return
        refuse_side_effects(unit, items, list_)
        if len(designated) == len(items):
            yield from self._sorted_by_field(spans, designated)
            return
        if designated:
            raise refusal_at(unit, list_, "an initialiser mixes designators with positions")
        self._refuse_elided_braces(list_, type_)
        bases = len(self._record.bases)
        given = dict(enumerate(texts[bases:]))
        last = max((new for new, old in enumerate(self._order) if old in given), default=-1)
        fields = cx.fields(type_)
        values = [
            given[old] if old in given else self._zero(None if old is None else fields[old], list_)
            for old in self._order[: last + 1]
        ]
        # The items keep their places, and the last place takes any that are new.
        places = spans[bases:]
        values[len(places) - 1 :] = [b", ".join(values[len(places) - 1 :])] if places else []
        yield from (Edit(place, value) for place, value in zip(places, values, strict=True))
        sources = [old if old in given else None for old in self._order[: len(places) - 1]]
        yield from comments_following(text, places, [*sources, self._order[last]][: len(places)])

    def _zero(self, field: cx.Cursor | None, list_: cx.Cursor) -> bytes:
        """For a field that was left out, but now comes before one that was not."""
        if self._is_c:
            return b"{0}" if field is None or _bare(cx.type_of(field)).kind in _AGGREGATES else b"0"
        if field and cx.printed(field, initializers=True) != cx.printed(field):
            raise refusal_at(
                self._unit, list_, f"an initialiser relies on the default of `{cx.spelling(field)}`"
            )
        return b"{}"

    def _refuse_elided_braces(self, list_: cx.Cursor, type_: cx.Type) -> None:
        """Without its own braces, an aggregate takes several items, and which cannot be told."""
        items = operands(list_)
        path = self._unit.position(list_)[0]
        wanted = self._member_types(type_, len(items))
        for position, item in enumerate(items):
            is_designated = _DESIGNATOR.match(self._unit.text(path), self._unit.extent(item).start)
            members = [child for child in cx.children(item) if child.kind == CursorKind.FIELD_REF]
            if is_designated:
                later = items[position + 1 : position + 2]
                is_continued = later and not _DESIGNATOR.match(
                    self._unit.text(path), self._unit.extent(later[0]).start
                )
                if is_continued or (len(members) > 1 and not self._is_c):
                    raise refusal_at(
                        self._unit, list_, "an initialiser mixes designators with positions"
                    )
                member = _bare(cx.type_of(members[-1])) if members else wanted[0]
                item = operands(item)[-1]
            elif position < len(wanted):
                member = wanted[position]
            else:
                raise refusal_at(self._unit, list_, "an initialiser leaves out inner braces")
            value = unwrapped(item)
            is_whole = value.kind in (*_LISTS, CursorKind.STRING) or member.node in (
                _bare(cx.type_of(each)).node for each in (item, value)
            )
            is_zero = (
                len(items) == 1
                and self._unit.text(path)[slice(*self._unit.extent(item)[1:])] == b"0"
            )
            if member.kind in _AGGREGATES and not is_whole and not is_zero:
                raise refusal_at(self._unit, list_, "an initialiser leaves out inner braces")

    def _refuse_lists_lost_to_errors(self, top: cx.Cursor, found: Sequence[cx.Cursor]) -> None:
        """clang drops a statement that it cannot make sense of, with any initialiser in it."""
        unit = self._unit
        path, start, end = unit.extent(top)
        error = next(
            (e for e in self._parsed.errors if e.path == path and start <= e.offset <= end), None
        )
        if not error:
            return
        typed = [
            c
            for c in found
            if c.kind in _BRACED or (c.kind in _LISTS and cx.type_of(c).kind != TypeKind.VOID)
        ]
        seen = {unit.extent(cursor).end for cursor in typed}
        if any(start + each not in seen for each in _list_ends(unit.text(path)[start:end])):
            raise refusal_at(unit, top, f"an error may hide an initialiser: {error.message}")


def _list_ends(text: bytes) -> Iterator[int]:
    """Just past each pair of braces that holds something, and no statement of its own."""
    code, is_list = code_only(text), []
    for mark in re.finditer(rb"\{(\s*(?=\}|(?:if|for|while|switch|try)\b))?|[};]", code):
        if mark[0].startswith(b"{"):
            is_list.append(mark[1] is None)
        elif is_list and mark[0] == b";":
            is_list[-1] = False
        elif is_list and is_list.pop():
            yield mark.end()


def _is_generic_default(top: cx.Cursor, list_: cx.Cursor, unit: Unit) -> bool:
    """Whether it initialises a class template's member, whose instances clang hides."""
    path, start, end = unit.extent(list_)
    if re.fullmatch(rb"\{\s*0\s*\}", unit.text(path)[start:end]):
        return False
    return any(
        cx.size_of(cx.type_of(field)) == kinds.DEPENDENT_SIZE
        and unit.extent(field).start <= start < unit.extent(field).end
        for field in cx.descendants(top, {CursorKind.FIELD})
    )


def _bare(type_: cx.Type) -> cx.Type:
    type_ = cx.canonical(type_)
    return (
        cx.unqualified(cx.pointee(type_) if type_.kind in kinds.REFERENCE_TYPES else type_)
        if type_.kind
        else type_
    )
