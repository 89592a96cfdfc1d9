"""The fixes that rearrange a record's fields: reordering and explicit padding."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, starmap

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.rewrite import initializers
from abi_lsp.languages.c_family.rewrite.effects import refuse_reordering
from abi_lsp.languages.c_family.rewrite.layout_uses import refuse_layout_uses
from abi_lsp.languages.c_family.rewrite.record_change import RecordChange, RecordTypes
from abi_lsp.languages.c_family.rewrite.shared_declarations import separate_declarations
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized, tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node
from abi_lsp.languages.rewriting import Context, Offer, byte_count
from abi_lsp.source.edits import Edit, Refusal, indentation, line_end, line_start
from gpu_abi.layout.members import holes_after_fields
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, Record

_ATTRIBUTES = (b"[", b"alignas", b"_Alignas", b"__attribute__", b"__declspec", b"__align__")


def reordered(record: Record, order: Sequence[int], context: Context) -> list[Edit]:
    return _Reordering(context, record, order).edits()


def explicit_padding(record: Record, context: Context) -> Iterator[Offer]:
    holes = {record.fields.index(field): bits // 8 for field, bits in holes_after_fields(record)}
    has_bits = any(field.bit_width is not None for field in record.fields)
    if holes and record.span and not (has_bits or record.is_union or record.has_flexible_array):
        refusal = template_obstacle(record, context)
        size = f": {byte_count(sum(holes.values()))}" * (not refusal)
        yield Offer(
            f"Make the padding explicit{size}",
            lambda: _Padding(context, record, holes).edits(),
            is_cure=False,
            refusal=refusal,
        )


def template_obstacle(record: Record, context: Context) -> str:
    """An explicit specialisation is no obstacle, as it has a definition of its own."""
    if not (record.is_instance and record.span):
        return ""
    code = tokenized(context.snapshot.read(record.span.path) or b"")
    name = code.index(record.span.start)
    is_specialised = [code[name - each].text for each in (4, 3, 2)] == [b"template", b"<", b">"]
    return "" if is_specialised else "it is a template, whose layout depends on its arguments"


def field_declaration(field: Node) -> Span:
    """Returns the text from the field's first attribute to its semicolon."""
    code = field.tokens
    first = start = code.index(field.span.start)
    while code[first - 1].text not in (b";", b"{", b"}", b":", b""):
        first -= 1
    directives = lexer.directives(code.text)
    ends = [each.end for each in directives if code[first].start <= each.start < code[start].start]
    first = code.index(ends[-1]) if ends else first
    last = code.find(first, b";")
    if (first < start and code[first].text not in _ATTRIBUTES) or code[last].text != b";":
        raise field.refusal(f"`{field.name.decode()}` is declared with a macro")
    return Span(field.place[0], code[first].start, code[last].end)


