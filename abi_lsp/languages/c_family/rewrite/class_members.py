"""The fixes to one member of a class: an empty destructor, and `[[no_unique_address]]`."""

from collections.abc import Iterable, Iterator, Sequence

from abi_lsp.languages.c_family.rewrite.field_order import field_declaration
from abi_lsp.languages.c_family.rewrite.layout_uses import refuse_layout_uses
from abi_lsp.languages.c_family.rewrite.record_change import RecordChange, RecordTypes
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized, tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node
from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.source.edits import Edit
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, SpecialMember
from gpu_abi.rules.finding import Finding

_OVERLAP = [b"[", b"[", b"no_unique_address", b"]", b"]"]


def default_destructor(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(member := finding.cause, SpecialMember):
        if _empty_body(tokenized(context.reach.text(member.span.path)), *member.span[:2]):
            title = "Make the empty destructor `= default`: nothing runs"
            yield Offer(title, lambda: _DefaultDestructor(context, member.span).edits())


def remove_overlap(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(field := finding.cause, Field) and (name := field.span):
        title = "Remove `[[no_unique_address]]`: the member takes a byte, on both sides"
        yield Offer(title, lambda: _NoOverlap(context, name).edits())


class _DefaultDestructor(RecordChange):
    def edits_at(self, member: Node, types: RecordTypes) -> Iterator[Edit]:
        if body := _empty_body(member.tokens, *member.place):
            yield Edit(body, b" = default;")


class _NoOverlap(RecordChange):
    keeps_layout = False

    def edits_at(self, member: Node, types: RecordTypes) -> Iterable[Edit]:
        code, (path, start, end) = member.tokens, field_declaration(member)
        for index in range(code.index(start), code.index(end)):
            last = code[index + len(_OVERLAP) - 1]
            if code.spellings(code[index].start, last.end) == _OVERLAP:
                return [Edit(Span(path, code[index].start, code.past_blanks(last.end)), b"")]
        raise member.refusal("the attribute is part of a macro or of a list")

    def edits_of_uses(self, declarations: Sequence[Node], types: RecordTypes) -> Iterable[Edit]:
        refuse_layout_uses(declarations, types)
        return ()


def _empty_body(code: Tokenized, path: str, name: int) -> Span | None:
    """Returns the braces of a destructor that has nothing between them, with the blanks before."""
    index = code.index(name)
    brace = index + 4 + (code[index + 4].text == b"noexcept")
    words = [code[each].text for each in (index, index + 2, index + 3, brace, brace + 1)]
    if words != [b"~", b"(", b")", b"{", b"}"]:
        return None
    span = Span(path, code[brace - 1].end, code[brace + 1 + (code[brace + 2].text == b";")].end)
    return None if code.text[span.start : span.end].strip(b"{}; \t\r\n") else span
