"""The fixes that change how one parameter is passed: in place, by value or by reference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from abi_lsp.languages.c_family.lexer import Token, TokenKind
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.rewrite import effects
from abi_lsp.languages.c_family.rewrite.effects import Access
from abi_lsp.languages.c_family.rewrite.function_change import ParameterChange, owner_of
from abi_lsp.languages.c_family.rewrite.survey import Change, edits_of_all
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node, bare
from abi_lsp.languages.rewriting import Context, Joint, Offer, byte_count
from abi_lsp.source.edits import Edit
from gpu_abi.model.signatures import Parameter
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding

_GRID_CONSTANT_SM = 70
_BEFORE_TYPE_NAME = (b"::", b"const", b"volatile", b"struct", b"class", b"union", b"typename")


def grid_constant(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(parameter := finding.cause, Parameter) and isinstance(parameter.type, Record):
        effect = f"{parameter.type.size} → 0 bytes copied by each thread"
        title = f"Add `const __grid_constant__`: {effect}"
        change, owner = partial(_GridConstant, context, parameter), owner_of(parameter, context)
        # It keeps the kernel's type and touches no body, so no other kernel can tell.
        joint = Joint(owner[0].signature.span, change, _edits_of_all) if owner else None
        yield Offer(title, lambda: change().edits(), is_safe=True, joint=joint)


def by_value(finding: Finding, context: Context) -> Iterator[Offer]:
    if isinstance(parameter := finding.cause, Parameter):
        size = parameter.pointee and parameter.pointee.size
        effect = f": {byte_count(size)} in place of a host address" if size else ""
        title = f"Pass `{parameter.name}` by value{effect}"
        yield Offer(title, lambda: _ByValue(context, parameter).edits())


def _edits_of_all(changes: Sequence[Callable[[], Change]]) -> list[Edit]:
    return edits_of_all([each() for each in changes])


class _GridConstant(ParameterChange):
    keeps_type = True

    def edits_of_parameter(self, code: Tokenized, span: Span) -> Iterable[Edit]:
        return _qualified(code, span, b"const __grid_constant__ ")

    def refuse_parameter(self, parameter: Node, function: Node) -> None:
        request = function.tree.request
        if not request.is_host_pass and request.toolchain.target.sm < _GRID_CONSTANT_SM:
            raise function.refusal(f"it is compiled for {request.toolchain.target.name} too")
        effects.refuse_writes_through_const(function, parameter.type)


class _CopyOrOriginal(ParameterChange):
    """The function gets a copy of its argument in place of the original, or the reverse."""

    _may_write = True  # Until its body is seen.

    def refuse_parameter(self, parameter: Node, function: Node) -> None:
        if not all(effects.is_temporary(each.inner()) for each in parameter.operands[-1:]):
            raise parameter.refusal("its default argument names an object")
        if effects.copying_runs_code(bare(parameter.type), function.tree):
            raise parameter.refusal("making and destroying a copy runs code")
        effects.refuse_writes_through_const(function, bare(parameter.type))
        if cx.is_definition(function.cursor) and function.place == self.anchor:
            self._may_write = effects.writes_outside(function)

    def edits_of_call(self, call: Node, name: Node) -> Iterable[Edit]:
        """Only a reference shows what the function, or another argument, does to the original."""
        if effects.is_temporary(original := self._original(call)):
            return ()
        if effects.Effect.WRITES in map(effects.effect_of, call.arguments):
            raise call.refusal("another argument may change the object that is passed")
        caller = call.enclosing(kinds.FUNCTIONS)
        is_private = (
            caller
            and effects.is_local_object(original)
            and not any(
                use.enclosing({CursorKind.LAMBDA})
                or (effects.access_by(use) is Access.ALIAS and not self._is_passed(use))
                for use in _uses(original.target, caller)
            )
        )
        if self._may_write and not is_private:
            raise call.refusal("the function may change the object that is passed, by another name")
        return ()

    def _original(self, call: Node) -> Node:
        argument = call.arguments[self.position].inner()
        while argument.kind == CursorKind.CALL and effects.is_copying(argument.target.cursor):
            argument = argument.operands[0].inner()
        return effects.whole_object(argument)

    def _is_passed(self, use: Node) -> bool:
        """Whether the use is the very argument that the fix is about."""
        call = use.outer().parent
        is_ours = call and call.kind == CursorKind.CALL and call.target.place in self.changed
        return bool(call and is_ours and self._original(call).place == use.place)


class ByConstReference(_CopyOrOriginal):
    def edits_of_parameter(self, code: Tokenized, span: Span) -> Iterator[Edit]:
        yield from _qualified(code, span, b"const ")
        tokens = code.outermost(span.start, span.end)
        end = next((i for i, token in enumerate(tokens) if token.text == b"="), len(tokens))
        last, before = tokens[end - 1], code[code.index(tokens[end - 1].start) - 1]
        is_named = end > 1 and last.kind is TokenKind.WORD and last.text != b"const"
        if is_named and (
            before.text not in _BEFORE_TYPE_NAME or _names_type(tokens[: end - 2], before)
        ):
            yield _insertion(span, last.start, b"&")
        else:
            stop = tokens[end].start if end < len(tokens) else span.end
            yield _insertion(span, code[code.index(stop) - 1].end, b" &")


class _ByValue(_CopyOrOriginal):
    def edits_of_parameter(self, code: Tokenized, span: Span) -> Iterator[Edit]:
        marks = [
            each for each in code.outermost(span.start, span.end) if each.text in (b"&", b"&&")
        ]
        if not marks:
            raise self.context.reach.refusal_at(*span[:2], "the reference is part of a typedef")
        index = code.index(marks[0].start)
        last = index + (code[index + 1].text in (b"__restrict", b"__restrict__"))
        following = code[last + 1]
        start = code[index - 1].end if not code.comment_before(marks[0].start) else marks[0].start
        is_named = following.kind is TokenKind.WORD and following.start < span.end
        end = code.past_blanks(code[last].end) if is_named else code[last].end
        yield Edit(Span(span.path, start, end), b" " * is_named)

    def refuse_parameter(self, parameter: Node, function: Node) -> None:
        type_ = bare(parameter.type)
        if type_.kind in kinds.ANY_ARRAY_TYPES or type_.kind in kinds.FUNCTION_TYPES:
            raise parameter.refusal("an array or a function cannot be passed by value")
        super().refuse_parameter(parameter, function)
        for use in _uses(parameter, function) if type_.kind != TypeKind.UNEXPOSED else ():
            if effects.access_by(use) in (Access.WRITE, Access.ALIAS):
                raise use.refusal("a write would no longer reach the caller's object")

    def edits_of_call(self, call: Node, name: Node) -> Iterable[Edit]:
        original = self._original(call)
        if not (effects.is_local_object(original) or effects.is_temporary(original)):
            raise call.refusal("the argument may be in device memory, which the host cannot copy")
        return super().edits_of_call(call, name)


def _uses(variable: Node, function: Node) -> Iterator[Node]:
    names = function.walk({CursorKind.DECL_REF})
    return (each for each in names if each.target.cursor.node == variable.cursor.node)


def _names_type(earlier: Sequence[Token], qualifier: Token) -> bool:
    """Whether the type is complete before a qualifier, as in `S const s`."""
    has_name = any(each.text not in _BEFORE_TYPE_NAME for each in earlier)
    return has_name and qualifier.text in (b"const", b"volatile")


def _qualified(code: Tokenized, span: Span, qualifiers: bytes) -> Iterator[Edit]:
    """Puts them first, and drops a `const` that is there already."""
    yield _insertion(span, span.start, qualifiers)
    for token in code.outermost(span.start, span.end):
        if token.text == b"const":
            yield Edit(Span(span.path, token.start, code.past_blanks(token.end)), b"")


def _insertion(span: Span, offset: int, text: bytes) -> Edit:
    return Edit(Span(span.path, offset, offset), text)
