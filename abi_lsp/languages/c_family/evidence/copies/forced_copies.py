"""Walks one kernel, and gives the uses that need a struct argument in memory."""

from abi_lsp.languages.c_family.evidence.copies import calls, expressions, statements
from abi_lsp.languages.c_family.evidence.copies.abstract_values import (
    Object,
    Place,
    Values,
    Variable,
)
from abi_lsp.languages.c_family.evidence.copies.argument_memory import MUCH_WORK, Memory
from abi_lsp.languages.c_family.evidence.copies.tensor_maps import unparsed_addresses
from abi_lsp.languages.c_family.evidence.copies.walk import GivingUp, Walk
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.expressions import body_of, canonical_type, type_kind
from abi_lsp.languages.c_family.libclang.kinds import TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.recovery.function_heads import parameter_cursors
from gpu_abi.model.evidence import CopyCause, ForcedCopy

_HANDLERS = {**statements.HANDLERS, **expressions.HANDLERS, **calls.HANDLERS}


def forced_copies(kernel: cx.Cursor, unit: Unit) -> list[ForcedCopy]:
    parameters = parameter_cursors(kernel)
    structs = {
        Object(position, cx.size_of(canonical_type(each))): each
        for position, each in enumerate(parameters)
        if type_kind(each) == TypeKind.RECORD
    }
    if not structs or not (body := body_of(kernel)):
        return []
    values: Values = {each.node: Variable(each.node) for each in parameters}
    values |= {parameter.node: Place(each) for each, parameter in structs.items()}
    memory = Memory(unit)
    try:
        Walk(values, memory, _HANDLERS).run(body)
    except (GivingUp, RecursionError):  # What was found until then still holds.
        memory.other_work += MUCH_WORK
    return memory.forced_copies() + [
        ForcedCopy(each.position, span, CopyCause.TENSOR_MAP, each.size)
        for each, parameter in (structs.items() if unit.errors else ())
        for span in unparsed_addresses(parameter, body[0], unit)
    ]
