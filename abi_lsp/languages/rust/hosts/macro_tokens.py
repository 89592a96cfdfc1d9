"""Evaluates the expressions among a macro's tokens."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.fallback import by_default
from abi_lsp.languages.rust.hosts.flow import statements
from abi_lsp.languages.rust.hosts.parts import read
from abi_lsp.languages.rust.hosts.state import State
from abi_lsp.languages.rust.hosts.values import (
    Entry,
    Lazy,
    Value,
    force,
)
from abi_lsp.languages.rust.tokens import (
    Expansion,
    ExpansionError,
    Token,
    written_span,
)
from abi_lsp.languages.syntax.trees import children
from gpu_abi.model.source import Span


def evaluate_tokens(state: State, node: Node, tokens: Sequence[Token]) -> Value:
    """Runs the tokens as statements, in the place of the macro's call."""
    call = state.site(node) if not state.frame.site else written_span(state.tree, node)
    state.machine.spend(20 + len(tokens))
    tree = Expansion([Token(b"{", "group", call, inner=tuple(tokens))], call).tree
    body = tree.root.descendant_for_byte_range(1, len(tree.text))
    body = body and next((each for each in (body, *body.children) if each.type == "block"), None)
    if not body or tree.root.has_error:
        raise ExpansionError("its result cannot be parsed")
    outer = state.tree, state.macro_call
    state.tree, state.macro_call = tree, state.macro_call or call
    value = statements(state, body)
    state.tree, state.macro_call = outer
    return value


def split(tokens: Sequence[Token], separator: bytes = b",") -> Iterator[list[Token]]:
    part: list[Token] = []
    depth = 0  # Of the type arguments after `::`.
    for token in tokens:
        if token.text == separator and not depth:
            yield from [part] * bool(part)
            part = []
            continue
        if token.text == b"<" and (depth or (part and part[-1].text == b"::")):
            depth += 1
        elif token.text in (b">", b">>") and depth:
            depth = max(0, depth - len(token.text))
        part.append(token)
    yield from [part] * bool(part)


def span_of(tokens: Sequence[Token]) -> Span:
    first, last = tokens[0].span, tokens[-1].span
    last = span_of(tokens[-1].inner) if not tokens[-1].text and tokens[-1].inner else last
    return first._replace(end=last.end) if first.path == last.path and first <= last else first


def entries_of(state: State, node: Node, tokens: Sequence[Token]) -> tuple[Entry, ...]:
    """Evaluates expressions between commas, each of which may be of any type."""
    span = written_span(state.tree, node)
    comma = [Token(b",", "punctuation", span)] * (bool(tokens) and tokens[-1].text != b",")
    listed = Token(b"(", "group", span, inner=(*tokens, *comma))
    marked = [Token(b"__listed", "ident", span), listed]
    found = force(evaluate_tokens(state, node, marked))
    return getattr(found, "entries", ())


def listed_call(state: State, node: Node) -> tuple[Entry, ...]:
    """Evaluates the arguments of the call that `entries_of` writes."""

    def entry(each: Node) -> Entry:
        value, now = state.defer(each), state.fork()
        typed = Lazy(lambda: by_default(state.machine, each, read(now, value)))
        return Entry(typed, state.place(each), not state.frame.site)

    return tuple(map(entry, children(node.child_by_field_name("arguments"))))
