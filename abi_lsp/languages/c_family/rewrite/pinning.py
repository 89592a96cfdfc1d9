"""The fix that adds static asserts on a record's size, alignment and offsets."""

from collections.abc import Iterable, Iterator

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.rewrite.field_order import template_obstacle
from abi_lsp.languages.c_family.rewrite.survey import Change
from abi_lsp.languages.c_family.rewrite.tokenized import tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node, Tree
from abi_lsp.languages.rewriting import Context, Offer, pinning_offer
from abi_lsp.source.edits import Edit, indentation, line_end
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record

_ASSERTS = (b"static_assert", b"_Static_assert")


def pin_layout(record: Record, context: Context) -> Iterator[Offer]:
    first = record.fields[0].span if record.fields else None
    if first and record.span and {first.path, record.span.path} == {context.path}:
        code = tokenized(context.text)
        following = code.find(code.find(code.index(first.start)) + 1, b";") + 1
        is_pinned = code[following].text in _ASSERTS and code[following + 2].text == b"sizeof"
        if not is_pinned:
            refusal = template_obstacle(record, context)
            yield pinning_offer(record, lambda: _Pinning(context, first, record).edits(), refusal)


class _Pinning(Change):
    def __init__(self, context: Context, field: Span, record: Record) -> None:
        super().__init__(context, field)
        self._record = record

    def concerns(self, tree: Tree, declaration: cx.Cursor) -> bool:
        return self.anchor in map(tree.place, cx.descendants(declaration, {CursorKind.FIELD}))

    def edits_in(self, tree: Tree, declarations: Iterable[Node]) -> Iterator[Edit]:
        for field in (each for top in declarations for each in top.walk({CursorKind.FIELD})):
            if field.place == self.anchor and field.parent:
                yield self._asserts(field.parent)

    def _asserts(self, definition: Node) -> Edit:
        record, code = self._record, definition.tokens
        if definition.kind not in kinds.RECORDS or definition.enclosing(kinds.CLASS_TEMPLATES):
            raise definition.refusal("it is a template")
        if definition.tree.parsed.is_cxx != bool(record.cxx):
            raise definition.refusal("C and C++ both include it, and spell an assert differently")
        name = cx.spelling(definition.cursor)
        is_tagged = code[code.index(definition.place[1])].text == definition.name
        type_ = f"{record.keyword} {name}" if is_tagged and not record.cxx else name
        fields = (child for child in definition.children if child.kind == CursorKind.FIELD)
        hidden = {cx.spelling(f.cursor) for f in fields if cx.access(f.cursor) > kinds.PUBLIC}
        claims = [f"sizeof({type_}) == {record.size}", f"__alignof__({type_}) == {record.align}"]
        claims += [
            f"__builtin_offsetof({type_}, {field.name}) == {field.bit_offset // 8}"
            for field in record.fields
            if field.name and field.bit_width is None and field.name not in hidden
        ]
        end = code[code.find(code.index(definition.span.end), b";")].end
        gap = line_end(code.text) + indentation(code.text, end - 1)
        keyword = "static_assert" if record.cxx else "_Static_assert"
        lines = (f'{keyword}({claim}, "the layout of {name} has changed");' for claim in claims)
        text = b"".join(gap + line.encode(errors="surrogateescape") for line in lines)
        return Edit(Span(definition.place[0], end, end), text)
