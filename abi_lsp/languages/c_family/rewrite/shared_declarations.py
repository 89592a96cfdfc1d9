"""Splits a declaration of several fields, such as `char tag, *name;`."""

from collections.abc import Sequence
from itertools import pairwise

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node
from gpu_abi.model.source import Span

_POINTERS = (b"*", b"&", b"&&")
_QUALIFIERS = (b"const", b"volatile", b"restrict", b"__restrict", b"__restrict__")


def separate_declarations(
    fields: Sequence[Node], declaration: Span, runs: Sequence[Sequence[int]]
) -> list[bytes]:
    """Returns one declaration for each run of the fields, which are given by their indices."""
    code = fields[0].tokens
    names = [code.index(field.place[1]) for field in fields]
    starts = [_declarator_start(code, name) for name in names]
    ends = [*(start - 1 for start in starts[1:]), code.index(declaration.end) - 1]
    specifiers = code.spellings(declaration.start, code[starts[0]].start)
    tokens = code.between(declaration.start, declaration.end)
    gaps = (code.text[one.end : other.start] for one, other in pairwise(tokens))
    # A macro may hide a star, which belongs to the first field alone.
    types = {_specified_type(code, *each) for each in zip(fields, starts, names, strict=True)}
    if (
        any(code[end].text != b"," for end in ends[:-1])
        or not {b"(", b"{", b"["}.isdisjoint(specifiers)
        or specifiers[-1:] in ([], [b"::"])
        or any(gap.strip() for gap in gaps)
        or len(types) > 1
    ):
        name = fields[1].name.decode(errors="replace")
        raise fields[1].refusal(f"`{name}` shares a declaration that is too intricate to split")
    head = code.text[declaration.start : code[starts[0] - 1].end]
    declarators = [
        code.text[code[start].start : code[end - 1].end]
        for start, end in zip(starts, ends, strict=True)
    ]
    return [b"%b %b;" % (head, b", ".join(declarators[index] for index in run)) for run in runs]


def _declarator_start(code: Tokenized, name: int) -> int:
    """Returns the index of the first star before the name, or else of the name."""
    start = index = name
    while code[index := index - 1].text in (*_POINTERS, *_QUALIFIERS):
        start = index if code[index].text in _POINTERS else start
    return start


def _specified_type(code: Tokenized, field: Node, start: int, name: int) -> int | None:
    """Returns the field's type without what its declarator is seen to add."""
    type_ = cx.canonical(field.type)
    while type_.kind in kinds.ANY_ARRAY_TYPES:
        type_ = cx.canonical(cx.element(type_))
    for _ in (index for index in range(start, name) if code[index].text in _POINTERS):
        type_ = cx.canonical(cx.pointee(type_))
    return cx.unqualified(type_).node
