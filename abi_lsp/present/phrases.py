"""Short descriptions of how a value is passed and where it ends up."""

from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.model import ir
from gpu_abi.model.locations import Location, Registers
from gpu_abi.model.passing import ByPointer, ByVal, Direct, Extend, Ignore, InMemory, SRet, Unknown
from gpu_abi.model.signatures import Signature
from gpu_abi.model.targets import Target, Toolchain


def compiler_title(toolchain: Toolchain) -> list[str]:
    """Returns the parts of a title that follow the target's name."""
    compiler = "legacy PTX" if toolchain.target.is_legacy_ptx else toolchain.compiler.title
    return [compiler, *(["Windows host"] if toolchain.has_windows_host else [])]


def kind_name(signature: Signature) -> str:
    return "kernel" if signature.is_kernel else "device function"


def function_title(signature: Signature, name: str) -> str:
    return f"{kind_name(signature)}{' template' * signature.is_template} `{name}`"


def labelled_values(function: FunctionAbi) -> list[tuple[str, Argument]]:
    """Returns the arguments and then the result, each with its label in a table."""
    named = [(parameter_name(function, i), value) for i, value in enumerate(function.arguments)]
    return [*named, ("returns", function.result)] if function.result else named


def parameter_name(function: FunctionAbi, index: int) -> str:
    return function.arguments[index].parameter.name or f"#{index + 1}"


def passed_as(function: FunctionAbi, value: Argument) -> str:
    """Describes the mode and, for a device function, the place."""
    target, passing = function.toolchain.target, value.passing
    location = value.location
    if value is function.result and function.hidden_result:
        location = function.hidden_result
    if isinstance(passing, (Unknown, Ignore)):
        return "unknown" if isinstance(passing, Unknown) else "not passed"
    if location.binding:
        return location.binding
    if location.ptx:
        is_address = isinstance(passing, (ByPointer, SRet))
        return f"{passing.name}, {location.ptx}" if is_address else location.ptx
    if value.parameter.is_extra and location.offset is not None:
        return f"{mode(value, target)}, at {location.offset} in the buffer"
    if not location.registers:
        return mode(value, target)
    place = registers(location.registers)
    if isinstance(passing, ByVal):
        return f"byval, {place}"
    if isinstance(passing, (InMemory, ByPointer)):
        return f"{mode(value, target)}, pointer in {place}"
    if location is function.hidden_result:
        return f"through memory, pointer in {place}"
    return f"{place}, {_extension(passing)}" if isinstance(passing, Extend) else place


def mode(value: Argument, target: Target) -> str:
    match value.passing:
        case InMemory(pointer=pointer) | ByPointer(pointer=pointer):
            name = "address" if isinstance(value.passing, ByPointer) else value.passing.name
            return f"{name}, {target.space_name(pointer.space or 0)}"
        case Extend() as extended:
            return f"{extended.type.text}, {_extension(extended)}"
        case Direct(parts=(ir.Scalar(space=int(space)),)):
            return f"pointer, {target.space_name(space)}"
        case Direct(parts=(ir.Scalar(opaque_name=opaque),)) if opaque:
            return f"direct {opaque}"
        case Direct(parts=(part,)):
            return f"direct {part.text}"
        case Direct(parts=(first, second)):
            return f"direct, as {first.text} and {second.text}"
        case Direct(parts=parts):
            return f"direct, as {len(parts)} values"
        case other:
            return other.name


def registers(taken: Registers) -> str:
    last = taken.first + taken.length - 1
    places = [f"v{taken.first}" + (f"-v{last}" if taken.length > 1 else "")] if taken.length else []
    if taken.stack_bytes:
        places.append(f"stack {taken.stack_offset}-{taken.stack_offset + taken.stack_bytes - 1}")
    return " + ".join(places) or "no register"


def short_place(location: Location) -> str | None:
    """Returns the place in a few characters, as an inlay hint needs it."""
    if location.offset is not None:
        return f"@{location.offset}"
    if location.registers:
        return registers(location.registers)
    return location.ptx and location.ptx.removeprefix(".param ")


def _extension(passing: Extend) -> str:
    return "sign-extended" if passing.signed else "zero-extended"
