"""Decides which declarations cannot be trusted in a file that has errors, or a doubtful build.

clang recovers by guessing: an unknown type becomes `int`, a field it cannot parse is dropped, and
a constant it cannot evaluate is 0. Anything built on such a guess has to be reported as unknown.
"""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import islice

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.errors import Error, ErrorKind
from abi_lsp.languages.c_family.libclang.installed import is_installed_header
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.templates import written_record
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.recovery.conditionals import Conditionals
from abi_lsp.languages.c_family.recovery.doubted_macros import doubted_macros
from abi_lsp.languages.reading import ParseRequest
from gpu_abi.model.signatures import Rejection
from gpu_abi.model.source import Span
from gpu_abi.model.types import Unresolved

_REFERENCES = frozenset(
    {CursorKind.TYPE_REF, CursorKind.TEMPLATE_REF, CursorKind.DECL_REF, CursorKind.MEMBER_REF}
)
_LAYOUT_MEMBERS = frozenset({CursorKind.BASE, CursorKind.ALIGNED_ATTRIBUTE})
_FORBIDDEN = (ErrorKind.FORBIDDEN_PARAMETER, ErrorKind.FORBIDDEN_POINTERS)
_ADJUSTABLE_TYPES = (
    *(TypeKind.RECORD, TypeKind.ENUM, TypeKind.WCHAR),
    *(TypeKind.LONG_DOUBLE, TypeKind.MEMBER_POINTER),
)
_MAX_TRAILER_TOKENS = 60


