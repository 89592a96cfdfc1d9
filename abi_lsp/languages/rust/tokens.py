"""Token trees, which macros take and give, and the source text that they make."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.rust.parsing import RUST
from abi_lsp.languages.syntax.trees import COMMENTS, SourceTree, parse
from gpu_abi.model.source import Span

CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}
MAX_DEPTH = 64


class Token(NamedTuple):
    """One token, a group in brackets, or a matched fragment, which no pattern can look into."""

    text: bytes  # Of a group, its opening bracket. Empty for a fragment.
    kind: str  # `ident`, `literal`, `lifetime`, `punctuation`, `group`, or a fragment's specifier.
    span: Span
    is_spaced: bool = True  # White space comes before it.
    inner: tuple["Token", ...] = ()


class ExpansionError(Exception):
    """Says why a macro was not expanded."""


class Expansion:
    """The text of a macro's result, in which each token knows where it was written."""

    def __init__(self, tokens: Sequence[Token], call: Span) -> None:
        self._call = call
        self._groups: dict[int, Token] = {}
        self._starts: list[int] = []
        self._spans: list[Span] = []
        text = bytearray()
        for piece, token in _pieces(tokens, text):
            if piece in CLOSERS:
                self._groups[len(text)] = token
            self._starts.append(len(text))
            self._spans.append(token.span)
        self.tree = parse(RUST, call.path, bytes(text))._replace(origin=self)

    def span(self, node: Node) -> Span:
        """Returns the place of its first token, or the call if that is in another file."""
        found = self.token_at(node.start_byte)
        return found if found.path == self._call.path else self._call

    def token_at(self, offset: int) -> Span:
        """Returns where that token was written. A bracket stands for its whole group."""
        return self._spans[bisect_right(self._starts, offset) - 1]

    def group_at(self, start: int) -> Token | None:
        return self._groups.get(start)


def group_at(tree: SourceTree, start: int, end: int) -> tuple[Token, ...]:
    """Returns the tokens between a pair of brackets."""
    if isinstance(tree.origin, Expansion):
        group = tree.origin.group_at(start)
    else:
        # As the argument of a call, a macro's own rules are plain tokens too.
        call = parse(RUST, "", b"m!" + tree.text[start:end] + b";").root.descendant_for_byte_range(
            2, 3
        )
        body = call and call.parent
        group = _token(body, tree, start - 2, 0) if body and body.type == "token_tree" else None
    if not group:
        raise ExpansionError("it has a syntax error")
    return group.inner


def written_span(tree: SourceTree, node: Node) -> Span:
    """Returns where the node's tokens were written, in any file: all, if they follow each other."""
    if not isinstance(tree.origin, Expansion):
        return tree.span(node)
    first, last = map(tree.origin.token_at, (node.start_byte, node.end_byte - 1))
    return first._replace(end=last.end) if first.path == last.path and first <= last else first


def text_of(tokens: Sequence[Token]) -> bytes:
    text = bytearray()
    for _ in _pieces(tokens, text):
        pass
    return bytes(text)


def _pieces(tokens: Sequence[Token], text: bytearray) -> Iterator[tuple[bytes, Token]]:
    """Appends the tokens to the text, and yields each just before it goes in."""
    pending = list(reversed(tokens))
    while pending:
        token = pending.pop()
        if token.kind == "group":
            pending.append(Token(CLOSERS[token.text], "punctuation", token.span, is_spaced=False))
        if token.text:
            would_join = _is_word(text[-1:]) and _is_word(token.text[:1])
            text += b" " * (token.is_spaced or would_join)
            yield token.text, token
            text += token.text
            pending += reversed(token.inner)
        elif token.inner:
            pending += [*token.inner[:0:-1], token.inner[0]._replace(is_spaced=token.is_spaced)]


def _token(node: Node, tree: SourceTree, shift: int, depth: int) -> Token:
    start, text = node.start_byte + shift, node.text or b""
    span = Span(tree.path, start, node.end_byte + shift)
    is_spaced = tree.text[start - 1 : start].isspace() or tree.text.endswith(b"*/", 0, start)
    if node.type != "token_tree":
        kind = "ident" if _is_word(text[:1]) else "punctuation"
        return Token(text, "literal" if node.type.endswith("_literal") else kind, span, is_spaced)
    if depth > MAX_DEPTH:
        raise ExpansionError("its brackets are nested too deeply")
    inner: list[Token] = []
    for child in node.children[1:-1]:
        token = _token(child, tree, shift, depth + 1)
        if child.type in COMMENTS:
            inner += _doc_attribute(token.span) if child.child_by_field_name("outer") else ()
        elif inner and inner[-1].text == b"'":
            inner[-1] = inner[-1]._replace(text=b"'" + token.text, kind="lifetime")
        else:
            inner.append(token)
    return Token(text[:1], "group", span, is_spaced, tuple(inner))


def _doc_attribute(span: Span) -> list[Token]:
    words = ((b"doc", "ident"), (b"=", "punctuation"), (b'""', "literal"))
    inside = tuple(Token(text, kind, span) for text, kind in words)
    return [Token(b"#", "punctuation", span), Token(b"[", "group", span, False, inside)]


def _is_word(character: bytes | bytearray) -> bool:
    return character.isalnum() or character == b"_" or character > b"\x7f"
