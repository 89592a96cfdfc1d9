"""Finds lambdas that hold host addresses and are handed to a header, which may launch them.

The bodies of precompiled headers are skipped, so such a launch takes a slower parse to see.
"""

import re

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.signatures.declarations import Declarations
from abi_lsp.languages.c_family.signatures.type_reader import TypeReader
from abi_lsp.languages.interface import ParseRequest
from gpu_abi.model.types import Pointer, Record

_CAPTURE = re.compile(rb"\[\s*[=&]|[\[,]\s*(?:this|&\w+)\s*[\],]|\b[A-Z_]*LAMBDA\b")


def hands_on_host_address(
    request: ParseRequest, unit: Unit, declarations: Declarations, types: TypeReader
) -> bool:
    if not (request.language.is_single_source and _CAPTURE.search(request.text)):
        return False
    calls = (c for each in declarations.functions for c in cx.descendants(each, {CursorKind.CALL}))
    for callee in map(cx.referenced, calls):
        if callee.kind not in kinds.FUNCTIONS or not cx.template_of(callee).node:
            continue
        type_ = cx.canonical(cx.type_of(callee))
        if "(lambda at " in cx.type_spelling(type_) and _may_launch(callee, unit, request):
            for index in range(cx.parameter_count(type_)):
                passed = cx.parameter_type(type_, index)
                if _holds_host_address(types.pointee(passed) or types.read(passed)):
                    return True
    return False


def _may_launch(callee: cx.Cursor, unit: Unit, request: ParseRequest) -> bool:
    path = unit.position(callee)[0]
    return path != request.path and "@N@std@" not in cx.usr(callee)[:10]


def _holds_host_address(type_: object) -> bool:
    fields = type_.fields if isinstance(type_, Record) and type_.closure == "host" else ()
    return any(
        isinstance(field.type, Pointer) and (field.name == "this" or field.type.is_reference)
        for field in fields
    )
