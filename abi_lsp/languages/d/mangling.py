"""D's symbol names, as its ABI specification defines them."""

from collections.abc import Sequence
from typing import NamedTuple

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d.entities import (
    CONST,
    IMMUTABLE,
    INOUT,
    SHARED,
    Constant,
    DType,
    Scope,
    Symbol,
)
from gpu_abi.model.types import Unresolved


class FunctionType(NamedTuple):
    attributes: d.Attributes
    this: int | None  # The qualifiers of `this`, if there is one.
    parameters: Sequence[tuple[tuple[str, ...], DType | Unresolved]]  # With the storage classes.
    is_typesafe_variadic: bool
    result: DType | Unresolved


def mangle(function: Symbol, name: str, type_: FunctionType) -> str | None:
    """Returns the function's symbol, or None if a part of it is not known."""
    mangler = _Mangler()
    try:
        mangler.qualified_name(function.scope, name)
        mangler.function(type_)
    except _Unknowable:
        return None
    return mangler.text.encode("latin-1").decode(errors="replace")


class _Unknowable(Exception):
    pass


_BASIC = {
    "void": "v",
    "bool": "b",
    "byte": "g",
    "ubyte": "h",
    "short": "s",
    "ushort": "t",
    "int": "i",
    "uint": "k",
    "long": "l",
    "ulong": "m",
    "char": "a",
    "wchar": "u",
    "dchar": "w",
    "float": "f",
    "double": "d",
    "real": "e",
}
_DERIVED = {
    "pointer": "P",
    "slice": "A",
    "array": "G",
    "vector": "Nh",
    "typeof(null)": "n",
    "struct": "S",
    "enum": "E",
    "class": "C",
}
_LINKAGES = {"": "F", "D": "F", "C": "U"}
_ATTRIBUTES = {"pure": "Na", "nothrow": "Nb", "ref": "Nc", "@property": "Nd", "@nogc": "Ni"}
_TRUST = {"@trusted": "Ne", "@safe": "Nf"}
_STORAGE = {"in": "I", "out": "J", "ref": "K", "lazy": "L"}
# Whether these reach the symbol depends on the compiler's escape analysis.
_UNPREDICTABLE = frozenset(("scope", "return", "@live", "auto"))
_QUALIFIERS = [
    "y"
    if bits & IMMUTABLE
    else "O" * bool(bits & SHARED) + "Ng" * bool(bits & INOUT) + "x" * bool(bits & CONST)
    for bits in range(16)
]


class _Mangler:
    def __init__(self) -> None:
        self.text = "_D"  # One character for each byte, since references count bytes.
        self._seen: dict[str | DType, int] = {}

    def qualified_name(self, scope: Scope, name: str) -> None:
        self._scope(scope)
        self._identifier(name)

    def function(self, type_: FunctionType) -> None:
        words, linkage = type_.attributes.words, type_.attributes.linkage
        if linkage not in _LINKAGES or not words.isdisjoint(_UNPREDICTABLE):
            raise _Unknowable
        if type_.this is not None:
            self.text += "M" + _QUALIFIERS[type_.this]
        self.text += _LINKAGES[linkage]
        self.text += "".join(code for word, code in _ATTRIBUTES.items() if word in words)
        self.text += _TRUST.get(type_.attributes.trust, "")
        for storage, parameter in type_.parameters:
            if not _UNPREDICTABLE.isdisjoint(storage):
                raise _Unknowable
            self.text += "".join(code for word, code in _STORAGE.items() if word in storage)
            self.type(parameter, CONST if "in" in storage else 0)
        self.text += "X" if type_.is_typesafe_variadic else "Z"
        self.type(type_.result, 0)

    def type(self, type_: DType | Unresolved | None, implied: int) -> None:
        if not isinstance(type_, DType):
            raise _Unknowable
        if type_.qualifiers != implied:
            self.text += _QUALIFIERS[type_.qualifiers]
        if code := _BASIC.get(type_.kind):
            self.text += code
            return
        if self._refer_back(type_):
            return
        if type_.kind not in _DERIVED or not type_.is_exact:
            raise _Unknowable
        self.text += _DERIVED[type_.kind] + (str(type_.count) if type_.kind == "array" else "")
        if type_.symbol:
            self.qualified_name(type_.symbol.scope, type_.symbol.name)
        elif type_.inner:
            self.type(type_.inner, type_.qualifiers)

    def _scope(self, scope: Scope) -> None:
        if not (scope.parent and scope.owner):
            for part in scope.source.name:
                self._identifier(part)
            return
        self._scope(scope.parent)
        template = scope.owner.declaration
        if not isinstance(template, d.Template):
            self._identifier(scope.name)
            return
        self.text += "__T"
        self._identifier(scope.name)
        for index, argument in enumerate(scope.arguments or ()):
            formal = template.formals[min(index, len(template.formals) - 1)]
            self.text += "H" * bool(formal.specialization)
            if isinstance(argument, DType):
                self.text += "T"
                self.type(argument, 0)
            elif isinstance(argument, Constant) and formal.kind == "value":
                self.text += "V"
                self.type(argument.type, 0)
                value = argument.value - (argument.value >> 63 == 1) * (1 << 64)
                self.text += f"N{-value}" if value < 0 else f"i{value}"
            else:
                raise _Unknowable
        self.text += "Z"

    def _identifier(self, name: str) -> None:
        if not self._refer_back(name):
            spelled = name if name.isascii() else name.encode().decode("latin-1")
            self.text += f"{len(spelled)}{spelled}"

    def _refer_back(self, key: str | DType) -> bool:
        """Writes a back reference if this was written before, and returns whether it did."""
        here = len(self.text)
        distance = here - self._seen.setdefault(key, here)
        if not distance:
            return False
        digits = chr(ord("a") + distance % 26)
        while distance := distance // 26:
            digits = chr(ord("A") + distance % 26) + digits
        self.text += "Q" + digits
        return True