class _Rearrangement(RecordChange):
    _comparisons: tuple[bytes, ...] = (b"operator<=>",)  # Those that see the change.

    def __init__(self, context: Context, record: Record, order: initializers.Order) -> None:
        if not all(field.name and field.span for field in record.fields):
            raise Refusal("a field has no name")
        assert record.fields[0].span
        super().__init__(context, record.fields[0].span)
        self._order = order
        self._fields = [field.name.encode(errors="surrogateescape") for field in record.fields]
        self.names.unaffected_members = set(self._fields)

    def edits_of_uses(self, declarations: Sequence[Node], types: RecordTypes) -> Iterable[Edit]:
        rewriter = initializers.Initializers(self, types, self._fields, self._order)
        for function in (each for top in declarations for each in top.walk(kinds.FUNCTIONS)):
            if function.name in self._comparisons and _is_defaulted(function):
                if any(types.is_ours(child.type) for child in function.children):
                    name = function.name.removeprefix(b"operator").decode()
                    raise function.refusal(f"a defaulted `{name}` compares the fields in order")
        return rewriter.edits(declarations)

    def _declarations(self, record: Node) -> dict[Span, list[int]]:
        """Returns the text of each declaration, in order, with the indices of its fields."""
        if any(each.kind in kinds.CLASS_TEMPLATES for each in _outwards(record)):
            raise record.refusal("it is a template, and other arguments may call for another order")
        fields, code = _fields_of(record), record.tokens
        if [field.name for field in fields] != self._fields:
            raise record.refusal("its fields are not the same in every file and pass")
        if any(field.place[0] != record.place[0] or not field.is_written_out for field in fields):
            raise record.refusal("some fields come from a macro or from another file")
        methods = [child.span for child in record.children if child.kind in kinds.FUNCTIONS]
        for directive in lexer.directives(code.text):
            if record.span.start < directive.start < fields[-1].span.end:
                if not any(each.start < directive.start < each.end for each in methods):
                    raise record.refusal("conditional code stands between the fields")
        if len({cx.access(field.cursor) for field in fields}) > 1:
            raise record.refusal("the fields differ in access")
        declarations: dict[Span, list[int]] = {}
        for index, field in enumerate(fields):
            if not index or b";" in code.spellings(fields[index - 1].place[1], field.place[1]):
                sharing = declarations[field_declaration(field)] = []
            sharing.append(index)
        for span, indices in declarations.items():
            if any(fields[index].place[1] >= span.end for index in indices):
                raise record.refusal("some fields come from a macro or from another file")
        return declarations


class _Reordering(_Rearrangement):
    keeps_layout = False

    def __init__(self, context: Context, record: Record, order: Sequence[int]) -> None:
        super().__init__(context, record, order)
        self._sources = order
        self._ranks = [order.index(index) for index in range(len(order))]
        self._parted: set[bytes] = set()
        for index in reversed(range(len(order) - 1)):
            field, following = record.fields[index : index + 2]
            is_apart = self._ranks[index + 1] != self._ranks[index] + 1
            if field.type == following.type and (
                is_apart or self._fields[index + 1] in self._parted
            ):
                self._parted.add(self._fields[index])

    def edits_at(self, member: Node, types: RecordTypes) -> Iterator[Edit]:
        assert member.parent
        declarations = self._declarations(member.parent)
        fields, code = _fields_of(member.parent), member.tokens
        for field in fields:
            if (default := initializers.default_of(field)) and initializers.reads_fields(default):
                raise field.refusal("a default initialiser reads another field")
        refuse_reordering(
            list(map(initializers.effect_of_field, fields)), self._ranks, member.parent
        )
        pieces = [
            text
            for _, text in sorted(
                piece
                for span, indices in declarations.items()
                for piece in self._pieces(span, indices, fields)
            )
        ]
        slots = [_with_comments(code, span) for span in declarations]
        for number, slot in enumerate(slots):
            new_line = line_end(code.text) + indentation(code.text, slot.start)
            ends_line = code.next_line(slot.end)
            # The last slot takes the declarations that splitting has added.
            moved, *more = pieces[number : number + 1 if slot is not slots[-1] else None]
            for piece in more:
                moved += (new_line if ends_line or _ends_in_line_comment(moved) else b" ") + piece
            # A line comment must not swallow what follows in its new place.
            if _ends_in_line_comment(moved) and not ends_line:
                yield Edit(slot._replace(end=code.past_blanks(slot.end)), moved + new_line)
            elif moved != code.text[slot.start : slot.end]:
                yield Edit(slot, moved)

    def _pieces(
        self, declaration: Span, indices: Sequence[int], fields: Sequence[Node]
    ) -> list[tuple[int, bytes]]:
        """Returns the declaration with its comments, split where its fields part, by new rank."""
        ranks, code = [self._ranks[index] for index in indices], fields[0].tokens
        runs = [[0]]
        for at in range(1, len(ranks)):
            runs += [[]] if ranks[at] != ranks[at - 1] + 1 else []
            runs[-1].append(at)
        texts = [code.text[declaration.start : declaration.end]]
        if len(runs) > 1:
            texts = separate_declarations([fields[each] for each in indices], declaration, runs)
        _, start, end = _with_comments(code, declaration)
        texts[0] = (
            code.text[start : declaration.start] + texts[0] + code.text[declaration.end : end]
        )
        return [(ranks[run[0]], text) for run, text in zip(runs, texts, strict=True)]

    def edits_of_uses(self, declarations: Sequence[Node], types: RecordTypes) -> Iterable[Edit]:
        refuse_layout_uses(declarations, types, self._parted)
        return super().edits_of_uses(declarations, types)


