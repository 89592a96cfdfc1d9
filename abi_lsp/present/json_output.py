"""The JSON that scripts rely on. Keys may be added, but never renamed."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any

from abi_lsp.languages.links import DeviceSymbol
from abi_lsp.resources import limits
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.layout.members import type_layout
from gpu_abi.llvm_signature import llvm_signature
from gpu_abi.model.layouts import Member, Role, TypeLayout
from gpu_abi.model.locations import Location
from gpu_abi.model.passing import Unknown
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.targets import Family, Toolchain
from gpu_abi.model.types import Pointer, Unresolved, innermost_element
from gpu_abi.rules.finding import Finding
from gpu_abi.rules.param_space_limit import binding_limit

VERSION = 1
Json = dict[str, Any]
_Pointees = Mapping[str, TypeLayout]


def function_json(
    function: FunctionAbi, file: str, lines: Lines, pointees: _Pointees | None = None
) -> Json:
    signature, toolchain = function.signature, function.toolchain
    line, column = lines.position(signature.place.start if signature.place else 0)
    result = function.result
    return {
        "name": signature.name,
        "qualified_name": signature.qualified_name,
        "symbol": signature.symbol,
        "file": file,
        "line": line + 1,
        "column": column + 1,
        "defined_in": place_json(signature.span)
        if signature.span and signature.emitted_at
        else None,
        "kind": "kernel" if signature.is_kernel else "device",
        "template": signature.is_template,
        "linkage": _linkage(signature),
        "target": toolchain.target.triple,
        "processor": toolchain.target.processor,
        "compiler": toolchain.compiler.value,
        "host": toolchain.host,
        "build": toolchain.build or None,
        "llvm": llvm_signature(function),
        "params": [_value(each, each.location, pointees or {}) for each in function.arguments],
        "return": _value(result, function.hidden_result or result.location, {}) if result else None,
        "buffer": _buffer(function) if signature.is_kernel else None,
        "call": _call(function),
        "notes": function.notes,
        "max_work_group_size": signature.max_threads,
    }


def symbol_json(
    symbol: DeviceSymbol, toolchain: Toolchain, file: str, lines: Lines, pointees: _Pointees
) -> Json:
    line, column = lines.position((symbol.used_at or symbol.span).start)
    layout = None if isinstance(symbol.type, Unresolved) else type_layout(symbol.type)
    return {
        "name": symbol.name,
        "file": file,
        "line": line + 1,
        "column": column + 1,
        "defined_in": place_json(symbol.span) if symbol.used_at else None,
        "qualifier": symbol.qualifier,
        "target": toolchain.target.triple,
        "processor": toolchain.target.processor,
        "type": symbol.spelling,
        "size": layout and layout.size,
        "align": layout and layout.align,
        **_contents(layout, pointees),
    }


def finding_json(finding: Finding, file: str, lines: Lines) -> Json:
    span = finding.span
    line, column = lines.position(span.start if span else 0)
    end_line, end_column = lines.position(span.end if span else 0)
    return {
        "file": file,
        "line": line + 1,
        "column": column + 1,
        "end_line": end_line + 1,
        "end_column": end_column + 1,
        "rule": finding.rule,
        "severity": finding.severity.value,
        "message": finding.message,
    }


def place_json(span: Span) -> Json:
    line, column = saved_lines(span.path).position(span.start)
    return {"file": os.path.relpath(span.path), "line": line + 1, "column": column + 1}


@cache
def saved_lines(path: str) -> Lines:
    return Lines.of_saved_file(Snapshot().read(path) or b"")


def _linkage(signature: Signature) -> str:
    if signature.is_internal or signature.is_only_declared:
        return "internal" if signature.is_internal else "declared"
    is_copied = signature.is_inline or signature.is_instance or signature.is_template
    has_name = signature.is_kernel or signature.symbol or signature.symbol_stem
    return "inline" if is_copied else "exported" if has_name else "internal"


def _value(value: Argument, location: Location, pointees: _Pointees) -> Json:
    parameter, taken, layout = value.parameter, location.registers, value.layout
    type_ = None if isinstance(value.passing, Unknown) else parameter.type
    type_ = None if isinstance(type_, Unresolved) else type_
    registers = None
    if taken:
        registers = {"first_vgpr": taken.first if taken.length else None, "vgprs": taken.length}
        registers["stack_offset"] = taken.stack_offset if taken.stack_bytes else None
        registers["stack_bytes"] = taken.stack_bytes
    return {
        "name": parameter.name or None,
        "type": parameter.spelling,
        "size": type_ and type_.size,
        "align": type_ and type_.align,
        "pass": value.passing.name,
        "why": value.passing.reason,
        "registers": registers,
        "ptx": location.ptx,
        "binding": location.binding,
        **_contents(layout.type, pointees),
        **({"pointee": _pointee(layout.pointee, pointees)} if layout.pointee else {}),
    }


def _pointee(type_: TypeLayout, pointees: _Pointees) -> Json:
    sizes = {"size": type_.size, "align": type_.align}
    return {"type": type_.name, **sizes, **_contents(type_, pointees)}


def _contents(type_: TypeLayout | None, pointees: _Pointees) -> Json:
    """Returns its fields, and each struct that they lead to at the first one that does."""
    room, followed = limits.LISTED_FIELDS, {type_.innermost.name if type_ else ""}

    def of_type(type_: TypeLayout) -> Json:
        nonlocal room
        found: Json = {"size": type_.size, "align": type_.align, "encoding": type_.encoding}
        if type_.enumerators:
            room -= len(type_.enumerators)
            found["enumerators"] = dict(type_.enumerators) if room >= 0 else None
        if type_.element:
            found |= {"count": type_.count, "element": of_type(type_.element)}
        elif type_.is_record and (room := room - len(type_.members)) < 0:
            found |= {"fields": None, "holes": None}
        elif type_.is_record:
            fields = [of_member(member, member.type) for member in type_.members if member.type]
            holes = [_place(member) for member in type_.members if member.role is Role.HOLE]
            found |= {"fields": fields, "holes": holes}
        return found

    def of_member(member: Member, type_: TypeLayout) -> Json:
        spelling = member.field.spelling if member.field else type_.name
        found = {"name": member.name or None, "type": spelling, **_place(member)}
        found |= {"role": member.role.value, **of_type(type_)}
        held = innermost_element(member.field.type) if member.field else None
        if isinstance(held, Pointer) and held.record in pointees and held.record not in followed:
            followed.add(held.record)
            found["pointee"] = {"type": held.record, **of_type(pointees[held.record])}
        return found

    return of_type(type_) if type_ else {"encoding": None}


def _place(member: Member) -> Json:
    """Returns its bytes. Of a hole, only the whole ones."""
    start, end = member.bit_offset, member.bit_offset + member.bits
    first = -(-start // 8) if member.role is Role.HOLE else start // 8
    place = {"offset": first, "size": max(0, end // 8 - first)}
    is_exact = not (start % 8 or end % 8 or member.role is Role.BIT_FIELD)
    return place if is_exact else place | {"bit_offset": start, "bits": member.bits}


def _buffer(function: FunctionAbi) -> Json:
    slots = [
        {"param": argument.name or None, "offset": slot.offset, "size": slot.size}
        for argument in function.layout.arguments
        for slot in argument.slots
    ]
    limit, is_hard = binding_limit(function) or (None, False)
    return {
        "size": function.buffer_size,
        "slots": slots,
        "padding": function.layout.total_padding,
        "limit": limit,
        "limit_is_hard": is_hard,
    }


def _call(function: FunctionAbi) -> Json | None:
    is_amd = function.toolchain.target.family in (Family.AMDGPU, Family.AMD_SPIRV)
    if function.signature.is_kernel or not is_amd:
        return None
    return {
        "estimated_registers": function.estimated_registers,
        "vgprs": function.vgprs,
        "stack_bytes": function.stack_bytes,
    }
