"""The card of one function on one target."""

from collections.abc import Iterator

from abi_lsp.present import phrases
from abi_lsp.present.card import WIDTH, Table, count, number_or_unknown
from abi_lsp.present.fields import Part, offset_text, parts_of, size_text
from abi_lsp.present.names import short_name, without_middle
from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.lowering.clang.amdgpu import REGISTER_BUDGET
from gpu_abi.model.layouts import Role
from gpu_abi.model.passing import ByPointer, InMemory, Unknown
from gpu_abi.model.signatures import Parameter, Signature
from gpu_abi.model.targets import Family
from gpu_abi.model.types import Unresolved

_MIN_NAME_WIDTH = 20
_VERDICT_NAME_WIDTH = 32
_MAX_PARTS = 120  # Of one argument.
_TYPE_WIDTH = 32


def subject(function: FunctionAbi) -> str:
    return phrases.function_title(function.signature, short_name(function.signature.qualified_name))


def verdict(function: FunctionAbi) -> str:
    """Returns the one thing to know about the function, which ends its card's title."""
    for name, value in _named_values(function):
        if value.budget and value.budget.is_exceeded:
            return f"{name} exceeds the {REGISTER_BUDGET}-register budget"
    if unknown := first_unknown(function):
        return unknown
    if not function.arguments and not function.hidden_result:
        return "no arguments"
    if function.buffer_size is not None:
        padding = function.layout.total_padding
        unused = f", {padding} of them padding" if padding else ", no padding" * (padding == 0)
        return f"{count(function.buffer_size, 'byte')} of arguments{unused}"
    if function.vgprs is not None:
        stack = f"{count(function.stack_bytes, 'byte')} of" if function.stack_bytes else "no"
        return f"{count(function.vgprs, 'VGPR')}, {stack} stack"
    in_memory = sum(isinstance(a.passing, (InMemory, ByPointer)) for a in function.arguments)
    arguments = count(len(function.arguments), "argument")
    is_shown = in_memory and function.toolchain.target.family is not Family.NVPTX
    return f"{arguments}, {in_memory} in memory" if is_shown else arguments


def first_unknown(function: FunctionAbi) -> str | None:
    for name, value in _named_values(function):
        if isinstance(value.passing, Unknown):
            is_dependent = _awaits_arguments(value.parameter, function.signature)
            return f"{name} {'depends on the template arguments' if is_dependent else 'is unknown'}"
    return None


def tables(function: FunctionAbi) -> tuple[Table, ...]:
    """Returns the table of the arguments, unless there is nothing to list."""
    if not function.values:
        return ()
    table = _kernel_table(function) if function.signature.is_kernel else _call_table(function)
    return (_with_names_fitted(table),)


def notes(function: FunctionAbi) -> Iterator[str]:
    signature, target = function.signature, function.toolchain.target
    causes: dict[str, list[str]] = {}
    for name, value in _named_values(function):
        type_ = value.parameter.type
        if isinstance(value.passing, Unknown) and not _awaits_arguments(value.parameter, signature):
            remedy = f" {type_.remedy}." if isinstance(type_, Unresolved) and type_.remedy else ""
            causes.setdefault(f"{value.passing.reason}.{remedy}", []).append(name)
    yield from (f"Unknown, {', '.join(names)}: {cause}" for cause, names in causes.items())
    estimate, vgprs, stack = function.estimated_registers, function.vgprs, function.stack_bytes
    has_arguments = function.arguments or function.hidden_result
    if estimate is not None and vgprs is not None and has_arguments:
        taken = count(vgprs, "VGPR") + (f" and {count(stack, 'byte')} of stack" if stack else "")
        yield f"clang estimates {count(estimate, 'register')}; the call takes {taken}."
    if signature.is_variadic and target.family in (Family.AMDGPU, Family.NVPTX):
        if not target.is_legacy_ptx:
            yield "The variable arguments go into a buffer, whose address is passed last."
    yield from function.notes
    if signature.is_kernel and target.family in (Family.SPIRV, Family.AMD_SPIRV, Family.SPIR):
        yield from _spirv_kernel_notes(function)