class _Padding(_Rearrangement):
    has_new_layout = False
    _comparisons = (b"operator<=>", b"operator==")

    def __init__(self, context: Context, record: Record, holes: dict[int, int]) -> None:
        runs = ([index, None] if index in holes else [index] for index in range(len(record.fields)))
        super().__init__(context, record, [each for run in runs for each in run])
        self._holes = holes
        self._record = record

    def edits_at(self, member: Node, types: RecordTypes) -> Iterator[Edit]:
        assert member.parent
        code = member.tokens
        declarations = self._declarations(member.parent).items()
        pairs = zip(self._record.fields, _fields_of(member.parent), strict=True)
        if cx.size_of(member.parent.type) != self._record.size or not all(starmap(_is_at, pairs)):
            raise member.parent.refusal("its holes are not the same in every build and pass")
        slots = {indices[-1]: _with_comments(code, span) for span, indices in declarations}
        names = (name for n in count() if (name := b"padding%d" % n) not in code.text)
        for index, size in sorted(self._holes.items()):
            if index not in slots:
                raise member.parent.refusal("a hole lies between two fields of one declaration")
            path, _, end = slots[index]
            gap = line_end(code.text) + indentation(code.text, end) if code.next_line(end) else b" "
            yield Edit(Span(path, end, end), gap + b"char %b[%d];" % (next(names), size))


def _is_at(expected: Field, field: Node) -> bool:
    """libclang gives a reference the size of what it refers to."""
    is_reference = cx.canonical(field.type).kind in kinds.REFERENCE_TYPES
    has_size = is_reference or cx.size_of(field.type) == expected.type.size
    return has_size and cx.field_bit_offset(field.cursor) == expected.bit_offset


def _ends_in_line_comment(text: bytes) -> bool:
    return list(lexer.tokens(text, with_comments=True))[-1].text.startswith(b"//")


def _is_defaulted(function: Node) -> bool:
    """libclang tells only for a member, and not for a friend."""
    code = function.tokens
    end = code.find(code.index(function.place[1]), b";", b"{")
    return bool(cx.is_defaulted(function.cursor)) or code[end - 1].text == b"default"


def _fields_of(record: Node) -> list[Node]:
    return [child for child in record.children if child.kind == CursorKind.FIELD]


def _outwards(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent


def _with_comments(code: Tokenized, declaration: Span) -> Span:
    start = _past_comment(code, code[code.index(declaration.start) - 1].end)
    start = declaration.start - len(code.text[start : declaration.start].lstrip())
    return Span(declaration.path, start, _past_comment(code, declaration.end))


def _past_comment(code: Tokenized, offset: int) -> int:
    """With the lines that continue it: those in its column, or marked `<` as Doxygen does."""
    comment = code.comment_after(offset)
    if not comment or b"\n" in comment.text or not code.next_line(comment.end):
        return offset
    end, column = comment.end, comment.start - line_start(code.text, offset)
    while (line := code.next_line(end)) and (more := code.comment_after(line)):
        is_continued = more.start - line == column or more.text[2:4] in (b"/<", b"!<")
        if not (more.text.startswith(b"//") and is_continued):
            break
        end = more.end
    return end
