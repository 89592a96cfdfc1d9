"""The JSON that scripts rely on. Keys may be added, but never renamed."""

from typing import Any

from abi_lsp.source.lines import Lines
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.llvm_signature import llvm_signature
from gpu_abi.model.locations import Location
from gpu_abi.model.passing import Unknown
from gpu_abi.model.targets import Family
from gpu_abi.model.types import Unresolved
from gpu_abi.rules.finding import Finding

VERSION = 1
Json = dict[str, Any]


def function_json(function: FunctionAbi, file: str, lines: Lines) -> Json:
    signature, toolchain = function.signature, function.toolchain
    line, column = lines.position(signature.span.start if signature.span else 0)
    result = function.result
    return {
        "name": signature.name,
        "qualified_name": signature.qualified_name,
        "symbol": signature.symbol,
        "file": file,
        "line": line + 1,
        "column": column + 1,
        "kind": "kernel" if signature.is_kernel else "device",
        "template": signature.is_template,
        "target": toolchain.target.triple,
        "processor": toolchain.target.processor,
        "compiler": toolchain.compiler.value,
        "host": toolchain.host,
        "llvm": llvm_signature(function),
        "params": [_value(argument, argument.location) for argument in function.arguments],
        "return": _value(result, function.hidden_result or result.location) if result else None,
        "buffer": _buffer(function) if signature.is_kernel else None,
        "call": _call(function),
        "notes": function.notes,
        "max_work_group_size": signature.max_threads,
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


def _value(value: Argument, location: Location) -> Json:
    parameter, taken = value.parameter, location.registers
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
    }


def _buffer(function: FunctionAbi) -> Json:
    slots = [
        {"param": argument.name or None, "offset": slot.offset, "size": slot.size}
        for argument in function.layout.arguments
        for slot in argument.slots
    ]
    return {"size": function.buffer_size, "slots": slots}


def _call(function: FunctionAbi) -> Json | None:
    is_amd = function.toolchain.target.family in (Family.AMDGPU, Family.AMD_SPIRV)
    if function.signature.is_kernel or not is_amd:
        return None
    return {
        "estimated_registers": function.estimated_registers,
        "vgprs": function.vgprs,
        "stack_bytes": function.stack_bytes,
    }
