"""Expands `macro_rules!` macros, and the `paste!` that makes names inside them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from abi_lsp.languages.rust.fragments import fragment_end
from abi_lsp.languages.rust.tokens import MAX_DEPTH, ExpansionError, Token

_MAX_PATTERN = 200  # Parts of one rule's pattern, which are matched by recursion.


class _Variable(NamedTuple):
    name: bytes
    specifier: str
    mark: Token  # Its `$`.


class _Repetition(NamedTuple):
    parts: "_Parts"
    separator: Token | None
    operator: bytes


class _Group(NamedTuple):
    token: Token
    parts: "_Parts"


_Parts: TypeAlias = tuple[Token | _Variable | _Repetition | _Group, ...]
_Bound: TypeAlias = Token | list["_Bound"]
_Bindings: TypeAlias = Mapping[bytes, _Bound]


class Rule(NamedTuple):
    pattern: _Parts
    result: _Parts


def read_rules(body: Sequence[Token]) -> list[Rule]:
    written = [token for token in body if token.text != b";"]
    triples = list(zip(written[::3], written[1::3], written[2::3], strict=False))
    if len(triples) * 3 != len(written) or any(arrow.text != b"=>" for _, arrow, _ in triples):
        raise ExpansionError("its rules cannot be read")
    rules = [
        Rule(_parts(a.inner, is_pattern=True), _parts(b.inner, is_pattern=False))
        for a, _, b in triples
    ]
    if any(len(list(_all_parts(rule.pattern))) > _MAX_PATTERN for rule in rules):
        raise ExpansionError("one of its patterns is too long")
    return rules


class Expander:
    """Does all the expansions of one reading, within one allowance of tokens."""

    def __init__(self, allowance: int) -> None:
        self._allowance = allowance

    def expand(self, rules: Sequence[Rule], given: Sequence[Token], crate: bytes) -> list[Token]:
        """Applies the first rule that fits. `crate` is the path that `$crate` stands for."""
        for pattern, result in rules:
            if (found := self._match_all(pattern, given)) is not None:
                return list(self._written(result, found, crate))
        raise ExpansionError("none of its rules was found to fit")

    def pasted(self, tokens: Sequence[Token], depth: int = 0) -> list[Token]:
        """Joins each `[< a b >]` into one name."""
        self._spend(len(tokens), depth)
        found = []
        for token in tokens:
            inner = token.inner
            if token.text == b"[" and len(inner) > 2 and inner[0].text + inner[-1].text == b"<>":
                found.append(_joined_name(inner[1:-1])._replace(is_spaced=token.is_spaced))
            else:
                found.append(token._replace(inner=tuple(self.pasted(inner, depth + 1))))
        return found

    def _spend(self, steps: int, depth: int = 0) -> None:
        self._allowance -= steps
        if self._allowance < 0 or depth > 2 * MAX_DEPTH:
            raise ExpansionError("the macros expand to too much")

    def _match_all(self, parts: _Parts, tokens: Sequence[Token]) -> _Bindings | None:
        return next(
            (found for end, found in self._matches(parts, tokens, 0) if end == len(tokens)), None
        )

    def _matches(
        self, parts: _Parts, tokens: Sequence[Token], at: int
    ) -> Iterator[tuple[int, _Bindings]]:
        """Yields each way in which the parts fit from there, the longest first."""
        bound: dict[bytes, _Bound] = {}
        for index, part in enumerate(parts):
            self._spend(1)
            if isinstance(part, _Repetition):
                rounds = self._rounds(part, tokens, at)
                names = _names(part.parts)
                for count in range(len(rounds), (part.operator == b"+") - 1, -1):
                    after = rounds[count - 1][0] if count else at
                    for end, rest in self._matches(parts[index + 1 :], tokens, after):
                        self._spend(count)
                        own = {name: [each[name] for _, each in rounds[:count]] for name in names}
                        yield end, {**bound, **own, **rest}
                return
            if isinstance(part, _Variable):
                if (stop := fragment_end(part.specifier, tokens, at)) is None:
                    return
                self._spend(stop - at)
                bound[part.name], at = _fragment(part, tokens[at:stop]), stop
                continue
            wanted = part.token if isinstance(part, _Group) else part
            if at == len(tokens) or tokens[at].text != wanted.text:
                return
            if isinstance(part, _Group):
                if (inside := self._match_all(part.parts, tokens[at].inner)) is None:
                    return
                bound.update(inside)
            at += 1
        yield at, bound

    def _rounds(
        self, part: _Repetition, tokens: Sequence[Token], at: int
    ) -> list[tuple[int, _Bindings]]:
        rounds: list[tuple[int, _Bindings]] = []
        while at < len(tokens) and not (rounds and part.operator == b"?"):
            if rounds and part.separator:
                if tokens[at].text != part.separator.text:
                    break
                at += 1
            found = next(self._matches(part.parts, tokens, at), None)
            if not found or found[0] == at:
                break
            rounds.append(found)
            at = found[0]
        return rounds

    def _written(self, parts: _Parts, bound: _Bindings, crate: bytes) -> Iterator[Token]:
        for part in parts:
            self._spend(1)
            if isinstance(part, _Group):
                yield part.token._replace(inner=tuple(self._written(part.parts, bound, crate)))
            elif isinstance(part, _Repetition):
                lists = {n: v for n in _names(part.parts) if isinstance(v := bound.get(n), list)}
                if len({len(each) for each in lists.values()}) != 1:
                    raise ExpansionError("its repetitions do not agree")
                for index, values in enumerate(zip(*lists.values(), strict=True)):
                    yield from [part.separator] if part.separator and index else ()
                    inner = {**bound, **dict(zip(lists, values, strict=True))}
                    for position, token in enumerate(self._written(part.parts, inner, crate)):
                        yield token._replace(is_spaced=True) if index and not position else token
            elif not isinstance(part, _Variable):
                yield part
            elif isinstance(value := bound.get(part.name), Token):
                self._spend(_size(value))
                yield value._replace(is_spaced=part.mark.is_spaced)
            elif value is not None:
                raise ExpansionError("its repetitions do not agree")
            elif part.name == b"crate":
                yield part.mark._replace(text=crate, kind="ident")
            else:  # It belongs to a macro that this one defines.
                yield from (part.mark, Token(part.name, "ident", part.mark.span, is_spaced=False))


def _parts(tokens: Sequence[Token], *, is_pattern: bool) -> _Parts:
    parts: list[Token | _Variable | _Repetition | _Group] = []
    pending = list(reversed(tokens))
    try:
        while pending:
            token = pending.pop()
            after = pending[-1] if token.text == b"$" and pending else None
            if after and after.text == b"(":
                inner = _parts(pending.pop().inner, is_pattern=is_pattern)
                separator = None if pending[-1].text in (b"*", b"+", b"?") else pending.pop()
                parts.append(_Repetition(inner, separator, pending.pop().text))
            elif after and after.kind == "ident":
                name = pending.pop().text
                specifier = (pending.pop(), pending.pop())[1].text if is_pattern else b""
                parts.append(_Variable(name, specifier.decode(errors="replace"), token))
            elif token.kind == "group":
                parts.append(_Group(token, _parts(token.inner, is_pattern=is_pattern)))
            else:
                parts.append(token)
    except IndexError:
        raise ExpansionError("its rules cannot be read") from None
    return tuple(parts)


def _all_parts(parts: _Parts) -> Iterator[object]:
    for part in parts:
        yield part
        yield from _all_parts(part.parts) if isinstance(part, (_Repetition, _Group)) else ()


def _names(parts: _Parts) -> list[bytes]:
    return [each.name for each in _all_parts(parts) if isinstance(each, _Variable)]


def _size(token: Token) -> int:
    found = [token]
    for each in found:
        found += each.inner
    return len(found)


def _fragment(variable: _Variable, tokens: Sequence[Token]) -> Token:
    kind = variable.specifier.removesuffix("_2021")
    if kind in ("tt", "ident", "lifetime") or (len(tokens) == 1 and not tokens[0].text):
        return tokens[0]
    span = tokens[0].span if tokens else variable.mark.span
    # An expression keeps its precedence, as in `$n * 2`.
    if kind == "expr" and any(t.kind == "punctuation" and t.text != b"::" for t in tokens):
        tokens = [Token(b"(", "group", span, inner=tuple(tokens))]
    return Token(b"", kind, span, inner=tuple(tokens))


def _joined_name(tokens: Sequence[Token]) -> Token:
    segments: list[bytes] = []
    pending = list(reversed(tokens))
    span = tokens[0].span
    while pending:
        token = pending.pop()
        if token.text == b":" and segments and pending and pending[-1].text in _CASES:
            segments[-1] = _CASES[pending.pop().text](segments[-1])
        elif not token.text:
            pending += reversed(token.inner)
        elif re.fullmatch(rb"\w+", word := token.text.removeprefix(b"r#").strip(b'"')):
            segments.append(word)
            span = max(span, token.span)  # A call comes after its macro, and tells instances apart.
        else:
            raise ExpansionError("a name that it pastes is not modelled")
    return Token(b"".join(segments), "ident", span)


def _snake_case(name: bytes) -> bytes:
    return re.sub(rb"(?<=[^_])(?=[A-Z])", b"_", name).lower()


_CASES = {b"lower": bytes.lower, b"upper": bytes.upper, b"snake": _snake_case}
