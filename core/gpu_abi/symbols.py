"""nvcc's symbols, derived from clang's, and how to find a function whose symbol holds a hash."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import product

from gpu_abi.back_references import with_nvcc_references

_NAME = "#"  # What stands for an identifier in the shape of a symbol.
# Codes whose digits are no identifier's length, then such a length, then any other character.
_TOKEN = re.compile(
    r"(?P<back>S[0-9A-Z]*_)|(?P<parameter>T\d*_)|(?P<value>L[a-z]n?[0-9a-f]+E)"
    r"|(?:A|Dv|DF|Ut|fp)\d+[_b]|(?<=E)\d+_(?=E|cl|[ST]\d*_|$)"
    r"|(?P<length>[1-9]\d*)|.",
    re.DOTALL,
)
_SHAPES = {"back": "S_", "parameter": "T_", "value": "="}
_ENUM_VALUE = re.compile(r"n?\d+E(?![a-z]{4})")  # Not the start of `8Epilogue`.
_END_OF_TYPE = re.compile(rf"(?:E|L{_NAME}|LS_)$")
_ANONYMOUS = "_GLOBAL__N_"
_OWN_STATIC_MARK = re.compile(rf"_Z(?:N(?:St)?{_NAME}*)?(L){_NAME}")
_SCOPE = rf"Z(?:N(?:S_|St)?{_NAME}*)?"
_STATIC_SCOPE = re.compile(f"{_SCOPE}$")
_STATIC_MARK = re.compile(f"{_SCOPE}L{_NAME}")
_EARLIER = r"[TS]_"
_TRAIT = rf"sr(?:{_NAME}+I{_EARLIER}(?:[a-z{_NAME}]|{_EARLIER})*EE|{_EARLIER}){_NAME}"
# Both compilers write these expressions alike. nvcc folds, resolves or shortens many others.
_EXPRESSION = re.compile(rf"D[Tt]|X(?!adL_Z|(?:nt|aa|oo|{_EARLIER}|{_TRAIT})+E)")
_RELOCATABLE_PREFIX = re.compile(r"__nv_static_(\d+)_")
_RELOCATABLE_SUFFIX = re.compile(r"(?:\.intern\.|__intern__|\.static\.|__static__)[0-9a-f]+$")


def nvcc_symbol(stem: str, *, is_relocatable: bool) -> str | None:
    """Returns nvcc's symbol for what clang 17 calls `stem`, or None if that cannot be known.

    nvcc puts a hash of the file's path into the name of nearly everything that is private to it.
    """
    if not stem.startswith("_Z"):
        return stem
    tokens = _split(stem)
    if any(_ANONYMOUS in text or "$_" in text for _, text in tokens):
        return None
    if is_relocatable and _STATIC_MARK.search(_shape(tokens)):
        return None
    tokens = _without_own_static_mark(tokens)
    shape = _shape(tokens)
    if _STATIC_MARK.search(shape) or _EXPRESSION.search(shape):
        return None
    has_local_name = "Z" in shape[2:]
    return with_nvcc_references(_text(tokens)) if has_local_name else _text(tokens)


def pair_symbols(stems: Iterable[str], symbols: Iterable[str]) -> dict[str, str]:
    """Returns the compiler's symbol for each `Signature.symbol_stem` that only one can be for."""
    ours, theirs = set(stems), set(symbols)
    paired: dict[str, str] = {}
    keys: list[Callable[[str], str]] = [str, without_hashes, _without_nesting, _before_expressions]
    for key, is_by_nvcc in product(keys, (False, True)):
        candidates = _grouped({symbol: symbol for symbol in theirs if ours}, key)
        spelled = {stem: (is_by_nvcc and with_nvcc_references(stem)) or stem for stem in ours}
        for shared, (stem, *rivals) in _grouped(spelled, key).items():
            if not rivals and len(candidates[shared]) == 1:
                paired[stem] = candidates[shared][0]
        ours -= paired.keys()
        theirs -= set(paired.values())
    return paired


def differ_only_in_names(left: str, right: str) -> bool:
    """Returns whether two mangled symbols would be the same but for their identifiers."""
    is_mangled = left.startswith("_Z") and right.startswith("_Z")
    return is_mangled and _shape(_split(left)) == _shape(_split(right))


def name_in_symbol(symbol: str) -> str:
    """Returns a free function's own name, without scopes, arguments or hashes."""
    tokens = _unhashed_tokens(symbol)
    found = re.match(rf"(?:_Z(?:N(?:St)?{_NAME}*|St)?)?{_NAME}", _shape(tokens))
    return tokens[found.end() - 1][1].lstrip("0123456789") if found else symbol


_Tokens = list[tuple[str, str]]  # The shape and the text of each.


def _split(symbol: str) -> _Tokens:
    tokens: _Tokens = []
    position = open_literals = 0
    while found := _TOKEN.match(symbol, position):
        shape = _NAME if found["length"] else _SHAPES.get(found.lastgroup or "", found[0])
        end = found.end() + int((found["length"] or "0")[:9])
        is_after_type = open_literals and _END_OF_TYPE.search(_shape(tokens[-2:]))
        if is_after_type and (value := _ENUM_VALUE.match(symbol, position)):
            shape, end, open_literals = "=", value.end(), open_literals - 1
        elif shape == "L" and not symbol.startswith("_Z", end):
            open_literals += not _STATIC_SCOPE.search(_shape(tokens[-20:]))
        tokens.append((shape, symbol[position:end]))
        position = end
    return tokens


def _shape(tokens: _Tokens) -> str:
    return "".join(shape for shape, _ in tokens)


def _text(tokens: _Tokens) -> str:
    return "".join(text for _, text in tokens)


def _without_own_static_mark(tokens: _Tokens) -> _Tokens:
    # Each token before the mark has a shape of one character.
    found = _OWN_STATIC_MARK.match(_shape(tokens))
    return tokens[: found.start(1)] + tokens[found.end(1) :] if found else tokens


def _unhashed_tokens(symbol: str) -> _Tokens:
    if prefix := _RELOCATABLE_PREFIX.match(symbol):
        symbol = symbol[prefix.end() + int(prefix[1][:9]) + 1 :]
    symbol = _RELOCATABLE_SUFFIX.sub("", symbol)
    if not symbol.startswith("_Z"):
        return [(_NAME, symbol)]
    return [
        (shape, _ANONYMOUS if _ANONYMOUS in text else text)
        for shape, text in _without_own_static_mark(_split(symbol))
        if not text.lstrip("0123456789").startswith("_INTERNAL_")
    ]


def without_hashes(symbol: str) -> str:
    """Returns the same for the private functions of one name and type in different files."""
    return _text(_unhashed_tokens(symbol))


def _without_nesting(symbol: str) -> str:
    return _flattened(_unhashed_tokens(symbol))


def _before_expressions(symbol: str) -> str:
    tokens = _unhashed_tokens(symbol)
    ends = (at for at, (shape, _) in enumerate(tokens) if shape in ("X", "D"))
    return _flattened(tokens[: next(ends, None)])


def _flattened(tokens: _Tokens) -> str:
    """nvcc's namespace for private names nests them, and changes the later back references."""
    return _text([token for token in tokens if not re.fullmatch(f"[NEL]|{_EARLIER}", token[0])])


def _grouped(spellings: dict[str, str], key: Callable[[str], str]) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for symbol, spelling in spellings.items():
        groups[key(spelling)].append(symbol)
    return groups
