"""Writes a classified function as its compiler's LLVM signature, without names or hints."""

from gpu_abi.classify import FunctionAbi
from gpu_abi.model import ir
from gpu_abi.model.passing import Direct, Extend, InMemory, Passing, SRet, llvm_values


def llvm_signature(function: FunctionAbi) -> str | None:
    """Returns None where a part is unknown, or the compiler shows no LLVM IR."""
    signature, convention = function.signature, function.convention
    if convention is None or not function.is_complete:
        return None
    passings = [
        argument.passing for argument in function.arguments if not argument.parameter.is_extra
    ]
    returned = "void"
    match function.result and function.result.passing:
        case SRet() as hidden:
            passings.insert(0, hidden)
        case Extend() as extended:
            returned = f"{_extension(extended)} {extended.type.text}"
        case Direct() as direct:
            returned = direct.parts[0].text
    parameters = [text for passing in passings for text in llvm_parameters(passing)]
    if signature.is_variadic:
        parameters.append("...")
    name = ir.identifier("@", signature.symbol or signature.name)
    return f"{convention} {returned} {name}({', '.join(parameters)})".lstrip()


def llvm_parameters(passing: Passing) -> list[str]:
    if isinstance(passing, InMemory):
        return [f"{passing.pointer.text} {passing.name}({passing.type.text}) align {passing.align}"]
    if isinstance(passing, Extend):
        return [f"{passing.type.text} {_extension(passing)}"]
    return [value.text for value in llvm_values(passing)]


def _extension(passing: Extend) -> str:
    return "signext" if passing.signed else "zeroext"
