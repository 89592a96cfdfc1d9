"""Rust types with their names resolved, before any layout."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, TypeAlias

from abi_lsp.languages.rust.items import Item, Module
from gpu_abi.model.types import Unresolved


class Kind(Enum):
    PRIMITIVE = "primitive"
    NEVER = "never"
    FUNCTION = "function pointer"
    REFERENCE = "reference"
    POINTER = "raw pointer"
    SLICE = "slice"
    STRING = "str"
    OBJECT = "trait object"
    ARRAY = "array"
    TUPLE = "tuple"
    DECLARED = "struct, enum or union"
    SIZED_UNRESOLVED = "unresolved type that must be `Sized`"
    PARAMETER = "type parameter"
    UNSIZED_PARAMETER = "type parameter that may be unsized"


# There is one object for each type, so that comparing and hashing take no time.
@dataclass(frozen=True, eq=False)
class Term:
    kind: Kind
    name: str
    arguments: tuple[Argument, ...] = ()
    item: Item | None = None


Argument: TypeAlias = Term | int | Unresolved


class Scope(NamedTuple):
    module: Module
    bound: Mapping[str, Argument]  # Generic parameters, and `Self`.


_NAME_WIDTH = 80
_FORMS = {Kind.REFERENCE: "&{}", Kind.POINTER: "*{}", Kind.SLICE: "[{}]", Kind.TUPLE: "({})"}


def spell(kind: Kind, name: str, arguments: tuple[Argument, ...]) -> str:
    if kind is Kind.SIZED_UNRESOLVED:
        return name
    words = [
        each.name if isinstance(each, Term) else str(each) if isinstance(each, int) else "_"
        for each in arguments
    ]
    listed = ", ".join(words)
    if kind is Kind.ARRAY:
        text = f"[{'; '.join(words)}]"
    else:
        text = _FORMS.get(kind, name + "<{}>" * bool(words)).format(listed)
    return text if len(text) <= _NAME_WIDTH else text[: _NAME_WIDTH - 1] + "…"


def dependent(name: str) -> Unresolved:
    return Unresolved(f"it depends on the generic parameter `{name}`", is_dependent=True)