def _spirv_kernel_notes(function: FunctionAbi) -> Iterator[str]:
    signature, target = function.signature, function.toolchain.target
    yield f"A `{target.kernel_convention}`. The driver chooses the offsets when it builds it."
    if target.family is not Family.AMD_SPIRV:
        return
    if function.declares_work_group_size:
        size = f"{signature.max_threads} × 1 × 1" if signature.max_threads else "unknown"
        note = f"`max_work_group_size` is {size}."
        if signature.launch_bound and signature.launch_bound != signature.max_threads:
            note += (
                f" {function.toolchain.compiler.title} ignores the `launch_bounds` attribute here;"
                f" LLVM's development branch would use its {signature.launch_bound}."
            )
        yield note
    yield "AMD's SPIR-V has no library calls, so clang inlines operations such as atomics."


def _named_values(function: FunctionAbi) -> Iterator[tuple[str, Argument]]:
    for index, argument in enumerate(function.arguments):
        name = function.signature.describe_parameter(index)
        yield without_middle(name, _VERDICT_NAME_WIDTH), argument
    if function.result:
        yield "the return value", function.result


def _with_names_fitted(table: Table) -> Table:
    """Shortens the names to the room that the other columns leave."""
    at = table.header.index("parameter")
    widths = [max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True)]
    room = max(_MIN_NAME_WIDTH, WIDTH - sum(widths) + widths[at])
    rows = ((*row[:at], without_middle(row[at], room), *row[at + 1 :]) for row in table.rows)
    return table._replace(rows=tuple(rows))


def _kernel_table(function: FunctionAbi) -> Table:
    layout = function.layout
    holes_by_end = {offset + size: (offset, size) for offset, size in layout.holes}
    rows: list[tuple[str, ...]] = []
    padding_rows = []
    for index, (argument, at) in enumerate(zip(function.arguments, layout.arguments, strict=True)):
        if at.offset is not None and (hole := holes_by_end.pop(at.offset, None)):
            padding_rows.append(len(rows))
            rows.append((*map(str, hole), "(padding)", ""))
        place = map(number_or_unknown, (at.offset, at.size)) if at.slots else ("", "0")
        name = phrases.parameter_name(function, index)
        start = at.offset
        if argument.location.is_alone:
            start, place = 0, ("", "" if at.size is None else str(at.size))
        rows.append((*place, name, phrases.passed_as(function, argument)))
        for number, part in enumerate(parts_of(at, _MAX_PARTS)):
            padding_rows += [len(rows)] * (part.member.role is Role.HOLE)
            row = _part_row(part, start, function.signature)
            rows.append(row if number < _MAX_PARTS else ("", "", "  …", ""))
    header = ("offset", "size", "parameter", "passed as")
    has_offsets = any(argument.offset is not None for argument in layout.arguments)
    has_offsets |= any(row[0].isdigit() for row in rows)
    if has_offsets or function.toolchain.target.family in (Family.AMDGPU, Family.NVPTX):
        return Table(header, rows, 2, tuple(padding_rows))
    return Table(header[1:], [row[1:] for row in rows], numeric=1)


def _part_row(part: Part, start: int | None, signature: Signature) -> tuple[str, ...]:
    offset = "" if start is None else offset_text(start * 8 + part.bit_offset)
    # Instantiations share a table wherever their bytes agree, so theirs names no types.
    is_typed = not signature.is_instance and (part.member.name or not part.member.field)
    spelling = short_name(part.spelling, _TYPE_WIDTH) if is_typed else ""
    remark = ", ".join(filter(None, (spelling, part.hidden_padding)))
    return offset, size_text(part.member), "  " * (part.depth + 1) + part.label, remark


def _call_table(function: FunctionAbi) -> Table:
    values = phrases.labelled_values(function)
    rows = [(name, _budget(value), phrases.passed_as(function, value)) for name, value in values]
    if any(row[1] for row in rows):
        return Table(("parameter", "budget", "passed as"), rows)
    return Table(("parameter", "passed as"), [row[::2] for row in rows])


def _budget(argument: Argument) -> str:
    budget = argument.budget
    if budget is None:
        return ""
    if budget.is_exceeded:
        return f"(+{budget.needed})".rjust(6)
    return f"{number_or_unknown(budget.used_after)}/{REGISTER_BUDGET}".rjust(6)


def _awaits_arguments(parameter: Parameter, signature: Signature) -> bool:
    type_ = parameter.type
    return signature.is_template and isinstance(type_, Unresolved) and type_.is_dependent
