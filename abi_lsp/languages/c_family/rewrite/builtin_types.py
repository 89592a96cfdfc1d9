"""The fixes that give a field or a parameter another built-in type."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.rewrite.field_order import field_declaration
from abi_lsp.languages.c_family.rewrite.function_change import ParameterChange, parameters_of
from abi_lsp.languages.c_family.rewrite.layout_uses import refuse_layout_uses
from abi_lsp.languages.c_family.rewrite.record_change import RecordChange, RecordTypes
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node, Place, innermost
from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.source.edits import Edit, line_end, line_start
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, Unresolved, innermost_element, is_long_double
from gpu_abi.rules.finding import Finding
from gpu_abi.rules.forbidden_kernel_type import REPLACEMENTS

_FIXED_WIDTH = {"long": ("int64_t", 8), "unsigned long": ("uint64_t", 8), "wchar_t": ("int32_t", 4)}
_IMPLIED = {b"signed", b"int", b"std", b"::"}  # They add nothing to `long` or `size_t`.


class _Replacement(NamedTuple):
    old: str
    new: str
    needs_header: bool = False
    changes_size: bool = False
    is_forbidden: bool = False  # The old type is an error in a kernel's parameter.

    def offer(self, effect: str, culprit: Parameter | Field, context: Context) -> Offer:
        def edits() -> list[Edit]:
            if isinstance(culprit, Parameter):
                return _OfParameter(context, culprit, self).edits()
            return _OfField(context, culprit, self).edits()

        return Offer(f"Use `{self.new}`: {effect}", edits)

    def edits(self, code: Tokenized, declaration: Span, context: Context) -> Iterator[Edit]:
        path, wanted = declaration.path, self.old.encode().split()
        tokens = code.outermost(declaration.start, declaration.end)
        if (
            any(each.text == self.new.encode() for each in tokens[:-1] or tokens)
            and self.needs_header
        ):
            return  # This declaration has it already.
        end = next((i for i, each in enumerate(tokens) if each.text in (b"=", b":")), len(tokens))
        words = [each for each in tokens[:end] if each.text in wanted or each.text in _IMPLIED]
        if sorted(each.text for each in words if each.text not in _IMPLIED) != sorted(wanted):
            problem = f"the `{self.old}` is part of a typedef or a macro"
            raise context.reach.refusal_at(path, declaration.start, problem)
        others = [
            each.text for each in code.between(words[0].start, words[-1].end) if each not in words
        ]
        text = b" ".join([*others, self.new.encode()])
        yield Edit(Span(path, words[0].start, words[-1].end), text)
        if self.needs_header:
            yield from _including_stdint(code, path, declaration.start)

    def cured_errors(self, declarations: Sequence[Node]) -> set[Place]:
        parameters = (each for top in declarations for each in parameters_of(top))
        return {each.place for each in parameters if self.is_forbidden}


def fixed_width(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(culprit := finding.cause, (Parameter, Field)):
        new, size = _FIXED_WIDTH[culprit.builtin]
        replacement = _Replacement(culprit.builtin, new, needs_header=True)
        yield replacement.offer(f"{size} bytes on every host", culprit, context)


def allowed_type(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(culprit := finding.cause, (Parameter, Field)) and culprit.builtin in REPLACEMENTS:
        is_opencl = context.language is Language.OPENCL
        new = REPLACEMENTS[culprit.builtin] if is_opencl else "unsigned char"
        size = "1 byte" if culprit.builtin == "bool" else "8 bytes"
        yield _Replacement(culprit.builtin, new, is_forbidden=is_opencl).offer(
            f"{size} everywhere", culprit, context
        )


def plain_double(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(culprit := finding.cause, (Parameter, Field)):
        type_ = culprit.type
        if not isinstance(type_, Unresolved) and is_long_double(innermost_element(type_)):
            replacement = _Replacement("long double", "double", changes_size=True)
            yield replacement.offer("8 bytes on both sides", culprit, context)


class _OfParameter(ParameterChange):
    def __init__(self, context: Context, parameter: Parameter, replacement: _Replacement) -> None:
        super().__init__(context, parameter)
        self._replacement = replacement

    def cured_errors(self, declarations: Sequence[Node]) -> set[Place]:
        return self._replacement.cured_errors(declarations)

    def edits_of_parameter(self, code: Tokenized, span: Span) -> Iterable[Edit]:
        return self._replacement.edits(code, span, self.context)


class _OfField(RecordChange):
    def __init__(self, context: Context, field: Field, replacement: _Replacement) -> None:
        assert field.span
        super().__init__(context, field.span)
        self._replacement = replacement
        self.keeps_layout = not replacement.changes_size

    def cured_errors(self, declarations: Sequence[Node]) -> set[Place]:
        return self._replacement.cured_errors(declarations)

    def edits_at(self, member: Node, types: RecordTypes) -> Iterable[Edit]:
        assert member.parent
        fields = [child for child in member.parent.children if child.kind == CursorKind.FIELD]
        sharing = [field for field in fields if field.span.start == member.span.start]
        if any(innermost(field.type).node != innermost(member.type).node for field in sharing):
            raise member.refusal("it shares its declaration with a field of another type")
        if any(cx.bit_width(field.cursor) >= 0 for field in sharing):
            raise member.refusal("it is a bit-field")
        self.changed |= {field.place for field in sharing}
        self.names.leading |= {field.name for field in sharing}
        self.names.unaffected_members = {f.name for f in fields if f not in sharing}
        declaration = field_declaration(sharing[0])._replace(end=sharing[0].place[1])
        return self._replacement.edits(member.tokens, declaration, self.context)

    def edits_of_uses(self, declarations: Sequence[Node], types: RecordTypes) -> Iterable[Edit]:
        if not self.keeps_layout:
            refuse_layout_uses(declarations, types)
        return ()


def _including_stdint(code: Tokenized, path: str, use: int) -> Iterator[Edit]:
    """Adds the include after the leading directives, as one may configure the C library."""
    directives = lexer.directives(code.text)
    base = int(len(directives) > 1 and lexer.opens_guard(*directives[:2]))
    start, depth, position, is_leading = line_start(code.text, code[0].start), 0, 0, True
    for directive in (each for each in directives if each.start < use):
        is_leading &= code[code.index(position)].start == directive.start
        depth += (directive.name in lexer.OPENING_DIRECTIVES) - (directive.name == b"endif")
        header = lexer.header_name(directive.operands) if directive.name == b"include" else None
        if depth <= base and header and header.name in ("stdint.h", "cstdint"):
            return
        position = directive.end
        if is_leading and depth <= base:
            start = code.next_line(position) or start
    if start > (comment := code.comment_before(code[0].start) or code[0]).start and not directives:
        start = comment.start
    yield Edit(Span(path, start, start), b"#include <stdint.h>" + line_end(code.text))
