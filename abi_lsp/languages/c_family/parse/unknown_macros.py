"""Blanks out the undefined macros in the heads of kernels, at which clang would lose its way.

The result has the same length, so every offset still holds.
"""

from collections.abc import Iterator, Sequence

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.parse.single_parse import DoubtfulHead, Parsed
from abi_lsp.languages.c_family.parse.void_heads import KERNEL_KEYWORDS, Term, VoidHead, void_heads

_GLOBAL = b"__global__"
_AS_ONE_WORD = bytes(byte if bytes([byte]).isalnum() else ord("_") for byte in range(256))


def without_unknown_macros(
    text: bytes, parsed: Parsed, path: str
) -> tuple[bytes, dict[int, DoubtfulHead]]:
    """Returns the text, and each head that was changed by the offset of its name."""
    repaired, heads = bytearray(text), {}
    code = parsed.active_code(path)
    found = list(void_heads(code))
    # A host function may share its name with the kernel that it launches.
    launched = set(_launched_names(lexer.spellings(code)))
    launched -= {head.name.text for head in found if KERNEL_KEYWORDS.intersection(head.words)}
    launched -= {cx.spelling(kernel).encode(errors="replace") for kernel in parsed.kernels()}

    def unknown(terms: Sequence[Term]) -> list[Term]:
        return [each for each in terms if each.is_spelt_as_macro and each.text not in parsed.macros]

    def blank(start: int, end: int) -> None:
        repaired[start:end] = lexer.blanked(text[start:end])

    for head in found:
        name, written = head.name, text[head.name.start : head.name_end]
        leading, others = unknown(head.leading), unknown(head.others)
        naming = unknown([name]) if len(name.lists) > 1 and len(written.splitlines()) == 1 else []
        first = unknown(_first_parameter_as_macro(head, code))
        if not (macros := [*leading, *others, *naming, *first]):
            continue
        for term in (*leading, *others):
            blank(term.start, term.end)
        if first:
            blank(first[0].start, name.end - 1)
        if naming:
            repaired[name.start : head.name_end] = written.translate(_AS_ONE_WORD)
        is_marked = not KERNEL_KEYWORDS.isdisjoint(parsed.macros.expanded(head.words))
        # Only a kernel can be launched, so one of the macros stands for the keyword.
        for term in leading if name.text in launched else ():
            if not is_marked and repaired.startswith(b" " * len(_GLOBAL), term.start, term.end):
                repaired[term.start : term.start + len(_GLOBAL)], is_marked = _GLOBAL, True
        heads[name.start] = DoubtfulHead(
            macros[0],
            written.decode(errors="replace") if naming else "",
            first[0] if first else None,
            any(term.lists or not is_marked for term in leading),
        )
    for directive in lexer.directives(text):  # Those among a macro's arguments keep their effect.
        repaired[directive.start : directive.end] = text[directive.start : directive.end]
    return bytes(repaired), heads


def _first_parameter_as_macro(head: VoidHead, code: bytes) -> list[Term]:
    """Returns `ARGS` for `k(ARGS(x))`, which clang takes for a variable."""
    word = lexer.first_token(code, code.index(b"(", head.name_end) + 1)
    after = lexer.leading_spellings(code, word.end, 2)
    has_arguments = after[0] == b"(" and after[1] not in (b"*", b"&")
    return [Term(word.text, word.start, word.end)] if has_arguments else []


def _launched_names(tokens: Sequence[bytes]) -> Iterator[bytes]:
    for launch in (at for at, token in enumerate(tokens) if token == b"<<<"):
        depth = 0
        for token in (tokens[at] for at in reversed(range(launch))):
            if token == b";" or (depth == 0 and token != b">"):
                yield token
                break
            depth += (token == b">") - (token == b"<")
