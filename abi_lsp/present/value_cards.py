"""The cards of a parameter and of a variable."""

from abi_lsp.present import phrases
from abi_lsp.present.card import Card, Code, Table, clipped, count
from abi_lsp.present.names import TITLE_WIDTH, short_name
from abi_lsp.present.record_cards import layout_summary, record_table
from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.llvm_signature import llvm_parameters
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Pointer, Record, Space, Unresolved
from gpu_abi.model.variables import Variable, describe_null_pointer, variable_space


def parameter_card(function: FunctionAbi, position: int) -> Card:
    argument, toolchain = function.arguments[position], function.toolchain
    type_, location = argument.parameter.type, argument.location
    verdict = phrases.passed_as(function, argument)
    if location.offset is not None and location.size is not None:
        verdict = f"{count(location.size, 'byte')} at offset {location.offset}, {verdict}"
    name = short_name(phrases.parameter_name(function, position), TITLE_WIDTH // 2)
    owner = short_name(function.signature.name, TITLE_WIDTH - len(name))
    title = f"parameter `{name}` of `{owner}`"
    blocks: list[Table | Code | str] = [_sentence(argument.passing.reason)]
    if isinstance(type_, Unresolved) and type_.remedy:
        blocks.append(_sentence(type_.remedy))
    if function.convention is not None and (values := llvm_parameters(argument.passing)):
        blocks.append(Code(clipped(", ".join(values), 400)))
    if isinstance(type_, Pointer) and not type_.is_reference:
        null = describe_null_pointer(type_, toolchain.target, function.signature.language)
        blocks += [f"A null pointer here is {null}."] if null else []
    if isinstance(type_ := trusted_type(type_, toolchain.compiler), Record):
        blocks += [f"`{short_name(type_.name)}`: {layout_summary(type_)}", record_table(type_)]
    return Card([title, toolchain.name, *phrases.compiler_title(toolchain), verdict], blocks)


def variable_card(variable: Variable, toolchain: Toolchain) -> Card:
    target = toolchain.target
    space = variable_space(variable, target)
    kind = f"`{variable.qualifier}` variable" if variable.qualifier else "local variable"
    is_moved = variable.space is Space.CONSTANT and space == target.spaces.global_
    why = "SPIR-V cannot cast a constant pointer to a generic one, so it is kept in global memory."
    has_note = is_moved and not variable.is_implicit
    title = [f"{kind} `{short_name(variable.name)}`", target.name, target.space_name(space)]
    return Card(title, [why] * has_note)


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
