"""Fixes that change a few words."""

import re
from collections.abc import Callable, Iterator

from abi_lsp.languages.c_family.rewrite.parameter_fixes import retype, without_const
from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.languages.syntax.field_texts import code_of
from abi_lsp.source.edits import Edit, Refusal, line_end, line_start
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, Record, SpecialMember, Unresolved, innermost_element
from gpu_abi.rules.finding import Finding
from gpu_abi.rules.forbidden_kernel_type import REPLACEMENTS
from gpu_abi.rules.host_device_layout import is_long_double

_FIXED_WIDTH = {"long": "int64_t", "unsigned long": "uint64_t", "wchar_t": "int32_t"}
_SPELLINGS = {
    "long": rb"(?:signed\s+)?long(?:\s+int)?",
    "unsigned long": rb"(?:unsigned\s+long|long\s+unsigned)(?:\s+int)?",
    "long double": rb"long\s+double",
}


def grid_constant(finding: Finding, context: Context) -> Iterator[Offer]:
    def change(type_: bytes, name: bytes) -> bytes:
        return b"const __grid_constant__ " + without_const(type_) + name

    if isinstance(parameter := finding.cause, Parameter) and isinstance(parameter.type, Record):
        title = (
            f"Add `const __grid_constant__`: {parameter.type.size} → 0 bytes copied by each thread"
        )
        yield Offer(title, retype(parameter, context, change), is_safe=True)


def by_value(finding: Finding, context: Context) -> Iterator[Offer]:
    def change(type_: bytes, name: bytes) -> bytes:
        bare, found = re.subn(rb"\s*&&?\s*(?:__restrict(?:__)?\s*)?$", b" ", type_)
        if bare.rstrip().endswith(b"("):
            raise Refusal("an array or a function cannot be passed by value")
        if not found:
            raise Refusal("the reference is part of a typedef")
        return (bare + name).rstrip()

    if isinstance(parameter := finding.cause, Parameter):
        size = (
            f": {parameter.pointee.size} bytes in place of a host address"
            if parameter.pointee
            else ""
        )
        yield Offer(f"Pass `{parameter.name}` by value{size}", retype(parameter, context, change))


def fixed_width(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(culprit := finding.cause, (Parameter, Field)):
        new = _FIXED_WIDTH[culprit.builtin]
        replace = _replace_type(culprit, culprit.builtin, new, context)

        def edits() -> list[Edit]:
            found = list(replace())
            return found + [
                edit for path in {e.span.path for e in found} for edit in _stdint(path, context)
            ]

        yield Offer(f"Use `{new}`: {4 if '32' in new else 8} bytes on every host", edits)


def allowed_type(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(culprit := finding.cause, (Parameter, Field)) and culprit.builtin in REPLACEMENTS:
        new = (
            REPLACEMENTS[culprit.builtin]
            if context.language is Language.OPENCL
            else "unsigned char"
        )
        size = "1 byte" if "char" in new else "8 bytes"
        yield Offer(
            f"Use `{new}`: {size} everywhere", _replace_type(culprit, culprit.builtin, new, context)
        )


def plain_double(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(culprit := finding.cause, (Parameter, Field)):
        if not isinstance(culprit.type, Unresolved) and is_long_double(
            innermost_element(culprit.type)
        ):
            yield Offer(
                "Use `double`: 8 bytes on both sides",
                _replace_type(culprit, "long double", "double", context),
            )


def capture_object(finding: Finding, context: Context) -> Iterator[Offer]:
    def edits() -> Iterator[Edit]:
        assert finding.span
        path, start, _ = finding.span
        captures = re.compile(rb"\[((?:[^][]|\[[^][]*\])*)\]").match(context.text, start)
        if not captures:
            raise Refusal("the lambda comes from a macro")
        changed, found = re.subn(rb"(?<![*\w])this\b", b"*this", captures[1])
        yield Edit(Span(path, *captures.span(1)), changed if found else changed + b", *this")

    if finding.cause:
        yield Offer("Capture `*this`: a copy of the object in place of its address", edits)


def default_destructor(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(member := finding.cause, SpecialMember) and member.what == "destructor":
        path, _, end = member.span
        empty = re.compile(rb"\s*\(\s*\)(?:\s*noexcept)?(\s*\{\s*\};?)").match(
            _text(path, context), end
        )
        if empty:
            edit = Edit(Span(path, *empty.span(1)), b" = default;")
            yield Offer("Make the empty destructor `= default`: nothing runs", lambda: [edit])


def remove_overlap(finding: Finding, context: Context) -> Iterator[Offer]:
    def edits() -> Iterator[Edit]:
        assert isinstance(finding.cause, Field) and finding.cause.span
        yield _replace_before(
            finding.cause.span, rb"\[\[\s*no_unique_address\s*\]\]\s*", b"", context
        )

    yield Offer("Remove `[[no_unique_address]]`: the member takes a byte, on both sides", edits)


def _text(path: str, context: Context) -> bytes:
    return context.reach.text(path)


def _replace_type(
    culprit: Parameter | Field, old: str, new: str, context: Context
) -> Callable[[], list[Edit]]:
    pattern = rb"\b(?:std::)?%b\b" % _SPELLINGS.get(old, old.encode())

    def change(type_: bytes, name: bytes) -> bytes:
        changed, found = re.subn(pattern, new.encode(), type_, count=1)
        if not found:
            raise Refusal(f"the `{old}` is part of a typedef or a macro")
        return changed + name

    if isinstance(culprit, Parameter):
        return retype(culprit, context, change)
    assert culprit.span
    span = culprit.span
    return lambda: [_replace_before(span, pattern, new.encode(), context)]


def _replace_before(name: Span, pattern: bytes, new: bytes, context: Context) -> Edit:
    """In the declaration of the field with that name."""
    code = code_of(_text(name.path, context))
    start = max(code.rfind(mark, 0, name.start) for mark in (b";", b"{", b"}")) + 1
    if not (found := re.compile(pattern).search(code, start, name.start)):
        raise Refusal("it is part of a typedef or a macro")
    return Edit(Span(name.path, *found.span()), new)


def _stdint(path: str, context: Context) -> Iterator[Edit]:
    text = _text(path, context)
    if not re.search(rb"#\s*include\s*<(?:stdint\.h|cstdint)>", text):
        first = re.match(
            rb"(?:\xef\xbb\xbf)?(?:\s|//.*\n|/\*(?s:.*?)\*/|#\s*pragma\s+once.*\n)*", text
        )
        start = line_start(text, first.end() if first else 0)
        yield Edit(Span(path, start, start), b"#include <stdint.h>" + line_end(text))
