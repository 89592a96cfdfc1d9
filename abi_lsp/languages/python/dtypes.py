"""Lays out NumPy's dtypes and ctypes' classes."""

import re
from collections.abc import Sequence
from typing import Any

from abi_lsp.languages.python.conditions import truth_of
from abi_lsp.languages.python.containers import item, items_of
from abi_lsp.languages.python.dtype_names import array_of, dtype_named, laid_out
from abi_lsp.languages.python.objects import bases_of, class_member
from abi_lsp.languages.python.options import Lazy, Unknown, only, sole
from abi_lsp.languages.python.scopes import binder_of, name_of
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    Class,
    Dtype,
    External,
    Frame,
    Items,
    Str,
    Table,
    integer_of,
    string_of,
)
from gpu_abi.hosts.python_values import dtype_name
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, Record, Type, align_up

NATURAL = 1 << 16  # As the most alignment, it limits none.
_COUNTED = re.compile(r"\s*(\d{1,6})\s*([<=|]?[a-zA-Z?].*)")


def dtype_of(value: Any, at: Node, frame: Frame, is_aligned: bool = False) -> Type | None:
    """Returns `numpy.dtype(value, align=is_aligned)`, which is made at that node."""
    match value:
        case Dtype():
            return value.type
        case External(name="float" | "int" | "bool" | "complex"):
            return dtype_named(value.name, frame.reader.long_size)
        case Class():
            return ctypes_record(value)
        case Str() if (spelt := string_of(value)) and "," not in spelt:
            counted = _COUNTED.fullmatch(spelt)
            element = dtype_named(counted[2] if counted else spelt, frame.reader.long_size)
            return array_of(element, [int(counted[1])]) if counted and element else element
        case Str() if spelt := string_of(value):
            parts = [Lazy.of(Str.of(part)) for part in spelt.rstrip(", ").split(",")]
            named = [(Lazy.of(Str.of(f"f{n}")), part) for n, part in enumerate(parts)]
            return _structured(named, at, frame, is_aligned)
        case Items(rest=None, is_list=False, items=(element, shape)):
            return _with_shape(dtype_of(sole(element.get()), at, frame, is_aligned), shape)
        case Items(rest=None, is_list=True):
            fields = [items_of(sole(each.get())) for each in value.items]
            if all(len(each.items) in (2, 3) and not each.rest for each in fields):
                return _structured([each.items for each in fields], at, frame, is_aligned)
        case Table():
            return _from_table(value, at, frame, is_aligned)
    return None


def is_ctypes_class(cls: Class) -> bool:
    return any(
        base in (External("ctypes.Structure"), External("ctypes.Union")) for base in bases_of(cls)
    )


def ctypes_record(cls: Class) -> Record | None:
    if not is_ctypes_class(cls):
        return None
    return cls.outer.kept(("record", cls.node), lambda: _ctypes_record(cls), None)


def _ctypes_record(cls: Class) -> Record | None:
    listed, pack = (sole(class_member(cls, name) or only(None)) for name in ("_fields_", "_pack_"))
    most = NATURAL if pack is None else integer_of(pack)
    if not isinstance(listed, Items) or listed.rest or most is None or len(bases_of(cls)) > 1:
        return None
    pairs = [items_of(sole(each.get())) for each in listed.items]
    if any(len(each.items) != 2 for each in pairs) or cls.node.offsets_of("_align_"):
        return None  # Bit-fields are laid out by the version and the platform.
    types = [dtype_of(sole(each.items[1].get()), cls.node, cls.outer) for each in pairs]
    known = [each for each in types if each]
    if not known or len(known) < len(types):
        return None
    offsets, size, align = laid_out(known, most or NATURAL)
    keyword = "union" if External("ctypes.Union") in bases_of(cls) else "struct"
    if keyword == "union":
        offsets, size = [0] * len(known), align_up(max(each.size for each in known), align)
    fields = _fields([each.items[0] for each in pairs], known, offsets)
    name = cls.node["name"]
    return Record(size, align, name_of(cls.node), fields, keyword=keyword, span=name.span)


def _from_table(table: Table, at: Node, frame: Frame, is_aligned: bool) -> Type | None:
    names, formats, offsets, size, aligned = (
        sole(item(table, Str.of(key), only(None)))
        for key in ("names", "formats", "offsets", "itemsize", "aligned")
    )
    lists = [items_of(each) for each in (names, formats, *[offsets] * (offsets is not None))]
    if any(each.rest or len(each.items) != len(lists[0].items) for each in lists):
        return None
    given = [integer_of(sole(each.get())) for each in lists[2].items] if offsets else None
    if (given and None in given) or truth_of(aligned) is None or (size and not integer_of(size)):
        return None
    fields = list(zip(lists[0].items, lists[1].items, strict=True))
    is_aligned = is_aligned or bool(truth_of(aligned))
    placed = None if given is None else [each or 0 for each in given]
    return _structured(fields, at, frame, is_aligned, placed, integer_of(size))


def _structured(
    fields: Sequence[Sequence[Lazy]],
    at: Node,
    frame: Frame,
    is_aligned: bool,
    offsets: list[int] | None = None,
    size: int | None = None,
) -> Record | None:
    types = []
    for _, declared, *shape in fields:
        frame.reader.spend()
        found = dtype_of(sole(declared.get()), declared.node or at, frame, is_aligned)
        if not (found := _with_shape(found, shape[0]) if shape else found):
            return None
        types.append(found)
    if not types:
        return None
    usual, end, align = laid_out(types, NATURAL if is_aligned else 1)
    if offsets:
        end = align_up(max(at + each.size for at, each in zip(offsets, types, strict=True)), align)
    name, span = _name_at(at)
    placed = _fields([each[0] for each in fields], types, offsets or usual)
    return Record(size or end, align, name, placed, span=span, is_unnamed=span == at.span)


def _fields(names: list[Lazy], types: list[Type], offsets: list[int]) -> tuple[Field, ...]:
    fields = []
    for index, (name, type_, offset) in enumerate(zip(names, types, offsets, strict=True)):
        spelt, span = string_of(sole(name.get())), name.node.span if name.node else None
        fields.append(Field(spelt or f"f{index}", type_, offset * 8, dtype_name(type_), span=span))
    return tuple(fields)


def _with_shape(element: Type | None, shape: Lazy) -> Type | None:
    value = sole(shape.get())
    if isinstance(value, Unknown) or (isinstance(value, Items) and value.rest):
        return None
    parts = [sole(each.get()) for each in value.items] if isinstance(value, Items) else [value]
    counts = [integer_of(each) or 0 for each in parts]
    return array_of(element, counts) if element and all(n > 0 for n in counts) else None


def _name_at(node: Node) -> tuple[str, Span]:
    """Returns the variable that the dtype is assigned to."""
    target = node.parent.children[0]
    if node.parent.kind == "assignment" and binder_of(target) and target is not node:
        return target.text, target.span
    return "dtype", node.span
