"""Finds the heads of functions that return `void`, as every kernel does, in text with no parse."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer

KERNEL_KEYWORDS = frozenset({b"__global__", b"__kernel", b"kernel"})
_OTHER_KEYWORDS = b"""
    __attribute__ __attribute __declspec __asm__ __asm asm alignas noexcept throw requires const
    __device__ __host__ __launch_bounds__
"""
_KEYWORDS = KERNEL_KEYWORDS | frozenset(_OTHER_KEYWORDS.split())
_ENDS = (b";", b"{", b"}")
_CLOSERS = {b"(": b")", b"<": b">", b"[": b"]"}


class Term(NamedTuple):
    """A word or a sign, with the brackets that follow it."""

    text: bytes
    start: int
    end: int
    lists: tuple[int, ...] = ()  # The end of each pair of parentheses.

    @property
    def is_spelt_as_macro(self) -> bool:
        is_reserved = self.text.startswith(b"__") and bool(self.lists)
        return (self.text.isupper() or is_reserved) and self.text not in _KEYWORDS


class VoidHead(NamedTuple):
    leading: Sequence[Term]  # Before `void`.
    name: Term  # With the parameters. It has two lists if a macro makes the name.
    others: Sequence[Term]  # The rest after `void`, but for the name's qualifiers.
    is_definition: bool

    @property
    def words(self) -> list[bytes]:
        """Those around the name, of which one may make it a kernel."""
        return [term.text for term in (*self.leading, *self.others)]

    @property
    def name_end(self) -> int:
        name = self.name
        return name.lists[-2] if len(name.lists) > 1 else name.start + len(name.text)


def void_heads(code: bytes) -> Iterator[VoidHead]:
    """`code` has no comments, literals or directives."""
    terms: list[Term] = []
    opened: list[bytes] = []
    for _, text, first, last in lexer.tokens(code):
        if text in _ENDS:
            if not opened and (head := _head(terms, code, is_definition=text == b"{")):
                yield head
            terms, opened = [], []
        elif text in _CLOSERS and (text == b"(" or opened[-1:] != [b")"]):
            opened.append(_CLOSERS[text])
        elif not opened:
            terms.append(Term(text, first, last))
        elif text == opened[-1] and opened.pop() and not opened and terms and text != b"]":
            lists = (*terms[-1].lists, *[last] * (text == b")"))
            terms[-1] = terms[-1]._replace(end=last, lists=lists)


def _head(terms: Sequence[Term], code: bytes, *, is_definition: bool) -> VoidHead | None:
    void = next((at for at, term in enumerate(terms) if term.text == b"void"), len(terms))
    after = list(terms[void + 1 :])
    while qualifier := next((at for at, term in enumerate(after) if term.text == b"::"), 0):
        del after[qualifier - 1 : qualifier + 1]
    called = [term for term in after if term.lists and term.text not in _KEYWORDS]
    if not called:
        return None
    name = max(called, key=lambda term: _likeness_to_name(term, code))
    others = [term for term in after if term is not name]
    # Anything else is a pointer result, or two declarations of which one is half typed.
    if lexer.is_word(name.text) and all(t.is_spelt_as_macro or t.text in _KEYWORDS for t in others):
        return VoidHead(terms[:void], name, others, is_definition)
    return None


def _likeness_to_name(term: Term, code: bytes) -> tuple[int, ...]:
    pairs = pairwise(lexer.spellings(code[term.start : term.end]))
    declares = any(lexer.is_word(one) and (lexer.is_word(two) or two == b"*") for one, two in pairs)
    return len(term.lists), not term.is_spelt_as_macro, declares, term.start
