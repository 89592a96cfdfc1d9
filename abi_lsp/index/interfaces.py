"""What a host or a caller relies on, read from the JSON of `explain`, however old that is."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gpu_abi.model.layouts import Kind, Member, Role, TypeLayout, ValueLayout
from gpu_abi.model.locations import Registers

_Data = Mapping[str, Any]
_KINDS = {"kernel": "kernel", "device": "device function"}
_NAMED_IN_LLVM = re.compile(r'[@%](?:"[^"]*"|[\w.$]+)')


class Value(NamedTuple):
    layout: ValueLayout
    spelling: str
    form: str = ""  # How PTX declares it, or where a shader finds it.
    # What its fields' pointers lead to, with their paths, by the offsets on the way there.
    behind: Mapping[tuple[int, ...], tuple[str, TypeLayout | None]] = {}


class Interface(NamedTuple):
    """A kernel, a device function or a device symbol, on one target."""

    kind: str
    name: str
    symbol: str | None
    triple: str
    target: str
    file: str
    line: int
    defined_in: str  # An absolute path, for telling namesakes apart.
    linkage: str  # As in the JSON. Empty if that is too old to say.
    values: tuple[Value, ...]
    result: Value | None = None
    qualifier: str = ""  # Of a symbol.
    is_from_header: bool = False
    compiler: str = ""
    llvm: str = ""  # The signature without names.


def interfaces_in(document: _Data, folder: Path | None = None) -> Iterator[Interface]:
    """Raises KeyError, TypeError or ValueError if the document is not such JSON.

    Its paths start from `folder`, if that is not the current one.
    """
    here = Path.cwd()
    start = folder or here
    for each in _interfaces_in(document):
        file = each.file if start == here else os.path.relpath(start / each.file)
        definition = os.path.normpath(start / each.defined_in)
        yield each._replace(file=file, defined_in=definition)


def _interfaces_in(document: _Data) -> Iterator[Interface]:
    for each in document["functions"]:
        if not each["template"]:
            slots = _places(each["params"], each["buffer"])
            values = tuple(map(_value, each["params"], slots))
            result = each["return"] and _value(each["return"], (None, None))
            llvm = _NAMED_IN_LLVM.sub("", each["llvm"] or "")
            found = _interface(each, _KINDS[each["kind"]], each["qualified_name"], values)
            yield found._replace(result=result, llvm=llvm)
    for each in document.get("symbols", ()):
        mode = None if each["size"] is None else "direct"
        layout = ValueLayout(each["name"], mode, _type(each))
        values = (Value(layout, each["type"], "", dict(_behind(each, "", ".", ()))),)
        found = _interface(each, "device symbol", each["name"], values)
        yield found._replace(qualifier=each["qualifier"], linkage="exported")


def _interface(each: _Data, kind: str, name: str, values: tuple[Value, ...]) -> Interface:
    return Interface(
        kind,
        str(name),
        each.get("symbol"),
        each["target"],
        each["processor"] or each["target"],
        each["file"],
        int(each["line"]),
        (each.get("defined_in") or each)["file"],
        each.get("linkage", ""),
        values,
        is_from_header=bool(each.get("defined_in")),
        compiler=each.get("compiler", ""),
    )


def _places(parameters: list[_Data], buffer: _Data | None) -> Iterator[tuple[Any, Any]]:
    """Yields each parameter's offset and size. One may have no slot, or several under its name."""
    slots = list(buffer["slots"]) if buffer else []
    for at, parameter in enumerate(parameters):
        own: list[_Data] = []
        later = sum(each["pass"] != "ignore" for each in parameters[at + 1 :])
        while parameter["pass"] != "ignore" and len(slots) > later:
            if own and slots[0]["param"] != parameter["name"]:
                break
            own.append(slots.pop(0))
        sizes = [slot["size"] for slot in own]
        yield own[0]["offset"] if own else None, sum(sizes) if own and all(sizes) else None


def _value(each: _Data, place: tuple[int | None, int | None]) -> Value:
    taken, pointee = each["registers"], each.get("pointee")
    keys = ("first_vgpr", "vgprs", "stack_offset", "stack_bytes")
    registers = Registers(*(taken[key] or 0 for key in keys)) if taken else None
    mode = None if each["pass"] == "unknown" else each["pass"]
    behind = _type(pointee) if pointee else None
    layout = ValueLayout(each["name"] or "", mode, _type(each), *place, (), registers, behind)
    further = dict(_behind(pointee or each, "", "->" if pointee else ".", ()))
    return Value(layout, each["type"], each["ptx"] or each.get("binding") or "", further)


def _behind(
    holder: _Data, path: str, arrow: str, offsets: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], tuple[str, TypeLayout | None]]]:
    while "element" in holder:
        holder = holder["element"]
    for field in holder.get("fields") or ():
        name, way = field["name"], (*offsets, field["offset"])
        inner = f"{path}{arrow}{name}" if name else path
        if pointee := field.get("pointee"):
            yield way, (inner, _type(pointee))
        yield from _behind(
            pointee or field, inner, "->" if pointee else "." if name else arrow, way
        )


def _type(each: _Data) -> TypeLayout | None:
    if each["size"] is None:
        return None
    size, align, encoding = int(each["size"]), int(each["align"]), each.get("encoding") or ""
    if "element" in each:
        element = _type(each["element"])
        return TypeLayout(Kind.ARRAY, size, align, "", (), element, each["count"], None, encoding)
    named = tuple((name, int(value)) for name, value in (each.get("enumerators") or {}).items())
    if each.get("fields") is None:
        return TypeLayout(Kind.OTHER, size, align, encoding=encoding, enumerators=named)
    members = tuple(
        Member(
            Role(field["role"]),
            int(field.get("bit_offset", field["offset"] * 8)),
            int(field.get("bits", field["size"] * 8)),
            _type(field),
            field["name"] or "",
        )
        for field in each["fields"]
    )
    return TypeLayout(Kind.RECORD, size, align, "", members, encoding=encoding, enumerators=named)