class Damage:
    def __init__(self, parsed: Parsed, request: ParseRequest) -> None:
        self._unit = parsed.unit
        self._missing = parsed.missing
        doubted = doubted_macros(parsed, request)
        self._layout_doubt = next((doubt for doubt in parsed.doubts if doubt.layout_cause), None)
        self._doubt = self._layout_doubt or next(iter(doubted.values()), None)
        self._are_errors_expected = any(doubt.explains_errors for doubt in parsed.doubts)
        is_open = any(doubt.missing_file for doubt in parsed.doubts)
        is_in_doubt = parsed.missing or self._doubt or is_open
        self._conditionals = Conditionals(parsed, request, doubted) if is_in_doubt else None
        self._has_errors = bool(parsed.errors)
        self._missing_at: dict[str, set[int]] = defaultdict(set)
        for inclusion in parsed.missing:
            self._missing_at[inclusion.path].add(inclusion.offset)
        self._is_single_source = request.language.is_single_source
        self._errors: dict[str, list[Error]] = defaultdict(list)
        self._rejections: dict[tuple[str, int], Rejection] = {}
        for error in sorted(parsed.errors):
            if error.kind in _FORBIDDEN:  # The type itself is sound.
                is_for_pointers = error.kind is ErrorKind.FORBIDDEN_POINTERS
                self._rejections[error.path, error.offset] = Rejection(error.cause, is_for_pointers)
            # A closure that captures a host variable is laid out all the same.
            elif not (self._is_in_include(error) or error.kind is ErrorKind.HOST_CAPTURE):
                self._errors[error.path].append(error)
        self._causes: dict[int, str | None] = {}
        self.exists = bool(parsed.errors or self._doubt or is_open)

    def unresolved(self, cause: str) -> Unresolved:
        own = self._conditionals and self._conditionals.remedy_for(cause)
        if self._are_errors_expected:
            remedy = ""
        elif own and not self._layout_doubt:
            remedy = own
        elif self._doubt and (self._layout_doubt or not self._has_errors):
            remedy = self._doubt.remedy
        elif not self._missing:
            remedy = "Fix that error, or give the -I or -D flag that the build uses"
        else:
            names = ", ".join(list(dict.fromkeys(f"`{each.name}`" for each in self._missing))[:3])
            remedy = f"Could not find {names}; give the folder with -I"
        return Unresolved(cause, remedy)

    def rejection(self, parameter: cx.Cursor) -> Rejection | None:
        """Returns why OpenCL forbids the kernel's parameter, if it does."""
        if not self._rejections:
            return None
        place = self._unit.position(parameter)
        # Where a macro makes the parameters, the error could be about any of them.
        is_plain = place == self._unit.locate(cx.location(parameter), cx.spelling_location)
        return self._rejections.get(place) if is_plain else None

    def has_lost_kernel_mark(self, function: cx.Cursor) -> bool:
        """Returns whether clang took an unknown macro before `__global__` for a result."""
        if not self.exists or not cx.is_invalid(function):
            return False
        errors = self.errors_in(*self._unit.extent(function))
        return any(error.kind is ErrorKind.KERNEL_WITH_RESULT for error in errors)

    def errors_in(self, path: str, start: int, end: int) -> list[Error]:
        errors = self._errors.get(path, [])
        first = bisect_left(errors, start, key=lambda error: error.offset)
        return errors[first : bisect_left(errors, end + 1, key=lambda error: error.offset)]

    def cause(self, declaration: cx.Cursor) -> str | None:
        """Returns why the declaration's type, layout or value may be a guess."""
        if not self.exists:
            return None
        if declaration.node not in self._causes:
            self._causes[declaration.node] = None  # A record may refer to itself.
            self._causes[declaration.node] = self._find_cause(declaration)
        return self._causes[declaration.node]

    def inherited_cause(self, cursor: cx.Cursor) -> str | None:
        """Returns the first cause among the declarations that the cursor's text refers to."""
        references = cx.descendants(cursor, _REFERENCES)
        return next(filter(None, map(self.referenced_cause, references)), None)

    def referenced_cause(self, reference: cx.Cursor) -> str | None:
        target = cx.referenced(reference)
        if target.kind in kinds.CLASS_TEMPLATES or not target.node:
            return None  # The instantiation is judged, by its own members.
        if target.kind == CursorKind.ENUM_CONSTANT:
            target = cx.parent(target)  # Each value may follow from the one before.
        return self.cause(target)

    def conditional_cause(self, span: Span, *, inside: bool = False) -> str | None:
        """Returns why the text may be switched off.

        With `inside`, a conditional around it all is ignored.
        """
        if not self._conditionals:
            return None
        return self._conditionals.inside(span) if inside else self._conditionals.around(span)

    def head_cause(self, name: Span, list_end: int) -> str | None:
        """Returns why a function might have other parameters altogether."""
        if not self._conditionals:
            return None
        inside = self._conditionals.inside(name._replace(end=list_end))
        return inside or self._conditionals.alternative_to(name)

    def text_cause(self, span: Span) -> str | None:
        """Returns why a macro in the text might expand differently."""
        return self._macro_cause(span, is_pointer=False)

    def hidden_cause(self, written: cx.Type) -> str | None:
        """Returns why an `int` may be a guess. libclang hides what `using f::name` leads to."""
        while written.kind in kinds.ARRAY_TYPES:
            written = cx.element(written)
        if written.kind != TypeKind.UNEXPOSED or not self.guessed_names:
            return None
        name, actual = (
            cx.type_spelling(cx.unqualified(t)) for t in (written, cx.canonical(written))
        )
        is_suspect = actual == "int" and name != actual and name.isidentifier()
        return f"`{name}` may stand for a type that has an error" if is_suspect else None

    def word_cause(self, word: str) -> str | None:
        """Returns why a name, of a macro or of a type, might mean something else."""
        doubts = self._conditionals
        return doubts.in_words(word.encode()) if doubts else None

    @property
    def may_guess_types(self) -> bool:
        return bool(self.guessed_names or (self._conditionals and self._conditionals.exist))

    @cached_property
    def guessed_names(self) -> frozenset[str]:
        """Typedefs and constants that hold a guess, and can be used with no further error."""
        errors = (error for errors in self._errors.values() for error in errors)
        return frozenset(error.guessed_name for error in errors if error.guessed_name)

    def _find_cause(self, declaration: cx.Cursor) -> str | None:
        if cause := self._name_cause(declaration):
            return cause
        if self._layout_doubt and _may_follow_flags(declaration):
            return self._layout_doubt.layout_cause
        if declaration.kind in kinds.RECORDS:
            return self._record_cause(declaration)
        span = self._unit.extent(declaration)
        if declaration.kind in kinds.FUNCTIONS and not cx.is_inline(declaration):
            return None  # Only `constexpr` functions, which are inline, can shape a type.
        is_parameter = declaration.kind == CursorKind.PARAMETER
        errors = self.errors_in(*span)
        if errors and is_parameter and not cx.is_invalid(declaration):
            location = cx.location(declaration)
            if self._unit.locate(location, cx.spelling_location) != self._unit.locate(location):
                # All that one macro makes shares its place, so the error may be a neighbour's.
                errors = [error for error in errors if error.kind is ErrorKind.NO_TYPE]
        if errors:
            return errors[0].cause
        if cx.is_invalid(declaration):
            return f"the declaration of `{cx.spelling(declaration)}` has an error"
        if conditional := self.conditional_cause(span, inside=is_parameter):
            return conditional
        is_pointer = cx.canonical(cx.type_of(declaration)).kind in kinds.POINTER_TYPES
        if self._conditionals and declaration.kind in kinds.ALIASES:  # An attribute may follow.
            span = span._replace(end=_end_of_declaration(self._unit.text(span.path), span.end))
        if cause := self._macro_cause(span, is_pointer=is_pointer):
            return cause
        if is_pointer:
            return None
        return self.inherited_cause(declaration) or self.hidden_cause(_declared_type(declaration))

    def _name_cause(self, declaration: cx.Cursor) -> str | None:
        """Returns why a type's name might lead to another declaration."""
        is_type = declaration.kind in kinds.RECORDS or declaration.kind in kinds.ALIASES
        if not (self._conditionals and is_type):
            return None
        if is_installed_header(self._unit.position(declaration)[0]):
            return None
        names = map(cx.spelling, (declaration, cx.parent(declaration)))
        return next(filter(None, map(self._conditionals.of_name, names)), None)

    def _record_cause(self, record: cx.Cursor) -> str | None:
        name = cx.type_spelling(cx.type_of(record))
        pattern = written_record(record, self._unit)
        span = self._unit.extent(pattern)
        members = cx.children(pattern)
        text = self._unit.text(span.path)
        # An unknown macro after the closing brace may be an attribute.
        end = _end_of_declaration(text, span.end)
        for error in self.errors_in(span.path, span.start, end):
            if not any(self._is_within_method(error, member) for member in members):
                return f"{error.cause}, in `{name}`"
        if self._conditionals and not is_installed_header(span.path):
            macro = _trailing_macro(text, span)
            if macro and self._conditionals.header_defining(macro):
                return f"`{macro.decode()}` after `{name}` may be a macro from a missing header"
            if cause := (
                self._conditionals.around(span._replace(end=end))
                or self._conditionals.may_add_virtual(text[span.start : span.end])
                or self._conditionals.packing_at(span)
                or self._conditionals.in_words(self._between(members, span._replace(end=end)))
                or self._forward_cause(pattern)
            ):
                return cause
        if cause := next(filter(None, map(self._member_cause, members)), None):
            return cause
        return f"the definition of `{name}` has an error" if cx.is_invalid(record) else None

    def _forward_cause(self, record: cx.Cursor) -> str | None:
        """Returns why an earlier declaration might give other attributes or default arguments."""
        first = cx.first_declaration(record)
        if first.node == record.node:
            return None
        span = self._unit.extent(first)
        return self.conditional_cause(span, inside=True) or self.text_cause(span)

    def _between(self, members: list[cx.Cursor], record: Span) -> bytes:
        """Returns the record's text without its methods and fields."""
        text, pieces, start = self._unit.text(record.path), [], record.start
        for member in members:
            if member.kind in kinds.FUNCTIONS or member.kind == CursorKind.FIELD:
                span = self._unit.extent(member)
                if span.path == record.path and span.start >= start:
                    pieces.append(text[start : span.start])
                    start = span.end
        return b" ".join([*pieces, text[start : record.end]])

    def _macro_cause(self, span: Span, *, is_pointer: bool) -> str | None:
        if not self._conditionals or is_installed_header(span.path):
            return None
        text = self._unit.text(span.path)[span.start : span.end]
        if is_pointer and self._is_single_source:
            text = text[max(0, text.rfind(b"*"), text.rfind(b"&")) :]  # Any pointee will do.
        return self._conditionals.in_words(text)

    def _is_in_include(self, error: Error) -> bool:
        """Returns whether it only says that a header is missing."""
        starts = self._missing_at.get(error.path)
        lines = lexer.directives(self._unit.text(error.path)) if starts else ()
        return any(e.start in starts and e.start <= error.offset <= e.end for e in lines if starts)

    def _member_cause(self, member: cx.Cursor) -> str | None:
        # An anonymous struct or union with an error is dropped without one of its own.
        if member.kind == CursorKind.FIELD or (
            member.kind in kinds.RECORDS and cx.is_anonymous(member)
        ):
            return self.cause(member)
        return self.inherited_cause(member) if member.kind in _LAYOUT_MEMBERS else None

    def _is_within_method(self, error: Error, member: cx.Cursor) -> bool:
        """Returns whether the error is in a method's parameters or body, where it cannot cost a
        field.
        """
        if member.kind not in kinds.FUNCTIONS:
            return False
        span, name = self._unit.extent(member), self._unit.position(member)[1]
        if member.kind in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR):
            return name < error.offset <= span.end and not cx.is_invalid(member)
        # `DECLARE_FIELDS(x);` also looks like a method, but has nothing before its name.
        return span.start < name < error.offset <= span.end


