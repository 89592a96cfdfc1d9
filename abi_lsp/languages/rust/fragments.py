"""Finds where a macro's fragment, such as `$t:ty`, ends. The parser says which ends are sound."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from abi_lsp.languages.rust.parsing import is_sound
from abi_lsp.languages.rust.tokens import ExpansionError, Token, text_of

_MAX_TRIES = 32
_PATTERN = (b"fn f() { let %b = 0; }", b"=> , = | if in")
# For each fragment: a text in which it must parse, and the tokens that may follow it.
_GRAMMARS = {
    "ty": (b"type T = %b;", b", ; = => | > >> : as where { ["),
    "path": (b"impl %b for T {}", b", ; = => | > >> : as where { ["),
    "expr": (b"const C: T = %b;", b", ; =>"),
    "stmt": (b"fn f() { %b; }", b", ; =>"),
    "meta": (b"#[%b] struct S;", b", ; =>"),
    "pat": _PATTERN,
    "pat_param": _PATTERN,
    "item": (b"%b", b""),
}
_PREFIXES = frozenset((b"dyn", b"impl", b"mut", b"const", b"unsafe", b"extern", b"for", b"as"))
_ACCEPTED = {  # The fragments that another macro may pass on to each.
    "ty": ("ty", "path"),
    "path": ("ty", "path"),
    "expr": ("expr", "literal", "path", "block"),
    "stmt": ("stmt", "expr", "item", "literal", "path", "block"),
    "meta": ("meta", "path", "ty"),
    "pat": ("pat", "pat_param", "literal", "path"),
    "pat_param": ("pat", "pat_param", "literal", "path"),
    "item": ("item", "vis"),
}


def fragment_end(specifier: str, tokens: Sequence[Token], start: int) -> int | None:
    """Returns the index after the fragment that starts there, or None if none does."""
    specifier = specifier.removesuffix("_2021")
    first, second = (*tokens[start : start + 2], None, None)[:2]
    if specifier == "vis":
        if not first or first.text != b"pub":
            return start + bool(first and first.kind == "vis")
        inside = second.inner[0].text if second and second.text == b"(" and second.inner else b""
        return start + 1 + (inside in (b"crate", b"super", b"self", b"in"))
    if not first:
        return None
    if specifier in _GRAMMARS:
        is_open = first.text or first.kind in _ACCEPTED[specifier]
        return _parsed_end(specifier, tokens, start) if is_open else None
    if specifier == "literal" and first.text == b"-" and second and second.kind == "literal":
        return start + 2
    if specifier not in ("tt", "ident", "lifetime", "literal", "block"):
        raise ExpansionError(f"the fragment `{specifier}` is not modelled")
    fits = {
        "tt": True,
        "ident": (first.kind == "ident" and first.text != b"_")
        or first.text in (b"true", b"false"),
        "literal": first.kind == "expr" and [each.kind for each in first.inner] == ["literal"],
        "block": first.text == b"{",
    }
    is_same = first.kind == specifier != "ident"
    return start + 1 if is_same or fits.get(specifier) else None


def _parsed_end(specifier: str, tokens: Sequence[Token], start: int) -> int | None:
    frame, followers = _GRAMMARS[specifier]
    stops = followers.split()

    def may_end(end: int) -> bool:
        last = tokens[end - 1]
        if end == len(tokens) or specifier == "item":
            return end == len(tokens) or last.text in (b";", b"{") or last.kind in ("item", "block")
        # A repetition needs no separator, as in `u8 u16`.
        is_apart = tokens[end].kind not in ("punctuation", "group") and (
            last.kind not in ("punctuation", "lifetime") or last.text in (b">", b">>")
        )
        is_joined = last.text in _PREFIXES or tokens[end].text in (b"as", b"else")
        return tokens[end].text in stops or (is_apart and not is_joined)

    ends = islice(filter(may_end, range(start + 1, len(tokens) + 1)), _MAX_TRIES)
    return next((end for end in ends if _parses(frame % text_of(tokens[start:end]))), None)


_parses = lru_cache(maxsize=4096)(is_sound)
