"""The fix that makes a lambda capture a copy of its object."""

from collections.abc import Iterable, Iterator

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.rewrite import effects
from abi_lsp.languages.c_family.rewrite.effects import Access
from abi_lsp.languages.c_family.rewrite.survey import Change
from abi_lsp.languages.c_family.rewrite.tree import Node, Tree
from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.source.edits import Edit
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding


def capture_object(finding: Finding, context: Context) -> Iterator[Offer]:
    if finding.cause and (start := finding.span):
        title = "Capture `*this`: a copy of the object in place of its address"
        yield Offer(title, lambda: _CopyingCapture(context, start).edits())


class _CopyingCapture(Change):
    def concerns(self, tree: Tree, declaration: cx.Cursor) -> bool:
        return self.anchor in map(tree.place, cx.descendants(declaration, {CursorKind.LAMBDA}))

    def edits_in(self, tree: Tree, declarations: Iterable[Node]) -> Iterator[Edit]:
        for closure in (each for top in declarations for each in top.walk({CursorKind.LAMBDA})):
            if closure.place == self.anchor:
                if not closure.is_written_out:
                    raise closure.refusal("the lambda comes from a macro")
                _refuse_copy(closure)
                yield _capture(closure)


def _refuse_copy(closure: Node) -> None:
    """The copy must hold what the object would when the closure runs."""
    method = closure.enclosing(kinds.FUNCTIONS)
    if not method:
        raise closure.refusal("the lambda is outside a member function")
    _, start, end = closure.span
    type_ = cx.canonical(cx.type_of(cx.parent(method.cursor)))
    if b"#" in closure.tokens.spellings(start, end):
        raise closure.refusal("the lambda holds conditional code")
    if effects.copying_runs_code(type_, closure.tree):
        raise closure.refusal("making and destroying a copy of the object would run code")
    effects.refuse_writes_through_const(closure, type_)
    is_argument = (user := closure.outer().parent) and user.kind == CursorKind.CALL
    for use in method.walk({CursorKind.MEMBER_REF, CursorKind.THIS}):
        if start <= use.place[1] < end or (use.place[1] >= end and not is_argument):
            if _may_change_object(use):
                raise use.refusal("the object may change after the copy is made")


def _may_change_object(use: Node) -> bool:
    if use.kind == CursorKind.THIS:
        user = use.outer().parent
        return not user or user.kind not in (CursorKind.MEMBER_REF, CursorKind.LAMBDA)
    if use.operands and use.operands[0].inner().kind != CursorKind.THIS:
        return False
    if use.target.kind == CursorKind.METHOD:
        return not (cx.is_const_method(use.target.cursor) or cx.is_static_method(use.target.cursor))
    return use.target.kind == CursorKind.FIELD and effects.access_by(use) in (
        Access.WRITE,
        Access.ALIAS,
    )


def _capture(closure: Node) -> Edit:
    code, (path, start) = closure.tokens, closure.place
    first = code.index(start)
    last = code.find(first + 1)
    for index in range(first + 1, last):
        if code[index].text == b"this" and code[index - 1].text in (b"[", b","):
            return Edit(Span(path, code[index].start, code[index].start), b"*")
    return Edit(Span(path, code[last - 1].end, code[last - 1].end), b", *this")