def _may_follow_flags(declaration: cx.Cursor) -> bool:
    """Returns whether some flag of some compiler changes the size or the layout of its type."""
    type_ = cx.canonical(_declared_type(declaration))
    return declaration.kind not in kinds.FUNCTIONS and type_.kind in _ADJUSTABLE_TYPES


def _declared_type(declaration: cx.Cursor) -> cx.Type:
    is_alias = declaration.kind in (CursorKind.TYPEDEF, CursorKind.TYPE_ALIAS)
    return cx.aliased_type(declaration) if is_alias else cx.type_of(declaration)


def _end_of_declaration(text: bytes, start: int) -> int:
    """Returns the offset after the next `;`, or that of a brace before it."""
    for token in islice(lexer.tokens(text, start), _MAX_TRAILER_TOKENS):
        if token.text in (b";", b"{", b"}"):
            return token.end if token.text == b";" else token.start
        start = token.end
    return start


def _trailing_macro(text: bytes, record: Span) -> bytes | None:
    """Returns the word after a record's closing brace, if it is spelt as macros are."""
    word, following = [*lexer.leading_spellings(text, record.end, 2), b"", b""][:2]
    is_upper = len(word) > 1 and word[:1].isupper() and word.isupper() and word.isascii()
    # The stand-in headers' own macros are never missing.
    is_reserved = word.startswith(b"__") and word.isascii() and not word.startswith(b"__ABI_LSP_")
    is_typedef = b"typedef" in text[max(0, record.start - 20) : record.start]
    return (
        word if (is_upper or is_reserved) and following in (b";", b"(") and not is_typedef else None
    )
